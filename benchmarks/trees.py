"""`expert analyze` beside SCRAM, on a folder of Open-PSA trees with an `expected.csv`.

Whole command: one process a tree, start-up included. Ours reads the file and prints the count
of cut sets, the ten likeliest, the probability and every event's importance. SCRAM is asked for
cut sets of any order and the probability, but cannot count without going on to write every set.
So it is stopped as soon as its log gives the count, and is spared the probability and the report.

Solver alone: ours is all of that analysis, in this process. SCRAM's is the time that its log
gives for building its diagrams, which leaves out its counting.

The whole command is totalled twice: without the trees that SCRAM does not count in time, and
with each of them charged the time limit, which is less than it would need.
"""

import argparse
import csv
import json
import math
import os
import shutil
import subprocess
import threading
import time
from decimal import Decimal
from pathlib import Path

from benchmarks.data import DATA
from benchmarks.measure import EXPERT, best_time
from expert.faulttree.analysis import analyze
from expert.faulttree.openpsa import read_open_psa

SCRAM = ["scram", "--bdd", "--probability", "true", "--limit-order", "1000", "--verbosity", "4"]


def our_command(path: Path) -> tuple[float, dict]:
    command = [*EXPERT, "analyze", str(path), "--format", "json"]
    start = time.perf_counter()
    output = subprocess.run(command, capture_output=True, check=True).stdout
    return time.perf_counter() - start, json.loads(output)[0]


def our_solver(path: Path) -> float:
    (tree,) = read_open_psa(path)
    return best_time(lambda: analyze(tree), repeats=1)


def scram(path: Path, time_limit: float) -> tuple[float | None, float | None, int | None]:
    """Seconds until it has counted, seconds in its solver, and the count; None if not reached."""
    start, solver = time.perf_counter(), None
    command = [*SCRAM, "--output-path", os.devnull, str(path)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        timer = threading.Timer(time_limit, process.kill)
        timer.start()
        try:
            for line in process.stderr:
                if "The algorithm finished in" in line:
                    solver = float(line.split()[-1])
                elif "# of products:" in line:
                    return time.perf_counter() - start, solver, int(line.split()[-1])
        finally:
            timer.cancel()
            process.kill()
    return None, solver, None


def verdict(found: dict, expected: dict[str, str]) -> str:
    if found["cut_set_count"] != int(expected["cut_sets"]):
        return "WRONG COUNT"
    if math.isclose(found["probability"], float(expected["probability"]), rel_tol=1e-6):
        return "ok"
    given = Decimal(expected["probability"])
    if Decimal(found["probability"]).quantize(given) == given:
        return f"ok to the {len(given.as_tuple().digits)} digits given"
    return "WRONG PROBABILITY"


def print_total(title: str, pairs: list[tuple[float, float | None]]) -> None:
    both = [(ours, theirs) for ours, theirs in pairs if theirs is not None]
    ours, theirs = sum(pair[0] for pair in both), sum(pair[1] for pair in both)
    print(
        f"{title}, {len(both)} of {len(pairs)} trees: "
        f"ours {ours:.1f} s, SCRAM {theirs:.1f} s, ratio {ours / theirs:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=DATA / "open-psa")
    parser.add_argument("--time-limit", type=float, default=20, help="for SCRAM, seconds a tree")
    arguments = parser.parse_args()
    if not shutil.which("scram") or not (arguments.folder / "expected.csv").is_file():
        parser.error("This needs `scram`, and a folder of trees with an expected.csv.")

    print(f"{'':27}{'whole command, s':>18}{'solver alone, s':>18}")
    print(f"{'tree':11}{'cut sets':>16}" + f"{'ours':>9}{'SCRAM':>9}" * 2)
    commands, solvers = [], []
    for expected in csv.DictReader((arguments.folder / "expected.csv").read_text().splitlines()):
        path = arguments.folder / f"{expected['tree']}.xml"
        seconds, found = our_command(path)
        their_seconds, their_solver, their_count = scram(path, arguments.time_limit)
        commands.append((seconds, their_seconds))
        solvers.append((our_solver(path), their_solver))
        times = "".join(
            f"{'time-out' if value is None else format(value, '.2f'):>9}"
            for value in (*commands[-1], *solvers[-1])
        )
        doubt = "" if their_count in (None, found["cut_set_count"]) else f"; SCRAM: {their_count}"
        result = verdict(found, expected) + doubt
        print(f"{path.stem:11}{found['cut_set_count']:>16,}{times}  {result}", flush=True)
    print_total("Whole command", commands)
    charged = [(ours, theirs or arguments.time_limit) for ours, theirs in commands]
    print_total(f"Whole command, a time-out as {arguments.time_limit:g} s", charged)
    print_total("Solver alone", solvers)


if __name__ == "__main__":
    main()
