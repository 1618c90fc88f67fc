"""Works out what new messages change in the history, so that it ends as one file of them would.

The reader judges units, names and rounds from many messages. New rows are therefore read on a
ladder, and stop at the first step whose judgement agrees with what is known of their sender:

1. alone, if the sender's messages are each a whole round, and these are later than the last;
2. after the sender's latest rows;
3. after all its kept rows, whose judgement then stands.

On the upper steps, the change is the difference between reading with the new rows and without.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched
from sqlite3 import Connection

import numpy as np

from expert.base.errors import ExpertError
from expert.farm.readings import NodeReadings
from expert.ingest.message_rows import Row
from expert.ingest.message_streams import Outcome, StreamReader
from expert.ingest.message_tables import RECENT_MESSAGES
from expert.ingest.timeline import STRAY_GAP
from expert.live import pieces
from expert.live.streams import Stream, Streams

RECENT_ROWS = RECENT_MESSAGES  # Enough to judge a gateway, and several rounds of single values.
STREAMS_AT_ONCE = 25  # Read with all their kept rows, which then take some 50 MB of memory.


@dataclass
class Revision:
    """What one stream's kept rows gave before, and what they give now."""

    new: Outcome
    old: Outcome = field(default_factory=Outcome)
    first_new: int = 0  # The place of the first new row among those that were read.

    @property
    def lost(self) -> dict[int, ExpertError]:
        """The errors of the new rows that gave no reading, by their place among these."""
        first = self.first_new
        return {place - first: error for place, error in self.new.lost.items() if place >= first}

    def store(self, database: Connection, source: str) -> Iterator[NodeReadings]:
        """Make the change, and give the rows that are new."""
        before, shared = dict(self.old.nodes), set()
        for name in [name for name in before if name not in self.new.nodes]:
            heir = self._heir(gone := before.pop(name))
            if heir and heir not in before and pieces.rename(database, name, heir):
                before[heir] = gone
            elif not heir or heir in self.old.nodes:
                pieces.store(database, gone.take(slice(0)), source, withdrawn=gone)
            else:  # It took a name that is in use. Two ponds' pasts must not be mixed.
                before[heir] = gone
                shared.add(heir)
        for name, node in self.new.nodes.items():
            withdrawn, added = (
                pieces.changes(before[name], node) if name in before else (None, node)
            )
            withdrawn = None if name in shared else withdrawn
            if changed := pieces.store(database, added, source, withdrawn=withdrawn):
                yield changed

    def _heir(self, gone: NodeReadings) -> str | None:
        """The node that now has most of the rows of one whose name has gone."""
        shared = {n: np.isin(gone.time, one.time).sum() for n, one in self.new.nodes.items()}
        return max((name for name in shared if shared[name]), key=shared.__getitem__, default=None)


def revise(
    reader: StreamReader, streams: Streams, fresh: Mapping[Stream, Sequence[Row]]
) -> dict[Stream, Revision]:
    """What each stream's new rows change. The streams take note of how they were judged."""
    done: dict[Stream, Revision] = {}
    alone = {stream: rows for stream, rows in fresh.items() if stream.whole or not stream.size}
    for stream, new in _read(reader, streams, alone).items():
        if not stream.size or _follows_on(stream, new):
            done[stream] = _noted(stream, Revision(new), is_final=not stream.size)
    for most, at_once in ((RECENT_ROWS, 40 * STREAMS_AT_ONCE), (None, STREAMS_AT_ONCE)):
        for some in batched([one for one in fresh if one not in done], at_once, strict=False):
            kept = {stream: streams.kept(stream, most) for stream in some}
            olds = _read(reader, streams, {one: kept[one][0] for one in some})
            news = _read(reader, streams, {one: [*kept[one][0], *fresh[one]] for one in some})
            for stream, (rows, is_all) in kept.items():
                revision = Revision(news[stream], olds[stream], len(rows))
                if is_all or _agrees(stream, revision):
                    done[stream] = _noted(stream, revision, is_final=is_all)
    return done


def read_again(
    before: StreamReader, after: StreamReader, streams: Streams, some: Sequence[Stream]
) -> dict[Stream, Revision]:
    """What changes when these streams' kept rows are read with other meanings."""
    kept = {stream: streams.kept(stream)[0] for stream in some}
    olds, news = (_read(reader, streams, kept) for reader in (before, after))
    return {
        one: _noted(one, Revision(news[one], olds[one], len(kept[one])), is_final=True)
        for one in some
    }


def _read(
    reader: StreamReader, streams: Streams, rows: Mapping[Stream, Sequence[Row]]
) -> dict[Stream, Outcome]:
    # A long night at 20% would look like mg/L, once the day before it was kept no longer.
    in_percent = {one.id: one.in_percent for one in rows if streams.has_forgotten(one)}
    believable = {one.id: streams.believable(one) for one in rows}
    outcomes = reader.read({one.id: own for one, own in rows.items()}, in_percent, believable)
    return {stream: outcomes[stream.id] for stream in rows}


def _follows_on(stream: Stream, new: Outcome) -> bool:
    if not new.is_whole or new.judgement != stream.whole or new.lost:
        return False
    node = next(iter(new.nodes.values()))
    gap = int(node.time.view(np.int64)[0]) - stream.last
    return 0 < gap < STRAY_GAP and node.gateway == stream.gateway


def _agrees(stream: Stream, revision: Revision) -> bool:
    """Whether the latest rows were enough to read the new ones by."""
    old, new = revision.old, revision.new
    if not old.judgement | new.judgement <= stream.judged:
        return False
    return new.is_whole or all(
        name in old.nodes and _changes_only_its_end(old.nodes[name], node)
        for name, node in new.nodes.items()
    )


def _changes_only_its_end(old: NodeReadings, new: NodeReadings) -> bool:
    """A late value belongs in a round of which the latest rows may hold only a part."""
    middle = old.time[len(old.time) // 2]
    return len(old.time) > 2 and all((one.time >= middle).all() for one in pieces.changes(old, new))


def _noted(stream: Stream, revision: Revision, *, is_final: bool) -> Revision:
    new = revision.new
    if is_final:
        stream.judged, stream.in_percent = new.judgement, new.in_percent
        stream.nodes = tuple(new.nodes)
    # Rows with no name may be of several nodes, which only many of them tell apart.
    is_one = len(stream.nodes) == 1 and stream.keys != [""]
    stream.whole = new.judgement if new.is_whole and is_one else frozenset()
    for node in new.nodes.values():
        stream.last, stream.gateway = int(node.time.view(np.int64)[-1]), node.gateway
    return revision
