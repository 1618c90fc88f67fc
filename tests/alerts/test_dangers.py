"""No acknowledgement hides a new danger, and no all-clear is false."""

import numpy as np
import pytest
from alerts.test_telling import HOUR, pond
from scan.farm import at

from expert.farm.readings import Cell
from expert.farm.site import Period
from expert.live.troubles import CLOCK_BEHIND, ITSELF, NOT_STORED

ONE_POND = "nodes: {a: {pond: North}, b: {pond: North}}"


def reading(node, hours, levels):
    """From day 5, oxygen passes through these levels at these hours."""
    since, wobble = (node.days - 5) * 24, 0.03 * np.sin(170 * node.days)
    node.do = np.where(since >= hours[0], np.interp(since, hours, levels) + wobble, node.do).round(
        2
    )
    return node


def acknowledged(farm):
    farm.monitor.acknowledge(farm.alerts[0][1].id, "the night shift")
    farm.alerts.clear()
    return farm


def marked(farm, node, day):
    period = Period("unstocked", at(day), at(day + 30))
    farm.past.site = lambda base: base.marked([(node, period)])
    return farm


def test_mains_that_is_lost_again_is_told_again(watch):
    shed = pond("shed", channels="do mains")
    shed.mains[shed.during(5, 5 + HOUR) | shed.during(5 + 2 * HOUR)] = 0
    farm = acknowledged(watch(shed, day=5 + HOUR / 4).until(5 + 0.75 * HOUR))
    farm.until(5 + 3 * HOUR)
    assert farm.events()[:2] == ["worsened", "reminder"]


def test_oxygen_that_recovers_and_then_crashes_is_told_again(watch):
    node = reading(pond(), [-3, 0, 1, 1.25, 2.5, 2.75], [6, 1.7, 1.7, 4.5, 4.5, 0.8])
    farm = acknowledged(watch(node, day=5 + HOUR / 2).until(5 + HOUR)).until(5 + 3.25 * HOUR)
    assert farm.events()[:2] == ["worsened", "reminder"]
    assert any(text.startswith("Again at north: Low oxygen") for text in farm.texts())


def test_oxygen_that_wavers_about_its_limit_is_not_told_again(watch):
    node = reading(pond(), [-3, 0, 1, 1.25, 1.5, 1.75], [6, 2.6, 2.6, 3.3, 3.3, 2.6])
    farm = acknowledged(watch(node, day=5 + HOUR / 2).until(5 + HOUR)).until(5 + 2.5 * HOUR)
    assert not farm.alerts


@pytest.mark.parametrize(("deep_at", "is_repeated"), [(0.5, False), (2, True)])
def test_a_deadly_level_long_after_an_acknowledgement_needs_another(watch, deep_at, is_repeated):
    node = reading(pond(), [-3, 0, deep_at - 0.25, deep_at], [6, 2.7, 2.4, 1.5])
    farm = acknowledged(watch(node, day=5 - HOUR / 4).until(5))
    farm.until(5 + (deep_at + 0.5) * HOUR)
    assert farm.events("reminder") == ["worsened"]
    assert ("reminder" in farm.events()) is is_repeated


def test_an_acknowledgement_from_before_it_was_urgent_does_not_count(watch):
    nodes = pond("a").silent(4.9), pond("b", 1).silent(5.05)
    farm = watch(*nodes, day=5, site=ONE_POND).until(5 + HOUR / 4)
    [entry] = farm.monitor.ledger.open_entries()
    farm.monitor.acknowledge(entry.id, "the day shift")
    farm.until(5 + 5 * HOUR, step=3600)
    assert "reminder" in [alert.event for _, alert in farm.alerts if alert.id == entry.id]


def test_a_pond_is_acknowledged_as_one_and_is_not_over_while_a_probe_reads_low(watch):
    a = reading(pond("a"), [-3, 0, 1, 2], [6, 2.5, 2.5, 6])
    b = reading(pond("b", 1), [-3, 0, 4, 5], [6, 2.5, 2.5, 6])
    farm = acknowledged(watch(a, b, day=5 + HOUR / 2, site=ONE_POND).until(5 + HOUR))
    assert not farm.until(5 + 4 * HOUR, step=3600).alerts
    assert farm.until(5 + 6.5 * HOUR, step=1800).events() == ["ended"]


