"""One probe against a handheld meter, followed from round to round."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from expert.base.series import Floats
from expert.checks.trace import Trace
from expert.checks.values import NEIGHBOURLY
from expert.checks.water import FALL_WINDOWS
from expert.kb.meters import Tolerances

RECENT_ROUNDS = 2  # Where rounds alternate, the last afternoon's is the one before the last.
ALIKE_LEVEL = 0.75  # A reading of this share of another would show much the same loss of gain.
UNLIKE_LEVELS = 1.5  # Readings this many times apart can tell an offset from a loss of gain,
BETTER_FIT = 3  # if one of the two leaves this many times less unexplained.
GROWN = 1.3  # An error this many times the first one is growing.
FOULED = 0.3  # A round that could not show the loss of this share of the gain is no check.


@dataclass(frozen=True, slots=True)
class Sighting:
    """What a meter read, and what the probe showed around that time."""

    time: float
    meter: float
    probe: float  # At that very time, as near as can be told.
    lowest: float
    highest: float

    @property
    def gap(self) -> float:
        """By how much the probe's whole range lay over the meter or, if negative, under it."""
        return round(min(max(self.meter, self.lowest), self.highest) - self.meter, 9)

    @property
    def error(self) -> float:
        """The likeliest size of the probe's error, of which `gap` is the least."""
        return self.probe - self.meter


@dataclass
class Disagreement:
    """The rounds over which a probe was off to one side."""

    side: int  # 1 if it read high, and -1 if low.
    since: float  # The last time before at which it was sound or cleaned.
    differing: list[Sighting]
    too_low_to_tell: list[Sighting] = field(default_factory=list)
    end: float = math.inf  # The cleaning or the round that ended it.
    is_cured: bool = False  # A cleaning ended it.
    last_cleaning: float | None = None  # Since its first round.

    @property
    def start(self) -> float:
        return self.differing[0].time

    @property
    def shape(self) -> Literal["offset", "gain"] | None:
        """Whether the probe is off by a steady amount or by a share, if the rounds tell."""
        seen = [*self.differing, *self.too_low_to_tell]
        meter, error = np.array([(one.meter, one.error) for one in seen]).T
        if meter.max() <= max(UNLIKE_LEVELS * meter.min(), 0):
            return None
        as_offset = np.square(error - error.mean()).sum()
        as_gain = np.square(error - meter * (error @ meter) / (meter @ meter)).sum()
        if BETTER_FIT * as_gain < as_offset:
            return "gain"
        return "offset" if BETTER_FIT * as_offset < as_gain else None

    def has_grown(self, least: float) -> bool:
        """Whether the error grew, both as a share and by more than `least`."""
        first, last = self.differing[0], self.differing[-1]
        return abs(last.error) > abs(first.error) + least and _has_grown(first, last)


def sight(trace: Trace, time: float, meter: float, *, near: float) -> Sighting | None:
    """A meter's reading beside the probe's readings `near` it, if there are any.

    A slow logger is taken to have run straight between its readings.
    """
    first, stop = (
        trace.time.searchsorted(time - near),
        trace.time.searchsorted(time + near, "right"),
    )
    shown = trace.values[first:stop].tolist()
    around = slice(max(first - 1, 0), stop + 1)
    times, values = trace.time[around], trace.values[around]

    def between_readings(moment: float) -> list[float]:
        after = int(times.searchsorted(moment))
        is_bridged = 0 < after < len(times) and times[after] - times[after - 1] <= NEIGHBOURLY
        return [float(np.interp(moment, times, values))] if is_bridged else []

    if len(shown) < 2:
        shown += between_readings(time - near) + between_readings(time + near)
    if not shown:
        return None
    [probe] = between_readings(time) or [float(values[np.abs(times - time).argmin()])]
    lowest, highest = min(shown), max(shown)
    return Sighting(time, meter, min(max(probe, lowest), highest), lowest, highest)


