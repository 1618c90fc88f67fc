"""Gathers labelled readings into episodes: one fault, on one channel, for a while."""

from dataclasses import dataclass

import numpy as np

from expert.sensors.arrays import Times
from expert.sensors.model import NO_LABEL, Labels

LONGEST_LULL = 12  # Readings. The same fault after no more than these is the same episode.


@dataclass(frozen=True)
class Episode:
    channel: str
    label: str
    start: np.datetime64
    end: np.datetime64
    readings: int


def find_episodes(time: Times, labels: Labels, healthy: str) -> list[Episode]:
    """Every episode, earliest first. `time` must be in order."""
    episodes = []
    for channel, codes in labels.codes.items():
        judged = codes != NO_LABEL
        times, codes = time[judged], codes[judged]
        for code, label in enumerate(labels.classes):
            if label != healthy and len(at := np.flatnonzero(codes == code)):
                bounds = np.append(0, np.flatnonzero(np.diff(at) > LONGEST_LULL + 1) + 1)
                counts = np.diff(bounds, append=len(at))
                spans = zip(times[at[bounds]], times[at[bounds + counts - 1]], counts, strict=True)
                episodes += [Episode(channel, label, start, end, int(n)) for start, end, n in spans]
    return sorted(episodes, key=lambda episode: episode.start)
