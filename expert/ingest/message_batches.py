"""Batches of decoded messages, and which of them fit a shape."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from expert.base.series import Indices, Mask
from expert.kb.shapes import Shape
from expert.tables.branches import SCALARS, Branch

TOPIC, NODE, CHANNEL, RETAINED = "topic", "node", "channel", "retained"


@dataclass(frozen=True)
class Batch:
    """Decoded messages, and what is known of each from outside it, such as its line and topic."""

    bodies: Branch
    known: pl.DataFrame

    def __len__(self) -> int:
        return len(self.bodies)

    def take(self, inner: Branch) -> Batch:
        """Values from within these messages, each as a message of its own."""
        if inner is self.bodies:
            return self
        return Batch(Branch.of(inner.values), self.known[inner.rows])

    def where(self, mask: Mask) -> Batch:
        return self.take(self.bodies.where(mask))

    def without(self, rows: Indices) -> Batch:
        return self.where(np.bincount(rows, minlength=len(self)) == 0)

    def told(self, name: str) -> pl.Series:
        blank = pl.Series(dtype=pl.String).extend_constant(None, len(self))
        return self.known.get_column(name, default=blank)

    def knowing(self, **columns: pl.Series) -> Batch:
        return replace(self, known=self.known.with_columns(**columns))


def may_fit(shape: Shape, batch: Batch) -> bool:
    """A quick look, which spares a small batch the cost of trying every shape."""
    bodies = batch.bodies
    if not batch or (shape.topics and not batch.told(TOPIC).count()):
        return False
    if shape.value == (".",) and not shape.inside and not shape.keys:
        return not bodies.types <= {dict}
    if shape.keys:
        return list in bodies.entries()[1].types
    starts = [path.partition(".")[0] for path in (*shape.has[:1], *shape.inside)]
    return not shape.has or any(not key or key in bodies.keys for key in starts)


def fitting(shape: Shape, batch: Batch) -> tuple[Batch, Indices]:
    """The messages of a shape, out of any wrapping, and the rows of the batch that they were in."""
    if not batch or (shape.topics and TOPIC not in batch.known):
        return batch.where(np.zeros(len(batch), bool)), batch.bodies.rows[:0]
    found, named = batch.bodies, None
    if shape.topics:
        batch, is_on_topic = _read_topics(shape, batch)
        found = found.where(is_on_topic)
    if shape.keys:
        found, named = _keyed_lists(found)
    found, kept = _unwrapped(shape, found)
    messages = batch.take(found)
    if named is not None:
        messages = messages.knowing(**{shape.keys: named.gather(kept)})
    return messages, found.rows


def _read_topics(shape: Shape, batch: Batch) -> tuple[Batch, Mask]:
    topics = batch.known[TOPIC]
    matches = {
        topic: match.groupdict()
        for topic in topics.drop_nulls().unique()
        if (match := next(filter(None, (own.fullmatch(topic) for own in shape.topics)), None))
    }
    for part in (NODE, CHANNEL) if matches else ():
        names = {topic: match.get(part) for topic, match in matches.items()}
        named = topics.replace_strict(names, default=None, return_dtype=pl.String)
        batch = batch.knowing(**{part: first_text(batch.told(part), named)})
    return batch, topics.is_in(list(matches)).fill_null(False).to_numpy()


def _keyed_lists(bodies: Branch) -> tuple[Branch, pl.Series]:
    """The items of objects that hold nothing but lists, and the key that each stands under."""
    objects = bodies.only(dict)
    holds_lists = (all(type(value) is list for value in one.values()) for one in objects.values)
    keys, lists = objects.where(np.fromiter(holds_lists, bool, len(objects))).entries()
    items = Branch.of(lists.values).unlisted()
    named = Branch.of(keys).spread(len(keys)).gather(items.rows)
    return Branch(lists.rows[items.rows], items.values), named


def _unwrapped(shape: Shape, bodies: Branch) -> tuple[Branch, Indices]:
    """The values that have a shape's keys, and the place of each among the given ones."""
    places, values = [], []
    for path in (".", *shape.inside):
        inner = bodies.within(path).unlisted()
        for key in shape.has:
            inner = inner.where(next(inner.holding([key])))
        if shape.only:
            is_plain = map(set(shape.only).issuperset, (inner := inner.only(dict)).values)
            inner = inner.where(np.fromiter(is_plain, bool, len(inner)))
        if shape.value == (".",):
            inner = inner.only(*SCALARS)
        if inner is bodies.within("."):
            return bodies, inner.rows
        places.append(inner.rows)
        values += inner.values
    kept = np.concatenate(places)
    return Branch(bodies.rows[kept], values), kept


def first_text(preferred: pl.Series, other: pl.Series) -> pl.Series:
    """Text from one column, or from the other where it has none."""
    texts = preferred.cast(pl.String).replace("", None)
    return texts.zip_with(texts.is_not_null(), other.cast(pl.String))
