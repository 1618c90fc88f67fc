import json
import random
import time
from datetime import UTC, datetime, timedelta

import pytest
from waiting import eventually

from expert.context import Context
from expert.farm.clock import DAY, HOUR, seconds
from expert.ingest import Received
from expert.live import batches, inbox, streams
from expert.live.history import History
from expert.live.intake import Intake, IntakeLimits, Refused


def plain(step, node="a", **cells):
    return Received({"node": node, "time": 1_780_000_000 + 300 * step, **(cells or {"do": 5})})


def send(intake, *messages):
    intake.submit(messages, "test").result()
    assert intake.wait_until_read(30)
    return intake.history.sources()[0]


def stored_but_unread(folder, *submissions, limits=None):
    """An intake that stores, and is stopped before it reads."""
    intake = Intake(History(folder), Context(), lambda nodes: None, limits)
    futures = [intake.submit(*one) for one in submissions]
    intake._inbox.open()
    assert [future.result() for future in futures] == [None] * len(futures)
    assert intake.backlog() == sum(len(one[0]) for one in submissions)
    intake.stop()
    intake.history.close()


def test_a_flood_is_read_after_a_restart_and_delays_no_other(open_intake, tmp_path, monkeypatch):
    monkeypatch.setattr(inbox, "BATCH_MESSAGES", 100)
    flood = [plain(step, "flood") for step in range(500)]
    quiet = [([plain(0, "b")], "web", "another"), ([plain(0, "c")], "broker")]
    stored_but_unread(tmp_path / "data", (flood, "web", "flooder"), *quiet)
    assert (intake := open_intake()).wait_until_read(30)
    assert {node.node for node in intake.told[:3]} == {"flood", "b", "c"}
    assert intake.history.nodes()["flood"].rows == 500


def test_a_repeat_is_not_told_again_but_a_lower_oxygen_is(open_intake):
    for oxygen in (5, 5, 6, 2):
        send(intake := open_intake(), plain(0, do=oxygen))
        assert len(intake.told) == (oxygen == 2 or intake.history.sources()[0].messages == 1)
        intake.close()


def test_limits_refuse_at_once(tmp_path):
    limits = IntakeLimits(message_bytes=99, messages_a_second=9, waiting_messages=10)
    intake = Intake(History(tmp_path), Context(), lambda nodes: None, limits)
    intake.submit([plain(0)] * 5, "web", "flooder")
    for messages, words, is_passing in (
        ([Received("x" * 100)], "limit of 99 bytes", False),
        ([plain(0)] * 10, "limit of 9 a second", False),
        ([plain(0)], "Too many", True),
    ):
        with pytest.raises(Refused, match=words) as raised:
            intake.submit(messages, "web", "flooder")
        assert bool(raised.value.retry_after) == is_passing
    assert not intake.submit([plain(0)], "web", "another").done()
    intake.history.close()


def test_new_nodes_past_the_limit_are_set_aside(open_intake):
    intake = open_intake(limits=IntakeLimits(new_nodes_an_hour=2))
    account = send(intake, *(plain(0, node) for node in "abcd"), plain(1))
    assert (account.nodes, account.rows, account.unreadable) == (["a", "b"], 3, 2)
    assert "limit of 2 new nodes" in account.latest_unreadable[0].why


def test_a_full_disk_refuses_and_then_recovers(open_intake, failing_disk):
    failing_disk((intake := open_intake()).history)
    with pytest.raises(Refused, match="free space"):
        intake.submit([plain(step) for step in range(200)], "test").result()
    assert intake.trouble()
    failing_disk(intake.history, False)
    eventually(lambda: not intake.trouble())
    assert send(intake, plain(0)).rows == 1


def test_a_named_field_is_read_from_the_kept_messages(open_intake):
    intake = open_intake()
    account = send(intake, *(plain(n, node, x7=4.5 - n) for n in range(3) for node in "ab"))
    assert [(one.name, one.sample) for one in account.unknown] == [("x7", "2.5")]
    assert account.unreadable == 6
    intake.history.name_field("a", "x7", "do")
    assert eventually(lambda: intake.history.window("a").channels)["do"].values[-1] == 2.5
    assert not intake.history.window("b").channels
    intake.history.name_field("a", "x7", "ph")
    eventually(lambda: list(intake.history.window("a").channels) == ["ph"])
    assert intake.history.nodes()["a"].rows == 3


def test_bad_messages_are_shown_and_stop_nothing(open_intake, monkeypatch, tmp_path, caplog):
    def failing(messages, *more, unpack=batches.unpack_rows):
        assert not any(b"poison" in one.payload for one in messages), "hunter2"
        return unpack(messages, *more)

    monkeypatch.setattr(batches, "unpack_rows", failing)
    bad = [
        '{"node": "a", "password": "hunter2", "do": ',
        '{"a":' * 99 + "1" + "}" * 99,
        '{"node": "b", "do": 1',
        '{"node": "poison"}',
    ]
    good = [plain(0), plain(1, do=5, api_key="hunter2")]
    account = send(intake := open_intake(), good[0], *map(Received, bad), good[1])
    assert (account.nodes, account.rows, account.unreadable) == (["a"], 2, 4)
    with intake.history.database.reading() as database:
        assert b"hunter2".hex() not in "".join(database.iterdump()).lower()
    assert "hunter2" not in f"{account} {caplog.text}"


