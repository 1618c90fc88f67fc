"""Learns a sensor model from labelled rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from expert.errors import ExpertError
from expert.sensors.arrays import Channels, Floats, Report, Texts, Times
from expert.sensors.faults import NORMAL, UNKNOWN
from expert.sensors.features import Features, describe
from expert.sensors.hkelm import HKELMClassifier
from expert.sensors.model import FEWEST_READINGS, SensorModel, prepared, raw_features
from expert.sensors.probes import Probe, load_probes
from expert.sensors.swarms import Tuner
from expert.sensors.tuning import tune

LANDMARKS = 600
MAX_CLASSES = 50


@dataclass(frozen=True)
class Labelled:
    """One node's readings and a label for each row. A row labelled "" gives context only."""

    time: Times
    channels: Channels
    labels: Texts


@dataclass(frozen=True)
class Samples:
    """Features and labels to learn from; `weights` counts the rows that each stands for."""

    x: Floats
    y: Texts
    weights: Floats

    @classmethod
    def of(cls, features: Features, labels: Texts) -> "Samples":
        """The labelled rows. The unremarkable ones are alike, so they make one line a label."""
        plain, counts = np.unique(np.delete(labels, features.rows), return_counts=True)
        # Each gets two lines, so that both folds of the search have one.
        x = np.concatenate([features.values, np.zeros((2 * len(plain), features.values.shape[1]))])
        y = np.concatenate([labels[features.rows], plain.repeat(2)])
        weights = np.concatenate([np.ones(len(features.rows)), counts.repeat(2) / 2])
        known = (y != "") & (y != UNKNOWN)
        return cls(x[known], y[known], weights[known])

    @classmethod
    def joined(cls, parts: list["Samples"]) -> "Samples":
        return cls(*(np.concatenate([getattr(p, k) for p in parts]) for k in ("x", "y", "weights")))


def train(
    nodes: Iterable[Labelled],
    *,
    raw: bool = False,
    probes: Mapping[str, Probe] | None = None,
    tuner: Tuner | None = None,
    seed: int = 0,
    device: str = "cpu",
    report: Report | None = None,
) -> SensorModel:
    """Tune and fit a model of whole rows, on relative features or else on `raw` values."""
    nodes = list(nodes)
    known = load_probes() if probes is None else probes
    seen = [k for node in nodes for k in prepared(node.time, node.channels, [*node.channels])[1]]
    if not seen:
        raise ExpertError(f"No channel has the {FEWEST_READINGS} readings that training needs.")
    # Relative features carry over to other probes too, so the model may judge those as well.
    judged = {name: known.get(name, Probe()) for name in [*seen, *([] if raw else known)]}
    parts = [part for node in nodes if (part := row_samples(node, judged, raw)) is not None]
    samples = Samples.joined(parts)
    healthy = _healthy_label(samples)
    classifier = HKELMClassifier(landmarks=LANDMARKS, device=device, random_state=seed)
    tune(classifier, samples.x, samples.y, samples.weights, tuner=tuner, report=report)
    return SensorModel(classifier, "raw" if raw else "rows", judged, healthy)


def row_samples(node: Labelled, probes: dict[str, Probe], raw: bool = False) -> Samples | None:
    """What one node's rows teach, or None if it has too few readings."""
    order, channels = prepared(node.time, node.channels, list(probes))
    if not channels:
        return None
    if raw:
        features, seen = raw_features(channels, list(probes))
    else:
        features = describe(node.time[order], channels, probes).of_rows()
        seen = np.isfinite(list(channels.values())).any(axis=0)
    return Samples.of(features, np.where(seen, node.labels[order], ""))


def _healthy_label(samples: Samples) -> str:
    """`normal` if that is among the labels, and otherwise the commonest one."""
    names, classes = np.unique(samples.y, return_inverse=True)
    if not 2 <= len(names) <= MAX_CLASSES:
        raise ExpertError(
            f"Training needs from 2 to {MAX_CLASSES} different labels; found {len(names)}.",
            mend="Label some healthy rows and some faulty ones, or run `expert sensor inject`.",
        )
    commonest = names[np.bincount(classes, samples.weights).argmax()]
    return str(next((name for name in names if name.casefold() == NORMAL), commonest))
