"""Takes messages from every source, stores them, and has them read into the history."""

import logging
import math
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import batched
from pathlib import Path
from threading import Event, Thread

from polars.exceptions import PanicException

from expert.base.database import StorageError
from expert.base.errors import ExpertError
from expert.base.files import decode
from expert.base.grouping import grouped
from expert.base.messages import Message
from expert.context import Context
from expert.farm.clock import HOUR
from expert.farm.headings import HeadingReader
from expert.farm.readings import NodeReadings
from expert.farm.rounds import Round
from expert.ingest import Received
from expert.ingest.history_file import with_meanings
from expert.ingest.message_streams import StreamReader
from expert.kb.equipment import RADIOS
from expert.kb.shapes import load_shapes
from expert.live.accounts import KEPT_BYTES, Unreadable, enter
from expert.live.batches import Entry, read_batch
from expert.live.history import History
from expert.live.inbox import CANNOT_STORE, Inbox, IntakeLimits, Letter, Refused
from expert.live.revisions import read_again
from expert.live.streams import Streams

__all__ = ["Intake", "IntakeLimits", "Refused"]

logger = logging.getLogger(__name__)

PAUSE = 0.2  # Seconds between looks for other work, and between tries on a failing disk.
STREAMS_READ_AGAIN = 5  # Between two batches, so that new readings hardly wait.

_CANNOT_READ = Message("intake.cannot_read", "Stored messages cannot be read. See the log.")
_OUR_FAULT = ExpertError("The service failed on this message.", mend="See its log.")


