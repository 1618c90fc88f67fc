"""Small sets of rows that stand for large ones."""

import numpy as np

from expert.sensors.arrays import Floats, Indices

POOL_PER_LANDMARK = 12


def balanced_sample(
    classes: Indices, size: int, rng: np.random.Generator
) -> tuple[Indices, Floats]:
    """At most `size` rows, as evenly over the classes as they allow, and how many each stands for."""
    members = sorted((np.flatnonzero(classes == c) for c in np.unique(classes)), key=len)
    rows, weights = [], []
    for done, group in enumerate(members):
        count = min(len(group), max(size // (len(members) - done), 1))
        size -= count
        rows.append(rng.choice(group, count, replace=False))
        weights.append(np.full(count, len(group) / count))
    return np.concatenate(rows), np.concatenate(weights)


def choose_landmarks(x: Floats, classes: Indices, count: int, rng: np.random.Generator) -> Floats:
    """Up to `count` distinct rows that cover every class.

    Each is drawn in proportion to its distance from those before it, as in k-means++ seeding.
    """
    pool = x[balanced_sample(classes, POOL_PER_LANDMARK * count, rng)[0]]
    chosen: list[int] = []
    distance = np.full(len(pool), 1e9)
    while len(chosen) < count and distance.any():
        reach = distance.cumsum()
        chosen.append(int(reach.searchsorted(rng.random() * reach[-1], side="right")))
        offsets = pool - pool[chosen[-1]]
        distance = np.minimum(distance, np.sqrt(np.einsum("ij,ij->i", offsets, offsets)))
    return pool[chosen]
