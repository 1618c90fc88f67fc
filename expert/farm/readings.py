"""One node's readings, in standard channels and units, whatever file they came from."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from expert.base.errors import ExpertError
from expert.farm.clock import Clock, Seconds, instants, seconds
from expert.kb.equipment import Equipment

Rows = slice | NDArray[np.bool_] | NDArray[np.intp]

OXYGEN = "do"


class Cell(IntEnum):
    """What the logger wrote for one channel at one time."""

    VALUE = 0
    ABSENT = 1  # The row was not about this channel, as in a long table or another file.
    BLANK = 2
    ERROR = 3  # An error code, a dash, NAN or infinity.
    GARBLED = 4  # Other text where a number belongs.


class Probe(NamedTuple):
    """One of a node's instruments. `place` tells it from others of the same `kind`.

    >>> Probe("do").name, Probe("do", "bottom").name, Probe.named("do:bottom").kind
    ('do', 'do:bottom', 'do')
    """

    kind: str  # A channel of channels.yaml.
    place: str = ""

    @classmethod
    def named(cls, name: str) -> Probe:
        kind, _, place = name.partition(":")
        return cls(kind, place)

    @property
    def name(self) -> str:
        """The key of its readings in `NodeReadings.channels`."""
        return f"{self.kind}:{self.place}" if self.place else self.kind


_VALUE = np.uint8(Cell.VALUE)  # Numpy takes several times longer over an enum.


def kind_of(channel: str) -> str:
    """What the probe of this name measures."""
    return channel.partition(":")[0]


@dataclass(frozen=True)
class Channel:
    """One probe's readings. `values` is NaN wherever `cells` is not `Cell.VALUE`."""

    values: NDArray[np.float64]
    cells: NDArray[np.uint8]
    written_unit: str = ""  # The file's own unit, before conversion: `CSQ` tells of a GSM modem.
    # Oxygen with no stated unit that could as well be % saturation. The values are kept as mg/L.
    unit_in_doubt: bool = False
    is_unionised: bool = False  # Ammonia that is the toxic part alone, and not the total.


class Frozen(NamedTuple):
    """An instant at which a node's clock stood still while this many rows were logged."""

    time: np.datetime64
    rows: int


@dataclass(frozen=True)
class NodeReadings:
    """A node's probes by name, each with a cell for each time. Readings that do not fit raise.

    `time` holds instants, which are in UTC, and rises strictly. `clock` shows them as the
    node's files do. A node that sent nothing known has times and no channels.
    """

    node: str
    time: NDArray[np.datetime64]
    channels: dict[str, Channel]
    clock: Clock = field(default_factory=Clock)
    # The first reading after each skipped hour that summer time explains: no data was lost there.
    clock_jumps: tuple[np.datetime64, ...] = ()
    frozen: tuple[Frozen, ...] = ()  # Each keeps one row in `time`, with its lowest oxygen.
    equipment: Equipment = field(
        default_factory=Equipment
    )  # As far as its messages or headings say.
    gateway: str | None = None  # The one that hears it best, where its messages say.

    def __post_init__(self) -> None:
        time = np.asarray(self.time)
        if time.ndim != 1 or time.dtype.kind != "M" or np.isnat(time).any():
            raise self._refusal("its times are not all numpy datetimes")
        object.__setattr__(self, "time", time := time.astype("datetime64[ms]", copy=False))
        if (backwards := time[1:] <= time[:-1]).any():
            raise self._refusal(f"row {backwards.argmax() + 1} is no later than the one before")
        for name, channel in self.channels.items():
            if not np.shape(channel.values) == np.shape(channel.cells) == time.shape:
                raise self._refusal(f"{name!r} does not have a cell for each time")
            if np.count_nonzero(np.isfinite(channel.values) != (channel.cells == _VALUE)):
                raise self._refusal(f"the numbers of {name!r} are not where its cells say")

    @property
    def steady_time(self) -> Seconds:
        """The times on the node's last offset, so that hours and days begin as on its wall."""
        time = seconds(self.time)
        return time + self.clock.offset_at(time[-1]) if len(time) else time

    def probes(self, kind: str) -> list[str]:
        """The names of the node's probes of one kind."""
        return [name for name in self.channels if kind_of(name) == kind]

    def take(self, rows: Rows) -> NodeReadings:
        """The readings in these rows."""
        return replace(self, time=self.time[rows], channels=self._channels_at(rows))

    def on_clock(self, clock: Clock | None) -> NodeReadings:
        """The readings on a site's clock. Times whose zone was only assumed move to it."""
        if clock is None or clock == self.clock:
            return self
        if self.clock.source != "computer":
            return replace(self, clock=clock)
        moved = instants(clock.from_wall(self.clock.to_wall(seconds(self.time))))
        time, rows = np.unique(moved, return_index=True)
        frozen = tuple(
            Frozen(moved[self.time.searchsorted(at)], n) for at, n in self.frozen if at in self.time
        )
        channels = self._channels_at(rows)
        return replace(
            self, time=time, channels=channels, clock=clock, clock_jumps=(), frozen=frozen
        )

    def _channels_at(self, rows: Rows) -> dict[str, Channel]:
        return {
            name: replace(channel, values=channel.values[rows], cells=channel.cells[rows])
            for name, channel in self.channels.items()
        }

    def _refusal(self, why: str) -> ExpertError:
        mend = "Give `expert.scan` a file or a data frame, which is put in order for you."
        return ExpertError(f"The readings of {self.node!r} cannot be used: {why}.", mend=mend)
