"""Takes the readings out of messages, and makes a table of each kind."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
import numpy as np
import polars as pl

from expert.base.errors import ExpertError
from expert.base.names import squash
from expert.base.series import Mask
from expert.farm.headings import Column, HeadingReader
from expert.ingest.message_batches import (
    CHANNEL,
    NODE,
    RETAINED,
    TOPIC,
    Batch,
    first_text,
    fitting,
    may_fit,
)
from expert.ingest.message_tables import DEVICE, GATEWAY, NAME, MessageTable
from expert.ingest.payloads import Payloads
from expert.kb.shapes import ARRIVAL, Extra, Gateways, Shape, Shapes
from expert.tables.branches import Branch
from expert.tables.records import load_json, noting_damage
from expert.tables.table import LINE

FEW_ROWS = 5_000  # Fewer messages may all be from before a farm's second device began.

_TIME, _VALUE, _UNIT = "time", "value", "unit"
PLAIN = Shape("", readings=(".",))

type Columns = dict[str, pl.Series]


class Unpacker:
    """Takes in one source's messages, a batch at a time."""

    def __init__(self, shapes: Shapes, headings: HeadingReader, source: str) -> None:
        self.shapes, self.headings, self.source = shapes, headings, source
        self.damaged: list[ExpertError] = []
        self.frames: dict[tuple[Shape, object], list[pl.DataFrame]] = {}

    def add(self, batch: Batch) -> pl.DataFrame | None:
        """Take in messages. If all of them are plain JSON, their rows are returned."""
        batch = batch.take(batch.bodies.unlisted())
        count = len(batch)
        captured, batch = self._captured(batch)
        if captured:
            self.add_received(captured)
        rest = self._add_shaped(batch)
        frame = self._add_plain(rest)
        return frame if len(rest) == count else None

    def add_received(self, batch: Batch) -> None:
        """Take in payloads that may still be text, with their topics."""
        batch = batch.take(self._decoded(batch))
        self._add_plain(self._add_shaped(batch.take(batch.bodies.unlisted())))

    def add_rows(self, frame: pl.DataFrame, *, is_history: bool = False) -> None:
        """Take in flat, plain messages. Those whose time or node is under another key go apart."""
        for time, timed in _by_first_key(frame, self.named(_TIME, frame.columns)):
            for node, rows in _by_first_key(timed, self.named(NODE, frame.columns)):
                self._keep(PLAIN, rows, time, node, is_history)

    def knows(self, document: Any) -> bool:
        """Whether a document is a message of some shape, or a record of one."""
        batch = Batch(Branch.of([document]), pl.DataFrame({LINE: [0]}))
        fits = (len(fitting(shape, batch)[1]) for shape in self.shapes.shapes)
        return bool(self._captured(batch)[0]) or any(fits)

    def tables(self) -> list[MessageTable]:
        return [table_of(shape, frames, self.source) for (shape, _), frames in self.frames.items()]

    def _captured(self, batch: Batch) -> tuple[Batch, Batch]:
        """The payloads of records that hold a message with its topic, and the other messages."""
        paths = self.shapes.captured
        is_record = np.all([*batch.bodies.holding([*paths[TOPIC], *paths["payload"]])], 0)
        records = batch.where(is_record)
        if records:
            records = records.knowing(
                topic=records.bodies.column(paths[TOPIC]).cast(pl.String),
                node=records.bodies.column(paths[NODE]).cast(pl.String),
                arrival=records.bodies.column(paths[ARRIVAL]),
                retained=pl.Series(_is_set(records.bodies, paths[RETAINED])),
            )
            records = records.take(records.bodies.at(paths["payload"][0]))
        return records, batch.where(~is_record)

    def _decoded(self, batch: Batch) -> Branch:
        rows, bodies = [], []
        lines = batch.known[LINE].to_list()
        for row, (body, line) in enumerate(zip(batch.bodies.values, lines, strict=True)):
            text = body.strip() if isinstance(body, str) else None
            if text and text.startswith(("{", "[", '"')):
                if (body := self._document(text, line)) is None:
                    continue
            elif text is not None and (not text or text.casefold() in self.shapes.greetings):
                continue
            rows.append(row)
            bodies.append(body)
        return Branch(np.array(rows, np.intp), bodies)

    def _document(self, text: str, line: int) -> Any:
        """The fast parser's result or, where it objects, the lenient one's. None is damage."""
        try:
            return msgspec.json.decode(text)
        except ValueError, RecursionError:
            with noting_damage(self.damaged, line):
                return load_json(text, self.source, line)
        return None

    def _add_shaped(self, batch: Batch) -> Batch:
        """Take in the messages that fit a shape, and return the rest."""
        for shape in self.shapes.shapes:
            if may_fit(shape, batch):
                messages, rows = fitting(shape, batch)
                if messages and shape.is_read:
                    self._add_of_shape(shape, messages)
                batch = batch.without(rows)
        return batch

    def _add_of_shape(self, shape: Shape, batch: Batch) -> None:
        bodies = batch.bodies
        name = first_text(bodies.column(shape.node), batch.told(NODE))
        device = first_text(bodies.column(shape.device), name)
        about = {LINE: batch.known[LINE], DEVICE: device, NAME: name, NODE: device}
        columns = {extra.path: _extra(bodies, extra) for extra in shape.extras}
        about[GATEWAY] = batch.told(GATEWAY)
        if shape.gateways:
            about[GATEWAY], columns[_signal_name(shape.gateways)] = _best(bodies, shape.gateways)
        payloads = Payloads(self.shapes.items, self.source, apart=self.shapes.items[_TIME])
        for path in shape.readings:
            payloads.add(bodies.at(path), shape.ignore)
        if shape.value:
            columns |= _one_reading(shape, batch)
        columns |= _renamed(payloads.columns(len(batch)), shape)
        self._keep_timed(shape, batch, pl.DataFrame(about | columns), shape.time)
        self._add_history(shape, payloads, about)

    def _add_plain(self, batch: Batch, *, is_history: bool = False) -> pl.DataFrame | None:
        for line in batch.known[LINE].gather(batch.bodies.leaves().rows):
            with noting_damage(self.damaged, line):
                mend = 'Write it as {"name": value, ...}.'
                raise ExpertError("This message is not an object.", mend=mend, file=self.source)
        if not (batch := batch.take(batch.bodies.only(dict))):
            return None
        items = self.shapes.items
        payloads = Payloads(items, self.source, apart=(*items[_TIME], *items[NODE]))
        payloads.add(batch.bodies)
        frame = pl.DataFrame(payloads.columns(len(batch)) | {LINE: batch.known[LINE]})
        if (sender := first_text(batch.told(NODE), batch.told(TOPIC))).count():
            is_named = _has_any(frame, self.named(NODE, frame.columns))
            sender = sender.scatter(np.flatnonzero(is_named), None)
            frame = frame.with_columns(
                first_text(frame.get_column(NODE, default=sender), sender).alias(NODE)
            )
        for inner in payloads.apart:
            self._add_plain(self._inheriting(batch, inner, frame), is_history=True)
        if payloads.apart:  # A message that only wraps others is no row.
            readings = [n for n in frame.columns if isinstance(self.headings.column(n), Column)]
            wrappers = np.concatenate([inner.rows for inner in payloads.apart])
            is_kept = _has_any(frame, readings) | (np.bincount(wrappers, minlength=len(batch)) == 0)
            frame, batch = frame.filter(is_kept), batch.where(is_kept)
        if ARRIVAL in batch.known:
            is_timed = _has_any(frame, self.named(_TIME, frame.columns))
            self._keep_timed(PLAIN, batch.where(~is_timed), frame.filter(~is_timed), ())
            frame = frame.filter(is_timed)
        self.add_rows(frame, is_history=is_history)
        return None if payloads.apart else frame

    def _inheriting(self, batch: Batch, inner: Branch, frame: pl.DataFrame) -> Batch:
        """Messages in a list, with the node and the time of the outer one where they state none."""
        bodies = inner.values
        for role in (NODE, _TIME):
            if names := self.named(role, frame.columns):
                outer = frame.select(map(frame.get_column, names))[inner.rows].to_dicts()
                bodies = [
                    body if self.named(role, body) else {**_without_nulls(keys), **body}
                    for keys, body in zip(outer, bodies, strict=True)
                ]
        return batch.take(Branch(inner.rows, bodies))

    def named(self, role: str, keys: Iterable[str]) -> list[str]:
        """The keys that have this role, best first."""
        ranks = ((self.headings.role_rank(role, key), key) for key in keys if key != LINE)
        return [key for _, key in sorted(pair for pair in ranks if pair[0] is not None)]

    def _add_history(self, shape: Shape, payloads: Payloads, about: Columns) -> None:
        for items in payloads.apart:
            past = Payloads(self.shapes.items, self.source)
            past.add_history(items)
            columns = {name: cells.gather(items.rows) for name, cells in about.items()}
            columns |= _renamed(past.columns(len(items)), shape)
            time = items.column(self.shapes.items[_TIME])
            self._keep(
                shape, pl.DataFrame(columns | {_TIME: time}), time.dtype.is_numeric(), "history"
            )

    def _keep_timed(
        self, shape: Shape, batch: Batch, frame: pl.DataFrame, paths: tuple[str, ...]
    ) -> None:
        """Give each row the first time that it has. Counted and written times go apart."""
        retained = batch.known.get_column(RETAINED, default=pl.Series([False] * len(batch)))
        # A retained message is an old one, which the broker hands to each new subscriber.
        arrival = batch.told(ARRIVAL).clone().scatter(retained.arg_true(), None)
        own = batch.bodies.column(path for path in paths if path != ARRIVAL)
        first, second = (arrival, own) if paths[:1] == (ARRIVAL,) else (own, arrival)
        takes_second = first.is_null() & second.is_not_null()
        for time, rows in (
            (first, ~takes_second & (first.is_not_null() | ~retained)),
            (second, takes_second),
        ):
            if rows.any():
                timed = frame.with_columns(time.alias(_TIME)).filter(rows)
                nodes = [] if shape.name else self.named(NODE, timed.columns)
                for node, part in _by_first_key(timed, nodes):
                    self._keep(shape, part, time.dtype.is_numeric(), node)

    def _keep(self, shape: Shape, frame: pl.DataFrame, *kind: object) -> None:
        """Rows of one shape and one kind make a table."""
        if not frame.height:
            return
        frames = self.frames.setdefault((shape, kind), [])
        # A table's plan is made from its first frame, which a few sample lines must not be.
        if len(frames) == 1 and frames[0].height < FEW_ROWS and frames[0].schema == frame.schema:
            frame = frames.pop().vstack(frame)
        frames.append(frame)


