"""Rounds with a handheld meter, against probes whose true water is known."""

import json
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from expert import scan
from expert.checks.grades import Flag, Urgency
from expert.farm.rounds import Round
from tests.scan.farm import Node, at, causes, scanned

DAWN, AFTERNOON = 0.15, 0.65  # The made-up water has 5 mg/L at the first, and 11 at the second.


def visit(day, place="north", cleaned=False, **readings):
    return Round(place, at(day).replace(tzinfo=UTC).timestamp(), readings, cleaned)


def true_rounds(days, cleaned=()):
    water = Node()
    return [
        visit(day, cleaned=day in cleaned, do=float(np.interp(day, water.days, water.do)))
        for day in days
    ]


def found(result, check="handheld"):
    return [one for one in result.incidents if check in (e.check for e in one.evidence)]


def checks(incident):
    return [evidence.check for evidence in incident.evidence]


def test_a_sound_probe_agrees_although_times_are_rough_on_a_steep_slope():
    node = Node(channels="do")
    node.do = (12 + 10 * np.sin(2 * np.pi * (node.days - 0.4))).round(2)
    rounds = [visit(day + 0.4 + 0.01, "NORTH", do=12) for day in range(1, 13)]
    result = scanned(node, handheld=rounds)
    assert {one.verdict for one in result.comparisons} == {"agrees"}
    assert not found(result)
    [check] = result.probe_checks
    assert (check.last.round, check.is_due) == (rounds[-1], False)


@pytest.mark.parametrize(("level", "is_check"), [(0.8, False), (1.9, False), (3.5, True)])
def test_a_round_too_low_to_show_fouling_leaves_the_probe_due(level, is_check):
    node = Node(days=1, channels="do")
    node.do = np.linspace(level, level + 0.1, len(node.days))
    [check] = scanned(node, handheld=[visit(0.5, do=level)]).probe_checks
    assert (check.last.verdict, check.is_due) == ("agrees", not is_check)
    assert ("cannot show whether it is fouled" in str(check.last.message)) != is_check


@pytest.mark.parametrize("days", [0, 3])
def test_whoever_read_a_low_meter_is_not_sent_for_it_nor_given_a_guess_as_fact(days):
    nodes = [Node(days=days + 0.2, channels="do")] if days else []
    result = scan(
        [node.readings() for node in nodes], handheld=[visit(days + 0.19, do=2)], now="latest"
    )
    low = result.incidents[0]
    assert low.advice[0] == "Aerate now, and see that every aerator is running."
    assert str(low.evidence[0].message).startswith(
        "Oxygen was probably" if days else "The handheld"
    )


@pytest.mark.parametrize("level", [1, 4, 9, 20])
@pytest.mark.parametrize("side", [1, -1])
def test_one_and_a_half_always_differs_and_a_half_never_does(level, side):
    node = Node(days=1, channels="do")
    node.do = np.linspace(level + 2, level + 2.01, len(node.days))
    for gap, verdict in ((1.52, "differs"), (0.48, "agrees")):
        rounds = [visit(day, do=level + 2 + side * gap) for day in (0.2, 0.5, 0.8)]
        assert {one.verdict for one in scanned(node, handheld=rounds).comparisons} == {verdict}


@pytest.mark.parametrize(
    ("spoil", "shape", "label"),
    [(lambda do: do - 2, "off_by_amount", "bias"), (lambda do: do * 0.7, "off_by_share", "drift")],
)
def test_an_offset_is_told_from_a_loss_of_gain(spoil, shape, label):
    node = Node()
    node.do = spoil(node.do)
    [incident] = found(scanned(node, handheld=true_rounds([9 + DAWN, 10 + AFTERNOON])))
    assert checks(incident) == ["handheld", shape]
    assert incident.symptoms == {"X16": label, "handheld_differs": "yes"}
    assert (incident.title, incident.urgency) == ("Oxygen probe reads too low", Urgency.TODAY)
    assert causes(incident)[0] == "other_sensor_fault"


