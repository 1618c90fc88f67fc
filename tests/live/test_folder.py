from datetime import datetime, timedelta
from itertools import count

import numpy as np
import pytest

from expert.context import Context
from expert.ingest import read_loggers
from expert.live.folder import FolderSource
from expert.live.folder_lines import SHORT_OF_CELLS, UNENDED

HEADER = "time,temperature,do\n"


def lines(day, *levels, first=0):
    times = (datetime(2026, 5, day) + timedelta(hours=hour) for hour in count(first))
    return "".join(f"{next(times):%Y-%m-%d %H:%M},28,{level}\n" for level in levels)


class Watched:
    """A folder whose source looks at it when told to, on a clock of its own."""

    def __init__(self, folder, intake):
        self.folder, self.intake, self.now = folder, intake, 0
        self.source = FolderSource("logs", folder, intake)

    def write(self, name, text, mode="a"):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.folder / name).open(mode, newline="") as file:
            file.write(text)

    def oxygen(self, wait=1):
        for _ in range(2):
            self.source.look(now := self.now + wait / 2)
            self.now = now
        history = self.intake.history
        return {n: history.window(n).channels["do"].values.tolist() for n in history.nodes()}


@pytest.fixture
def logs(tmp_path, open_intake):
    return Watched(tmp_path / "logs", open_intake())


def test_a_file_that_grows_tells_only_its_new_rows(logs):
    logs.write("north.csv", HEADER + lines(1, 6, 5))
    assert logs.oxygen() == {"north": [6, 5]}
    logs.write("north.csv", lines(1, 4, first=2))
    assert logs.oxygen() == {"north": [6, 5, 4]}
    assert [len(node.time) for node in logs.intake.told] == [2, 1]


def test_a_half_written_line_waits(logs):
    logs.write("north.csv", HEADER + lines(1, 9.5, 1).rstrip())
    assert logs.oxygen() == {"north": [9.5]}
    logs.write("north.csv", "0.4\n" + lines(1, 9, first=2)[:18])
    assert logs.oxygen() == logs.oxygen(3 * UNENDED) == {"north": [9.5, 10.4]}
    logs.write("north.csv", "8,9")  # Some loggers never end their last line.
    assert logs.oxygen() == {"north": [9.5, 10.4]}
    assert logs.oxygen(UNENDED) == logs.oxygen(SHORT_OF_CELLS) == {"north": [9.5, 10.4, 9]}


def test_a_replaced_file_corrects_and_erases_nothing(logs):
    logs.write("north.csv", HEADER + lines(1, 6, 0.5, 4))
    logs.oxygen()
    logs.write("north.csv", "", "w")
    logs.oxygen()
    logs.write("north.csv", HEADER + lines(1, 5, 4, 3, first=1))
    assert logs.oxygen() == {"north": [6, 5, 4, 3]}


@pytest.mark.parametrize("pattern", ["{}-2026-05-0{}.csv", "{}/26050{}.csv", "{}_26050{}.csv"])
def test_daily_files_are_the_nodes_of_a_scan(logs, pattern):
    """The last night's per cent would pass for mg/L by itself."""
    for day, levels in enumerate([(90, 80, 70, 85), (95, 75, 65, 80), (14, 12)], 1):
        for pond, shift in (("pond1", 0), ("pond2", 3)):
            logs.write(pattern.format(pond, day), HEADER + lines(day, *np.add(levels, shift)))
            found = logs.oxygen()
    whole = read_loggers(logs.folder).nodes
    assert found == {node.node: pytest.approx(node.channels["do"].values) for node in whole}
    assert found["pond1"][-1] < 1


def test_what_has_not_changed_is_not_read_again(logs, monkeypatch):
    for name in ("north", "south", "west"):
        logs.write(f"{name}.csv", HEADER + lines(1, 6, 5))
    logs.oxygen()
    read, real = [], Context.read
    monkeypatch.setattr(Context, "read", lambda own, paths: read.extend(paths) or real(own, paths))
    restarted = Watched(logs.folder, logs.intake)
    restarted.write("south.csv", lines(1, 4, first=2))
    assert restarted.oxygen()["south"] == restarted.oxygen()["south"] == [6, 5, 4]
    assert [path.name for path in read] == ["south.csv"]


def test_a_bad_file_is_shown_until_its_field_is_named(logs):
    logs.write("north.csv", HEADER + lines(1, 6, 5))
    logs.write("odd.csv", "time,field1,field2\n" + lines(1, 3, 2))
    assert list(logs.oxygen()) == ["north"]
    [bad] = logs.intake.history.sources()[0].latest_unreadable
    assert (bad.topic, bad.why[:16]) == ("odd.csv", "No known channel")
    logs.intake.history.name_field(None, "field2", "do")
    assert logs.oxygen()["odd"] == [3, 2]


def test_a_missing_folder_is_lost_until_it_is_back(logs):
    logs.oxygen()
    assert logs.source.lost_since and "missing" in str(logs.source.problem)
    logs.write("north.csv", HEADER + lines(1, 6, 5))
    assert logs.oxygen() and logs.source.lost_since is None