def table_of(shape: Shape, frames: list[pl.DataFrame], source: str) -> MessageTable:
    return MessageTable(source, shape.name, shape.radio, _uses(shape), frames)


def _by_first_key(frame: pl.DataFrame, keys: list[str]) -> Iterator[tuple[str, pl.DataFrame]]:
    """The rows under the first of these keys that each has. Any with none go with the first."""
    keys = [key for key in keys if frame[key].count()]
    for place, key in enumerate(keys):
        later = keys[place + 1 :]
        if not later or not (is_later := ~_has_any(frame, [key]) & _has_any(frame, later)).any():
            yield key, frame
            return
        yield key, frame.filter(~is_later)
        frame = frame.filter(is_later)
    yield "", frame


def _has_any(frame: pl.DataFrame, keys: list[str]) -> Mask:
    held = (frame[key].is_not_null().to_numpy() for key in keys)
    return np.asarray(np.any([np.zeros(frame.height, bool), *held], 0))


def _without_nulls(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}


def _uses(shape: Shape) -> dict[str, str]:
    if shape is PLAIN:
        return {}
    uses = {
        role: role for role in (_TIME, NODE, *((CHANNEL, _VALUE, _UNIT) if shape.value else ()))
    }
    uses |= {extra.path: extra.use for extra in shape.extras}
    return uses | ({_signal_name(shape.gateways): "signal dBm"} if shape.gateways else {})


