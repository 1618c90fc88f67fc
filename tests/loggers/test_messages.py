import gzip
import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from expert.base.errors import ExpertError
from expert.base.files import builtin_folder
from expert.farm.readings import Cell
from expert.farm.site import Node, Site
from expert.ingest import Received, read_loggers
from expert.tables import blocks
from expert.views.account import account_lines

START = datetime(2026, 5, 4, 21, tzinfo=UTC)


def at(step):
    return START + timedelta(minutes=20 * step)


def stamp(step):
    return at(step).isoformat()


def millis(step):
    return int(at(step).timestamp() * 1000)


def things(step, payload, name="pond-3", heard=(("shed", -101),), **more):
    gateways = [{"gateway_ids": {"gateway_id": id_}, "rssi": rssi} for id_, rssi in heard]
    uplink = {"decoded_payload": payload, "rx_metadata": gateways, **more}
    return {
        "end_device_ids": {"device_id": name},
        "received_at": stamp(step),
        "uplink_message": uplink,
    }


def chirp(step, name="pond-3", eui="aa03", **more):
    return {"time": stamp(step), "deviceInfo": {"deviceName": name, "devEui": eui}, **more}


@pytest.fixture
def lines(save):
    def lines_(*messages, name="up.jsonl"):
        return save(name, *(one if isinstance(one, str) else json.dumps(one) for one in messages))

    return lines_


def only_node(*sources, **options):
    loggers = read_loggers(sources, **options)
    assert loggers.unread == []
    [node] = loggers.nodes
    return node


@pytest.mark.parametrize(
    ("payload", "topic", "name", "radio"),
    [
        (things(0, {"dissolved_oxygen": 4.2}), "v3/a@ttn/devices/pond-3/up", "pond-3", "lora"),
        ({"result": things(0, {"DO": "4.2 mg/L"})}, None, "pond-3", "lora"),
        (chirp(0, object={"do": 4.2}), "application/1/device/aa03/event/up", "pond-3", "lora"),
        ({"pond-3": [{"ts": millis(0), "values": {"do": 4.2}}]}, None, "pond-3", None),
        ([{"ts": millis(0), "values": {"do": 4.2}}], None, "messages", None),
        ({"node": "pond-3", "time": stamp(0), "do": 4.2}, "farm/all", "pond-3", None),
    ],
)
def test_a_message_with_a_time_is_not_dated_by_its_arrival(payload, topic, name, radio):
    node = only_node(Received(json.dumps(payload).encode(), topic=topic, arrival=at(9)))
    assert (node.node, node.equipment.radio) == (name, radio)
    assert node.channels["do"].values.tolist() == [4.2]
    assert node.time[0].astype(int) == millis(0)


@pytest.mark.parametrize(
    ("payload", "topic", "name"),
    [
        ('{"Time":"1970-01-01T00:00:07","EZO-1":{"DisolvedOxygen":4.2}}', "tele/p/SENSOR", "p"),
        ("4.2", "p/sensor/oxygen/state", "p"),
        ("4.2", "farm/p/do", "farm/p"),
        ('{"do": 4.2}', "farm/p", "farm/p"),
        ('{"device": "p", "do": 4.2}', "farm", "p"),
    ],
)
def test_a_message_is_dated_by_its_arrival_and_named_by_its_topic(lines, payload, topic, name):
    captured = lines(*({"tst": stamp(n), "topic": topic, "payload": payload} for n in (0, 1)))
    for sources in ([captured], [Received(payload, topic=topic, arrival=at(n)) for n in (0, 1)]):
        node = only_node(*sources)
        assert (node.node, node.channels["do"].values.tolist()) == (name, [4.2, 4.2])
        assert node.time.astype(int).tolist() == [millis(0), millis(1)]


def test_retained_values_greetings_and_scores_are_no_readings():
    state = {"Time": "2026-05-05T02:40:07", "Wifi": {"RSSI": 24, "Signal": -88}}
    node = only_node(
        Received("9.9", topic="p/sensor/oxygen/state", arrival=at(0), retained=True),
        Received("online", topic="p/status", arrival=at(0)),
        Received("Offline", topic="tele/q/LWT", arrival=at(0)),
        Received("4.2", topic="p/sensor/oxygen/state", arrival=at(1)),
        Received("nan", topic="p/sensor/oxygen/state", arrival=at(2)),
        Received(state, topic="tele/p/STATE", arrival=at(1)),
    )
    assert node.channels["do"].cells.tolist() == [Cell.VALUE, Cell.ERROR]
    assert (node.channels["signal"].values[0], node.equipment.radio) == (-88, "wifi")


def test_the_servers_time_and_the_best_gateway_count(lines):
    heard = [("far", -120), ("shed", -90), ("mute", 0)]
    wrong = {"time": "2020-01-01T00:00:00Z"}
    node = only_node(lines(*(things(n, {"do": 5, **wrong}, heard=heard) for n in range(3))))
    assert (node.gateway, node.channels["signal"].values.tolist()) == ("shed", [-90] * 3)
    assert node.time[-1].astype(int) == millis(2)


