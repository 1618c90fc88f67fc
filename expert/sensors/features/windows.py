"""Moving statistics in linear time, and other small tools for series."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from expert.sensors.arrays import Floats, Indices, Mask

MEDIAN_BLOCK = 2**14


def moving_median(x: Floats, reach: int) -> Floats:
    """The median of each value and `reach` more on either side."""
    windows = sliding_window_view(np.pad(x.astype(np.float32), reach, "reflect"), 2 * reach + 1)
    medians = np.empty(len(x))
    for start in range(0, len(x), MEDIAN_BLOCK):
        block = slice(start, start + MEDIAN_BLOCK)
        medians[block] = np.sort(windows[block])[:, reach]
    return medians


def moving_mean(x: Floats, reach: int) -> Floats:
    """The mean of each value and `reach` more on either side."""
    reach = min(reach, len(x))
    sums = np.pad(x, (reach + 1, reach), "symmetric").cumsum()
    return np.asarray((sums[2 * reach + 1 :] - sums[: len(x)]) / (2 * reach + 1))


def block_quantile(x: Floats, width: int, share: float) -> Floats:
    """For each value, a quantile of the block of about `width` values that it lies in."""
    width = len(x) // max(round(len(x) / width), 1)
    blocks = x[: len(x) // width * width].astype(np.float32).reshape(-1, width)
    quantiles = np.sort(blocks)[:, int(share * width)].astype(float)
    return np.pad(quantiles.repeat(width), (0, len(x) % width), "edge")


def quantile(x: Floats, share: float = 0.5) -> float:
    """A quantile of an even sample of the values; 0 if there are none."""
    sample = np.sort(x[:: len(x) // 4096 | 1])
    return float(sample[int(share * len(sample))]) if len(sample) else 0.0


def count_within(values: Floats | Indices, reach: Floats | float) -> Indices:
    """How many of the other values lie within reach of each."""
    ordered = np.sort(values)
    return ordered.searchsorted(values + reach, "right") - ordered.searchsorted(values - reach) - 1


def sums_between(x: Floats, starts: Indices, ends: Indices) -> Floats:
    sums = np.concatenate([[0], x.cumsum()])
    return np.asarray(sums[ends] - sums[starts])


def runs(mask: Mask) -> tuple[Indices, Indices]:
    """Where each run of True starts, and the index just after it."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def spans(starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """Every index from each start to before its end, and the number of the span that it is in."""
    lengths = ends - starts
    owner = np.arange(len(starts)).repeat(lengths)
    return np.arange(len(owner)) + (ends - lengths.cumsum())[owner], owner


def agreed(a: Floats, b: Floats) -> Floats:
    """The nearer to 0 of two estimates, or 0 where their signs differ. NaN gives way."""
    return np.maximum(np.fmin(a, b), 0) + np.minimum(np.fmax(a, b), 0)


def beyond(x: Floats, margin: float) -> Floats:
    """What is left of each value once `margin` is taken off its size."""
    return x - np.clip(x, -margin, margin)