def test_an_outage_is_not_over_at_a_pond_that_is_still_silent(watch):
    nodes = [pond(name, seed).silent(5, 5 + 3 * HOUR) for seed, name in enumerate("abcde")]
    farm = watch(*nodes, pond("f", 5).silent(5), day=5 + 1.5 * HOUR)
    farm.until(5 + 7.5 * HOUR, step=3600)
    [end] = [alert for _, alert in farm.alerts if alert.event == "ended"]
    assert end.places == tuple("abcde")


@pytest.mark.parametrize("is_unplugged", [False, True])
def test_an_emptied_pond_stops_the_repeats_and_claims_no_recovery(watch, is_unplugged):
    node = reading(pond(), [-3, 0], [6, 2.5]).silent(5 + 1.1 * HOUR if is_unplugged else 9)
    farm = marked(watch(node, day=5 + HOUR / 2).until(5 + HOUR), "north", 5 + 1.1 * HOUR)
    farm.alerts.clear()
    assert not farm.until(5 + 5 * HOUR, step=3600).alerts


def test_a_mark_on_one_node_does_not_hide_the_silence_of_the_other(watch):
    farm = watch(pond("a").silent(5), pond("b", 1), day=5 + 2 * HOUR, site=ONE_POND)
    assert marked(farm, "b", 4).until(5 + 2.25 * HOUR).events() == ["opened"]


def test_a_reading_from_the_future_ends_nothing(watch):
    node = reading(pond(), [-3, 0, 1, 3], [6, 2.5, 2.5, 5]).silent(5 + 1.1 * HOUR, 5 + 4 * HOUR)
    farm = watch(node.silent(5 + 4.1 * HOUR), day=5 + HOUR / 2).until(5 + HOUR)
    farm.past.window = lambda name, start: node.readings()
    assert "ended" not in farm.until(5 + 1.5 * HOUR).events()


def test_a_restart_does_not_tell_an_unheard_node_anew(watch):
    farm = acknowledged(watch(day=5, site="nodes: {north: {}}").until(5 + 3 * HOUR))
    farm.past.now += 60
    farm.start(last_alive=farm.past.now - 60)
    assert not farm.until(5 + 6 * HOUR).alerts


def test_a_broker_that_blinks_every_hour_does_not_hide_an_unheard_node(watch):
    farm = watch(day=5, site="nodes: {north: {}}")
    for _ in range(3):
        farm.listening.note_lost({"files": farm.past.now - 5}, farm.past.now - 5)
        farm.listening.note_lost({}, farm.past.now)
        farm.until(farm.day + HOUR)
    assert farm.events("reminder") == ["opened"]


def test_one_ponds_check_leaves_out_the_stopped_aerators_of_others(watch, expert, tmp_path):
    expert("init", kb := tmp_path / "kb")
    (kb / "knowledge/channels.yaml").write_text(
        "extends: shipped\nchannels: {aerator: {label: aerator, names: [aerator], units: {A: {}}}}"
    )
    (kb / "knowledge/checks.yaml").write_text(
        "extends: shipped\nchecks:\n  aerator_stopped:\n    test: below\n"
        "    channels: {aerator: {limit: 0.5, lasts: 30min}}\n    raises: {aerator_off: yes}\n"
        "    urgency: today\n    title: Aerator stopped\n    evidence: It drew no current.\n"
    )
    south = pond("south", 1, channels="do mains")
    south.names, south.cells["aerator"] = ["do", "aerator"], south.cells.pop("mains")
    south.aerator = np.where(south.during(5), 0, south.mains / 50).round(2)
    farm = watch(pond(), south, day=5 + HOUR, kb=kb).until(5 + 1.25 * HOUR)
    assert any(entry.sighting.stops_aerators for entry in farm.monitor.ledger.open_entries())
    assert list(farm.monitor.check_water(["north"]).nodes) == ["north"]