def test_flags_and_unavailable_levels_are_no_readings(lines, values):
    path = lines(
        chirp(0, object={"do": 5, "batteryLow": 0, "solar": True}),
        chirp(1, batteryLevel=0, batteryLevelUnavailable=True),
        chirp(2, batteryLevel=0, externalPowerSource=True),
        chirp(3, batteryLevel=61.4, batteryLevelUnavailable=False),
    )
    assert values(path) == {"pond-3": {"charge": [None, 61.4], "do": [5, None]}}


def test_a_device_keeps_its_readings_when_renamed_and_namesakes_stay_apart(lines, values, tmp_path):
    lines(*(chirp(n, "old", object={"do": 5}) for n in (0, 1)), name="a.jsonl")
    twins = [("b1", 6), ("b2", 2)]
    lines(
        chirp(2, "new", object={"do": 4}),
        *(chirp(n, "twin", eui, object={"do": do}) for n in range(3) for eui, do in twins),
        name="b.jsonl",
    )
    assert values(tmp_path) == {
        "new": {"do": [5, 5, 4]},
        "twin (b1)": {"do": [6] * 3},
        "twin (b2)": {"do": [2] * 3},
    }


def test_each_device_has_its_own_probes_and_units(lines, values):
    first = {"battery": 3.6, "do1": 6, "do2": 2, "TempC_DS18B20": "9.0 °C", "temp_WATER": 26}
    path = lines(chirp(0, "a", "1", object=first), chirp(0, "b", "2", object={"battery": 93}))
    probes = {"do": [6], "do:2": [2], "temperature": [26], "temperature:DS18B20": [9]}
    assert values(path) == {"a": {"battery": [3.6], **probes}, "b": {"charge": [93]}}


def test_a_key_that_is_left_out_differs_from_a_null(lines):
    node = only_node(lines(*(chirp(n, object={"ph": 7} | do) for n, do in enumerate(OXYGEN))))
    assert node.channels["do"].cells.tolist() == [Cell.VALUE, Cell.ABSENT, Cell.BLANK, Cell.ERROR]


OXYGEN = [{"do": 5}, {}, {"do": None}, {"do": float("nan")}]


