"""Batteries that run down, panels that stay dark, and mains that sags."""

import math

import numpy as np

from expert.base.series import (
    Floats,
    Indices,
    Mask,
    covered,
    lowest_of_last,
    quantile,
    runs,
    sums_between,
)
from expert.checks.trace import NO_HITS, Hits, Trace
from expert.checks.values import below
from expert.farm.clock import DAY, HOUR

# A charge lifts a battery by more than its temperature does: this share of its voltage.
LEAST_CHARGE = 0.02
TREND_DAYS = 3
# A rise of this share on several days is a panel's work, and no mere warmth or change of battery.
SURE_CHARGE, FEWEST_CHARGES, CHARGED_DAYS = 0.03, 3, 0.1
CLEAR_FALL, FALL_DAYS = 0.01, 14  # A resting battery wavers by less than this share.
COARSEST = 0.04  # No display steps by a greater share: such a step is a true change.


def charged(battery: Trace) -> Mask:
    """For each of `battery.hours.means.days`, whether it got a good part of its usual charge."""
    rises, least = _rises(battery), _beyond_flicker(battery, LEAST_CHARGE * abs(battery.level))
    return rises >= max(least, 0.4 * quantile(rises[rises >= least], 0.5))


def is_charged_daily(battery: Trace) -> bool:
    """Whether the battery has shown the daily charge that a panel gives."""
    sure = _rises(battery) >= _beyond_flicker(battery, SURE_CHARGE * abs(battery.level))
    return bool(sure.sum() >= max(FEWEST_CHARGES, CHARGED_DAYS * len(sure)))


def is_falling(battery: Trace) -> bool:
    """Whether the last day is the lowest of late, and clearly under the earlier ones.

    Both its mean and its low must be, so that one stray reading makes no fall.
    """
    days = battery.hours.means.days
    fall = _beyond_flicker(battery, CLEAR_FALL * abs(battery.level))
    lately = (days.lows[-FALL_DAYS:], days.means.values[-FALL_DAYS:])
    return all(own[-1] <= min(own.min() + fall / 4, own.max() - fall) for own in lately)


def ends_within(hits: Hits, time: float) -> bool:
    """Whether the last that `running_down` found leaves the battery no more than this time."""
    return len(hits.at) > 0 and bool(hits.latest["days_left"][-1] * DAY <= time)


def _rises(battery: Trace) -> Floats:
    """Each day's greatest rise within eight hours."""
    hourly = battery.hours.means
    volts = hourly.values
    return np.maximum.reduceat(volts - lowest_of_last(volts, 8), hourly.days.firsts)


def _beyond_flicker(battery: Trace, change: float) -> float:
    """The change, or more where one step of a coarse display would pass for it."""
    step = battery.resolution
    return max(change, 1.5 * step) if step <= COARSEST * abs(battery.level) else change


def unreadable(trace: Trace, *, least: float, most: float) -> Hits | None:
    """Voltage on which no node could be sending, in a channel that is not dead throughout."""
    false = (trace.values < least) | (trace.values > most)
    return None if false.all() else Hits(np.flatnonzero(false))


def running_down(
    trace: Trace, *, empty: float, fall: float, sudden: float, soon: float, horizon: float
) -> Hits | None:
    """Days on which the battery's lowest voltage keeps falling, with the days left at that pace.

    It counts when the battery will be empty `soon`; or, with no charge for three days, if it
    used to be charged or will be empty within `horizon`; or, with no charge for one day, if
    that day's fall would empty it within `sudden`.
    """
    days = trace.hours.means.days
    if trace.time[-1] - trace.time[0] < 1.5 * DAY or len(days.firsts) < 2:
        return None
    lows, charge, fall = days.lows, charged(trace), _beyond_flicker(trace, fall)
    today = np.arange(len(lows))
    yesterday, earlier = np.maximum(today - 1, 0), np.maximum(today - TREND_DAYS, 0)
    when = days.trace.time[days.firsts + days.counts - 1]

    def pace_since(day: Indices) -> Floats:
        fallen = lows[day] - lows
        return np.where(fallen >= fall, fallen, 0) / np.maximum(when - when[day], DAY)

    def empty_within(time: float, pace: Floats) -> Mask:
        return (pace > 0) & (lows - pace * time <= empty)

    def count_since(marked: Mask) -> Indices:
        total = np.cumsum(marked)
        return np.asarray(total - total[earlier])

    trend, lately = pace_since(earlier), pace_since(yesterday)
    recovered = lows > lows[yesterday] + fall / 2
    steady = (count_since(lows < lows[yesterday]) >= TREND_DAYS) & (trend > 0)
    unfed = (count_since(charge | recovered) == 0) & (today >= TREND_DAYS) & (trend > 0)
    plunging = ~charge & empty_within(sudden, lately)
    starved = unfed & ((np.cumsum(charge) > 1) | empty_within(horizon, trend))
    sinking = today[steady & empty_within(soon, trend)]

    if not len(sinking) and not (starved | plunging).any():
        return NO_HITS

    # The trouble began after the last charge, and lasts until the next.
    starts, stops = runs(~charge & ~recovered)
    alarmed = sums_between(starved | plunging, starts, stops) > 0
    down = covered(starts[alarmed], stops[alarmed], len(lows)) | plunging
    down |= covered(earlier[sinking] + 1, sinking + 1, len(lows))
    if not down.any():
        return NO_HITS

    began = np.maximum.accumulate(np.where(down, 0, today))
    pace = np.maximum(np.where(plunging, lately, trend), pace_since(began))
    pace = np.maximum(pace, fall / horizon) * DAY
    hours = np.repeat(down, days.counts)
    at = trace.hours.spread(hours)
    day = days.holding(trace.hours.holding(at))
    days_left = np.maximum(lows - empty, 0) / pace
    return Hits(at, latest={"pace": pace[day], "days_left": days_left[day]})


def dark(trace: Trace, *, share: float, least: float) -> Hits | None:
    """Whole days on which the panel reached neither `share` of its usual peak nor `least`."""
    days = trace.days
    # Only readings all round the clock are sure to include daylight.
    waits = np.concatenate(([DAY], trace.waits))
    whole = np.add.reduceat(np.minimum(waits, 4 * HOUR), days.firsts) >= 0.9 * DAY
    if not whole.any():
        return None
    peaks = days.highs
    limit = max(least, share * quantile(peaks[whole], 0.9))
    return Hits(days.spread(whole & (peaks < limit)))


def fallen(
    trace: Trace, *, limit: float, sound: float, lasts: float, stands: float = math.inf
) -> Hits:
    """Voltage that stays under `limit`, having been `sound` earlier.

    It stays so too where it was last heard there, and nothing has come for as long as `stands`.
    """
    at = below(trace, limit=limit, lasts=lasts).at
    last_run = np.arange(np.flatnonzero(trace.values >= limit).max(initial=-1) + 1, len(trace))
    stood = trace.unheard_for >= stands and len(last_run) > 0
    at = np.union1d(at, last_run) if stood else at
    best = np.minimum(np.maximum.accumulate(trace.values)[at], quantile(trace.values, 0.99))
    at, best = at[best >= sound], best[best >= sound]
    if not stood or not len(at):
        return Hits(at, best)
    # The usual interval says nothing of how long it was off, where only changes are reported.
    began = np.maximum.accumulate(np.where(np.diff(at, prepend=-2) > 1, at, 0))
    ended = np.append(trace.time, trace.time[-1] + trace.unheard_for)[at + 1]
    return Hits(at, best, {"seconds": ended - trace.time[began]})