def test_fouling_is_followed_through_a_vain_cleaning_to_the_one_that_cures_it():
    node = Node()
    node.do = node.do * np.where(node.days <= 9.66, 1 - 0.04 * np.maximum(node.days - 2, 0), 1)
    days = [day + AFTERNOON for day in (1, 5, 7, 9, 11)]
    rounds = true_rounds(days, cleaned=days[2:4])

    [untested] = found(scanned(node, handheld=rounds, now=at(8)))
    assert untested.ongoing and "cleaning_untested" in checks(untested)

    result = scanned(node, handheld=rounds)
    [incident] = found(result)
    assert rounds[0].time < incident.began <= rounds[1].time and not incident.ongoing
    assert incident.ended == pytest.approx(rounds[3].time)
    assert {"cleaning_cured", "off_growing"} <= set(checks(incident))
    suspect = result.nodes["north"].flags["do"] == Flag.SUSPECT
    assert suspect[node.during(2, 9.6)].all()
    assert not suspect[~node.during(1.65, 9.7)].any()
    assert np.array_equal(result.nodes["north"].readings.channels["do"].values, node.do)


def test_a_growing_loss_of_gain_is_raised_in_water_with_little_oxygen():
    node = Node(channels="do")
    node.do = np.interp(node.days, [0, 14], [2, 2 * (1 - 14 * 0.03)])
    result = scanned(node, handheld=[visit(day, do=2) for day in (2, 5, 8)])
    assert [one.verdict for one in result.comparisons] == ["agrees", "agrees", "differs"]


def test_a_round_at_dawn_cannot_clear_a_loss_of_gain():
    node = Node(channels="do")
    true = node.do - 4.5
    node.do = true * 0.7
    days = (8 + AFTERNOON, 9 + DAWN)
    result = scanned(node, handheld=[visit(d, do=np.interp(d, node.days, true)) for d in days])
    assert found(result)[0].ongoing and result.probe_checks[0].is_due
    assert "cannot show" in str(result.comparisons[-1].message)


def test_a_probe_that_reads_high_hides_no_low_night():
    node = Node()
    node.do = node.do - 3 * np.clip(node.days - 10, 0, 1) + 2  # The water goes down to 2 mg/L.
    assert not [one for one in scanned(node).incidents if one.problem == "low_oxygen"]
    lows = found(scanned(node, handheld=true_rounds([8 + AFTERNOON])), "low_oxygen")
    assert sorted(one.start.day for one in lows) == [12, 13, 14]
    assert all(one.evidence[1].numbers["size"] == pytest.approx(2, abs=0.2) for one in lows)


def test_a_low_round_is_low_oxygen_once_whatever_the_probe_shows():
    result = scanned(Node(), handheld=[visit(13.98, do=2)])
    [low] = [one for one in result.incidents if one.kind == "water"]
    assert (low.urgency, low.problem) == (Urgency.NOW, "low_oxygen")
    assert "meter read 2 mg/L" in " ".join(one.text for one in low.evidence)
    assert found(result)[0].title == "Oxygen probe reads too high"


@pytest.mark.parametrize("nodes", [[], [Node()]])
@pytest.mark.parametrize(
    ("later", "now", "urgency"),
    [([], 13.3, Urgency.NOW), ([6], 13.3, Urgency.TODAY), ([2.5], 13.3, Urgency.NOW)],
)
def test_a_pond_with_no_node_has_low_oxygen_too(nodes, later, now, urgency):
    rounds = [visit(13.2, "South", do=1.8), *(visit(13.25, "south", do=do) for do in later)]
    result = scanned(*nodes, handheld=rounds, now=at(now), since="1h" if not later else None)
    [low] = result.incidents
    assert (low.kind, low.node, low.urgency) == ("water", "South", urgency)
    assert {(one.node, one.verdict) for one in result.comparisons} == {(None, "not_compared")}


def test_a_round_follows_its_ponds_species_and_spares_a_deep_probe(site):
    node = Node()
    frame = pl.DataFrame(
        {"time": [at(d) for d in node.days], "DO bottom": node.do - 3, "DO top": node.do}
    )
    farm = site("species: trout\nnodes:\n  table: {pond: North}\n")
    rounds = [*true_rounds([9 + AFTERNOON]), visit(13.99, "spare", do=4)]
    result = scan(frame, site=farm, handheld=rounds, now="latest")
    assert [(one.channel, one.verdict) for one in result.comparisons[:-1]] == [("do:top", "agrees")]
    assert "spare" in [one.node for one in result.incidents if one.ongoing]


