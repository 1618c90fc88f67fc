from datetime import UTC, timedelta
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scan.farm import Node, at, causes, equipment, scanned, spans, water

from expert.checks.grades import Flag, Urgency
from expert.context import Context
from expert.farm.rounds import Round


def hypoxic(name="north", lowest=1.5, seed=0):
    node = Node(name, seed=seed)
    node.do -= 5 - lowest
    return node


@given(
    st.sampled_from([1, 15, 60]),
    st.lists(st.tuples(st.sampled_from([-5, 0, 2.99, 3, 7, 90]), st.integers(1, 70)), min_size=1),
)
def test_every_hour_under_the_limit_is_inside_a_water_incident(minutes, stretches):
    values = np.repeat(*zip(*stretches, strict=True)).astype(float)
    node = Node(days=len(values) * minutes / 1440, minutes=minutes, channels="do")
    node.do = values
    incidents = scanned(node).incidents
    found = [one for one in incidents if one.kind == "water"]
    assert list(incidents[: len(found)]) == found
    readings = zip(node.readings().time.tolist(), values, strict=True)
    for low, run in groupby(readings, lambda reading: reading[1] < 3):
        times = [time for time, _ in run]
        if low and len(times) * minutes >= 60:
            assert any(one.start <= times[0] and times[-1] <= one.end for one in found)


def test_a_low_last_reading_does_not_wait_for_its_hour_but_an_earlier_one_does():
    node = Node()
    node.do[[500, -1]] = 2.5
    [incident] = water(node)
    assert (incident.ongoing, incident.urgency) == (True, Urgency.NOW)
    assert "handheld meter" in incident.advice[0] and "aerate" in incident.advice[0]


def test_one_last_flicker_over_the_limit_is_no_recovery():
    node = Node(days=1, minutes=0.5)
    node.do[-30:] = [2.9] * 29 + [3.01]
    assert [one.urgency for one in water(node)] == [Urgency.NOW]


def test_a_pond_that_fell_silent_while_low_stays_in_the_morning_scan():
    node = Node()
    node.do[node.during(10.9)] = 2
    [incident] = water(node.silent(11), Node("south"), since=timedelta(hours=24))
    assert incident.urgency == Urgency.NOW


def test_zeros_are_both_low_oxygen_and_a_fault():
    node = Node()
    node.do[node.during(5, 5.25)] = 0
    first, second = scanned(node).incidents
    assert (first.kind, first.faults, second.kind) == ("water", (), "equipment")
    assert spans(first, 5, 5.25) and "doubt" in [evidence.check for evidence in first.evidence]


def test_a_short_circuit_that_begins_in_an_airless_night_is_still_named():
    node = hypoxic(lowest=0.4)
    rows = node.during(5.15, 6.5)
    node.do[rows] = np.random.default_rng(0).normal(0, 0.01, rows.sum())
    [incident] = equipment(node)
    assert incident.sensor_label == "short_circuit"


def test_nightly_dips_are_separate_incidents_with_one_summary_and_no_flag():
    node = hypoxic()
    node.do -= 0.8 * np.exp(-(((node.days - 6.15) * 4) ** 2))
    result = scanned(node)
    [summary] = result.recurring
    assert {one.kind for one in result.incidents} == {"water"}
    assert summary.nights == len(summary.incidents) == len(result.incidents) >= 14
    assert (summary.lowest, summary.worst.end.day) == (node.do.min(), 7)
    assert summary.trend == "steady"
    assert (result.nodes["north"].flags["do"] == Flag.PASS).all()


@pytest.mark.parametrize("slope, trend", [(-0.15, "worsening"), (0.15, "improving")])
def test_the_trend(slope, trend):
    node = hypoxic()
    node.do += slope * (node.days - 7)
    assert scanned(node).recurring[0].trend == trend


def test_a_morning_scan_has_the_trend_of_the_nights_before():
    node = hypoxic()
    node.do -= 0.15 * (node.days - 7)
    result = scanned(node, since=timedelta(hours=24))
    [summary] = result.recurring
    assert summary.trend == "worsening" and len(result.incidents) <= 2 < summary.nights


def test_all_ponds_low_at_dawn_is_the_weather_and_one_alone_is_not():
    def blames_weather(*nodes):
        return {any(e.check == "weather" for e in one.evidence) for one in water(*nodes)}

    assert blames_weather(hypoxic("a"), hypoxic("b", seed=1), hypoxic("c", seed=2)) == {True}
    assert blames_weather(hypoxic("a"), Node("b"), Node("c")) == {False}


def test_oxygen_that_never_recovers_suspects_the_probe_too_unless_the_others_agree():
    def gloomy(name):
        node = Node(name)
        node.do *= np.interp(node.days, [5, 7, 10, 12], [1, 0.12, 0.12, 1])
        return node

    [incident] = equipment(gloomy("a"), Node("b"))
    assert causes(incident)[0] == "low_oxygen" and "sensor_sunk" in causes(incident)
    assert "handheld" in incident.advice[0]
    assert equipment(gloomy("a"), gloomy("b")) == []


def test_a_steady_crash_casts_no_doubt_on_the_probe():
    node = Node(days=10.55, minutes=5)
    crash = node.during(10.3)
    node.do[crash] = np.linspace(node.do[crash][0], 2.5, crash.sum()).round(2)
    result = scanned(node)
    assert Context().model.classify(node.readings().time, {"do": node.do}).of("do")[-1] == "drift"
    assert (result.nodes["north"].flags["do"] == Flag.PASS).all()
    [incident] = result.incidents
    assert [one.check for one in incident.evidence] == ["low_oxygen"]


@pytest.mark.parametrize(
    ("after", "meter", "stands"),
    [(17, None, True), (10, None, True), (10, 1.3, True), (10, 10, False), (6, None, False)],
)
def test_a_leap_that_no_water_takes_ends_no_low_until_a_meter_agrees(after, meter, stands):
    node = Node(days=5.3, minutes=5)
    node.do[node.during(5.05, 5.15)] = np.linspace(3.5, 1.8, node.during(5.05, 5.15).sum())
    node.do[node.during(5.15)] = after + np.sin(np.arange(node.during(5.15).sum())) / 10
    when = at(5.25).replace(tzinfo=UTC).timestamp()
    low, *_ = water(node, handheld=[Round("north", when, {"do": meter})] if meter else [])
    assert (low.problem, low.ongoing) == ("low_oxygen", stands)
    assert ("doubt" in [one.check for one in low.evidence]) >= (stands and not meter)


def test_a_probe_that_drops_out_and_comes_back_is_believed_again():
    node = Node(days=5.7)
    node.do[node.during(5.6, 5.63)] = 0.3
    assert not any(one.ongoing for one in water(node))
