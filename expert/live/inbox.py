"""Messages that are stored and wait to be read, and the limits on what may join them."""

import json
import logging
import time
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from sqlite3 import Connection
from threading import Condition, Thread
from typing import NamedTuple

import msgspec

from expert.base.database import Database, StorageError, insert_rows
from expert.base.messages import Message
from expert.ingest import Received

logger = logging.getLogger(__name__)

BATCH_MESSAGES = 25_000  # Enough to spread the cost of each node in a batch, and soon read.
LONE_MESSAGE_BYTES = 1_000  # About what a network server's message takes.
FEW_MESSAGES = 100
LULL, LONGEST_GATHERING = 0.25, 1.0  # Seconds for which a flood's next batch may grow.
BATCH_BYTES = 16_000_000
RETRY_SECONDS = 5.0  # After a failure of the disk.

_TRIAL = "INSERT INTO inbox VALUES (?, '', '', NULL, NULL, 0, 0, zeroblob(? + 100000))"

_TOO_LARGE = Message("intake.too_large", "The message is larger than the limit of {count} bytes.")
_TOO_FAST = Message(
    "intake.too_fast", "Messages are coming faster than the limit of {count} a second."
)
_TOO_MANY = Message("intake.too_many", "Too many messages are waiting to be read.")
_STOPPED = Message("intake.stopped", "The service is not taking messages now.")
CANNOT_STORE = Message(
    "intake.cannot_store", "Readings cannot be stored. Check the free space on the disk."
)


@dataclass(frozen=True)
class IntakeLimits:
    """What one source may send. The rate and half of the backlog are for each of its senders."""

    message_bytes: int = 1_000_000
    messages_a_second: int = 50_000  # It may also send this many at once.
    waiting_messages: int = 100_000
    waiting_bytes: int = 64_000_000
    new_nodes_an_hour: int = 2_000
    nodes: int = 10_000


class Refused(Exception):
    """Messages were not stored. With no `retry_after`, in seconds, they never will be."""

    def __init__(self, reason: Message, retry_after: float | None = None) -> None:
        super().__init__(reason, retry_after)
        self.reason, self.retry_after = reason, retry_after

    def __str__(self) -> str:
        return str(self.reason)


