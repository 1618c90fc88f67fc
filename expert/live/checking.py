"""Runs the scan on the stored window of one pond, or of the whole farm."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Protocol

import numpy as np

from expert.base.errors import ExpertError
from expert.base.names import fold
from expert.base.series import Span
from expert.context import Context
from expert.farm.clock import DAY, seconds
from expert.farm.readings import OXYGEN, NodeReadings
from expert.farm.rounds import Round
from expert.farm.site import Site
from expert.incidents.present import DRIFT, STRAY_READINGS
from expert.incidents.results import Scan
from expert.incidents.scanning import scan_loggers
from expert.ingest.account import Loggers, Unread
from expert.live.entries import SETTLED
from expert.live.ledger import WINDOW, Ledger
from expert.live.waiting import AMPLE

LONGEST_WINDOW = 90 * DAY

_log = logging.getLogger(__name__)


class Known(Protocol):
    """What is known of a node without reading it."""

    @property
    def first(self) -> float: ...
    @property
    def last(self) -> float: ...
    @property
    def source(self) -> str: ...


class Record(Protocol):
    """The readings so far: the stored history, or old files up to a simulated time."""

    def nodes(self) -> Mapping[str, Known]: ...
    def window(self, node: str, start: float) -> NodeReadings: ...
    def rounds(self, start: float) -> Sequence[Round]: ...
    def site(self, base: Site) -> Site: ...
    def unread(self) -> list[Unread]: ...


class Checker:
    """A node whose readings make the scan fail is left out, and so shows as not watched."""

    def __init__(
        self,
        context: Context,
        record: Record,
        ledger: Ledger,
        deaf_to: Callable[[str], Sequence[Span]],
    ) -> None:
        self._context, self._record, self._deaf_to = context, record, deaf_to
        self._ledger = ledger
        self._failing: set[str] = set()
        self.site = context.site  # As the last scan had it, with what is marked on the pages.

    def scan(
        self,
        now: float,
        since: float,
        places: Collection[str] | None = None,
        after_each: Callable[[], None] = lambda: None,
    ) -> Scan:
        """Scan these nodes and ponds with the nodes that share their water, or else all."""
        known, site = self._record.nodes(), self._record.site(self._context.site)
        self.site = site
        names, water = (
            (list(known), None) if places is None else _sharing_water(places, known, site)
        )
        starts = {name: self._start(name, min(now, known[name].last)) for name in names}
        rounds = self._record.rounds(min([now - WINDOW, *starts.values()]))
        if water is not None:
            rounds = [one for one in rounds if fold(one.place) in water]
            site = replace(site, nodes={n: site.nodes[n] for n in names if n in site.nodes})

        hidden = self._record.unread() if places is None else []

        def scan_of(some: list[str], unread: list[Unread]) -> Scan:
            nodes = [_unmasked(self._record.window(name, starts[name]), now) for name in some]
            return scan_loggers(
                Loggers(nodes, [], {}, unread + hidden, [], rounds),
                site,
                self._context.kb,
                self._context.model,
                computer_time=now,
                since=timedelta(seconds=now - since),
                progress=lambda *_: after_each(),
                deaf_to=lambda node: self._deaf_to(known[node].source),
            )

        def without(failing: list[str]) -> Scan:
            unread = [one for name in failing if (one := self._failure(name, scan_of))]
            return scan_of([name for name in names if name not in self._failing], unread)

        try:
            return without([name for name in names if name in self._failing])
        except Exception:
            return without(names)

    def _start(self, node: str, end: float) -> float:
        """Where a node's window begins: at a whole day, so that what is usual holds still.

        A fault that lasts would become the usual, and seem to end, if its start slid out of sight.
        """
        earliest = min(end, self._ledger.troubled_since(node))
        return max(earliest - WINDOW, end - LONGEST_WINDOW) // DAY * DAY

    def _failure(
        self, node: str, scan_of: Callable[[list[str], list[Unread]], Scan]
    ) -> Unread | None:
        try:
            scan_of([node], [])
        except Exception as error:
            if node not in self._failing:
                _log.exception("The readings of %r could not be checked.", node)
            self._failing.add(node)
            known = error if isinstance(error, ExpertError) else None
            unknown = ExpertError("The checks failed on it.", mend="The service's log says why.")
            return Unread(Path(node), node, "unreadable", known or unknown)
        self._failing.discard(node)
        return None


def _unmasked(node: NodeReadings, now: float) -> NodeReadings:
    """The readings, less a few dated ahead that would pass for the recovery of scarce oxygen.

    Such rows stay the last until their time comes, whatever the node has sent since.
    """
    if not len(node.time) or seconds(node.time[-1:])[0] <= now + DRIFT:
        return node
    time = seconds(node.time)
    count = int(time.searchsorted(now + DRIFT, "right"))
    if len(time) - count > min(STRAY_READINGS, count - 1) or now - time[count - 1] > SETTLED:
        return node
    # A clock that is always ahead leaves no gap.
    if time[count] - time[count - 1] <= 2 * np.median(np.diff(time[:count])):
        return node
    oxygen = [node.channels[probe].values[count - 1 :] for probe in node.probes(OXYGEN)]
    on_time = np.fmin.reduce([AMPLE, *(own[0] for own in oxygen)])
    is_masking = on_time < AMPLE and not any((own[1:] <= on_time).any() for own in oxygen)
    return node.take(slice(count)) if is_masking else node


def _sharing_water(
    places: Collection[str], known: Collection[str], site: Site
) -> tuple[list[str], set[str]]:
    """The nodes in these places' ponds, and every folded name by which those may go."""
    pond_of = {name: fold(site.pond_of(name)) for name in known}
    water = set(map(fold, places))
    water |= {pond for name, pond in pond_of.items() if fold(name) in water}
    names = [name for name, pond in pond_of.items() if pond in water]
    return names, water.union(map(fold, names))
