"""Each sender's stream of messages: its latest rows, and how they were last judged."""

import math
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from sqlite3 import Connection

import msgspec

from expert.base.database import Database, insert_rows
from expert.base.errors import ExpertError
from expert.base.names import fold
from expert.base.series import Span
from expert.farm.clock import HOUR
from expert.incidents.present import ZONES
from expert.ingest.message_rows import Row
from expert.ingest.timeline import RESET_YEARS, STRAY_GAP
from expert.live.inbox import IntakeLimits

STREAM_BYTES = 250_000  # Of kept rows: about five days of one node's five-minute messages.
ALL_STREAMS_BYTES = 250_000_000  # With more than a thousand streams, each keeps less.
USUAL_KINDS = 6  # Of one sender's messages, by shape and by how the time is given.
LONGEST_NAME = 200
AGREEMENT = HOUR  # Clocks this close agree.

_KEEP_TO_ONE_NAME = "Check that each device keeps to one name."
_AFTER_FACTORY_DATES = 1000 * datetime(max(RESET_YEARS) + 1, 1, 1, tzinfo=UTC).timestamp()
_DECODER = msgspec.msgpack.Decoder(list[Row])


class Stream(msgspec.Struct, eq=False, omit_defaults=True):
    """The messages that go by one name, or by one device's id, from one source."""

    id: int
    source: str
    keys: list[str]
    size: int = 0  # The bytes of all its rows, of which only the latest are kept.
    nodes: tuple[str, ...] = ()
    has_channels: bool = False  # Whether it has ever given a reading.
    last: int = 0  # The time of its newest reading, in milliseconds.
    gateway: str | None = None
    judged: frozenset[str] = frozenset()  # From all the kept rows.
    whole: frozenset[str] = frozenset()  # From the latest rows, if each of those stood alone.
    in_percent: frozenset[str] = frozenset()


class Streams:
    """Every stream, for the one thread that reads messages."""

    def __init__(self, database: Database, limits: IntakeLimits) -> None:
        self._database, self._limits = database, limits
        self._started = time.monotonic()
        self._births: dict[str, deque[float]] = {}
        self._are_unsaved = False
        self._load()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """For work that changes streams and then saves them. If it fails, they are as stored."""
        if self._are_unsaved:
            self._load()
        self._are_unsaved, births = True, {name: own.copy() for name, own in self._births.items()}
        try:
            yield
            self._are_unsaved = False
        finally:
            if self._are_unsaved:
                self._births = births

    def find(self, source: str, device: str, name: str) -> Stream:
        """A sender's stream, which is new if need be. Past a limit, this raises."""
        if max(len(device), len(name)) > LONGEST_NAME:
            problem = f"The node's name is longer than the limit of {LONGEST_NAME} characters."
            raise ExpertError(problem, mend="Shorten it.")
        keys = list(dict.fromkeys(map(fold, filter(None, (device, name))))) or [""]
        known = (self._by_key.get((source, key)) for key in keys)
        stream = next(filter(None, known), None) or self._new(source)
        for key in keys:
            if (source, key) not in self._by_key:
                if stream.keys[1:]:  # A sender could otherwise fill the disk with aliases.
                    self.count_birth(source)
                self._by_key[source, key] = stream
                stream.keys.append(key)
        return stream

    def has_forgotten(self, stream: Stream) -> bool:
        """Whether some of a stream's rows may be kept no longer."""
        return stream.size > self._budget

    def believable(self, stream: Stream) -> Span:
        """The times, in milliseconds, outside which a stream's clock must have gone wrong.

        It is our own clock that may be wrong, unless the two have agreed well after our start.
        """
        if not stream.last:
            return _AFTER_FACTORY_DATES, math.inf
        now = 1000 * time.time()
        earliest = max(min(stream.last, now) - STRAY_GAP, _AFTER_FACTORY_DATES)
        has_run = time.monotonic() - self._started > AGREEMENT
        if has_run and abs(now - stream.last) <= 1000 * AGREEMENT:
            return earliest, now + 1000 * ZONES
        return earliest, max(stream.last, now) + STRAY_GAP

    def kept(self, stream: Stream, most: int | None = None) -> tuple[list[Row], bool]:
        """A stream's kept rows or the latest of them, oldest first, and whether that is all."""
        rows: deque[Row] = deque()
        with self._database.reading() as connection:
            query = "SELECT rows FROM kept WHERE stream = ? ORDER BY upto DESC LIMIT ?"
            for (data,) in connection.execute(
                query, (stream.id, most + 1 if most else -1)
            ).fetchall():
                rows.extendleft(reversed(_DECODER.decode(data)))
                if most and len(rows) > most:
                    return _of_usual_kinds(list(rows)[-most:]), False
        return _of_usual_kinds(rows), True

    def pack(self, stream: Stream, rows: Sequence[Row]) -> tuple[int, int, bytes]:
        """New rows in the form that `save` takes. The stream counts them from now on."""
        data = msgspec.msgpack.encode(rows)
        stream.size += len(data)
        if len(data) > self._budget:
            data = msgspec.msgpack.encode(rows[len(rows) - len(rows) * self._budget // len(data) :])
        return stream.id, stream.size, data

    def save(
        self,
        connection: Connection,
        streams: Iterable[Stream],
        packed: list[tuple[int, int, bytes]],
    ) -> None:
        states = ((one.id, msgspec.json.encode(one).decode()) for one in streams)
        insert_rows(connection, "streams", states)
        insert_rows(connection, "kept", packed)
        old = ((stream, size - self._budget) for stream, size, _ in packed if size > self._budget)
        connection.executemany("DELETE FROM kept WHERE stream = ? AND upto <= ?", old)

    @property
    def _budget(self) -> int:
        return min(STREAM_BYTES, ALL_STREAMS_BYTES // max(len(self.all), 1))

    def _load(self) -> None:
        with self._database.reading() as connection:
            states = connection.execute("SELECT state FROM streams ORDER BY id").fetchall()
        self.all = [msgspec.json.decode(state, type=Stream) for (state,) in states]
        self._by_key = {(one.source, key): one for one in self.all for key in one.keys}
        self._are_unsaved = False

    def _new(self, source: str) -> Stream:
        if len(self.all) >= self._limits.nodes:
            raise too_many_nodes(self._limits)
        self.count_birth(source)
        self.all.append(stream := Stream(self.all[-1].id + 1 if self.all else 1, source, []))
        return stream

    def count_birth(self, source: str) -> None:
        """Count a new node against its source's limit, past which this raises."""
        births, now = self._births.setdefault(source, deque()), time.monotonic()
        while births and births[0] < now - HOUR:
            births.popleft()
        if len(births) >= (most := self._limits.new_nodes_an_hour):
            problem = f"This source has reached the limit of {most:,} new nodes in an hour."
            raise ExpertError(problem, mend=_KEEP_TO_ONE_NAME)
        births.append(now)


def _of_usual_kinds(rows: Sequence[Row]) -> list[Row]:
    """Each kind is a table to read, so old noise of many kinds would slow every new message."""
    usual = dict(Counter((row.shape, row.kind) for row in rows).most_common(USUAL_KINDS))
    return [row for row in rows if (row.shape, row.kind) in usual]


def too_many_nodes(limits: IntakeLimits) -> ExpertError:
    problem = f"The service has reached the limit of {limits.nodes:,} nodes."
    return ExpertError(problem, mend=_KEEP_TO_ONE_NAME)
