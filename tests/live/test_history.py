import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from waiting import eventually

from expert.base.errors import ExpertError
from expert.farm.clock import Clock, instants, seconds
from expert.farm.readings import Cell, Channel, NodeReadings
from expert.farm.rounds import Round
from expert.farm.site import Period, Site
from expert.farm.site_file import load_site
from expert.farm.sources import Broker, Folder
from expert.ingest import read_loggers
from expert.live import pieces
from expert.live.data import sole_server
from expert.live.history import History

START = 1_780_000_200


def readings(node, steps, **channels):
    own = {name: np.array(values, float) for name, values in channels.items()}
    cells = {
        name: Channel(v, (np.isnan(v) * Cell.ERROR).astype(np.uint8)) for name, v in own.items()
    }
    return NodeReadings(node, instants(START + 300.0 * np.array(steps)), cells)


@pytest.fixture
def history(tmp_path):
    with closing(History(tmp_path / "data")) as own:
        yield own


def test_any_order_of_rows_gives_what_a_dict_does(history, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_ROWS", 4)
    monkeypatch.setattr(pieces, "LOOSE_PIECES", 2)
    rows = st.dictionaries(st.integers(0, 30), st.integers(1, 5), min_size=1, max_size=6)

    @settings(max_examples=30)
    @given(st.lists(st.tuples(st.sampled_from(["do", "ph"]), rows), min_size=1), st.integers(0, 31))
    def check(additions, cut):
        node, expected = f"n{len(history.nodes())}", {"do": {}, "ph": {}}
        for channel, own in additions:
            steps, known = sorted(own), expected[channel]
            new = [s for s in steps if s not in known or (channel == "do" and own[s] < known[s])]
            known |= {step: own[step] for step in new}
            told = history.add([readings(node, steps, **{channel: [own[s] for s in steps]})], "a")
            assert [(t - START) / 300 for one in told for t in seconds(one.time)] == new
        window = history.window(node, START + 300 * cut)
        steps = sorted({*expected["do"], *expected["ph"]})
        later = [step for step in steps if step >= cut]
        assert seconds(window.time).tolist() == [START + 300 * step for step in later]
        for name, channel in window.channels.items():
            np.testing.assert_equal(channel.values, [expected[name].get(s, np.nan) for s in later])
        assert history.nodes()[node][1:4] == (
            len(steps),
            *(START + 300 * steps[n] for n in (0, -1)),
        )

    check()


def test_old_readings_go_only_by_the_setting(open_intake):
    (intake := open_intake()).history.add([readings("a", [0, 1, 9000], do=[5, 5, 5])], "x")
    intake.history.add([readings("silent", [0, 1], do=[5, 5])], "x")
    intake.close()
    history = open_intake(Site(keep=datetime(2026, 1, 21) - datetime(2026, 1, 1))).history
    eventually(lambda: [node.rows for node in history.nodes().values()] == [1, 1])


@pytest.mark.parametrize("name", ["all.csv", "all.parquet"])
def test_an_export_reads_back_the_same(history, expert, tmp_path, name):
    probes = {"do": [25, np.nan, 0.1 + 0.2], "do:bottom": [2, 3, 4], "ammonia": [0.1, 0.2, 0.3]}
    deep = replace(readings("deep", [0, 1, 3], **probes), clock=Clock.named("Asia/Kolkata"))
    deep.channels["ammonia"] = replace(deep.channels["ammonia"], is_unionised=True)
    plain = readings("池 2", [1, 2], temperature=[50, np.nan], battery=[3.6, 3.5])
    plain.channels["temperature"].cells[1] = Cell.BLANK
    history.add([deep, plain, readings("deep", [2], ph=[7])], "x")
    expert("history", "export", "--data", tmp_path / "data", "-o", tmp_path / name)
    nodes = read_loggers(tmp_path / name).nodes
    assert [node.node for node in nodes] == list(history.nodes())
    for node in nodes:
        stored = history.window(node.node)
        np.testing.assert_equal(node.time, stored.time)
        both = (
            {n: (c.values, c.cells, c.is_unionised) for n, c in one.channels.items()}
            for one in (node, stored)
        )
        np.testing.assert_equal(*both)


@pytest.mark.parametrize("name", ["rounds.csv", "rounds.parquet"])
def test_exported_rounds_read_back_the_same(history, expert, tmp_path, name):
    rounds = [
        Round("North", START, {"do": 4.2, "do:bottom": 2.5}),
        Round("池 2", START + 600, {}, cleaned=True),
        Round("North", START + 86_400, {"ph": 7.9, "temperature": 28, "conductivity": 0.4}),
    ]
    options = ("--rounds", "--data", tmp_path / "data", "-o", tmp_path / name)
    assert "No rounds" in expert("history", "export", *options, code=2).stderr
    for one in rounds:
        history.add_round(one)
    expert("history", "export", *options)
    assert read_loggers([], handheld=tmp_path / name).rounds == rounds


def test_a_backup_of_a_running_folder_is_scanned_with_its_marks(history, expert, tmp_path):
    history.add([readings("a", range(99), do=np.linspace(6, 1, 99).round(2))], "x")
    history.add_round(visit := Round("a", START + 600, {"do": 5.9}))
    history.add_period(
        "a", harvest := Period("harvest", datetime(2026, 1, 1), datetime(2026, 1, 2))
    )
    (tmp_path / "data" / "keys.json").write_text("{}")
    with sole_server(tmp_path / "data"):
        expert("history", "backup", tmp_path / "copy", "--data", tmp_path / "data")
    assert {one.name for one in (tmp_path / "copy").iterdir()} == {"history.sqlite", "keys.json"}
    loggers = read_loggers(tmp_path / "copy" / "history.sqlite")
    assert (loggers.rounds, loggers.periods) == ([visit], [("a", harvest)])
    scan = expert("scan", tmp_path / "copy", "--now", "latest", "--format", "json").stdout
    assert "Low oxygen" in {one["title"] for one in json.loads(scan)["incidents"]}
    again = expert("history", "backup", tmp_path / "copy", "--data", tmp_path / "data", code=2)
    assert "there already" in again.stderr


def test_a_second_server_and_a_newer_file_are_refused(history, tmp_path):
    folder = tmp_path / "data"
    with (
        sole_server(folder),
        pytest.raises(ExpertError, match="Another server"),
        sole_server(folder),
    ):
        pass
    with sole_server(folder), closing(sqlite3.connect(history.database.path)) as database:
        database.execute("PRAGMA user_version = 9")
    with pytest.raises(ExpertError, match="format version 9"):
        History(folder)


def test_the_site_files_sources(tmp_path):
    (file := tmp_path / "site.yaml").write_text(
        'keep: 90d\nsources: [{mqtt: "mqtts://Hub", topics: "a/+/#", username: u}, {folder: logs}]'
    )
    site = load_site(file)
    broker = Broker("hub", 8883, ("a/+/#",), uses_tls=True, username="u")
    assert (site.sources, site.keep.days) == ((broker, Folder(tmp_path / "logs")), 90)
    file.write_text(
        "keep: 2d\nsources:\n- {mqtt: 'mqtt://me:hunter2@hub'}\n- {mqtt: hub, topics: ['a/#/b']}\n"
        "- {mqtt: hub, username: u, password_env: K, storage: 'http://hub'}\n- {topics: a}"
    )
    with pytest.raises(ExpertError) as raised:
        load_site(file)
    assert sorted(error.line for error in raised.value.errors) == [1, 3, 4, 5, 6]
    assert "hunter2" not in str(raised.value)
