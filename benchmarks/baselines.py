"""The methods that the HKELM and IABC papers compare themselves with, for the notebooks.

Each learner takes a tuner, training rows and a seed. The classifiers return a function that
predicts. Inputs are min-max scaled by the training rows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import mealpy
import numpy as np

from expert.sensors.hkelm import HKELMClassifier, scaling
from expert.sensors.kernel import Kernel, geometry, solve_exact, solve_low_rank
from expert.sensors.swarms import Optimum, Tuner
from expert.sensors.training import LANDMARKS
from expert.sensors.tuning import HIGH, LOW, Fitness, Search, parameters

RAW_SEARCH = Search(rows=1600, landmarks=96)  # Raw values need a finer fitness than features do.
VALIDATION_ROWS = 800
TRIAL_STEPS, FINAL_STEPS, BATCH_ROWS = 150, 1000, 128
KELM_LANDMARKS = 48


class _Mealpy(Tuner):
    """One of mealpy's optimisers, behind the interface of our own swarms."""

    def minimise(self, objective, low, high, *, seed=0, report=None):
        problem = {
            "bounds": mealpy.FloatVar(lb=low, ub=high),
            "obj_func": lambda position: float(objective(position[None])[0]),
            "log_to": None,
        }
        optimiser = self.optimiser()
        best = optimiser.solve(problem, seed=seed)
        history = np.array(optimiser.history.list_global_best_fit)
        return Optimum(best.solution, best.target.fitness, history, optimiser.nfe_counter)


class GWO(_Mealpy):
    """The grey wolf optimiser."""

    def optimiser(self):
        return mealpy.GWO.OriginalGWO(self.iterations, self.size)


class SSA(_Mealpy):
    """Sparrow search, with the HKELM paper's settings."""

    def optimiser(self):
        return mealpy.SSA.OriginalSSA(self.iterations, self.size, ST=0.7, PD=0.4, SD=0.2)


def hkelm(tuner, x, y, seed, low=LOW):
    """The product's classifier, fitness and bounds, under any tuner."""
    model = HKELMClassifier(landmarks=LANDMARKS, random_state=seed)
    fitness = Fitness(model, x, y, np.ones(len(x)), RAW_SEARCH)
    best = tuner.minimise(fitness, low, HIGH, seed=seed)
    return model.set_params(**parameters(best.position)).fit(x, y).predict


def kelm(tuner, x, y, seed):
    """As `hkelm`, with the last three parameters pinned: `lam` = 1 leaves the Gaussian alone."""
    return hkelm(tuner, x, y, seed, low=(*LOW[:2], *HIGH[2:]))


def pnn(tuner, x, y, seed):
    """A probabilistic neural network: every row votes by a Gaussian, whose width is tuned."""
    scaled, (classes, targets) = _scaler(x), one_hot(y)
    x, (held_out, kept) = scaled(x), _validation_split(len(x), seed)

    def excess(queries, rows):
        """Squared distances less each query's least, so that its votes cannot all underflow."""
        distances = geometry(queries, rows)[0]
        return (distances - distances.min(axis=1, keepdims=True)).astype(np.float32)

    def shares(distances, votes, log_width):
        exponent = np.maximum(distances * np.float32(-(100.0**-log_width)), -40)
        sums = np.exp(exponent) @ votes.astype(np.float32)
        return sums / sums.sum(axis=1, keepdims=True)

    def error(position):
        return np.mean((shares(apart, targets[kept], *position) - targets[held_out]) ** 2)

    apart = excess(x[held_out], x[kept])
    best = tuner.minimise(_batched(error), [-4], [0], seed=seed).position
    return lambda new: classes[shares(excess(scaled(new), x), targets, *best).argmax(axis=1)]


def cnn(tuner, x, y, seed):
    """Two convolutions along a row's channels. The learning rate and the filters are tuned."""
    import torch
    from torch import nn

    scaled, (classes, targets) = _scaler(x), one_hot(y)
    held_out, kept = _validation_split(len(x), seed)

    def tensor(rows):
        return torch.tensor(scaled(rows)[:, None], dtype=torch.float32)

    inputs, targets = tensor(x), torch.tensor(targets, dtype=torch.float32)
    # Shocks crowd all healthy rows into a corner of the range, where descent is slow.
    centre = inputs.median(dim=0).values
    spread = (inputs - centre).abs().median(dim=0).values.clamp(min=1e-3)

    def trained(position, rows, steps):
        torch.manual_seed(seed)
        rate, filters = 10 ** position[0], round(position[1])
        layers = nn.Sequential(
            nn.Conv1d(1, filters, 3, padding=1),
            nn.ReLU(),
            nn.Conv1d(filters, filters, 3, padding=1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(filters * x.shape[1], len(classes)),
        )

        def network(batch):
            return layers(((batch - centre) / spread).asinh())

        adam = torch.optim.Adam(layers.parameters(), rate, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, steps)
        for batch in torch.tensor(rows)[torch.randint(len(rows), (steps, BATCH_ROWS))]:
            adam.zero_grad()
            nn.functional.cross_entropy(network(inputs[batch]), targets[batch]).backward()
            adam.step()
            schedule.step()
        layers.requires_grad_(False)
        return network

    def error(position):
        outputs = trained(position, kept, TRIAL_STEPS)(inputs[held_out]).softmax(dim=1)
        return float((outputs - targets[held_out]).square().mean())

    torch.set_num_threads(1)
    best = tuner.minimise(_batched(error), [-3, 8], [-1, 24], seed=seed).position
    network = trained(best, np.arange(len(x)), FINAL_STEPS)
    return lambda new: classes[network(tensor(new)).argmax(dim=1).numpy()]


@dataclass(frozen=True)
class Regression:
    predict: Callable
    search: Optimum


def kelm_regression(tuner, x, targets, seed):
    """The IABC paper's KELM, for any columns of targets. C and the width are tuned, in logs.

    The fitness is the leave-one-out mean squared error of a low-rank fit; the last fit is exact.
    """
    scaled = _scaler(x)
    x = scaled(x)
    landmarks = np.random.default_rng(seed).permutation(x)[:KELM_LANDMARKS]
    shared, own = geometry(x, landmarks), geometry(landmarks, landmarks)

    def decoded(position):
        return 10 ** position[0], Kernel(delta=10 ** position[1], n=0, d=1, lam=1)

    def error(position):
        C, kernel = decoded(position)
        basis, identity = kernel.of_geometry(*shared), np.eye(len(landmarks))
        solved = basis @ solve_low_rank(basis.T @ basis, identity, kernel.of_geometry(*own), C)
        leverage = np.einsum("ij,ij->i", solved, basis)[:, None]
        return np.mean(((solved @ (basis.T @ targets) - targets) / (1 - leverage)) ** 2)

    search = tuner.minimise(_batched(error), [-2, -2], [4, 2], seed=seed)
    C, kernel = decoded(search.position)
    beta = solve_exact(kernel(x, x), targets, 1 / C)
    return Regression(lambda new: kernel(scaled(new), x) @ beta, search)


def one_hot(labels):
    """The classes, and a column of targets for each."""
    classes, codes = np.unique(labels, return_inverse=True)
    return classes, np.eye(len(classes))[codes]


def _scaler(x):
    low, span = scaling(x, min_max=True)
    return lambda rows: (rows - low) / span


def _validation_split(rows, seed):
    order = np.random.default_rng(seed).permutation(rows)
    return np.split(order, [min(VALIDATION_ROWS, rows // 5)])


def _batched(error):
    return lambda positions: np.array([error(position) for position in positions])
