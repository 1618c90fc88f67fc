"""Chooses the HKELM's five parameters with a swarm."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from expert.sensors.arrays import Floats, Report
from expert.sensors.cores import workers
from expert.sensors.estimator import checked_labels, checked_rows, checked_weights
from expert.sensors.hkelm import HKELMClassifier, min_max
from expert.sensors.kernel import Kernel, geometry, on_device, solve_low_rank
from expert.sensors.landmarks import balanced_sample, choose_landmarks
from expert.sensors.swarms import UPPSO, Optimum, Tuner

# log10 C, log10 delta, log10 n, d, lam. C reaches past the paper's 20; the rest are its bounds.
LOW = (0.0, -3.0, -3.0, 0.51, 0.1)
HIGH = (4.0, 3.0, 3.0, 10.49, 1.0)
SEARCH_ROWS = 1600
SEARCH_LANDMARKS = 96


def parameters(position: Floats) -> dict[str, Any]:
    """The arguments of `HKELMClassifier` at a place in the box from `LOW` to `HIGH`."""
    C, delta, n, d, lam = position.tolist()
    return {"C": 10**C, "delta": 10**delta, "n": 10**n, "d": round(d), "lam": lam}


class Fitness:
    """Two-fold mean squared error: each half of the rows is scored by a fit to the other.

    It is cheap because a weighted sample stands for the rows, a few landmarks for the kernel
    matrix, and all candidates share the distances between the two.
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        seed: int = 0,
        device: str = "cpu",
    ) -> None:
        x, rng = checked_rows(X), np.random.default_rng(seed)
        names, classes = np.unique(checked_labels(y, len(x)), return_inverse=True)
        low, span = min_max(x)
        rows, weights = balanced_sample(classes, SEARCH_ROWS, rng)
        weights *= checked_weights(sample_weight, len(x))[rows]
        x, classes, root = (x[rows] - low) / span, classes[rows], np.sqrt(weights[:, None])
        landmarks = on_device(choose_landmarks(x, classes, SEARCH_LANDMARKS, rng), device)
        self._shared = geometry(on_device(x, device), landmarks)
        self._own = geometry(landmarks, landmarks)
        self._root = on_device(root, device)
        self._targets = on_device(np.eye(len(names))[classes] * root, device)
        self._total = float(weights.sum() * len(names))

    def __call__(self, positions: Floats) -> Floats:
        with workers() as pool:
            return np.array(list(pool.map(self._error, positions)))

    def _error(self, position: Floats) -> float:
        values = parameters(position)
        C, kernel = values.pop("C"), Kernel(**values)
        gram, rows = kernel.of_geometry(*self._own), kernel.of_geometry(*self._shared)
        rows *= self._root
        halves = [(rows[half::2], self._targets[half::2]) for half in (0, 1)]
        error = 0.0
        for (fit, wanted), (held_out, truth) in (halves, halves[::-1]):
            beta = solve_low_rank(fit.T @ fit, fit.T @ wanted, gram, C)
            error += float(((held_out @ beta - truth) ** 2).sum())
        return error / self._total


def tune(
    model: HKELMClassifier,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    tuner: Tuner | None = None,
    report: Report | None = None,
) -> Optimum:
    """Search for the parameters, with UPPSO unless told otherwise, and fit `model` with them."""
    seed = model.random_state or 0
    fitness = Fitness(X, y, sample_weight, seed=seed, device=model.device)
    optimum = (tuner or UPPSO()).minimise(fitness, LOW, HIGH, seed=seed, report=report)
    model.set_params(**parameters(optimum.position)).fit(X, y, sample_weight)
    return optimum