def test_readings_in_objects_and_lists_and_history(lines, values):
    decentlab = {"oxygen_saturation": {"value": 20, "displayName": "Oxygen", "unit": "%"}}
    listed = {"data": [[{"name": "pH", "value": 7.5}], {"Battery(%)": 80}]}
    history = {"history": [{"timestamp": millis(n) // 1000, "ph": 7 + n / 10} for n in (0, 1)]}
    found = values(lines(things(2, decentlab | listed, heard=()), things(3, history, heard=())))
    assert found == {
        "pond-3": {"do": [None, None, 1.653], "ph": [7, 7.1, 7.5], "charge": [None, None, 80]}
    }


def test_numbered_channels_blind_their_node_until_the_hint_is_followed(lines, values):
    def message(step, name):
        readings = [(1, 7.6 + step / 100), (2, 6.5 - step)]
        items = [{"measurementId": key, "measurementValue": value} for key, value in readings]
        return things(step, {"messages": [items]}, name, heard=[("shed", -90)])

    path = lines(*(message(step, name) for step in range(3) for name in "ab"))
    unread = read_loggers(path).unread
    assert [one.node for one in unread] == ["a", "b"]
    assert ": 1, 2." in str(unread[0].error) and '--column "2=do"' in str(unread[0].error)
    assert values(path, columns={"2": "do"})["b"]["do"] == [6.5, 5.5, 4.5]
    site = Site(nodes={"a": Node(columns={"1": "do"}), "b": Node(columns={"2": "do"})})
    assert [own["do"][0] for own in values(path, site=site).values()] == [7.6, 6.5]


def test_histories_of_thingsboard_and_home_assistant(save, values):
    board = {
        "do": [{"ts": millis(n), "value": str(5 + n)} for n in (1, 0)],
        "ph": [{"ts": millis(1), "value": "8"}],
    }
    named = [("do", "mg/L", (5, 6)), ("ph", None, (None, 8))]
    assistant = [
        [{"state": str(value), "last_changed": stamp(n)} for n, value in enumerate(states) if value]
        for _, _, states in named
    ]
    for states, (name, unit, _) in zip(assistant, named, strict=True):
        states[0] |= {"entity_id": f"sensor.{name}", "attributes": {"unit_of_measurement": unit}}
    for document in (board, assistant):
        assert values(save("p.json", json.dumps(document))) == {
            "p": {"do": [5, 6], "ph": [None, 8]}
        }


def test_a_user_can_add_a_shape_and_is_told_of_mistakes_in_it(lines, save, values):
    shipped = (builtin_folder() / "knowledge" / "messages.yaml").read_text()
    shape = "  Ours: {has: [hdr.who], node: hdr.who, time: hdr.when, readings: body, radio: %s}"

    def shapes(radio):
        return save("messages.yaml", shipped.replace("shapes:\n", f"shapes:\n{shape % radio}\n"))

    path = lines(*({"hdr": {"who": who, "when": millis(0)}, "body": {"do": 5}} for who in "ab"))
    assert values(path, shapes_file=shapes("wired")) == {"a": {"do": [5]}, "b": {"do": [5]}}
    with pytest.raises(ExpertError, match=r"messages.yaml:\d+: .*'wire'.*wired"):
        read_loggers(path, shapes_file=shapes("wire"))


@pytest.mark.parametrize("late", [{"do": 1.5}, {"do": "1.5"}, {"probe": {"do": 1.5}}])
def test_a_key_that_first_appears_late_is_read(lines, monkeypatch, late):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 300)
    plain = [{"time": stamp(n), "ph": 7} for n in range(40)]
    plain[30] |= late
    plain[20]["ph"] = 7.5
    node = only_node(lines(*plain))
    assert np.flatnonzero(node.channels["do"].cells != Cell.ABSENT).tolist() == [30]
    assert (node.channels["do"].values[30], node.channels["ph"].values[20]) == (1.5, 7.5)


@pytest.mark.parametrize("gap", [{"do": None}, {}, {"note": None}])
def test_nulls_and_missing_keys_stay_apart_in_a_long_plain_file(lines, monkeypatch, gap):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 300)
    plain = ({"time": stamp(n), "ph": 7} | (gap if n == 30 else {"do": 5.5}) for n in range(40))
    cells = only_node(lines(*plain)).channels["do"].cells
    assert cells[30] == (Cell.BLANK if "do" in gap else Cell.ABSENT)


def test_plain_messages_may_differ_in_their_keys_and_wrap_others(lines, values):
    path = lines(
        {"time": stamp(0), "node": "a", "do": 5, "": 0},
        {"timestamp": millis(0), "device": "b", "do": 1},
        {"time": stamp(1), "sensors": [{"node": "a", "do": 6}, {"node": "b", "do": 2}]},
        {"node": "c", "log": [{"ts": millis(n), "do": n + 3} for n in (0, 1)]},
        {"node": "d", "sent": stamp(0), "do": 7, "heard": [{"time": stamp(0), "snr": 3}]},
    )
    found = values(path)
    assert {name: own["do"] for name, own in found.items()} == {
        "a": [5, 6],
        "b": [1, 2],
        "c": [3, 4],
        "d": [7],
    }


def test_a_device_that_sends_no_readings_is_a_node_and_a_spare_socket_is_no_probe(lines, values):
    assert values(lines(chirp(0), chirp(1))) == {"pond-3": {}}
    sent = {"temp_DS18B20": "327.60", "do_temp": 25}
    assert values(lines(chirp(0, object=sent))) == {"pond-3": {"temperature": [25]}}


def test_a_damaged_line_is_noted_and_a_damaged_end_is_unread(lines):
    good = [things(n, {"do": 5}) for n in range(4)]
    loggers = read_loggers(lines(*good[:2], '{"end_dev', *good[2:]))
    assert loggers.unread == [] and "damaged: 1, from line 3" in str(account_lines(loggers))
    assert len(only_node(lines('ice": 1}}', *good)).time) == 4
    loggers = read_loggers(lines(*good, '{"end_dev'))
    assert (len(loggers.nodes[0].time), loggers.unread[0].error.line) == (4, 5)


@pytest.mark.parametrize(
    ("payload", "problem"),
    [
        ('{"do": ', "not valid JSON"),
        ("4.2", "not an object"),
        ('{"do": 4.2}', "No column holds times"),
        ('{"a":' * 60 + "1" + "}" * 60, "limit of 50"),
        (json.dumps({f"k{n}": 1 for n in range(2001)}), "limit of 2,000"),
    ],
    ids=range(5),
)
def test_a_bad_message_is_refused_with_its_cause(payload, problem):
    with pytest.raises(ExpertError, match=problem):
        read_loggers(Received(payload))


def test_gzipped_files_are_read_unless_cut_short(values, tmp_path):
    packed = gzip.compress("\n".join(json.dumps(things(n, {"do": 5})) for n in range(99)).encode())
    (tmp_path / "up.jsonl.gz").write_bytes(packed)
    (tmp_path / "north.csv.gz").write_bytes(gzip.compress(b"time,do\n2026-05-04 10:00,7\n"))
    (tmp_path / "south.jsonl.gz").write_bytes(packed[:-20])
    assert {name: len(own["do"]) for name, own in values(tmp_path).items()} == {
        "north": 1,
        "pond-3": 99,
    }
    assert "cut short" in str(read_loggers(tmp_path).unread[0].error)
