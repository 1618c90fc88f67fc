import numpy as np
import pytest

from expert import ExpertError
from expert.sensors.swarms import ABC, IABC, PSO, UPPSO

ALL = pytest.mark.parametrize("tuner", [UPPSO(), PSO(), IABC(), ABC()], ids=repr)


def rastrigin(x):
    return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=1)


@ALL
def test_it_finds_the_deepest_of_many_hollows(tuner):
    best = tuner.minimise(lambda x: rastrigin(x - [1, -2]) - 7, [-5, -5], [5, 5])
    np.testing.assert_allclose(best.position, [1, -2], atol=0.01)
    assert best.cost == pytest.approx(-7, abs=0.01) == best.history[-1]
    assert len(best.history) == tuner.iterations
    assert (np.diff(best.history) <= 0).all()


@ALL
def test_it_keeps_to_the_box_and_shuns_nan(tuner):
    batches = []

    def objective(x):
        batches.append(x)
        return np.where(x[:, 0] > 3, np.nan, -x.sum(axis=1))

    best = tuner.minimise(objective, [2, 0, 7], [4, 1, 7])
    tried = np.vstack(batches)
    assert ((tried >= [2, 0, 7]) & (tried <= [4, 1, 7])).all()
    assert len(batches[0]) == tuner.size
    assert best.evaluations == len(tried)
    np.testing.assert_allclose(best.position, [3, 1, 7], atol=0.02)


@ALL
def test_the_seed_decides_the_path(tuner):
    paths = [
        tuner.minimise(rastrigin, [-5] * 4, [5] * 4, seed=s).history.tolist() for s in (1, 1, 2)
    ]
    assert paths[0] == paths[1] != paths[2]


def test_uppso_follows_its_schedule():
    start, middle, end = (UPPSO(iterations=200).coefficients(t) for t in (0, 100, 200))
    assert start == pytest.approx((0.8, 2.4, 1.4), abs=0.002)
    assert middle == pytest.approx((0.1 + 0.7 * 0.75, 1.9, 1.9))
    assert end == pytest.approx((0.1, 1.4, 2.4), abs=0.002)


def test_only_iabc_jumps_when_it_stalls():
    flat = [t(5, 3).minimise(lambda x: np.ones(len(x)), [0], [1]).evaluations for t in (ABC, IABC)]
    assert flat == [5 + 3 * 10, 5 + 3 * 15]


def test_progress_is_reported_each_iteration():
    seen = []
    PSO(4, 3).minimise(rastrigin, [0], [1], report=lambda *counts: seen.append(counts))
    assert seen == [(1, 3), (2, 3), (3, 3)]


def test_an_inverted_box_is_refused():
    with pytest.raises(ExpertError, match="in that order"):
        PSO().minimise(rastrigin, [1], [0])