class Intake:
    """The way in for every reading.

    `on_readings` is given the rows that are new or changed, once they are in the history. It is
    called on the intake's thread or a source's, and should return soon. A source calls `on_round`
    for each new round that it has stored.
    """

    def __init__(
        self,
        history: History,
        context: Context,
        on_readings: Callable[[list[NodeReadings]], None],
        limits: IntakeLimits | None = None,
        on_round: Callable[[Round], None] = lambda round: None,
        trusts_clock: Callable[[], bool] = lambda: False,
    ) -> None:
        self.on_round, self._trusts_clock = on_round, trusts_clock
        self.history, self.context, self.limits = history, context, limits or IntakeLimits()
        self._on_readings, self._database = on_readings, history.database
        self._inbox = Inbox(self._database, self.limits)
        self._streams = Streams(self._database, self.limits)
        history.vocabulary = vocabulary = context.kb.vocabulary
        self._headings = HeadingReader(vocabulary)
        self._shapes = load_shapes(context.kb.knowledge_file("messages.yaml"), vocabulary, RADIOS)
        self._reader = self._reader_with(math.inf)
        self._trouble: Message | None = None
        self._stopping = Event()
        self._thread = Thread(target=self._run, name="intake-read", daemon=True)

    def start(self) -> None:
        """Begin with whatever was stored and not yet read."""
        self._inbox.open()
        self._thread.start()

    def stop(self) -> None:
        """Store what was taken. What is not yet read will be after the next start."""
        self._stopping.set()
        self._inbox.close()
        if self._thread.is_alive():
            self._thread.join()

    def submit(self, messages: Sequence[Received], source: str, sender: str = "") -> Future[None]:
        """Take messages, all or none. The future is done once they are on the disk.

        Past a limit this raises `Refused`, and if the disk fails the future does.
        """
        return self._inbox.put(messages, source, sender)

    def deliver(
        self, messages: Sequence[Received], source: str, sender: str, stopping: Event
    ) -> bool:
        """Store messages for a source that can refuse none, and return False if it stops first.

        It waits out the limits and a failing disk. A message that is too large is set aside.
        """
        waiting = deque([messages])
        while waiting:
            try:
                self.submit(some := waiting.popleft(), source, sender).result()
            except Refused as refusal:
                if refusal.retry_after is not None:
                    waiting.appendleft(some)
                    if stopping.wait(min(refusal.retry_after, PAUSE)):
                        return False
                elif len(some) > 1:
                    waiting.extendleft([some[len(some) // 2 :], some[: len(some) // 2]])
                else:
                    self._set_aside(some[0], source, refusal)
        return True

    def wait_until_read(self, patience: float | None = None) -> bool:
        """Wait until all that was submitted has been read and told, and return whether it has."""
        return self._inbox.wait_until_empty(patience)

    def backlog(self) -> int:
        """About how many stored messages wait for a batch to take them."""
        return self._inbox.backlog()

    def tell(self, nodes: list[NodeReadings], letters: Sequence[Letter] = ()) -> None:
        """Pass on readings that have just been stored, from these letters if from any."""
        if nodes and self._trusts_clock():
            # A reading that was dated by its arrival says nothing of its node's clock.
            arrivals = {int(1000 * letter.arrival) for letter in letters}
            arrivals |= {arrival + 1 for arrival in arrivals}
            timed = (node for node in nodes if int(node.time.view(int)[-1]) not in arrivals)
            with suppress(StorageError):
                self.history.set_aside_overtaken(timed, time.time())
        try:
            if nodes:
                self._on_readings(nodes)
        except Exception:
            logger.exception("New readings could not be passed on.")

    def trouble(self) -> Message | None:
        """Why messages cannot be stored or read, if they cannot."""
        return CANNOT_STORE if self._inbox.is_failing else self._trouble

    def _set_aside(self, message: Received, source: str, refusal: Refused) -> None:
        head = message.payload[:KEPT_BYTES] if isinstance(message.payload, bytes) else b""
        lost = Unreadable(time.time(), str(refusal), decode(head, "utf-8"), message.topic)
        with suppress(StorageError), self._database.writing() as database:
            enter(database, source, time=lost.time, messages=1, unreadable=[lost])

    def _run(self) -> None:
        chores, is_busy = self._chores(), False
        letters: list[Letter] = []
        while not self._stopping.is_set():
            try:
                if letters := letters or self._inbox.take(0 if is_busy else PAUSE):
                    self._read(letters)
                is_busy = next(chores)
                self._trouble = None
            except (Exception, PanicException) as error:
                is_disk = isinstance(error, StorageError)
                if not self._trouble:
                    logger.error("Messages cannot be read. %s", error, exc_info=not is_disk)
                self._trouble, chores = CANNOT_STORE if is_disk else _CANNOT_READ, self._chores()
                self._stopping.wait(PAUSE if is_disk else 10 * PAUSE)

    def _read(self, letters: list[Letter]) -> None:
        """Read letters, and take each off the list once it is dealt with.

        If the reader itself fails, they are halved until the message that it fails on is alone.
        """
        count = len(letters)
        while letters:
            some = letters[:count]
            try:
                with self._streams.changing():
                    self._store(read_batch(some, self._reader, self._streams))
            except StorageError:
                raise
            except (Exception, PanicException) as error:
                if len(some) > 1:
                    count = len(some) // 2
                    continue
                # The error's own text may quote the message, which may hold a secret.
                logger.error("The reader failed on a message: %s.", _whereabouts(error))
                self._store(Entry(some[0].source, some, {0: _OUR_FAULT}))
            del letters[: len(some)]
            count *= 2

    def _store(self, entry: Entry) -> None:
        with self._database.writing() as database:
            changed = entry.store(database, self._streams)
            self._inbox.remove(database, entry.letters)
        self.tell(changed, entry.letters)
        self._inbox.release(entry.letters)

    def _chores(self) -> Iterator[bool]:
        """The work between batches, a small step at a time. Each says whether more is waiting."""
        tidied = -math.inf
        self.history.meanings_changed.set()
        while True:
            if self.history.meanings_changed.is_set():
                self.history.meanings_changed.clear()
                yield from self._apply_meanings()
            if (keep := self.context.site.keep) and time.monotonic() > tidied + HOUR:
                tidied = time.monotonic()
                # A clock that has jumped ahead must not empty the history.
                newest = max((node.last for node in self.history.nodes().values()), default=0)
                end = min(time.time(), newest) - keep.total_seconds()
                yield from (True for _ in self.history.removing_before(end))
            self._inbox.try_again()
            yield False

    def _apply_meanings(self) -> Iterator[bool]:
        with self._database.reading() as database:
            query = "SELECT id, node FROM meanings WHERE NOT is_applied"
            if not (waiting := dict(database.execute(query).fetchall())):
                return
        before, self._reader = self._reader_with(min(waiting) - 1), self._reader_with(max(waiting))
        nodes = set(waiting.values())
        ids = [one.id for one in self._streams.all if None in nodes or nodes & set(one.nodes)]
        for chosen in batched(ids, STREAMS_READ_AGAIN, strict=False):
            with self._streams.changing():
                streams = [stream for stream in self._streams.all if stream.id in chosen]
                for source, own in grouped(streams, lambda stream: stream.source).items():
                    self._reader.fields = []
                    revisions = read_again(before, self._reader, self._streams, own)
                    self._store(Entry(source, revisions=revisions, fields=self._reader.fields))
            yield True
        with self._database.writing() as database:
            database.execute("UPDATE meanings SET is_applied = 1 WHERE id <= ?", (max(waiting),))

    def _reader_with(self, last_meaning: float) -> StreamReader:
        with self._database.reading() as database:
            query = "SELECT node, field, meaning FROM meanings WHERE id <= ? ORDER BY id"
            site = with_meanings(self.context.site, database.execute(query, (last_meaning,)))
        return StreamReader(self._headings, self._shapes, site)


def _whereabouts(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = ", ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return f"{type(error).__name__} at {places}"
