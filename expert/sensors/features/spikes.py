"""Brief faults: how far each reading lies from the line between its sound neighbours."""

from dataclasses import dataclass

import numpy as np

from expert.sensors.arrays import Floats, Mask
from expert.sensors.features.trace import Trace
from expert.sensors.features.windows import block_quantile, moving_mean, moving_median

MEDIAN_REACH = 7  # Readings on either side. A longer fault is a plateau, not a spike.
NOISE_HOURS = 6


@dataclass(frozen=True)
class Spikes:
    sound: Mask
    residual: Floats
    noise: Floats  # The residual's standard deviation, were the reading healthy.


def find_spikes(trace: Trace) -> Spikes:
    x = trace.values
    median = moving_median(x, MEDIAN_REACH)
    moves = np.abs(np.diff(x, prepend=x[0]))
    usual_move = block_quantile(moves, trace.readings_in(2 * NOISE_HOURS, 48), 0.4)
    sound = np.abs(x - median) <= np.maximum(6 * usual_move, 5 * trace.grain)
    first = against_neighbours(trace, sound)
    # The median cuts off natural peaks too: those that fit their neighbours are let back in.
    return against_neighbours(trace, np.abs(first.residual) < np.where(sound, 99, 4) * first.noise)


def against_neighbours(trace: Trace, sound: Mask) -> Spikes:
    """Predict each reading from the nearest other sound reading on either side."""
    x, hours = trace.values, trace.hours
    kept = np.flatnonzero(sound)
    if len(kept) < 3:
        return Spikes(np.ones(len(x), bool), np.zeros(len(x)), np.full(len(x), trace.grain))
    # The first and last readings have a neighbour on one side only, which serves for both.
    count = sound.cumsum()
    before, after = count - sound - 1, count
    before[before < 0] = after[before < 0]
    after[after == len(kept)] = before[after == len(kept)]
    before, after = kept[before], kept[after]
    back = np.abs(hours - hours[before]) + 1e-9
    ahead = np.abs(hours[after] - hours) + 1e-9
    share = back / (back + ahead)
    residual = x - x[before] * (1 - share) - x[after] * share
    reach = np.sqrt(np.maximum(2 * share * ahead / trace.interval, 1))
    reach[before == after] *= 2
    noise = local_noise(trace, (residual / reach)[kept])[np.maximum(count - 1, 0)]
    return Spikes(sound, residual, noise * reach)


def local_noise(trace: Trace, errors: Floats) -> Floats:
    """The standard deviation around each error, which a few large ones cannot inflate."""
    sizes = np.abs(errors)
    usual = block_quantile(sizes, trace.readings_in(4 * NOISE_HOURS, 96), 0.75)
    sizes = np.minimum(sizes, 3 * np.maximum(usual, trace.grain))
    return np.maximum(1.3 * moving_mean(sizes, trace.readings_in(NOISE_HOURS / 2, 16)), trace.grain)


def shared_offset(traces: list[Trace], spikes: list[Spikes], length: int) -> tuple[Floats, Floats]:
    """The offset that all of a row's channels share, and its standard deviation.

    Quiet channels weigh most, so that together they show an offset that each alone would hide.
    """
    sound = np.ones(length, bool)
    for trace, own in zip(traces, spikes, strict=True):
        sound[trace.rows[~own.sound]] = False
    for _ in range(2):
        total, weight = np.zeros(length), np.full(length, 1e-12)
        for trace in traces:
            joint = against_neighbours(trace, sound[trace.rows])
            total[trace.rows] += joint.residual / joint.noise**2
            weight[trace.rows] += 1 / joint.noise**2
        offset, noise = total / weight, weight**-0.5
        sound = np.abs(offset) < np.where(sound, 99, 4) * noise
    return offset, noise
