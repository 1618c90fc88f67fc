"""The nodes whose new readings wait to be judged. Those that may need an alert go first."""

import math
from collections.abc import Callable, Iterable
from heapq import nsmallest
from threading import Lock
from time import monotonic

import numpy as np

from expert.farm.readings import OXYGEN, NodeReadings

AT_ONCE = 12  # Few enough that a low reading which comes meanwhile waits a fraction of a second.
AMPLE = 5.0  # mg/L. Oxygen above this raises no alarm unless it is falling fast.
HEAD_START = 60.0  # Seconds. It is bounded, so that every node has its turn.
FLOOD_TURN = 1.0  # Seconds between checks of nodes with ample oxygen, while readings pour in.


class WaterQueue:
    def __init__(self, is_alarmed: Callable[[str], bool]) -> None:
        self._is_alarmed, self._lock = is_alarmed, Lock()
        self._due: dict[str, float] = {}
        self._pressing: set[str] = set()  # Those that are short of oxygen, with no alarm yet.
        self._next_turn = -math.inf

    def add(self, nodes: Iterable[NodeReadings]) -> None:
        now = monotonic()
        for node in nodes:
            probes = (node.channels[probe].values for probe in node.probes(OXYGEN))
            lowest = min((np.fmin.reduce(own, initial=AMPLE) for own in probes), default=AMPLE)
            lack = 0 if self._is_alarmed(node.node) else min(1 - lowest / AMPLE, 1)
            self.put(node.node, now - HEAD_START * float(lack), is_pressing=bool(lack))

    def put(self, node: str, due: float, *, is_pressing: bool = True) -> None:
        with self._lock:
            if is_pressing:
                self._pressing.add(node)
            self._due[node] = min(due, self._due.get(node, math.inf))

    def take(self, *, is_flooded: bool) -> dict[str, float]:
        """The next few, with when each was due. In a flood, only the pressing ones go at once."""
        with self._lock:
            is_turn = not is_flooded or monotonic() >= self._next_turn
            waiting = self._due if is_turn else self._pressing
            first = nsmallest(AT_ONCE, waiting, key=self._due.__getitem__)
            if is_turn:
                self._next_turn = monotonic() + FLOOD_TURN
            self._pressing.difference_update(first)
            return {node: self._due.pop(node) for node in first}