def _renamed(columns: Mapping[str, pl.Series], shape: Shape) -> Columns:
    """A payload's keys, kept apart from the shape's own columns."""
    taken = set(map(squash, _uses(shape)))
    return {f"payload.{n}" if squash(n) in taken else n: cells for n, cells in columns.items()}


def _one_reading(shape: Shape, batch: Batch) -> Columns:
    channel = first_text(batch.bodies.column(shape.channel), batch.told(CHANNEL))
    # Home Assistant's short history names a sensor and its unit only in the first of its states.
    named = pl.Series(np.maximum.accumulate(channel.is_not_null().to_numpy() * batch.bodies.rows))
    unit = batch.bodies.column(shape.unit).cast(pl.String)
    return {
        CHANNEL: channel.gather(named),
        _VALUE: batch.bodies.column(shape.value),
        _UNIT: unit.gather(named),
    }


def _extra(bodies: Branch, extra: Extra) -> pl.Series:
    void = np.flatnonzero(_is_set(bodies, extra.unless))
    return bodies.column([extra.path]).scatter(void, None)


def _is_set(bodies: Branch, flags: tuple[str, ...]) -> Mask:
    is_set = np.zeros(len(bodies), bool)
    for flag in (bodies.within(path) for path in flags):
        is_set[flag.rows[np.fromiter(map(bool, flag.values), bool, len(flag))]] = True
    return is_set


def _signal_name(gateways: Gateways) -> str:
    return f"{gateways.at.rpartition('.')[2]}.{gateways.signal[0]}"


def _best(bodies: Branch, gateways: Gateways) -> tuple[pl.Series, pl.Series]:
    """For each message, the gateway that heard it best, and how strongly."""
    heard = bodies.at(gateways.at).objects
    signal = heard.column(gateways.signal).cast(pl.Float64, strict=False)
    signal = signal.scatter((signal >= 0).arg_true(), None)  # A gateway with no measure says 0.
    order = np.lexsort((signal.fill_null(-np.inf).to_numpy(), heard.rows))
    best = order[np.diff(heard.rows[order], append=-1) != 0]
    places = Branch(heard.rows[best], best.tolist()).spread(len(bodies)).cast(pl.Int64)
    return heard.column(gateways.id).cast(pl.String).gather(places), signal.gather(places)
