"""Time and peak memory of a call or a whole process."""

import resource
import subprocess
import sys
import time
from dataclasses import dataclass

EXPERT = [sys.executable, "-m", "expert"]

# A child's peak memory starts from its parent's, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:7.2f} s {self.megabytes:6.0f} MB"


def best_time(call, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes():
    """Of this process, so far."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def process_cost(command, repeats=1, stdin=""):
    """The quickest of some runs, start-up included."""
    costs = []
    for _ in range(repeats):
        launch = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
        result = subprocess.run(launch, input=stdin, capture_output=True, text=True)
        if result.returncode:
            sys.exit(f"{command} failed:\n{result.stderr}")
        costs.append(Cost(*map(float, result.stdout.split())))
    return min(costs)