class Letter(NamedTuple):
    """A row of the inbox."""

    id: int
    source: str
    sender: str
    topic: str | None
    node: str | None
    arrival: float
    retained: bool
    payload: bytes

    @property
    def weight(self) -> int:
        """About how many messages it holds. A list repeats its first key once for each."""
        if (size := len(self.payload)) < LONE_MESSAGE_BYTES:
            return 1
        key = self.payload[:LONE_MESSAGE_BYTES].partition(b'"')[2].partition(b'"')[0]
        return max(self.payload.count(b'"%b"' % key), size // LONE_MESSAGE_BYTES)

    def received(self) -> Received:
        return Received(
            self.payload,
            topic=self.topic,
            arrival=datetime.fromtimestamp(self.arrival, UTC),
            node=self.node,
            retained=bool(self.retained),
        )


@dataclass
class _Lane:
    """One source's backlog. Each sender, or else each topic, has a queue of its own."""

    queues: dict[str, deque[Letter]] = field(default_factory=dict)
    weights: Counter[str] = field(default_factory=Counter)  # Of each queue.
    messages: Counter[str] = field(default_factory=Counter)  # By sender, from taken to read.
    size: int = 0
    second: int = 0
    this_second: Counter[str] = field(default_factory=Counter)
    served: int = 0  # The number of its last turn.
    crowd: frozenset[str] = frozenset()  # The queues in its last batch, if that was a long one.

    def hold(self, letters: Sequence[Letter], sign: int = 1) -> None:
        """Count letters against the limits, or with a sign of -1 no longer."""
        self.size += sign * sum(len(letter.payload) for letter in letters)
        senders = Counter(letter.sender for letter in letters)
        self.messages = self.messages + senders if sign > 0 else self.messages - senders

    def take(self) -> list[Letter]:
        """A batch in which the senders with the least waiting are served whole."""
        batch: list[Letter] = []
        room, size = BATCH_MESSAGES, 0
        newcomers = self.newcomers()
        keys = sorted(newcomers or self.queues, key=self.weights.__getitem__)
        for place, key in enumerate(keys):
            queue, end = self.queues[key], room - room / (len(keys) - place)
            while queue and room > max(end, 0) and size < BATCH_BYTES:
                batch.append(letter := queue.popleft())
                self.weights[key] -= (weight := letter.weight)
                room, size = room - weight, size + len(letter.payload)
            if not queue:
                del self.queues[key], self.weights[key]
        is_long = BATCH_MESSAGES - room > FEW_MESSAGES and not newcomers
        self.crowd = frozenset(keys if is_long else ())
        return sorted(batch)

    def add(self, letter: Letter) -> None:
        key = letter.sender or letter.topic or ""
        self.queues.setdefault(key, deque()).append(letter)
        self.weights[key] += letter.weight

    def newcomers(self) -> list[str]:
        """The queues that came up during a long batch and are short, and so need not wait again."""
        keys = self.queues.keys() - self.crowd if self.crowd else set()
        return [key for key in keys if self.weights[key] <= FEW_MESSAGES]

    def is_ripe(self) -> bool:
        """Whether waiting for more would gain nothing, or keep a quiet sender waiting."""
        is_full = self.weights.total() >= BATCH_MESSAGES
        return is_full or not self.crowd or bool(self.newcomers())


class Inbox:
    """Stores messages in groups, one commit to each, and hands them out fairly to be read."""

    def __init__(self, database: Database, limits: IntakeLimits) -> None:
        self._database, self._limits = database, limits
        self._lanes = defaultdict[str, _Lane](_Lane)
        self._changed = Condition()
        self._group: list[Letter] = []
        self._stored: Future[None] = _pending()
        self._thread: Thread | None = None
        self._is_open, self._turns = True, count(1)
        self.is_failing, self._failed_bytes = False, 0
        with database.reading() as connection:
            letters = [Letter(*row) for row in connection.execute("SELECT * FROM inbox")]
        self._ids = count(max((letter.id for letter in letters), default=0) + 1)
        self._queue(letters)
        for source, lane in self._lanes.items():
            lane.hold([letter for letter in letters if letter.source == source])

    def open(self) -> None:
        self._thread = Thread(target=self._store_groups, name="intake-store", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Store what was taken, and take no more."""
        with self._changed:
            self._is_open = False
            self._changed.notify_all()
        if self._thread:
            self._thread.join()

    def put(self, messages: Sequence[Received], source: str, sender: str) -> Future[None]:
        letters = [self._letter(message, source, sender) for message in messages]
        if not letters:
            (done := Future[None]()).set_result(None)
            return done
        with self._changed:
            lane = self._lanes[source]
            self._admit(lane, letters, sender)
            lane.hold(letters)
            self._group += letters
            self._changed.notify_all()
            return self._stored

    def take(self, patience: float) -> list[Letter]:
        """The next batch, which is of one source: the one that has waited longest for a turn."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting() or not self._is_open, patience)
            # Small batches of many nodes cost far more for each message, so a flood's may gather.
            end = time.monotonic() + LONGEST_GATHERING
            while self._is_open and time.monotonic() < end and self._waiting():
                if any(lane.is_ripe() for lane in self._waiting()) or not self._changed.wait(LULL):
                    break
            if not (waiting := self._waiting()):
                return []
            lane = min(waiting, key=lambda lane: lane.served)
            lane.served = next(self._turns)
            return lane.take()

    def remove(self, connection: Connection, letters: Sequence[Letter]) -> None:
        """Take letters out of the stored inbox, in the transaction that stores their readings."""
        ids = msgspec.json.encode([letter.id for letter in letters]).decode()
        connection.execute("DELETE FROM inbox WHERE id IN (SELECT value FROM json_each(?))", (ids,))

    def release(self, letters: Sequence[Letter]) -> None:
        """Count letters against the limits no longer."""
        with self._changed:
            for source in {letter.source for letter in letters}:
                self._lanes[source].hold([one for one in letters if one.source == source], -1)
            self._changed.notify_all()

    def wait_until_empty(self, patience: float | None) -> bool:
        with self._changed:
            lanes = self._lanes.values()
            return self._changed.wait_for(lambda: not any(one.messages for one in lanes), patience)

    def backlog(self) -> int:
        with self._changed:
            return sum(lane.weights.total() for lane in self._lanes.values())

    def try_again(self) -> None:
        """See whether a disk that failed is well again, which no message may come to show."""
        if self.is_failing:
            with self._database.writing() as connection:
                connection.execute(_TRIAL, (next(self._ids), self._failed_bytes))
                connection.execute("DELETE FROM inbox WHERE source = ''")
            self.is_failing = False

    def _waiting(self) -> list[_Lane]:
        return [lane for lane in self._lanes.values() if lane.queues]

    def _letter(self, message: Received, source: str, sender: str) -> Letter:
        payload = _as_bytes(message.payload)
        if len(payload) > self._limits.message_bytes:
            raise Refused(_TOO_LARGE(count=self._limits.message_bytes))
        arrival = message.arrival.timestamp() if message.arrival else time.time()
        topic, node = _storable(message.topic), _storable(message.node)
        number = next(self._ids)
        return Letter(number, source, sender, topic, node, arrival, message.retained, payload)

    def _admit(self, lane: _Lane, letters: Sequence[Letter], sender: str) -> None:
        limits = self._limits
        if not self._is_open:
            raise Refused(_STOPPED, RETRY_SECONDS)
        if (second := int(time.monotonic())) != lane.second:
            lane.second, lane.this_second = second, Counter()
        if lane.this_second[sender] + len(letters) > limits.messages_a_second:
            can_fit = len(letters) <= limits.messages_a_second
            raise Refused(_TOO_FAST(count=limits.messages_a_second), 1 if can_fit else None)
        # The second half of the backlog is kept for senders that have nothing waiting.
        share = 0.5 if lane.messages[sender] else 1
        is_long = lane.messages.total() >= limits.waiting_messages * share
        if is_long or lane.size >= limits.waiting_bytes * share:
            raise Refused(_TOO_MANY, 1)
        lane.this_second[sender] += len(letters)

    def _store_groups(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._group or not self._is_open)
                group, stored = self._group, self._stored
                self._group, self._stored = [], _pending()
            if not group:
                return
            try:
                with self._database.writing() as connection:
                    insert_rows(connection, "inbox", group)
            except (StorageError, UnicodeError) as error:
                if not self.is_failing:
                    logger.error("Messages cannot be stored. %s", error)
                self.is_failing, self._failed_bytes = True, sum(len(one.payload) for one in group)
                self.release(group)
                stored.set_exception(Refused(CANNOT_STORE, RETRY_SECONDS))
            else:
                self.is_failing = False
                self._queue(group)
                stored.set_result(None)

    def _queue(self, letters: Sequence[Letter]) -> None:
        with self._changed:
            for letter in letters:
                self._lanes[letter.source].add(letter)
            self._changed.notify_all()


def _pending() -> Future[None]:
    """A future that no sender can cancel, since all of a group share it."""
    future = Future[None]()
    future.set_running_or_notify_cancel()
    return future


def _as_bytes(payload: object) -> bytes:
    if isinstance(payload, bytes):
        return payload
    text = payload if isinstance(payload, str) else json.dumps(payload, ensure_ascii=False)
    return text.encode(errors="replace")


def _storable(text: str | None) -> str | None:
    return text if not text or text.isascii() else text.encode(errors="replace").decode()
