"""Reads a batch of stored messages, and says what is to be written for it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from sqlite3 import Connection

from expert.base.errors import ExpertError
from expert.base.files import decode
from expert.base.grouping import grouped
from expert.farm.readings import NodeReadings
from expert.ingest.message_rows import Row, unpack_rows
from expert.ingest.message_streams import Field, StreamReader
from expert.live.accounts import KEPT_BYTES, Unreadable, enter
from expert.live.inbox import Letter
from expert.live.revisions import Revision, revise
from expert.live.streams import Stream, Streams

MAX_PROBES = 100  # On one node. More are a decoder that makes up keys.

_NO_CHANNEL = ExpertError(
    "No field of this message is known as a reading.", mend="Say what the unknown fields are."
)
_TOO_MANY_PROBES = ExpertError(
    f"The node has more probes than the limit of {MAX_PROBES}.", mend="Check its decoder."
)


@dataclass
class Entry:
    """All that one batch of one source adds to the history. Storing it may be tried again."""

    source: str
    letters: Sequence[Letter] = ()
    errors: dict[int, ExpertError] = field(default_factory=dict)  # By the letter's place.
    revisions: dict[Stream, Revision] = field(default_factory=dict)
    packed: list[tuple[int, int, bytes]] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)

    def store(self, database: Connection, streams: Streams) -> list[NodeReadings]:
        """Write it within a transaction, and return the readings that are new."""
        source = self.source
        changed = [node for one in self.revisions.values() for node in one.store(database, source)]
        streams.save(database, self.revisions, self.packed)
        enter(
            database,
            source,
            time=time.time() if self.letters else None,
            messages=len(self.letters),
            rows=sum(len(node.time) for node in changed),
            fields=self.fields,
            unreadable=[
                _unreadable(self.letters[at], self.errors[at]) for at in sorted(self.errors)
            ],
        )
        return changed


def read_batch(letters: Sequence[Letter], reader: StreamReader, streams: Streams) -> Entry:
    """Read letters of one source."""
    source, messages = letters[0].source, [letter.received() for letter in letters]
    rows, errors = unpack_rows(messages, reader.shapes, reader.headings, source)

    @cache
    def stream_of(device: str, name: str) -> Stream | ExpertError:
        try:
            return streams.find(source, device, name)
        except ExpertError as error:
            return error.with_traceback(None)

    fresh: dict[Stream, list[Row]] = {}
    places: dict[Stream, list[int]] = {}
    for place, row in rows:
        if isinstance(stream := stream_of(row.device, row.name), ExpertError):
            errors[place] = stream
        else:
            fresh.setdefault(stream, []).append(row)
            places.setdefault(stream, []).append(place)
    reader.fields = []
    revisions, dated = revise(reader, streams, fresh), {}
    for stream, revision in revisions.items():
        for at in _datable(revision, places[stream], letters):
            own = dated[stream] = fresh[stream]
            own[at] = reader.dated(own[at], letters[places[stream][at]].arrival)
    revisions |= revise(reader, streams, dated)
    entry = Entry(source, letters, errors, revisions, fields=reader.fields)
    for stream, revision in entry.revisions.items():
        lost, probes = revision.lost, [len(node.channels) for node in revision.new.nodes.values()]
        if refusal := _refusal(stream, revision, streams):
            lost, revision.new = dict.fromkeys(range(len(fresh[stream])), refusal), revision.old
            stream.whole = stream.judged = frozenset()
        elif not any(probes) and not stream.has_channels:
            errors |= dict.fromkeys(places[stream], _NO_CHANNEL)
        stream.has_channels |= any(probes)
        errors |= {places[stream][row]: error for row, error in lost.items()}
        if kept := [row for at, row in enumerate(fresh[stream]) if at not in lost]:
            entry.packed.append(streams.pack(stream, kept))
    return entry


def _datable(revision: Revision, places: list[int], letters: Sequence[Letter]) -> list[int]:
    """The lost rows that an arrival can date: the last of a fresh message that gave no other.

    A power cut resets a node's clock just as it stops the aerators, so such a row must count.
    """
    if not (lost := revision.lost):
        return []
    of_letters = grouped(range(len(places)), places.__getitem__)
    fresh = (rows for place, rows in of_letters.items() if not letters[place].retained)
    return [rows[-1] for rows in fresh if all(row in lost for row in rows)]


def _refusal(stream: Stream, revision: Revision, streams: Streams) -> ExpertError | None:
    nodes = revision.new.nodes
    if any(len(node.channels) > MAX_PROBES for node in nodes.values()):
        return _TOO_MANY_PROBES
    try:
        # One stream may hold many nodes, as Home Assistant's does.
        for _ in range(len(nodes) - max(len(revision.old.nodes), 1)):
            streams.count_birth(stream.source)
    except ExpertError as error:
        return error.with_traceback(None)
    return None


def _unreadable(letter: Letter, error: ExpertError) -> Unreadable:
    text = decode(letter.payload[:KEPT_BYTES], "utf-8")
    return Unreadable(letter.arrival, f"{error.problem} {error.mend}".strip(), text, letter.topic)