@pytest.mark.parametrize("is_of_farm", [False, True])
def test_a_check_that_was_overtaken_withdraws_nothing(watch, is_of_farm):
    node = reading(pond(channels="do mains"), [0, 0.25], [6, 1.5])
    node.mains[node.during(5.01)] = 0
    farm = watch(node, day=5)
    window = farm.past.window

    def overtaken(node, start):
        readings, farm.past.window = window(node, start), window
        farm.past.now += 3600
        farm.monitor.check_water([node])
        return readings

    farm.past.window = overtaken
    farm.monitor.check_farm() if is_of_farm else farm.monitor.check_water(["north"])
    assert [entry.is_urgent for entry in farm.monitor.ledger.open_entries()] == [True, True]


def test_a_node_with_no_oxygen_probe_is_not_blamed_with_the_one_that_has(watch):
    nodes = pond("a").silent(5), pond("b", 1, channels="ph")
    farm = watch(*nodes, day=5 + 2 * HOUR, site=ONE_POND).until(5 + 2.25 * HOUR)
    assert [str(alert.headline(place="North")) for _, alert in farm.alerts] == [
        "North: Node silent"
    ]


def test_a_known_trouble_of_the_service_does_not_hide_a_full_disk(watch):
    farm = watch(pond(), day=5)
    since = farm.past.now
    farm.monitor.note_troubles({ITSELF: CLOCK_BEHIND(since)})
    acknowledged(farm).until(5 + 2 * HOUR, step=7200)
    farm.monitor.note_troubles({ITSELF: NOT_STORED(since)})
    assert farm.until(5 + 2.25 * HOUR).events() == ["worsened", "reminder"]
    assert "Readings cannot be stored" in farm.texts()[-1]


def test_yesterdays_acknowledgement_does_not_cover_a_low_after_a_long_silence(watch):
    node = reading(pond(), [-3, 0], [6, 2.5]).silent(5.05, 5.9)
    farm = watch(node, day=5).until(5 + HOUR / 4)
    low = farm.alerts[0][1].id
    acknowledged(farm).until(5.9, step=7200).until(5.95)
    assert [alert.event for _, alert in farm.alerts if alert.id == low][:2] == [
        "worsened",
        "reminder",
    ]
    assert min(day for day, alert in farm.alerts if alert.id == low) >= 5.9


@pytest.mark.parametrize(("on_time", "ahead"), [(2.5, 5.5), (4.5, 1.5)])
def test_a_row_dated_ahead_neither_hides_low_oxygen_nor_is_hidden(watch, on_time, ahead):
    node = reading(pond(), [-4, -1, 0.5, 1], [6, on_time, on_time, ahead])
    node.silent(5 + HOUR / 8, 5.25).silent(5.255)
    farm = watch(node, day=5)
    farm.past.window = lambda name, start: node.readings()
    farm.monitor.check_water(["north"])
    [(_, alert)] = farm.alerts
    assert (alert.is_urgent, str(alert.headline(place="north"))) == (True, "north: Low oxygen")


def test_dangerous_water_that_comes_back_the_next_night_is_told_again(watch):
    node = pond(channels="do temperature")
    course = np.interp((node.days - 5) * 24, [-12, 0, 2, 10, 24], [19, 11.5, 11.5, 15, 8])
    node.temperature = (course + 0.05 * np.sin(170 * node.days)).round(2)
    farm = acknowledged(watch(node, day=5, site="species: tilapia").until(5 + HOUR))
    farm.until(6, step=3600)
    assert any(text.startswith("Again at north: Water too cold") for text in farm.texts())


def test_stock_that_needs_more_oxygen_is_in_deadly_danger_sooner(watch):
    node = reading(pond(channels="do"), [-9, -3, 0, 3, 5], [9, 9, 5.7, 5.6, 3.5])
    farm = acknowledged(watch(node, day=5, site="species: salmon").until(5 + 2 * HOUR))
    farm.until(5 + 5.5 * HOUR)
    assert "reminder" in farm.events()


def test_error_codes_after_a_low_are_no_part_of_its_recovery(watch):
    node = reading(pond(), [-3, 0, 1.75, 2], [6, 2, 2, 6])
    node.cells["do"][node.during(5 + HOUR / 4, 5 + 2 * HOUR)] = Cell.ERROR
    farm = watch(node, day=5 - HOUR / 4).until(5 + 3 * HOUR)
    assert not any(text.startswith("Over at north: Low") for text in farm.texts())
    assert any(text.startswith("Over at north: Low") for text in farm.until(5 + 4 * HOUR).texts())
