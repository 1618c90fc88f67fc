"""How fast `expert serve` stores and reads messages, beside rivals that store and threshold them.

    python -m benchmarks.live_intake [--node-red FOLDER] [--messages N] [--nodes N]

A message is one node's plain JSON with a time and four values. A reading is one of those values,
which is how ThingsBoard counts its data points. By MQTT each message is published alone at QoS 1,
and by webhook they are posted in lists. The clock runs from the first send until the last reading
is in the receiver's SQLite file: for us, read, judged and in the history. Each receiver has met
every node before that. The sender and Mosquitto share the cores, and all is on loopback.

FOLDER is where `npm install node-red@4` was run. The rivals sync their files less often than we
do, and acknowledge before that, so a power cut would cost them acknowledged messages.
"""

import argparse
import getpass
import http.client
import json
import os
import shutil
import socket
import sqlite3
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import EXPERT
from benchmarks.serving import free_port

VALUES = 4
IN_A_POST, POSTERS = 500, 4
TOKEN = "a-token-that-only-this-benchmark-uses"
TABLE = "CREATE TABLE IF NOT EXISTS readings (node, time, oxygen, ph, temperature, battery)"
RIVAL_COUNT = "SELECT coalesce(max(rowid), 0) FROM readings"

BARE_LOOP = f"""
import json, sqlite3, sys
from paho.mqtt import client as mqtt
database = sqlite3.connect(sys.argv[1], autocommit=True)
database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {TABLE}")
def store(client, _, message):
    row = json.loads(message.payload)
    database.execute("INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?)", list(row.values()))
    if row["do"] < 3:
        print("low")
client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
client.on_connect, client.on_message = lambda own, *_: own.subscribe("farm/#", 1), store
client.connect("127.0.0.1", int(sys.argv[2]))
client.loop_forever()
"""

NODE_RED_SETTINGS = """
const database = new (require("node:sqlite").DatabaseSync)(%s);
database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; %s");
const insert = database.prepare("INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?)");
module.exports = {
    uiHost: "127.0.0.1", uiPort: %d, httpAdminRoot: false, flowFile: "flows.json",
    telemetry: {enabled: false}, functionGlobalContext: {database, insert},
};
"""
NODE_RED_STORE = """
const rows = [].concat(msg.payload), database = global.get("database");
const insert = global.get("insert");
database.exec("BEGIN");
for (const row of rows) insert.run(...Object.values(row));
database.exec("COMMIT");
const answer = msg.res ? {res: msg.res, payload: ""} : null;
return [rows.map(row => ({payload: row})), answer];
"""


def made_up(nodes, count):
    """One message from every node, and then `count` more that end at about this moment."""
    steps = count // nodes + 1
    start = time.time() - 300 * steps
    return [
        json.dumps(
            {
                "node": f"pond-{node}",
                "time": datetime.fromtimestamp(int(start) + 300 * step, UTC).isoformat(),
                "do": round(6 + (step + node) % 23 / 20, 2),
                "ph": round(7.5 + (step + node) % 17 / 100, 2),
                "temperature": round(27 + (step + node) % 19 / 20, 2),
                "battery": round(3.9 + (step + node) % 5 / 100, 2),
            }
        ).encode()
        for step in range(steps)
        for node in range(nodes)
    ]


def wait_for(condition, patience=120):
    end = time.monotonic() + patience
    while not condition():
        if time.monotonic() > end:
            sys.exit("A receiver did not finish in time.")
        time.sleep(0.05)


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@contextmanager
def running(command, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet, **options) as process:
        try:
            yield
        finally:
            process.terminate()


