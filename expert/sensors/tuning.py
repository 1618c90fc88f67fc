"""Chooses the HKELM's five parameters with a swarm."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from expert.sensors.arrays import Floats, Report
from expert.sensors.cores import workers
from expert.sensors.estimator import checked_labels, checked_rows, checked_weights
from expert.sensors.hkelm import HKELMClassifier, scaling
from expert.sensors.kernel import Kernel, geometry, on_device, solve_low_rank
from expert.sensors.landmarks import choose_landmarks, two_folds
from expert.sensors.swarms import UPPSO, Optimum, Tuner

# log10 C, log10 delta, log10 n, d, lam. C reaches past the paper's 20; the rest are its bounds.
LOW = (0.0, -3.0, -3.0, 0.51, 0.1)
HIGH = (4.0, 3.0, 3.0, 10.49, 1.0)
SEARCH_ROWS = 1600
SEARCH_LANDMARKS = 96
MAX_STIFFNESS = 1e10  # Of C times the largest kernel value. Beyond it, rounding swallows I / C.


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
        scale: bool = True,
        seed: int = 0,
        device: str = "cpu",
    ) -> None:
        x, rng = checked_rows(X), np.random.default_rng(seed)
        names, classes = np.unique(checked_labels(y, len(x)), return_inverse=True)
        low, span = scaling(x, scale)
        weights = checked_weights(sample_weight, len(x))
        rows, weights, self._folds = two_folds(classes, weights, SEARCH_ROWS, rng)
        x, classes, root = (x[rows] - low) / span, classes[rows], np.sqrt(weights[:, None])
        landmarks = on_device(choose_landmarks(x, classes, SEARCH_LANDMARKS, rng), device)
        self._shared = geometry(on_device(x, device), landmarks)
        self._own = geometry(landmarks, landmarks)
        self._root = on_device(root, device)
        self._targets = on_device(np.eye(len(names))[classes] * root, device)
        self._longest = float((x * x).sum(axis=1).max())
        self._total = float(weights.sum() * len(names))

    def __call__(self, positions: Floats) -> Floats:
        with workers() as pool:
            return np.array(list(pool.map(self._error, positions)))

    def _error(self, position: Floats) -> float:
        values = parameters(position)
        C, kernel = values.pop("C"), Kernel(**values)
        stiffness = C * (1 + (1 - kernel.lam**2) * (self._longest + kernel.n) ** kernel.d)
        if stiffness > MAX_STIFFNESS:  # Worse than any fit, and sloping back towards them.
            return float(np.log(stiffness))
        gram, rows = kernel.of_geometry(*self._own), kernel.of_geometry(*self._shared)
        rows *= self._root
        halves = [(rows[fold], self._targets[fold]) for fold in self._folds]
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
    fitness = Fitness(X, y, sample_weight, scale=model.scale, seed=seed, device=model.device)
    optimum = (tuner or UPPSO()).minimise(fitness, LOW, HIGH, seed=seed, report=report)
    model.set_params(**parameters(optimum.position)).fit(X, y, sample_weight)
    return optimum