def stamped(time, oxygen, ago=0, **more):
    arrival = datetime.now(UTC) - timedelta(seconds=ago)
    return Received({"node": "a", "time": time, "do": oxygen}, arrival=arrival, **more)


def on_time(ago, oxygen=7):
    return stamped((datetime.now(UTC) - timedelta(seconds=ago)).isoformat(), oxygen, ago)


@pytest.mark.parametrize(
    "wrong",
    [
        0,
        4213,
        "",
        "165/165/2165 45:165",
        "2000-01-01 00:03",
        "2015-01-01T00:00Z",
        "2106-02-07 06:28",
    ],
)
def test_a_reading_whose_clock_has_failed_is_dated_by_its_arrival(open_intake, wrong):
    send(intake := open_intake(), *map(on_time, (3000, 2700, 2400)))
    send(intake, stamped(wrong, 1.4, ago=600), stamped(wrong, 1.2, ago=300))
    account = send(intake, on_time(0, 1.1))
    stored = intake.history.window("a")
    assert stored.channels["do"].values.tolist() == [7, 7, 7, 1.4, 1.2, 1.1]
    assert time.time() - seconds(stored.time)[3] == pytest.approx(600, abs=60)
    assert not account.unreadable


def test_a_list_with_a_failed_clock_gives_its_last_row_and_is_shown(open_intake):
    rows = [{"node": "a", "time": 60 * n, "do": oxygen} for n, oxygen in enumerate((2, 1.4))]
    account = send(intake := open_intake(), on_time(300), Received(rows))
    assert intake.history.window("a").channels["do"].values.tolist() == [7, 1.4]
    assert account.unreadable == 1


def test_the_arrival_of_a_retained_message_dates_nothing(open_intake):
    account = send(open_intake(), on_time(300), stamped(0, 1.4, retained=True))
    assert (account.rows, account.unreadable) == (1, 1)


@pytest.mark.parametrize(("has_run", "days_ahead"), [(0, 2), (2 * HOUR, 0)])
def test_a_leap_ahead_is_believed_only_while_our_own_clock_is_in_doubt(
    open_intake, has_run, days_ahead
):
    send(intake := open_intake(), *map(on_time, (900, 600, 300)))
    intake._streams._started -= has_run
    send(intake, stamped((datetime.now(UTC) + timedelta(days=2)).isoformat(), 1.4))
    assert round((intake.history.nodes()["a"].last - time.time()) / DAY) == days_ahead


def test_a_node_with_a_past_of_years_ago_takes_todays_lists(open_intake):
    def listed(start):
        return Received([{"node": "a", "time": start + 300 * n, "do": 5} for n in range(5)])

    send(intake := open_intake(), listed(1_400_000_000))
    assert send(intake, listed(int(time.time()) - 1500)).rows == 10


def test_kept_messages_do_not_grow(open_intake, monkeypatch):
    monkeypatch.setattr(streams, "STREAM_BYTES", 2_000)
    intake = open_intake()
    for first in range(0, 600, 100):
        send(intake, *map(plain, range(first, first + 100)))
    with intake.history.database.reading() as database:
        assert 0 < database.execute("SELECT sum(length(rows)) FROM kept").fetchone()[0] < 4_500
        assert database.execute("SELECT count(*) FROM inbox").fetchone() == (0,)


def noise(dice, depth=0):
    keys = ["node", "time", "do", "ph", "ts", "values", "object", "value", "unit", "deviceInfo"]
    keys += ["devEui", "end_device_ids", "topic", "payload", "state", "last_changed", "", "\0line"]
    leaves = [None, True, 0, -1, 4.2, 1e308, 10**30, 1.78e9, "a", "", "4,2", "\ud800", "%", "\0"]
    leaves += ["2026-05-04T21:00:00Z", "2026-05-04 21:00", "03/04/2026 10:00", "9999-12-31T00:00Z"]
    if depth and (depth > 3 or dice.random() < 0.7):
        return dice.choice(leaves)
    if dice.random() < 0.2:
        return [noise(dice, depth + 1) for _ in range(dice.randrange(4))]
    return {key: noise(dice, depth + 1) for key in dice.sample(keys, dice.randrange(7))}


def fuzz(intake, seed, count=15):
    dice = random.Random(seed)
    topics = [None, None, "tele/x/SENSOR", "x/sensor/do/state", "x/do", "/"]
    messages = [Received(json.dumps(noise(dice)), topic=dice.choice(topics)) for _ in range(count)]
    messages.insert(dice.randrange(count), plain(seed, "sound", do=3.5))
    send(intake, *messages)
    assert intake.told and intake.history.window("sound").channels["do"].values[-1] == 3.5
    assert intake.history.nodes()["sound"].rows == seed + 1


def test_noise_spoils_no_sound_message(open_intake, caplog):
    intake = open_intake()
    for seed in range(2):
        fuzz(intake, seed)
    assert not caplog.records
