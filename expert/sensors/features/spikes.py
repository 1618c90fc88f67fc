"""Brief faults: how far each reading lies from the line between its sound neighbours."""

from dataclasses import dataclass

import numpy as np

from expert.sensors.arrays import Floats, Mask
from expert.sensors.features.trace import Trace
from expert.sensors.features.windows import agreed, block_quantile, moving_mean, moving_median

MEDIAN_REACH = 7  # Readings on either side. A longer fault is a plateau, not a spike.
NOISE_HOURS = 6
LEAST_EXCESS = 4.0  # Standard deviations.


@dataclass(frozen=True)
class Spikes:
    sound: Mask
    residual: Floats
    excess: Floats  # How far outside the range of its two neighbours: 0 beside a step.
    noise: Floats  # The residual's standard deviation, were the reading healthy.


def find_spikes(trace: Trace) -> Spikes:
    x = trace.values
    median = moving_median(x, MEDIAN_REACH)
    moves = np.abs(np.diff(x, prepend=x[0]))
    usual_move = block_quantile(moves, trace.readings_in(2 * NOISE_HOURS, 48), 0.4)
    sound = np.abs(x - median) <= np.maximum(6 * usual_move, 5 * trace.grain)
    first = against_neighbours(trace, sound)
    # The median also cuts off natural peaks and the corners of steps: they are let back in.
    return against_neighbours(trace, np.abs(first.excess) < LEAST_EXCESS * first.noise)


def against_neighbours(trace: Trace, sound: Mask) -> Spikes:
    """Predict each reading from the nearest other sound reading on either side."""
    x, hours = trace.values, trace.hours
    kept = np.flatnonzero(sound)
    if len(kept) < 3:
        return Spikes(np.ones(len(x), bool), x * 0, x * 0, np.full(len(x), trace.grain))
    # The first and last readings have a neighbour on one side only, which serves for both.
    count = sound.cumsum()
    before, after = count - sound - 1, count
    before[before < 0] = after[before < 0]
    after[after == len(kept)] = before[after == len(kept)]
    before, after = kept[before], kept[after]
    back = np.abs(hours - hours[before]) + 1e-9
    ahead = np.abs(hours[after] - hours) + 1e-9
    share = back / (back + ahead)
    above_last, above_next = x - x[before], x - x[after]
    residual = above_last * (1 - share) + above_next * share
    reach = np.sqrt(np.maximum(2 * share * ahead / trace.interval, 1))
    reach[before == after] *= 2
    noise = local_noise(trace, (residual / reach)[kept])[np.maximum(count - 1, 0)]
    return Spikes(sound, residual, agreed(above_last, above_next), noise * reach)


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
        scores, precision = np.zeros((2, len(traces), length))
        for channel, trace in enumerate(traces):
            joint = against_neighbours(trace, sound[trace.rows])
            scores[channel, trace.rows] = joint.residual / joint.noise
            precision[channel, trace.rows] = 1 / joint.noise
        # Generalised least squares: what moves together in healthy water partly cancels.
        sample = np.clip(scores[:, sound][:, :: length // 8192 | 1], -3, 3)
        covariance = sample @ sample.T / max(sample.shape[1], 1) + 0.1 * np.eye(len(traces))
        shares = np.einsum("ij,jk->ik", np.linalg.inv(covariance), precision)
        weight = (shares * precision).sum(axis=0) + 1e-12
        offset, noise = (shares * scores).sum(axis=0) / weight, weight**-0.5
        sound = (np.abs(offset) < 4 * noise) | (sound & (np.abs(offset) < 8 * noise))
    return offset, noise
