"""Sudden changes of level. Water mixes slowly, so a step means that the probe changed.

A step away from the usual level starts a bias. A step back to it, with no step away before
it, is a cleaning or a calibration: it shows that the probe had drifted until then.
"""

from dataclasses import dataclass

import numpy as np

from expert.telemetry.checks.trace import (
    DAY,
    HOUR,
    NO_HITS,
    Bins,
    Floats,
    Hits,
    Indices,
    Trace,
    quantile,
    runs,
)
from expert.telemetry.checks.values import NEIGHBOURLY

GRAIN = 600.0  # Faster loggers are thinned to this, as a probe takes minutes to settle.
SEASON = 60 * DAY  # The usual level is taken from this long on each side of a step.
FEWEST_READINGS = 24


@dataclass(frozen=True)
class _Stretch:
    first: int
    last: int
    size: float
    biased: bool


def biased(trace: Trace, *, size: float, times_usual: float, longest: float) -> Hits | None:
    """The readings from a step away from the usual level until they come back."""
    return _off_level(trace, size, times_usual, longest, biased=True)


def drifted(trace: Trace, *, size: float, times_usual: float, longest: float) -> Hits | None:
    """The readings that had crept away, up to the step that brought them back."""
    return _off_level(trace, size, times_usual, longest, biased=False)


def _off_level(
    trace: Trace, size: float, times_usual: float, longest: float, *, biased: bool
) -> Hits | None:
    if len(trace) < FEWEST_READINGS or trace.interval > NEIGHBOURLY:
        return None
    grains = Bins.of(trace, GRAIN)
    thinned = trace.take(grains.firsts)
    if len(thinned) < FEWEST_READINGS:
        return None
    at, sizes = _steps(thinned, size, times_usual)
    if not len(at):
        return NO_HITS
    offsets = np.zeros(len(thinned))
    for stretch in _stretches(thinned, at, sizes, longest):
        if stretch.biased == biased:
            offsets[stretch.first : stretch.last + 1] = stretch.size
    hit = grains.spread(offsets != 0)
    return Hits(hit, offsets[grains.holding(hit)])


def _steps(trace: Trace, size: float, times_usual: float) -> tuple[Indices, Floats]:
    """The first reading at each new level, and the change. A step may take two readings."""
    smooth = _median_of_five(trace.values)
    moves = smooth[2:] - smooth[:-2]
    least = max(size, times_usual * quantile(np.abs(trace.changes), 0.95))
    first, last = runs(np.abs(moves) >= least)
    if not len(first):
        return first, np.empty(0)
    sizes = smooth[last + 2] - smooth[first]
    jumps = np.abs(trace.changes)
    options = np.minimum(first[:, None] + np.arange(3), last[:, None] + 1)
    at = options[np.arange(len(first)), jumps[options].argmax(axis=1)] + 1
    # A front or a storm moves the water as far, but goes on moving it before or after.
    around = np.clip(np.stack([first - 4, first, last + 2, last + 6]), 0, len(trace) - 1)
    unrest = np.abs(smooth[around[1::2]] - smooth[around[::2]]).max(axis=0)
    sharp = (jumps[at - 1] >= 0.6 * np.abs(sizes)) & (unrest < 0.5 * np.abs(sizes))
    sharp &= (np.abs(sizes) >= least) & (trace.waits[at - 1] <= NEIGHBOURLY)
    return at[sharp], sizes[sharp]


def _median_of_five(values: Floats) -> Floats:
    """A running median, which drops blips and keeps edges, as a network of comparisons."""
    padded = np.concatenate((values[2:0:-1], values, values[-2:-4:-1]))
    lesser, greater = np.minimum(padded[:-1], padded[1:]), np.maximum(padded[:-1], padded[1:])
    one, two = np.maximum(lesser[:-3], lesser[3:]), np.minimum(greater[:-3], greater[3:])
    return np.clip(values, np.minimum(one, two), np.maximum(one, two))


def _stretches(trace: Trace, at: Indices, sizes: Floats, longest: float) -> list[_Stretch]:
    time, level = trace.time, _without_daily_cycle(trace)
    edges = [0, *at.tolist(), len(trace)]
    reaches = np.array([-SEASON, -longest, -DAY, DAY, longest, SEASON])
    marks = np.searchsorted(time, time[at, None] + reaches).tolist()
    stretches, closes_bias = [], False
    for k, size in enumerate(sizes.tolist()):
        if closes_bias:
            closes_bias = False
            continue
        previous, step, following = edges[k : k + 3]
        season_start, earliest, day_before, day_after, latest, season_end = marks[k]
        usual = quantile(level[season_start:season_end], 0.5)
        before = quantile(level[max(previous, day_before) : step], 0.5)
        after = quantile(level[step : min(following, day_after)], 0.5)
        undone = k + 1 < len(sizes) and abs(size + sizes[k + 1]) < 0.5 * abs(size)
        if (before + after) / 2 * size >= usual * size or (undone and following < day_after):
            closes_bias = undone and following < season_end
            end = following if closes_bias else min(following, latest)
            if not closes_bias:
                end = step + _until_back((level[step:end] - before) / size)
            stretches.append(_Stretch(step, end - 1, size, biased=True))
        else:
            backwards = level[max(previous, earliest) : step][::-1]
            start = step - _until_back((after - backwards) / size)
            stretches.append(_Stretch(start, step - 1, -size, biased=False))
    return stretches


def _until_back(offsets: Floats) -> int:
    """How many readings pass before the offset, as a share of the step, has all but gone."""
    back = np.flatnonzero(offsets < 0.15)
    return max(int(back[0]), 1) if len(back) else len(offsets)


def _without_daily_cycle(trace: Trace) -> Floats:
    """The readings less their mean course over a day, which is learnt from the usual changes."""
    hour = (trace.time[1:] // HOUR % 24).astype(np.intp)
    usual = quantile(np.abs(trace.changes), 0.95)
    changes = np.clip(trace.changes, -usual, usual) * (trace.waits <= NEIGHBOURLY)
    spent = np.bincount(hour, np.minimum(trace.waits, NEIGHBOURLY), minlength=24)
    pace = np.bincount(hour, changes, minlength=24) / np.maximum(spent, 1)
    course = np.concatenate(([0], np.cumsum(pace - pace.mean()) * HOUR))
    return _median_of_five(trace.values - np.interp(trace.time % DAY / HOUR, range(25), course))
