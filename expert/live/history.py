"""The stored history: every node's readings, and what people have told the service."""

import math
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import NamedTuple

import msgspec

from expert.base.database import Database
from expert.base.errors import ExpertError
from expert.farm.clock import seconds
from expert.farm.readings import OXYGEN, NodeReadings
from expert.farm.rounds import Round
from expert.farm.site import Period, Site
from expert.incidents.present import DRIFT
from expert.ingest.account import Unread
from expert.ingest.history_file import (
    HISTORY_FILE,
    HISTORY_FORMAT,
    read_periods,
    read_rounds,
    read_window,
    with_meanings,
)
from expert.kb.channels import Vocabulary, load_channels
from expert.live import pieces
from expert.live.accounts import SourceAccount, Unreadable, enter, forget_field, read_accounts
from expert.live.failing import FailingFiles


class StoredNode(NamedTuple):
    """How much of a node is stored, and the source that last brought it."""

    node: str
    rows: int
    first: float
    last: float
    source: str


class History:
    """A data folder's history, for any number of threads. Times are instants in seconds.

    A change is on the disk when its method returns. A failing disk raises `StorageError`.
    """

    def __init__(self, data_dir: Path) -> None:
        self.database = Database(Path(data_dir) / HISTORY_FILE, HISTORY_FORMAT)
        self.failing = FailingFiles()  # It is not stored, since a restart reads those files again.
        self.meanings_changed = Event()  # The intake clears it, and reads the kept messages again.
        self.vocabulary: Vocabulary | None = None  # The farm's own, once an intake has given it.

    def close(self) -> None:
        self.database.close()

    def nodes(self) -> Mapping[str, StoredNode]:
        """Every node, in order of name. A device that is renamed takes its readings along."""
        query = "SELECT name, rows, first / 1e3, last / 1e3, source FROM nodes ORDER BY name"
        with self.database.reading() as database:
            return {row[0]: StoredNode(*row) for row in database.execute(query).fetchall()}

    def window(self, node: str, start: float = -math.inf) -> NodeReadings:
        """A node's readings from `start` on. One that is not stored has none."""
        with self.database.reading() as database:
            return read_window(database, node, start)

    def add(
        self,
        nodes: Iterable[NodeReadings],
        source: str,
        *,
        corrects: bool = False,
        unzoned: Container[str] = (),
    ) -> list[NodeReadings]:
        """Store readings in one transaction, and return the rows that were new or changed.

        Of two readings for one time the first stays, or the lower if they are of oxygen, unless
        the new one `corrects` the old. The rows of an `unzoned` node also replace what their times
        meant on the clock that it had before.
        """
        with self.database.writing() as database:
            changed = []
            for node in nodes:
                old = pieces.on_stored_clock(database, node) if node.node in unzoned else None
                if new := pieces.store(database, node, source, withdrawn=old, corrects=corrects):
                    changed.append(new)
            enter(database, source, rows=sum(len(node.time) for node in changed))
        return changed

    def unread(self) -> list[Unread]:
        """The watched files that hide newer readings than are stored."""
        return self.failing.hiding({name: node.last for name, node in self.nodes().items()})

    def set_aside_overtaken(self, nodes: Iterable[NodeReadings], now: float) -> None:
        """Take out rows dated ahead, where a node's oxygen has since come with the right time.

        Its clock was wrong and has been set. The rows would pass for its latest for hours yet.
        """
        with self.database.reading() as database:
            query = "SELECT name, source FROM nodes WHERE last > ?"
            ahead = dict(database.execute(query, (1000 * (now + DRIFT),)).fetchall())
        for node in (node for node in nodes if node.node in ahead):
            last = float(seconds(node.time[-1:])[0])
            oxygen = (node.channels[probe].values[-1] for probe in node.probes(OXYGEN))
            if abs(last - now) <= DRIFT and any(map(math.isfinite, oxygen)):
                with self.database.writing() as database:
                    gone = read_window(database, node.node, last + 0.001)
                    pieces.store(database, gone.take(slice(0)), ahead[node.node], withdrawn=gone)
                    enter(database, ahead[node.node], unreadable=[_record_of(gone, now)])

    def removing_before(self, end: float) -> Iterator[int]:
        """Remove old readings a node at a time, but for its last, and give how many rows went."""
        for name in [name for name, node in self.nodes().items() if node.first < end]:
            with self.database.writing() as database:
                removed = pieces.remove_before(database, name, end)
            yield removed

    def add_round(self, round: Round) -> bool:
        """Store a round, and return whether it is new."""
        return self._write("INSERT OR IGNORE INTO rounds VALUES (?, ?)", round.time, _json(round))

    def rounds(self, start: float = -math.inf) -> list[Round]:
        """The rounds from `start` on, oldest first."""
        with self.database.reading() as database:
            return read_rounds(database, start)

    def add_period(self, node: str, period: Period) -> None:
        """Mark a harvest, maintenance or the like, as the site file's `periods` do."""
        self._write("INSERT OR IGNORE INTO periods VALUES (?, ?)", node, _json(period))

    def name_field(self, node: str | None, field: str, meaning: str) -> None:
        """Say what a field is, for one node or all, in the words of `--column`.

        A running intake then reads the kept messages again. An unknown meaning raises.
        """
        (self.vocabulary or load_channels()).use(meaning)
        if not field.strip():
            raise ExpertError("The field has no name.", mend="Choose one of the unknown fields.")
        with self.database.writing() as database:
            query = "INSERT INTO meanings (node, field, meaning) VALUES (?, ?, ?)"
            database.execute(query, (node, field, meaning))
            forget_field(database, field)
        self.meanings_changed.set()

    def renamed(self) -> dict[str, str]:
        """The names that nodes once had and that none has now, each with the one it became."""
        query = """SELECT key, value FROM bookmarks
            WHERE source = ? AND key NOT IN (SELECT name FROM nodes)"""
        with self.database.reading() as database:
            return dict(database.execute(query, (pieces.RENAMED,)).fetchall())

    def site(self, base: Site) -> Site:
        """A site with the marked periods and the named fields laid over it.

        What it says of a renamed node goes with the node, unless the site file has both names.
        """
        new = self.renamed()
        new = {old: name for old, name in new.items() if not {old, name} <= base.nodes.keys()}
        own = replace(base, nodes={new.get(name, name): one for name, one in base.nodes.items()})
        with self.database.reading() as database:
            rows = database.execute("SELECT node, field, meaning FROM meanings ORDER BY id")
            meanings = ((new.get(node, node), field, meaning) for node, field, meaning in rows)
            return with_meanings(own, meanings).marked(read_periods(database))

    def sources(self) -> list[SourceAccount]:
        """What each source has sent, in order of name."""
        with self.database.reading() as database:
            return read_accounts(database)

    def bookmarks(self, source: str) -> dict[str, str]:
        """What a source has asked to have remembered."""
        with self.database.reading() as database:
            query = "SELECT key, value FROM bookmarks WHERE source = ?"
            return dict(database.execute(query, (source,)).fetchall())

    def bookmark(self, source: str, key: str, value: str | None) -> None:
        """Remember something for a source, or with None forget it."""
        if value is None:
            self._write("DELETE FROM bookmarks WHERE source = ? AND key = ?", source, key)
        else:
            self._write("REPLACE INTO bookmarks VALUES (?, ?, ?)", source, key, value)

    def _write(self, statement: str, *values: object) -> bool:
        with self.database.writing() as database:
            return database.execute(statement, values).rowcount > 0


def _record_of(gone: NodeReadings, now: float) -> Unreadable:
    columns = [gone.time.astype(str), *(own.values for own in gone.channels.values())]
    rows = [("time (UTC)", *gone.channels), *zip(*columns, strict=True)]
    why = "These readings were dated ahead, by a clock that has since been set."
    return Unreadable(now, why, "\n".join(",".join(map(str, row)) for row in rows), gone.node)


def _json(value: object) -> str:
    return msgspec.json.encode(value, order="deterministic").decode()
