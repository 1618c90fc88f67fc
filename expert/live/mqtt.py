"""A subscription to an MQTT broker, which outlasts the loss of either end."""

import logging
import os
import secrets
import select
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from expert.base.database import StorageError
from expert.base.errors import ExpertError
from expert.base.messages import Message
from expert.farm.clock import DAY
from expert.farm.sources import Broker
from expert.live.intake import Intake
from expert.live.mqtt_client import BLOCK_BYTES, BlockClient, Delivery

logger = logging.getLogger(__name__)

KEEPALIVE = 30  # Seconds. A link that dies in silence is noticed within twice this.
SESSION_LIFE = 7 * DAY  # For which the broker is asked to queue messages while we are away.
FIRST_WAIT, LONGEST_WAIT = 0.25, 15.0  # Seconds between tries. They double.
AT_ONCE = 2_000  # Messages stored in one commit.
AT_ONCE_BYTES = 8_000_000
LOOK = 0.2  # Seconds between looks at whether to stop.

_UNREACHABLE = Message("mqtt.unreachable", "The broker cannot be reached.")
_CLOSED = Message("mqtt.closed", "The connection to the broker was lost.")
_UNTRUSTED = Message(
    "mqtt.untrusted", "The broker's certificate is not trusted. Check its name and the CA file."
)
_NO_TLS = Message("mqtt.no_tls", "No secure connection could be made. Check the broker's port.")
_BAD_LOGIN = Message(
    "mqtt.bad_login", "The broker refuses the login. Check the user name and the password."
)
_REFUSED = Message("mqtt.refused", "The broker refuses the connection: {reason}.")
_BAD_TOPICS = Message("mqtt.bad_topics", "The broker refuses the subscription to {topics}.")


