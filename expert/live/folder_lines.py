"""Holds back the last line of a watched file while it may be half written."""

import os
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

# A last line with no line end may be half written, as "1" is of "10.4". It is read once the file
# has been still for this many seconds, or for the longer time if it also lacks some cells.
UNENDED, SHORT_OF_CELLS = 10.0, 600.0
TAIL_BYTES = 65_536

_NOT_IN_LINES = (".gz", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".json", ".sqlite")


def wait_for_last_line(path: Path) -> float:
    """For how long a file must be still before its last line is believed."""
    if path.suffix.lower() in _NOT_IN_LINES:
        return 0
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
        *ended, last = re.split(rb"[\r\n]+", file.read().replace(b"\0", b""))
        if last.strip() and not last.rstrip().endswith(b"}"):
            is_short = ended and any(last.count(gap) < ended[-1].count(gap) for gap in b",;\t")
            return SHORT_OF_CELLS if is_short else UNENDED
    return 0


@contextmanager
def whole_lines(paths: Sequence[Path], cut: Collection[Path]) -> Iterator[dict[Path, Path]]:
    """What to read for each file. If some must lose their last line, all are copies.

    The copies have the same paths under another root, since nodes are named by those.
    """
    if not cut:
        yield {path: path for path in paths}
        return
    with TemporaryDirectory() as root:
        copies = {Path(root, *path.parts[1:]): path for path in paths}
        for twin, path in copies.items():
            twin.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError, PermissionError):  # The reader then tells of it.
                shutil.copy2(path, twin)
                if path in cut:
                    twin.chmod(0o600)
                    _drop_last_line(twin)
        yield copies


def _drop_last_line(path: Path) -> None:
    with path.open("r+b") as file:
        start = file.seek(max(file.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
        ended = re.match(rb"(?s).*[\r\n]\0?", file.read())
        file.truncate(start + (ended.end() if ended else 0))