def test_a_meter_that_agrees_shows_that_it_is_the_water():
    node = Node()
    node.ph = node.ph + 2.6 * np.clip((node.days - 10) / 3, 0, 1)
    reading = float(np.interp(13.6, node.days, node.ph))
    [incident] = found(scanned(node, handheld=[visit(13.6, ph=reading)]), "meter_agreed")
    assert incident.normal["handheld_differs"] == "no"
    assert causes(incident)[0] == "bad_water"


def test_the_command_takes_rounds_with_or_without_loggers(expert, tmp_path):
    node, (log, sheet) = Node(days=4), (tmp_path / "north.csv", tmp_path / "sheet.csv")
    pl.DataFrame({"time": [at(d) for d in node.days], "do": node.do}).write_csv(log)
    sheet.write_text("date,pond,time,do\n2026-03-04,North,~15:30,14\n,South,16:00,2.2\n")
    options = ("--handheld", sheet, "--now", "latest")
    saved = json.loads(expert("scan", tmp_path, *options, "--format", "json").stdout)
    assert [one["node"] for one in saved["nodes"]] == ["north"]
    assert [one["verdict"] for one in saved["comparisons"]] == ["differs", "not_compared"]
    assert saved["probe_checks"][0]["due"]
    for paths in ([log], []):
        said = expert("scan", *paths, *options, "--report", tmp_path / "r.html").stdout
        assert "handheld meter read 2.2 mg/L" in " ".join(said.split())
        page = (tmp_path / "r.html").read_text()
        assert ('class="rounds' in page) == bool(paths)
        assert "South" in page


@pytest.mark.parametrize(
    ("readings", "problems"),
    [
        ({"ph": 8, "temperature": 29, "ammonia": 0.2}, {}),
        ({"ph": 9.2}, {"ph_high": Urgency.SOON}),
        ({"ph": 4.5, "temperature": 39}, {"ph_low": Urgency.NOW, "too_warm": Urgency.NOW}),
        ({"ph": 8.8, "temperature": 30, "ammonia": 2}, {"ammonia": Urgency.NOW}),
        ({"ph": 6.5, "temperature": 30, "ammonia": 2}, {}),
    ],
)
def test_a_round_is_judged_for_more_than_oxygen(readings, problems):
    rounds = [visit(1, **readings)]
    assert {
        i.problem: i.urgency for i in scan([], handheld=rounds, now=at(1.1)).incidents
    } == problems
    rounds.append(visit(1.05, ph=7.5, temperature=28, ammonia=0.1))
    assert not any(one.ongoing for one in scan([], handheld=rounds, now=at(1.1)).incidents)


def test_bad_water_that_a_probe_has_told_is_not_told_twice():
    node = Node(days=3)
    node.ph += np.interp(node.days, [1, 2.5], [0, 2])
    result = scanned(node, handheld=[visit(2.9, ph=float(node.ph[-10]))])
    assert [one.by_hand for one in result.incidents if one.problem == "ph_high"] == [False]


def test_a_night_sheet_runs_past_midnight_and_may_have_remarks(tmp_path):
    rows = [
        "2026-06-01,A,05:00,5",
        ",A,18:00,6",
        ",B,05:10,5",
        ",A,02:00,2.4*",
        ",A,04:00,1.2 (gasping)",
    ]
    (path := tmp_path / "rounds.csv").write_text("\n".join(["Date,Pond,Time,DO", *rows, ""]))
    result = scan([], handheld=path, now=datetime(2026, 6, 2, 4, 10))
    [low] = result.incidents
    assert (low.urgency, low.start, low.end) == (
        Urgency.NOW,
        datetime(2026, 6, 2, 2),
        datetime(2026, 6, 2, 4),
    )
    assert result.clock.shown(result.comparisons[1].round.time) == datetime(2026, 6, 1, 5, 10)