class MqttSource:
    """Acknowledges a message only once it is stored, so the broker sends again what was not.

    It speaks MQTT 5, in which far more messages may be on their way at once, and else 3.1.1.
    """

    def __init__(
        self,
        name: str,
        broker: Broker,
        intake: Intake,
        on_connect: Callable[[], None] = lambda: None,
    ) -> None:
        self.name, self._broker, self._intake, self._on_connect = name, broker, intake, on_connect
        self.lost_since: float | None = None
        self.problem: Message | None = None
        self._password, self._tls = password_of(broker), _tls_context(broker)
        self._marks = intake.history.bookmarks(name)
        if "client" not in self._marks:  # A broker need take no id of over 23 letters and figures.
            self._mark("client", f"pondexpert{secrets.token_hex(6)}")
        self._protocol = MQTTProtocolVersion.MQTTv5
        self._stopping, self._is_subscribed = Event(), False
        self._answer: ReasonCode | None = None
        self._thread = Thread(target=self._run, name="mqtt", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(10 * LOOK)  # It may be waiting on a broker that does not answer.

    def _run(self) -> None:
        wait = FIRST_WAIT
        while not self._stopping.is_set():
            began = time.monotonic()
            try:
                problem = self._session()
            except ssl.SSLError as error:
                problem = _UNTRUSTED if isinstance(error, ssl.SSLCertVerificationError) else _NO_TLS
            except OSError:
                problem = _UNREACHABLE
            except Exception:
                logger.exception("%s: the connection failed.", self.name)
                problem = _CLOSED
            if problem and not self._stopping.is_set():
                self._note(problem, is_lost=True)
                has_lasted = time.monotonic() - began > LONGEST_WAIT
                wait = FIRST_WAIT if has_lasted else min(2 * wait, LONGEST_WAIT)
                self._stopping.wait(wait)

    def _session(self) -> Message | None:
        """One connection, and why it ended. With no reason, the next is tried at once."""
        self._answer, self._is_subscribed = None, False
        client = self._connected()
        deadline = time.monotonic() + KEEPALIVE
        try:
            while not self._stopping.is_set() and client.socket():
                self._store(client, self._receive(client))
                is_open = not (client.loop_write() or client.loop_misc())
                if not is_open or (not self._is_subscribed and time.monotonic() > deadline):
                    break
        finally:
            client.disconnect()
            client.loop_write()
        if self._answer is None or self._answer == "Unsupported protocol version":
            # Some brokers of 3.1.1 only hang up on a client of 5.
            was_latest = self._protocol == MQTTProtocolVersion.MQTTv5
            self._protocol = MQTTProtocolVersion(4 if was_latest else 5)
            return None if was_latest else _CLOSED
        if self._answer in ("Bad user name or password", "Not authorized"):
            return _BAD_LOGIN
        return _REFUSED(reason=str(self._answer)) if self._answer.is_failure else _CLOSED

    def _connected(self) -> BlockClient:
        broker, is_latest = self._broker, self._protocol == MQTTProtocolVersion.MQTTv5
        client = BlockClient(broker.client_id or self._marks["client"], self._protocol)
        client.on_connect, client.on_subscribe = self._answered, self._subscribed
        client.username_pw_set(broker.username, self._password)
        if self._tls:
            client.tls_set_context(self._tls)
        options: dict[str, Any] = {}
        if is_latest:
            asked: Any = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            asked.SessionExpiryInterval, asked.ReceiveMaximum = int(SESSION_LIFE), 5 * AT_ONCE
            asked.MaximumPacketSize = 16 * self._intake.limits.message_bytes
            options = {"clean_start": False, "properties": asked}
        client.connect(broker.host, broker.port, KEEPALIVE, **options)
        return client

    def _answered(self, client: Client, _: Any, __: Any, answer: ReasonCode, ___: Any) -> None:
        self._answer = answer
        if not answer.is_failure:
            self._on_connect()
            topics = self._broker.topics
            # A lasting session also remembers the topics that the site file no longer names.
            if dropped := set(self._marks.get("topics", "").splitlines()) - set(topics):
                client.unsubscribe(sorted(dropped))
            client.subscribe([(topic, 1) for topic in topics])

    def _subscribed(self, _: Any, __: Any, ___: int, answers: list[ReasonCode], ____: Any) -> None:
        topics, self._is_subscribed = self._broker.topics, True
        refused = [topic for topic, one in zip(topics, answers, strict=False) if one.is_failure]
        problem = _BAD_TOPICS(topics=tuple(refused)) if refused else None
        self._note(problem, is_lost=len(refused) == len(topics))
        with suppress(StorageError):  # The intake tells of the disk.
            self._mark("topics", "\n".join(topics))

    def _receive(self, client: BlockClient) -> list[Delivery]:
        """What the broker has sent, or enough of it for one commit."""
        sockets: list[Any] = [client.socket()]
        if not client.has_unread:
            select.select(sockets, sockets if client.want_write() else [], [], LOOK)
        held: list[Delivery] = []
        for _ in range(AT_ONCE_BYTES // BLOCK_BYTES):
            if len(held) >= AT_ONCE or not client.socket() or (taken := client.take()) is None:
                break
            held += taken
        return held

    def _store(self, client: BlockClient, held: list[Delivery]) -> None:
        """Store messages, however long that takes, and then acknowledge them."""
        messages = [message for message, _ in held]
        if held and self._intake.deliver(messages, self.name, "", self._stopping):
            client.acknowledge(id for _, id in held)

    def _mark(self, key: str, value: str) -> None:
        if self._marks.get(key) != value:
            self._intake.history.bookmark(self.name, key, value)
            self._marks[key] = value

    def _note(self, problem: Message | None, *, is_lost: bool) -> None:
        if problem and problem != self.problem:
            logger.warning("%s: %s", self.name, problem)
        elif not problem:
            logger.info("%s: subscribed.", self.name)
        self.problem = problem
        self.lost_since = (self.lost_since or time.time()) if is_lost else None


def password_of(broker: Broker) -> str | None:
    if not broker.password_env:
        return None
    if not (password := os.environ.get(broker.password_env)):
        # The name is not quoted, since people put the password itself there by mistake.
        problem = f"The variable that 'password_env' names for {broker.name} is not set."
        raise ExpertError(problem, mend="Set it to the password, in the service's environment.")
    return password


def _tls_context(broker: Broker) -> ssl.SSLContext | None:
    try:
        return ssl.create_default_context(cafile=broker.ca_file) if broker.uses_tls else None
    except OSError:
        mend = "Name a readable PEM file under 'ca_file'."
        raise ExpertError("This holds no certificate.", mend=mend, file=broker.ca_file) from None
