"""The paper's full search against a scikit-learn loop, and how fast readings are classified.

python -m benchmarks.sensor_speed [--device cuda]
"""

import argparse
import time

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

from benchmarks.measure import best_time
from benchmarks.sensor_protocols import paper_split, read_site
from expert import HKELMClassifier
from expert.sensors.features import describe
from expert.sensors.simulator import simulate
from expert.sensors.store import load_model
from expert.sensors.training import train

CANDIDATES = 40 * 200
TIMED_CANDIDATES = 2


def sklearn_candidate(x, y, held_out, C, delta, n, d, lam):
    """What a plain loop does for each particle: one exact fit and its validation."""

    def kernel(a):
        polynomial = polynomial_kernel(a, x, degree=d, gamma=1, coef0=n)
        return lam**2 * rbf_kernel(a, x, gamma=delta**-2) + (1 - lam**2) * polynomial

    targets = 1.0 * (y[:, None] == np.unique(y))
    return (
        KernelRidge(alpha=1 / C, kernel="precomputed")
        .fit(kernel(x), targets)
        .predict(kernel(held_out))
    )


def search(device):
    rows, truth = paper_split(read_site("clean/estuary-15min"), 0.2, seed=0)
    start = time.perf_counter()
    model = train([rows], device=device)
    ours = time.perf_counter() - start
    taught = rows.labels != ""
    print(f"{taught.sum():,} rows, all of training, with a 40 x 200 search: {ours:.1f} s")

    x = model.metric(describe(rows.time, rows.channels, model.probes).of_rows().dense(len(truth)))
    found = {name: getattr(model.classifier, name) for name in ("C", "delta", "n", "d", "lam")}
    each = best_time(
        lambda: sklearn_candidate(x[taught], truth[taught], x[~taught], **found), TIMED_CANDIDATES
    )
    loop = each * CANDIDATES
    print(f"  scikit-learn: {each:.1f} s each, so {loop / 3600:.1f} h: {loop / ours:,.0f} times")
    exact = HKELMClassifier(**found, scale=False, landmarks=None).fit(x[taught], truth[taught])
    ours, exact = (c.score(x[~taught], truth[~taught]) for c in (model.classifier, exact))
    print(f"  accuracy {ours:.2%}; the exact solver, with the same parameters, {exact:.2%}")
    return model


def classify(name, model):
    for days, repeats in [(3500, 1), (100, 35), (14, 100)]:
        site = simulate(days, 15, seed=1, water="fertile_pond")
        probes = {channel: site.channels[channel] for channel in ("do", "temperature", "ph")}
        nodes = [(site.time, probes)] * repeats
        seconds = best_time(lambda nodes=nodes: [model.classify(*node) for node in nodes])
        rate = len(site.time) * repeats / seconds
        print(
            f"{name}, {len(site.time):7,} rows a node: "
            f"{len(probes) * rate:9,.0f} readings/s ({rate:,.0f} rows/s)"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device
    trained = search(device)
    print("Classifying, features included; the target is 300,000 readings/s")
    classify("  shipped model", load_model().on(device))
    classify("  trained model", trained)


if __name__ == "__main__":
    main()