def mosquitto(folder, port):
    lines = [f"listener {port} 127.0.0.1", f"user {getpass.getuser()}", "allow_anonymous true"]
    (config := folder / "mosquitto.conf").write_text("\n".join([*lines, "max_queued_messages 0\n"]))
    return running([shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", config])


def ours(folder, broker, port):
    site = folder / "site.yaml"
    site.write_text(f'sources: [{{mqtt: "mqtt://127.0.0.1:{broker}", topics: ["farm/#"]}}]')
    command = [*EXPERT, "serve", "--site", site, "--data", folder / "data", "--port", port]
    process = running(command, env=os.environ | {"EXPERT_INTAKE_TOKEN": TOKEN})
    return process, folder / "data" / "history.sqlite", "SELECT total(rows) FROM nodes"


def bare_loop(folder, broker, port):
    file = folder / "readings.sqlite"
    return running([sys.executable, "-c", BARE_LOOP, file, broker]), file, RIVAL_COUNT


def node_red(installed):
    def start(folder, broker, port):
        file = folder / "readings.sqlite"
        low = {"property": "payload.do", "rules": [{"t": "lt", "v": "3", "vt": "num"}]}
        link = {"broker": "127.0.0.1", "port": broker, "protocolVersion": "5", "autoConnect": True}
        nodes = {
            "mqtt in": {"broker": "hub", "topic": "farm/#", "qos": "1", "datatype": "json"},
            "http in": {"url": "/api/readings", "method": "post"},
            "function": {"func": NODE_RED_STORE, "outputs": 2},
            "switch": {**low, "propertyType": "msg", "outputs": 1},
            "http response": {},
            "debug": {"console": True, "active": True},
        }
        wires = {"mqtt in": [["function"]], "http in": [["function"]], "switch": [["debug"]]}
        wires["function"] = [["switch"], ["http response"]]
        flow = [{"id": "tab", "type": "tab"}, {"id": "hub", "type": "mqtt-broker", **link}]
        flow += [
            {"id": kind, "type": kind, "z": "tab", "x": 0, "y": 0, "wires": wires.get(kind, [])}
            | own
            for kind, own in nodes.items()
        ]
        (folder / "flows.json").write_text(json.dumps(flow))
        settings = NODE_RED_SETTINGS % (json.dumps(str(file)), TABLE, port)
        (folder / "settings.js").write_text(settings)
        program = installed / "node_modules" / "node-red" / "red.js"
        return running(["node", program, "--userDir", folder]), file, RIVAL_COUNT

    return start


def packet(kind, body):
    """An MQTT packet of under 16 kB."""
    size = len(body)
    return bytes([kind, size] if size < 128 else [kind, size & 127 | 128, size >> 7]) + body


def publish(port, messages):
    """Send ready-made packets, since a Python client would be slower than what it measures."""
    packets = []
    for number, message in enumerate(messages):
        topic = b"farm/" + message.split(b'"')[3]
        head = struct.pack("!H", len(topic)) + topic + struct.pack("!H", number % 65_535 + 1)
        packets.append(packet(0x32, head + message))
    began = time.perf_counter()
    with socket.create_connection(("127.0.0.1", port)) as link, link.makefile("rb") as answers:
        link.sendall(packet(0x10, b"\0\4MQTT\4\2\0\0\0\0"))
        answers.read(4)
        # Waiting for answers between sends would set the pace, and not the receiver.
        with ThreadPoolExecutor(1) as sender:
            sender.submit(link.sendall, b"".join(packets))
            answers.read(4 * len(packets))
    return began


def post(port, messages):
    bodies = [b"[" + b",".join(some) + b"]" for some in batched(messages, IN_A_POST, strict=False)]
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}

    def send(body):
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as link:
            link.request("POST", "/api/readings", body, headers)
            return link.getresponse().status

    def insist(body):
        while (status := send(body)) in (404, 429, 503):
            time.sleep(0.1)
        assert status < 300, status

    began = time.perf_counter()
    with ThreadPoolExecutor(POSTERS) as posters:
        list(posters.map(insist, bodies))
    return began


def readings_a_second(receiver, way, messages, nodes):
    broker, port = free_port(), free_port()
    with TemporaryDirectory() as scratch, mosquitto(Path(scratch), broker):
        wait_for(lambda: listens(broker))
        process, file, query = receiver(Path(scratch), broker, port)

        def stored():
            with suppress(sqlite3.Error), closing(sqlite3.connect(file)) as database:
                return database.execute(query).fetchone()[0]
            return 0

        with process:
            wait_for(file.exists)
            wait_for(lambda: receiver is bare_loop or listens(port))
            time.sleep(3)  # For it to subscribe.
            address = broker if way is publish else port
            way(address, messages[:nodes])
            wait_for(lambda: stored() >= nodes)
            began = way(address, messages[nodes:])
            wait_for(lambda: stored() >= len(messages))
            return VALUES * (len(messages) - nodes) / (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--node-red", type=Path, metavar="FOLDER")
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--nodes", type=int, default=1_000)
    options = parser.parse_args()
    messages = made_up(options.nodes, options.messages)
    flows = {"Node-RED": node_red(options.node_red.absolute())} if options.node_red else {}
    print(f"{options.messages:,} messages of {VALUES} readings, from {options.nodes:,} nodes.")
    for name, way, rivals in (
        ("MQTT", publish, flows | {"paho and SQLite": bare_loop}),
        ("Webhook", post, flows),
    ):
        rate = readings_a_second(ours, way, messages, options.nodes)
        print(f"{name:8} {'expert serve':16} {rate:9,.0f} readings/s", flush=True)
        for rival, receiver in rivals.items():
            other = readings_a_second(receiver, way, messages, options.nodes)
            print(
                f"{name:8} {rival:16} {other:9,.0f} readings/s; we do {rate / other:.2f} times that"
            )


if __name__ == "__main__":
    main()
