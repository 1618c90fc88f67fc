import numpy as np

from expert.farm.readings import Cell, Channel, NodeReadings
from expert.live import waiting


def reading(node, oxygen):
    channel = Channel(np.array([oxygen], float), np.array([Cell.VALUE], np.uint8))
    return NodeReadings(node, np.array([0], "datetime64[ms]"), {"do": channel})


def test_in_a_flood_scarce_oxygen_never_waits_and_the_rest_still_get_their_turns(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(waiting, "monotonic", lambda: now[0])
    queue = waiting.WaterQueue(is_alarmed=lambda node: node == "told")
    queue.add([reading(f"ample {n}", 8) for n in range(2 * waiting.AT_ONCE)])
    assert len(queue.take(is_flooded=True)) == waiting.AT_ONCE
    queue.add([reading("told", 1), reading("falling", 4.8), reading("low", 2)])
    assert list(queue.take(is_flooded=True)) == ["low", "falling"]
    assert not queue.take(is_flooded=True)
    now[0] += waiting.FLOOD_TURN
    assert len(queue.take(is_flooded=True)) == waiting.AT_ONCE
    assert len(queue.take(is_flooded=False)) == 1
