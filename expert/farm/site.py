"""The farm: its ponds, gateways and nodes, and what it knows that their files do not say."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from pathlib import Path

from expert.base.errors import ExpertError
from expert.base.grouping import grouped
from expert.base.names import fold
from expert.farm.alerting import Alerting
from expert.farm.clock import Clock
from expert.farm.sources import Broker, Folder
from expert.kb.equipment import Equipment

DATE_ORDERS = ("day-first", "month-first", "year-first")
PERIOD_KINDS = ("maintenance", "calibration", "harvest", "unstocked")


@dataclass(frozen=True)
class Limits:
    """In the channel's standard unit. None leaves the default in force."""

    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Period:
    """From `start` up to but not including `end`, on the clock of the node that it is for."""

    kind: str  # One of PERIOD_KINDS.
    start: datetime
    end: datetime  # `datetime.max` if it has not ended.
    channels: tuple[str, ...] = ()  # Empty means all.
    note: str = ""

    @property
    def stocked(self) -> bool:
        """Fish are still in the pond during a harvest."""
        return self.kind != "unstocked"


@dataclass(frozen=True)
class Acceptance:
    """A known problem. At least one of `channel` and `problem` is given, and both must match."""

    channel: str | None = None
    problem: str | None = None
    until: datetime = datetime.max
    note: str = ""


@dataclass(frozen=True)
class Node:
    """What is known of a node before it is read. Its readings tell which probes it has."""

    files: tuple[str, ...] = ()  # Patterns for the end of a path, such as `north/*.csv`.
    pond: str | None = None
    gateway: str | None = None
    equipment: Equipment = field(default_factory=Equipment)
    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: str | None = None
    limits: Mapping[str, Limits] = field(default_factory=dict)
    periods: tuple[Period, ...] = ()
    accepted: tuple[Acceptance, ...] = ()
    species: str | None = None  # A name in species.yaml.
    has_oxygen: bool = True
    retired: datetime = datetime.max
    collected: timedelta = timedelta()  # How often its files are fetched, if that is done by hand.
    clock: Clock | None = None  # From a `timezone` of its own.
    repeats_usual_dip: bool = True  # Whether alerts of its usual nightly low are repeated.

    @property
    def patience(self) -> float:
        """For how many seconds its files may lag. A weekly visit may well come a day late."""
        return self.collected.total_seconds() * 8 / 7

    def is_in_use(self, now: float, clock: Clock) -> bool:
        """Whether it should be watching fish: it is not retired, and its pond is not unstocked."""
        empty = (period for period in self.periods if not period.stocked)
        is_empty = any(clock.instant(p.start) <= now < clock.instant(p.end) for p in empty)
        return not is_empty and now < clock.instant(self.retired)


@dataclass(frozen=True)
class Site:
    """`Site()` is a farm with no site file. Each node's settings include the farm's defaults."""

    defaults: Node = field(default_factory=Node)
    nodes: Mapping[str, Node] = field(default_factory=dict)
    clock: Clock | None = None  # From `timezone`.
    altitude: float = 0  # Metres above the sea.
    language: str | None = None
    url: str | None = None  # Where phones reach the service.
    alerting: Alerting = field(default_factory=Alerting)
    sources: tuple[Broker | Folder, ...] = ()
    keep: timedelta | None = None  # For how long the service keeps readings. None is for ever.

    def node(self, name: str) -> Node:
        return self.nodes.get(name, self.defaults)

    def clock_of(self, node: str) -> Clock | None:
        """The clock that the site file gives a node, if any."""
        return self.node(node).clock or self.clock

    def assuming(self, equipment: Equipment) -> Site:
        """The site with this equipment wherever it names none."""

        def equipped(node: Node) -> Node:
            return replace(node, equipment=node.equipment.filled_from(equipment))

        nodes = {name: equipped(node) for name, node in self.nodes.items()}
        return replace(self, defaults=equipped(self.defaults), nodes=nodes)

    def marked(self, periods: Iterable[tuple[str, Period]]) -> Site:
        """The site with further periods, each of one node."""
        nodes = dict(self.nodes)
        for name, period in periods:
            node = nodes.get(name, self.defaults)
            nodes[name] = replace(node, periods=(*node.periods, period))
        return replace(self, nodes=nodes)

    def pond_of(self, node: str) -> str:
        """A node that names no pond stands in a pond of its own name."""
        return self.node(node).pond or node

    def ponds(self, nodes: Iterable[str]) -> dict[str, list[str]]:
        """These nodes by their pond."""
        return _by_place(nodes, self.pond_of)

    def places(self, nodes: Iterable[str]) -> dict[str, list[str]]:
        """These nodes by each name that staff may call them by, folded: their own or a pond's."""
        nodes = list(nodes)
        ponds = {fold(pond): own for pond, own in self.ponds(nodes).items()}
        return grouped(nodes, fold) | ponds

    def gateways(self, nodes: Iterable[str]) -> dict[str, list[str]]:
        """These nodes by the gateway that they send through, which is blank where none is named."""
        return _by_place(nodes, lambda name: self.node(name).gateway or "")

    def node_of_file(self, path: Path) -> str | None:
        """The node that lists this file."""
        whole = path.absolute().as_posix().casefold()
        owners = [
            name
            for name, node in self.nodes.items()
            if any(fnmatchcase(whole, f"*{_anchored(pattern)}") for pattern in node.files)
        ]
        if len(owners) > 1:
            problem = f"The site file lists this file under both {owners[0]!r} and {owners[1]!r}."
            raise ExpertError(problem, mend="Narrow their 'files' patterns.", file=path)
        return owners[0] if owners else None


def _by_place(nodes: Iterable[str], place_of: Callable[[str], str]) -> dict[str, list[str]]:
    alike = grouped(nodes, lambda name: fold(place_of(name)))
    return {place_of(names[0]): names for names in alike.values()}


def _anchored(pattern: str) -> str:
    return "/" + re.sub(r"^(\.{0,2}/)+", "", pattern.replace("\\", "/")).casefold()
