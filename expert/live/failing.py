"""The watched files that can be read no longer, and so hide their nodes' newest readings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from expert.farm.clock import MINUTE
from expert.ingest.account import Unread

GRACE = 30.0  # Seconds. A file that is being copied in is unreadable for a moment.
HIDDEN = 20 * MINUTE  # One garbled row is not worth waking anyone for.


class _Failure(NamedTuple):
    since: float  # On the steady clock.
    written: float
    unread: Sequence[Unread]


class FailingFiles:
    """One thread for each folder notes them, and any may ask."""

    def __init__(self) -> None:
        self._failures: dict[Path, _Failure] = {}

    def __contains__(self, path: Path) -> bool:
        return path in self._failures

    def note(self, path: Path, written: float, unread: Sequence[Unread]) -> None:
        """A file that was last `written` at this instant has failed, for each of its nodes."""
        since = self._failures[path].since if path in self else monotonic()
        self._failures[path] = _Failure(since, written, unread)

    def clear(self, path: Path) -> None:
        self._failures.pop(path, None)

    def hiding(self, lasts: Mapping[str, float]) -> list[Unread]:
        """Those that were written well after their node's last reading. Old ones hide nothing."""
        lasting = (f for f in list(self._failures.values()) if monotonic() - f.since >= GRACE)
        return [
            one
            for failure in lasting
            for one in failure.unread
            if failure.written - HIDDEN > lasts.get(one.node, failure.written)
        ]
