"""A power cut, in each form that nodes report it."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from expert import scan
from expert.farm.readings import Cell
from tests.scan.farm import Node, at, equipment, spans


def test_a_zero_that_is_sent_once_stands_until_the_next_report():
    node = Node(days=4, minutes=5, channels="do temperature mains")
    for first, last in ((2, 2.25), (3.9, 4)):
        node.mains[node.during(first, last)] = 0
        node.cells["mains"][np.flatnonzero(node.during(first, last))[1:]] = Cell.ABSENT
    now, earlier = equipment(node)
    assert [(one.title, one.ongoing) for one in (now, earlier)] == [
        ("Mains power cut", True),
        ("Mains power cut", False),
    ]
    assert spans(earlier, 2, 2.25)


@pytest.mark.parametrize("states", [(1, 0), (True, False), ("ON", "OFF"), ("true", "false")])
@pytest.mark.parametrize(
    ("heading", "titles"), [("mains", ["Mains power cut"]), ("mains_fail", [])]
)
def test_mains_may_be_a_switch(states, heading, titles):
    node = Node(days=3)
    times = [at(0) + timedelta(days=day) for day in node.days]
    mains = [states[int(day > 2.8)] for day in node.days]
    result = scan(pl.DataFrame({"time": times, "do": node.do, heading: mains}), now="latest")
    assert [one.title for one in result.incidents] == titles


@pytest.mark.parametrize("state", [True, False])
def test_a_switch_that_never_moves_raises_nothing(state):
    node = Node(days=3)
    times = [at(0) + timedelta(days=day) for day in node.days]
    assert not scan(
        pl.DataFrame({"time": times, "do": node.do, "mains": state}), now="latest"
    ).incidents