def disagreements(
    sightings: Sequence[Sighting], cleanings: Sequence[float], allowed: Tolerances
) -> list[Disagreement]:
    """Each stretch over which the probe was off. Both lists are in order of time.

    A cleaning follows the readings of its own round, and counts as a cure only once a later round
    shows that it was one.
    """
    found: list[Disagreement] = []
    sound_at = -math.inf
    for number, one in enumerate(sightings):
        earlier = bisect_left(cleanings, one.time)
        cleaned = cleanings[earlier - 1] if earlier else -math.inf
        side = 1 if one.gap > 0 else -1
        if found and (current := found[-1]).end == math.inf:
            if side == current.side and abs(one.gap) > allowed.again(one.meter):
                current.differing.append(one)
                continue
            is_off = abs(one.gap) > allowed.alone(one.meter)
            if not is_off and not _would_show(current.differing[-1], one, allowed):
                current.too_low_to_tell.append(one)
                continue
            current.is_cured = cleaned >= current.differing[-1].time
            current.end = sound_at = cleaned if current.is_cured else one.time
        recent = [s for s in sightings[max(number - RECENT_ROUNDS, 0) : number] if s.time > cleaned]
        if _differs(one, recent, allowed):
            found.append(Disagreement(side, max(sound_at, cleaned), [one]))
        else:
            sound_at = one.time
    for each in found:
        own = (at for at in reversed(cleanings) if each.start <= at <= each.end)
        each.last_cleaning = next(own, None)
    return found


def _differs(one: Sighting, recent: Sequence[Sighting], allowed: Tolerances) -> bool:
    """Whether a round shows a probe to be off. Less is enough where earlier ones led up to it."""
    side = 1 if one.gap > 0 else -1
    leant = [s for s in recent if side * s.error > allowed.leaning(s.meter)]
    if abs(one.gap) > (allowed.again if leant else allowed.alone)(one.meter):
        return True
    # In water with little oxygen, fouling takes a third of a reading before it takes `least`.
    is_fouling = (s for s in leant if one.time - s.time <= allowed.due and _has_grown(s, one))
    is_short = -one.gap > allowed.leaning(one.meter) and -one.error > allowed.error
    return bool(allowed.share) and is_short and any(is_fouling)


def _has_grown(first: Sighting, last: Sighting) -> bool:
    """Whether an error grew as a share of the reading."""
    return abs(last.error * first.meter) > GROWN * abs(first.error * last.meter)


def _would_show(known: Sighting, later: Sighting, allowed: Tolerances) -> bool:
    """Whether a later round could have shown a known error. At dawn, a loss of gain hides."""
    if not allowed.share or later.meter >= ALIKE_LEVEL * known.meter:
        return True
    return abs(known.error) * later.meter > 2 * allowed.again(later.meter) * known.meter


def would_show_fouling(meter: float, allowed: Tolerances) -> bool:
    """Whether there was oxygen enough for a fouled probe to differ from the meter."""
    return FOULED * meter > allowed.alone(meter)


def excess(trace: Trace, found: Sequence[Disagreement]) -> Floats:
    """By how much each reading may be too high, going by the last round that found the probe so.

    Until the rounds tell an offset from a gain, whichever leaves less oxygen is taken.
    """
    too_high = np.zeros(len(trace))
    for each in (one for one in found if one.side > 0):
        shape = each.shape
        # The correction begins early, so that its own step does not pass for a fall of oxygen.
        starts = [max(each.start - max(FALL_WINDOWS), each.since)]
        starts += [one.time for one in each.differing[1:]]
        edges = trace.time.searchsorted([*starts, each.end]).tolist()
        for one, first, stop in zip(each.differing, edges, edges[1:], strict=False):
            values = trace.values[first:stop]
            as_gain = values * one.error / max(one.probe, one.error)
            as_offset = np.minimum(values, one.error)
            size = np.maximum(as_gain * (shape != "offset"), as_offset * (shape != "gain"))
            too_high[first:stop] = np.maximum(size, 0)
    return too_high
