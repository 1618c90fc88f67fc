import json
import logging
import random
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from paho.mqtt.enums import MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.publish import multiple
from waiting import eventually

from expert.base.errors import ExpertError
from expert.farm.site import Site
from expert.farm.sources import Broker
from expert.live import backfill, mqtt_client
from expert.live.intake import IntakeLimits
from expert.live.sources import start_sources

PASSWORD = "NNSXS.very-secret"


def reading(step, do=5.0):
    return "farm/a", json.dumps({"time": 1_780_000_000 + 300 * step, "do": do})


def rows(intake, node="farm/a"):
    return len(intake.history.window(node).time)


@pytest.fixture
def subscribe(open_intake, monkeypatch):
    """Start an intake with one broker, and wait until it is subscribed or has a problem."""
    monkeypatch.setenv("KEY", PASSWORD)
    with ExitStack() as stack:

        def subscribe_(port, limits=None, topics=("farm/#",), **settings):
            site = Site(sources=(Broker("127.0.0.1", port, topics, **settings),))
            intake = open_intake(site, limits)
            [source] = start_sources(site, intake, intake.history)
            stack.callback(source.stop)
            marks = intake.history.bookmarks
            eventually(lambda: source.problem or marks(source.name).get("topics") == topics[0])
            return source, intake

        yield subscribe_


def test_the_session_outlasts_our_restart_and_the_brokers(broker, subscribe):
    source, intake = subscribe(broker.port)
    broker.publish(reading(0), reading(0))
    eventually(lambda: rows(intake) == 1)
    source.stop()
    intake.close()
    broker.publish(*map(reading, range(1, 50)))
    source, intake = subscribe(broker.port)
    eventually(lambda: rows(intake) == 50)
    assert (source.lost_since, intake.history.nodes()["farm/a"].source) == (None, broker.url)

    broker.stop()
    assert eventually(lambda: source.lost_since) == pytest.approx(time.time(), abs=20)
    broker.start()
    broker.publish(reading(50))
    eventually(lambda: rows(intake) == 51 and (source.lost_since, source.problem) == (None, None))


def test_nothing_is_acknowledged_while_the_disk_is_full(broker, subscribe, failing_disk):
    source, intake = subscribe(broker.port)
    failing_disk(intake.history)
    broker.publish(*map(reading, range(300)))
    assert "free space" in str(eventually(intake.trouble))
    source.stop()
    intake.close()
    source, intake = subscribe(broker.port)
    eventually(lambda: rows(intake) == 300)

    failing_disk(intake.history)
    broker.publish(*map(reading, range(300, 600)))
    eventually(intake.trouble)
    failing_disk(intake.history, False)
    eventually(lambda: rows(intake) == 600 and not intake.trouble())


def test_retained_huge_and_broken_messages_do_no_harm(broker, subscribe):
    broker.publish(("farm/old/do", "0.4"), retain=True)
    _, intake = subscribe(broker.port, IntakeLimits(message_bytes=200))
    broker.publish(("farm/a", "[" + "1," * 200 + "1]"), ("farm/a", b'{"do": \xff'), reading(1))
    eventually(lambda: rows(intake))
    [account] = intake.history.sources()
    assert (account.messages, account.unreadable, account.nodes) == (4, 2, ["farm/a"])
    assert "limit of 200 bytes" in account.latest_unreadable[1].why


@pytest.mark.parametrize("version", [MQTTProtocolVersion.MQTTv311, MQTTProtocolVersion.MQTTv5])
@pytest.mark.parametrize("block", [1, 61, 262_144])
def test_messages_come_whole_however_the_stream_is_cut(broker, monkeypatch, version, block):
    """Paho and Mosquitto write the packets, with lengths of one, two and three bytes."""
    monkeypatch.setattr(mqtt_client, "BLOCK_BYTES", block)
    dice, properties = random.Random(block), Properties(PacketTypes.PUBLISH)
    properties.UserProperty = ("note", "x" * 200)
    sent = [
        {"topic": f"farm/池{'n' * size}"[:300], "payload": dice.randbytes(size), "qos": size % 2}
        | ({"properties": properties} if dice.random() < 0.5 else {})
        for size in (0, 1, 100, 127, 128, 300, 16_383, 17_000, *dice.sample(range(500), 20))
    ]
    client, subscribed, taken = mqtt_client.BlockClient("test", version), [], []
    client.on_subscribe = lambda *_: subscribed.append(True)
    client.connect("127.0.0.1", broker.port)
    client.subscribe("farm/#", 1)

    def take_until(is_done):
        while (some := client.take()) is not None:
            taken.extend(some)
            client.acknowledge(id for _, id in some)
        return is_done()

    eventually(lambda: take_until(lambda: subscribed))
    multiple(sent, "127.0.0.1", broker.port, protocol=MQTTProtocolVersion.MQTTv5)
    eventually(lambda: take_until(lambda: len(taken) == len(sent)))
    client.disconnect()
    got = [(one.topic, one.payload, bool(id)) for one, id in taken]
    assert sorted(got) == sorted((m["topic"], m["payload"], bool(m["qos"])) for m in sent)


