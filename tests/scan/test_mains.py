"""A power cut, in each form that nodes report it."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from expert import scan
from expert.farm.readings import Cell
from expert.farm.site import Period, Site
from tests.scan.farm import Node, at, equipment, spans


@pytest.mark.parametrize("between", [Cell.ABSENT, Cell.BLANK])
def test_a_zero_that_is_sent_once_stands_until_the_next_report(between):
    node = Node(days=4, minutes=5, channels="do temperature mains")
    for first, last in ((2, 2.25), (3.9, 4)):
        node.mains[node.during(first, last)] = 0
        node.cells["mains"][np.flatnonzero(node.during(first, last))[1:]] = between
    now, earlier = equipment(node)
    assert [(one.title, one.ongoing) for one in (now, earlier)] == [
        ("Mains power cut", True),
        ("Mains power cut", False),
    ]
    assert spans(earlier, 2, 2.25)


@pytest.mark.parametrize("states", [(1, 0), (True, False), ("ON", "OFF"), ("true", "false")])
@pytest.mark.parametrize(
    ("heading", "titles"),
    [
        *((heading, ["Mains power cut"]) for heading in ("mains", "mains_state")),
        *((heading, []) for heading in ("mains_fail", "no_mains", "pln_mati", "市电故障")),
    ],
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


def test_a_meter_that_falls_silent_after_its_zero_tells_of_a_cut():
    meter = Node("meter", days=3, channels="mains").silent(2.9)
    meter.mains[np.flatnonzero(meter.kept)[-1]] = 0
    [cut] = equipment(meter, Node(days=3))
    assert (cut.ongoing, cut.faults[0].name) == (True, "mains_breakdown")
    assert "off for 2.2 h" in " ".join(str(one.message) for one in cut.evidence)


@pytest.mark.parametrize(("channels", "is_told"), [((), True), (("mains",), False)])
def test_a_period_silences_the_mains_only_if_it_names_it(channels, is_told):
    node = Node(days=3, channels="do mains")
    node.mains[node.during(2.8)] = 0
    site = Site().marked([("north", Period("harvest", at(2), at(4), channels=channels))])
    assert bool(equipment(node, site=site)) == is_told
