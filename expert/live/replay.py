"""Old files through the service's own checks, ledger and rules, on a simulated clock."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from expert.base.errors import ExpertError
from expert.context import Context
from expert.farm.clock import DAY, MINUTE, seconds
from expert.farm.readings import NodeReadings
from expert.farm.rounds import Round
from expert.farm.site import Site
from expert.incidents.present import UNRELATED, clock_of
from expert.ingest.account import Loggers, Unread
from expert.live.entries import Entry
from expert.live.listening import Listening
from expert.live.monitor import Monitor
from expert.live.outbox import Parcel
from expert.views.alerts import Alert

FARM_CHECKS = 15 * MINUTE  # The service checks everything at least this often.
MOST_DAYS = 20 * 366  # Far more than anyone will wait for; a longer span is a wrong date.


class Sent(NamedTuple):
    """An alert that would have gone, with its entry as it then stood."""

    time: datetime  # On the files' clock.
    alert: Alert
    entry: Entry


@dataclass(frozen=True)
class Replay:
    sent: list[Sent]
    ledger: list[Entry]  # The problems that stood at the end, oldest first.
    began: datetime
    ended: datetime


def replay(
    loggers: Loggers, context: Context, progress: Callable[[int, int], None] | None = None
) -> Replay:
    """What would have been sent, had someone acknowledged each alert at once."""
    site = context.site
    nodes = [one.on_clock(site.clock_of(one.node)) for one in loggers.nodes if len(one.time)]
    past, store, clock = Past(nodes, loggers.rounds), _Unstored(), clock_of(nodes, site)
    arrivals = past.arrivals()
    steps = _steps(list(arrivals))
    past.now = steps[0]
    sent: list[Sent] = []

    def on_alert(alert: Alert, entry: Entry | None) -> None:
        if entry:
            sent.append(Sent(entry.incident.clock.shown(past.now), alert, entry))

    listening = Listening(clocks=(lambda: past.now, lambda: past.now))
    monitor = Monitor(context, past, store, listening, has_links=True, on_alert=on_alert)
    farm_checked = -math.inf
    for done, (now, later) in enumerate(zip(steps, [*steps[1:], math.inf], strict=True)):
        past.now, told = now, len(sent)
        if later - farm_checked > FARM_CHECKS + MINUTE:
            monitor.check_farm()
            farm_checked = now
        elif now in arrivals:
            monitor.check_water(arrivals[now])
        monitor.tick()
        for one in sent[told:]:
            if one.alert.is_urgent:
                monitor.acknowledge(one.alert.id, "")
        for place in range(len(site.alerting.recipients)):
            monitor.delivered(monitor.waiting_for(place))
        if progress:
            progress(done + 1, len(steps))
    past.now = monitor.next_digest  # What was left for the morning would have gone then.
    monitor.tick()
    ledger = sorted(store.entries.values(), key=lambda entry: entry.incident.began)
    standing = [entry for entry in ledger if entry.stands]
    return Replay(sent, standing, clock.shown(steps[0]), clock.shown(steps[-1]))


def _steps(arrivals: list[float]) -> list[float]:
    """The arrivals, and in each silence enough moments to notice it."""
    if not arrivals:
        raise ExpertError("There are no readings to replay.")
    if arrivals[-1] - arrivals[0] > MOST_DAYS * DAY:
        mend = "Replay a few years at a time, and leave out rows with wrong dates."
        raise ExpertError("These readings span more than 20 years.", mend=mend)
    steps = []
    for arrival, following in zip(arrivals, [*arrivals[1:], arrivals[-1] + 1], strict=True):
        # A week into a silence of the whole farm, there is nothing more to tell.
        end = min(following - MINUTE, arrival + UNRELATED)
        steps += [arrival, *np.arange(arrival + FARM_CHECKS, end, FARM_CHECKS).tolist()]
    return steps


class _Known(NamedTuple):
    first: float
    last: float
    source: str = "files"


class Past:
    """The files, as far as the simulated clock has come."""

    def __init__(self, nodes: Iterable[NodeReadings], rounds: Sequence[Round]) -> None:
        self.now, self._rounds = -math.inf, rounds
        self._nodes = {node.node: (node, seconds(node.time)) for node in nodes}

    def arrivals(self) -> dict[float, list[str]]:
        """The places that have something new, by when it is judged: once a minute at most."""
        news = [(at, name) for name, (_, time) in self._nodes.items() for at in time.tolist()]
        news += ((one.time, one.place) for one in self._rounds)
        groups: list[list[tuple[float, str]]] = []
        for one in sorted(news):
            if not groups or one[0] >= groups[-1][0][0] + MINUTE:
                groups.append([])
            groups[-1].append(one)
        return {own[-1][0]: list({name: None for _, name in own}) for own in groups}

    def nodes(self) -> Mapping[str, _Known]:
        return {
            name: _Known(time[0], time[time.searchsorted(self.now, "right") - 1])
            for name, (_, time) in self._nodes.items()
            if time[0] <= self.now
        }

    def window(self, node: str, start: float) -> NodeReadings:
        readings, time = self._nodes[node]
        return readings.take(slice(time.searchsorted(start), time.searchsorted(self.now, "right")))

    def rounds(self, start: float) -> list[Round]:
        return [one for one in self._rounds if start <= one.time <= self.now]

    def site(self, base: Site) -> Site:
        return base

    def unread(self) -> list[Unread]:
        return []


class _Unstored:
    """A ledger that lasts only as long as the replay."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}

    def entry(self, id: str) -> Entry | None:
        return self.entries.get(id)

    def entries_since(self, end: float) -> list[Entry]:
        return []

    def entries_of(self, nodes: Collection[str], limit: int) -> list[Entry]:
        return []

    def parcels(self) -> list[Parcel]:
        return []

    def recalled(self, key: str) -> Any:
        return None

    def write(self, entries: Iterable[Entry], *_: object) -> None:
        self.entries |= {entry.id: entry for entry in entries}
