"""One channel's usable readings, with the statistics that the checks share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from expert.base.series import (
    Floats,
    Indices,
    Mask,
    firsts_of,
    lengths_from,
    median_of_five,
    quantile,
)
from expert.farm.clock import DAY, HOUR

GRAIN = 600.0  # A probe takes minutes to settle, so steps are sought no finer than this.


@dataclass(frozen=True)
class Hits:
    """The readings that a check objects to, in order, with any figures parallel to them."""

    at: Indices
    size: Floats | None = None  # An episode reports the largest.
    latest: Mapping[str, Floats] = field(default_factory=dict)  # An episode reports the last.


NO_HITS = Hits(np.empty(0, np.intp))


@dataclass(frozen=True)
class Trace:
    """At least one reading. `time` is in seconds and increasing; `values` are all finite."""

    time: Floats
    values: Floats
    # The rising times at which somebody seems to have handled the node's probes.
    visits: Floats = field(default_factory=lambda: np.empty(0))
    unheard_for: float = 0  # From its last reading to the end of the farm's record.

    def __len__(self) -> int:
        return len(self.time)

    def take(self, which: Indices | Mask) -> Trace:
        if which.dtype == bool and which.all():
            return self  # What has been worked out for it is kept.
        return Trace(self.time[which], self.values[which], self.visits)

    def near(self, time: Floats, within: float) -> Floats:
        """The reading nearest to each of these times; NaN where there is none `within` reach."""
        nearest = np.rint(np.interp(time, self.time, np.arange(len(self)))).astype(np.intp)
        return np.where(np.abs(self.time[nearest] - time) <= within, self.values[nearest], np.nan)

    @cached_property
    def waits(self) -> Floats:
        return self.time[1:] - self.time[:-1]

    @cached_property
    def changes(self) -> Floats:
        return self.values[1:] - self.values[:-1]

    @cached_property
    def interval(self) -> float:
        return quantile(self.waits, 0.5)

    @cached_property
    def level(self) -> float:
        return quantile(self.values, 0.5)

    @cached_property
    def zigzags(self) -> Floats:
        """How far each reading stands out beyond both neighbours; 0 on any steady slope."""
        into, out = self.changes[:-1], self.changes[1:]
        sizes = np.zeros(len(self))
        sizes[1:-1] = np.minimum(np.abs(into), np.abs(out)) * (into * out < 0)
        return sizes

    @cached_property
    def usual_change(self) -> float:
        """Nineteen changes in twenty are no larger."""
        return quantile(np.abs(self.changes), 0.95)

    @cached_property
    def resolution(self) -> float:
        """One step of the probe's display; 0 if it never moved."""
        return quantile(np.abs(self.changes.compress(self.changes != 0)), 0.02)

    @cached_property
    def swing(self) -> float:
        """The usual range of a day on which it moved; 0 if it never did."""
        ranges = self.days.highs - self.days.lows
        return quantile(ranges[ranges > 0], 0.5)

    @cached_property
    def smooth(self) -> Floats:
        return median_of_five(self.values)

    @cached_property
    def grains(self) -> Bins:
        return Bins.by(self, self.time / GRAIN)

    @cached_property
    def hours(self) -> Bins:
        return Bins.by(self, self.time / HOUR)

    @cached_property
    def days(self) -> Bins:
        """Days count back from the last reading, so that the newest is always a whole one."""
        return Bins.by(self, (self.time[-1] - self.time) / DAY)


@dataclass(frozen=True)
class Bins:
    """Consecutive readings in groups. Empty stretches get no bin, so gaps cost nothing."""

    trace: Trace
    firsts: Indices

    @classmethod
    def by(cls, trace: Trace, keys: Floats) -> Bins:
        """A bin for each run of readings whose keys have the same whole part."""
        # A trace keeps its bins. If they kept it too, its memory would wait for the collector.
        return cls(Trace(trace.time, trace.values), firsts_of(np.floor(keys)))

    @cached_property
    def counts(self) -> Indices:
        return lengths_from(self.firsts, len(self.trace))

    @cached_property
    def means(self) -> Trace:
        time, values = self.trace.time, self.trace.values
        time, values = (np.add.reduceat(x, self.firsts) / self.counts for x in (time, values))
        return Trace(time, values)

    @cached_property
    def leaders(self) -> Trace:
        """The first reading of each bin."""
        return self.trace.take(self.firsts)

    @property
    def lows(self) -> Floats:
        return np.minimum.reduceat(self.trace.values, self.firsts)

    @property
    def highs(self) -> Floats:
        return np.maximum.reduceat(self.trace.values, self.firsts)

    def spread(self, chosen: Mask) -> Indices:
        """The readings in the chosen bins."""
        return np.flatnonzero(np.repeat(chosen, self.counts))

    def holding(self, readings: Indices) -> Indices:
        """The bin of each of these readings."""
        return np.searchsorted(self.firsts, readings, side="right") - 1