def test_queued_messages_with_no_time_keep_their_order(broker, subscribe):
    source, intake = subscribe(broker.port)
    source.stop()
    intake.close()
    levels = [1.4, 3.5, 5.0, 6.0, 6.5, 7.0]
    broker.publish(*(("farm/a/do", level) for level in levels))
    _, intake = subscribe(broker.port)
    eventually(lambda: rows(intake) == len(levels))
    assert intake.history.window("farm/a").channels["do"].values.tolist() == levels


def test_a_topic_that_is_named_no_longer_is_dropped(broker, subscribe):
    source, intake = subscribe(broker.port)
    source.stop()
    intake.close()
    _, intake = subscribe(broker.port, topics=("shed/#",))
    broker.publish(reading(0), ("shed/do", "4.2"))
    assert list(eventually(intake.history.nodes)) == ["shed"]


def test_tls_and_logins(mosquitto, subscribe, monkeypatch, caplog, tmp_path):
    if not (shutil.which("openssl") and shutil.which("mosquitto_passwd")):
        pytest.skip("openssl or mosquitto_passwd is not installed")
    caplog.set_level(logging.DEBUG)
    key, certificate, logins = (mosquitto.folder / name for name in ("key", "pem", "logins"))
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=farm"
    more = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *more], check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-c", "-b", logins, "farm", PASSWORD], check=True)
    mosquitto.start(f"certfile {certificate}", f"keyfile {key}", f"password_file {logins}")
    sound = {"uses_tls": True, "ca_file": certificate, "username": "farm", "password_env": "KEY"}
    for slip, words in (
        ({"ca_file": None}, "not trusted"),
        ({"username": "x"}, "refuses the login"),
    ):
        source, intake = subscribe(mosquitto.port, **sound | slip)
        assert source.lost_since and words in str(source.problem)
        source.stop()
        intake.close()
    _, intake = subscribe(mosquitto.port, **sound)
    login, tls = {"username": "farm", "password": PASSWORD}, {"ca_certs": str(certificate)}
    mosquitto.publish(*map(reading, range(20)), auth=login, tls=tls)
    eventually(lambda: rows(intake) == 20)
    assert PASSWORD not in caplog.text
    assert not any(PASSWORD.encode() in file.read_bytes() for file in (tmp_path / "data").iterdir())
    monkeypatch.delenv("KEY")
    with pytest.raises(ExpertError, match="is not set"):
        start_sources(intake.context.site, intake, intake.history)


def test_an_older_broker_that_refuses_the_topic(subscribe):
    """The bytes are those of the MQTT 3.1.1 standard: CONNACK 1, CONNACK 0, and SUBACK 0x80."""
    with socket.create_server(("127.0.0.1", 0)) as server, ExitStack() as links:

        def serve():
            while (link := links.enter_context(server.accept()[0])).recv(999)[8] != 4:
                link.sendall(b"\x20\x02\x00\x01")
            link.sendall(b"\x20\x02\x00\x00")
            link.sendall(b"\x90\x03" + link.recv(999)[2:4] + b"\x80")

        Thread(target=serve, daemon=True).start()
        source, _ = subscribe(server.getsockname()[1])
        assert str(source.problem) == "The broker refuses the subscription to farm/#."
        assert source.lost_since
        source.stop()


def test_a_gap_is_filled_from_the_storage(broker, subscribe, monkeypatch):
    monkeypatch.setattr(backfill, "FIRST_WAIT", 0.05)
    asked, is_on = [], []

    class Storage(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["Authorization"]))
            self.send_response(200 if is_on else 403)
            self.end_headers()
            for minute in range(10, 13):
                uplink = {
                    "end_device_ids": {"device_id": "pond-3"},
                    "received_at": f"2026-05-04T21:{minute}:07.123456789Z",
                    "uplink_message": {"decoded_payload": {"dissolved_oxygen": 4.2}},
                }
                self.wfile.write(json.dumps({"result": uplink}).encode() + b"\n\n")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Storage) as server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        storage = f"http://127.0.0.1:{server.server_port}"
        source, intake = subscribe(
            broker.port, username="app@ttn", password_env="KEY", storage=storage
        )
        assert "answers 403" in str(eventually(lambda: source.problem))
        assert source.lost_since is None
        is_on.append(True)
        eventually(lambda: rows(intake, "pond-3") == 3 and not source.problem)
        eventually(lambda: "gap" not in intake.history.bookmarks(source.name))
        server.shutdown()
    assert len(set(asked)) == 1
    assert asked[0][0].startswith(
        "/api/v3/as/applications/app/packages/storage/uplink_message?after="
    )
    assert asked[0][1] == f"Bearer {PASSWORD}"
