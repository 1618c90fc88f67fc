"""What real devices and staff do, through the running service."""

import json
import math
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from waiting import eventually

from expert.context import Context
from expert.farm.clock import HOUR
from expert.ingest import Received
from expert.live.service import Service

HEADER = "time,do,temperature\n"


@pytest.fixture
def farm(tmp_path, receiver, monkeypatch):
    for name in ("folder.LOOK", "failing.GRACE", "service.TICK", "service.SOONEST_FARM"):
        monkeypatch.setattr(f"expert.live.{name}", 0.05)
    (tmp_path / "logs").mkdir()

    @contextmanager
    def running(zone="UTC"):
        site = {"timezone": zone, "sources": [{"folder": "logs"}]}
        site["alerts"] = [{"to": f"json://{receiver.address}"}]
        (tmp_path / "site.yaml").write_text(json.dumps(site))
        with Service(Context(site=tmp_path / "site.yaml"), tmp_path / "data", str) as service:
            yield service

    return running


def stamp(instant):
    return f"{datetime.fromtimestamp(instant, UTC):%Y-%m-%d %H:%M:%S}"


def sound(end):
    """Two days of good water, each reading with its time."""
    return [(end - 420 * n, round(7 + math.sin(n / 33), 2)) for n in reversed(range(400))]


def lines(readings):
    return "".join(f"{stamp(at)},{oxygen},{28 + oxygen / 10:.2f}\n" for at, oxygen in readings)


def told(receiver, words):
    def matching():
        return [one for one in receiver.alerts if words in f"{one['title']} {one['message']}"]

    return eventually(matching)[0]


def send(service, *messages):
    service.intake.submit(messages, "test").result()
    assert service.intake.wait_until_read(30)


def test_rows_of_a_clock_that_ran_ahead_hide_no_low_once_it_is_set(farm, receiver):
    def listed(readings):
        return Received([{"node": "north", "time": at, "do": oxygen} for at, oxygen in readings])

    with farm() as service:
        send(service, listed(ahead := sound(round(time.time()) + 5 * HOUR)))
        assert service.history.nodes()["north"].rows == len(ahead)
        untimed = {"node": "north", "time": "", "do": 7}  # It shows nothing of the node's clock.
        send(service, Received(untimed, arrival=datetime.now(UTC) - timedelta(minutes=3)))
        assert service.history.nodes()["north"].rows == len(ahead) + 1
        send(service, listed([(round(time.time()) + 1, 2.6)]))
        assert "2.6 mg/L at the last reading" in told(receiver, "north: Low oxygen")["message"]
        with service.history.database.reading() as database:
            [(aside,)] = database.execute("SELECT payload FROM unreadable")
        rows = service.history.nodes()["north"].rows + len(aside.splitlines()) - 1
    assert rows == len(ahead) + 2


def test_mending_the_zone_moves_a_folders_readings(farm, tmp_path):
    now = round(time.time())
    (tmp_path / "logs/north.csv").write_text(HEADER + lines(sound(now + 5.5 * HOUR)))
    with farm() as service:
        eventually(service.history.nodes)
    with farm("Asia/Kolkata") as service:
        eventually(lambda: service.history.nodes()["north"].last == now)
        assert service.history.nodes()["north"].rows == 400


def test_a_plain_sheet_beside_the_loggers_is_rounds(farm, receiver, tmp_path):
    (tmp_path / "logs/north.csv").write_text(HEADER + lines(sound(time.time())))
    with farm() as service:
        eventually(service.history.nodes)
        day, hour = stamp(time.time() - 1200).split()
        (tmp_path / "logs/sheet.csv").write_text(f"Date,Pond,Time,DO\n{day},north,{hour},2.2\n")
        assert "handheld meter read 2.2" in told(receiver, "north: Low oxygen")["message"]
        assert service.history.nodes()["north"].rows == 400


@pytest.mark.parametrize(
    ("tail", "reason"),
    [
        (lines((946_684_800 + 420 * n, 1.4) for n in range(6)), "no usable time"),
        ("time,temperature,do\n2026-01-01 00:00:00,28,1.4\n", "The columns change here"),
    ],
    ids=["reset", "headings"],
)
def test_a_file_that_turns_unreadable_is_told_with_its_reason(
    farm, receiver, tmp_path, tail, reason
):
    (path := tmp_path / "logs/north.csv").write_text(HEADER + lines(sound(time.time() - 1500)))
    with farm() as service:
        eventually(service.history.nodes)
        path.write_text(path.read_text() + tail)
        eventually(service.history.unread)
    with farm() as service:
        eventually(service.history.unread)
        service.check_now("north")
        assert told(receiver, reason)["title"] == "north: Oxygen is not being watched"
        path.write_text(HEADER + lines(sound(time.time())))
        eventually(lambda: not service.history.unread())


@pytest.mark.parametrize(
    ("topic", "payload", "name"),
    [
        ("farm/{}/do", '{{"value": {}, "unit": "mg/L"}}', "farm/{}"),
        ("farm/{}/do", '"{}"', "farm/{}"),
        ("farm/{}", '{{"state": {{"reported": {{"do": {}}}}}}}', "farm/{}"),
        ("farm/{}", '{{"do": {}, "temperature": nan, "note": "nan, inf"}}', "farm/{}"),
        ("homeassistant/sensor/{}_dissolved_oxygen/state", "{}", "{}"),
    ],
)
def test_each_pond_is_told_under_its_own_name_from_the_first(farm, receiver, topic, payload, name):
    with farm() as service:
        for pond, oxygen in (("north", 1.4), ("south", 6.5), ("east", 1.1)):
            text, now = payload.format(oxygen), datetime.now(UTC)
            send(service, Received(text, topic=topic.format(pond), arrival=now))
            if oxygen < 3:
                alert = told(receiver, f"{oxygen} mg/L")
                assert alert["title"] == f"{name.format(pond)}: Low oxygen"
        assert [node.rows for node in service.history.nodes().values()] == [1, 1, 1]
