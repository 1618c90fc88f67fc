"""Which columns of a table give the time, the node and the readings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import polars as pl

from expert.base.messages import Message
from expert.base.names import squash
from expert.farm.headings import NOT_RAW, UNKNOWN, Column
from expert.ingest.cells import holds_numbers, is_plain
from expert.ingest.meanings import DATA_CELL, ColumnMeanings
from expert.ingest.stamps import HOUR_MS, NEVER, Milliseconds
from expert.ingest.time_columns import TimeColumns, find_time_columns
from expert.tables import Table, to_numbers

MAX_UNIT_ROWS = 3  # Campbell's TOA5 has two, and YSI a ruled line under its one.
SAMPLE_ROWS = 200_000  # Enough for thousands of nodes to share a time more than once.
SAMPLE_TEXTS = 1_000  # Rows in which a column shows what kind of thing it names.
# A column is sought to part the rows only where this share of them repeat a time. Fewer repeats
# are a logger's own.
REPEATS_WORTH_A_KEY = 0.3
# Nodes that take turns have at least this many rows each, and their readings are this many times
# smoother apart than together. With fewer rows, chance alone makes some column seem to part them.
FEWEST_TURNS, SMOOTHER = 12, 2
COUNTS_ON = 0.9  # Even a counter of four bits goes up by one in a larger share of its steps.


@dataclass
class ColumnPlan:
    """The part that each column plays. Only a long table has a channel and a value column."""

    unit_rows: int
    units: dict[str, str]
    is_empty: bool
    time: TimeColumns = field(default_factory=TimeColumns)
    times_repeat: bool = False  # Many rows share a time, and no column tells them apart.
    other_clock: str | None = None  # A column that gives some of the oxygen times of its own.
    node_columns: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    channel_column: str | None = None
    value_column: str | None = None
    unit_column: str | None = None
    ignored: dict[str, Message] = field(default_factory=dict)


def make_plan(table: Table, top: pl.DataFrame, meanings: ColumnMeanings) -> ColumnPlan:
    """The plan of a table's columns, made from its first batch of rows."""
    plan = ColumnPlan(0, {}, is_empty=False) if table.is_sparse else _plan_of_units(top)
    body = top[plan.unit_rows : SAMPLE_ROWS]
    unclaimed = [name for name in table.columns if not meanings.use(name)]
    named, parts = meanings.with_role("time", table.columns), meanings.time_parts(table.columns)
    plan.time = find_time_columns(body, named, unclaimed, parts)
    _choose_channels(plan, table, top, meanings)
    _take_units_beside(plan, body, meanings)
    plan.other_clock = None if table.is_sparse else _other_clock(plan, body, meanings)
    free = [name for name in plan.ignored if is_plain(top[name])]
    _choose_long_columns(plan, body, meanings, free)
    taken = {plan.channel_column, plan.value_column, plan.unit_column}
    free = [name for name in free if name not in taken]
    _choose_nodes(
        plan, body, meanings, meanings.with_role("node", free) if table.is_parted else free
    )
    if not table.is_parted:
        plan.node_columns += _ponds_in_turn(plan, body, meanings, free)
    is_parted = table.is_parted or any(body[name].n_unique() > 1 for name in plan.node_columns)
    if plan.time.names and plan.columns and not is_parted:
        plan.node_columns = _taking_turns(plan, table, body, meanings, free) or plan.node_columns
    taken |= set(plan.node_columns)
    plan.ignored = {name: why for name, why in plan.ignored.items() if name not in taken}
    return plan


def _plan_of_units(top: pl.DataFrame) -> ColumnPlan:
    """Rows without figures under the header hold units, the first of them at least."""
    rows = []
    for row in top.head(MAX_UNIT_ROWS).iter_rows(named=True):
        filled = {name: cell for name, cell in row.items() if cell is not None}
        if any(not isinstance(cell, str) or DATA_CELL.search(cell) for cell in filled.values()):
            break
        rows.append(filled)
    return ColumnPlan(len(rows), rows[0] if rows else {}, is_empty=len(rows) == top.height)


def _choose_channels(
    plan: ColumnPlan, table: Table, top: pl.DataFrame, meanings: ColumnMeanings
) -> None:
    """Each column that is not a time holds a channel, or is ignored for a reason."""
    headings = {
        name: (name if meanings.use(name) else typed, plan.units.get(name, ""))
        for name, typed in zip(table.columns, table.header, strict=True)
        if name not in plan.time.names
    }
    for name, column in zip(headings, meanings.columns(list(headings.values())), strict=True):
        if (
            isinstance(column, Column)
            and top[name].dtype == pl.Boolean
            and not column.quantity.may_be_a_switch
        ):
            plan.ignored[name] = NOT_RAW
        elif isinstance(column, Column):
            plan.columns.append(replace(column, name=name))
        else:
            plan.ignored[name] = column


def _take_units_beside(plan: ColumnPlan, body: pl.DataFrame, meanings: ColumnMeanings) -> None:
    """A column such as `DO unit`, or a `unit` that follows it, gives a bare column its unit."""
    words = meanings.headings.vocabulary.roles["unit"]
    by_letters = {squash(name): name for name in plan.ignored if body[name].dtype == pl.String}
    following = dict(pairwise(body.columns))
    for number, column in enumerate(plan.columns if by_letters else ()):
        letters, after = squash(column.name), following.get(column.name, "")
        names = [by_letters.get(key) for w in words for key in (letters + w, w + letters)]
        if after in by_letters.values() and meanings.headings.role_rank("unit", after) is not None:
            names.append(after)
        if not column.unit and (name := next(filter(None, names), None)):
            texts = body[name].drop_nulls().unique().head(SAMPLE_TEXTS)
            if len(units := {column.quantity.units.get(squash(text)) for text in texts}) == 1:
                plan.columns[number] = replace(column, unit=units.pop())


def _other_clock(plan: ColumnPlan, body: pl.DataFrame, meanings: ColumnMeanings) -> str | None:
    """A column of times between two of oxygen, as where tables were pasted side by side."""
    oxygen = [body.columns.index(own.name) for own in plan.columns if own.quantity.vital]
    if len(oxygen) < 2 or len(plan.time.names) != 1:
        return None

    def times(name: str) -> Milliseconds:
        stamps = TimeColumns((name,), plan.time.kinds).read(body)
        return stamps.under(next(iter(stamps.by_order), ""))

    between = [name for name in body.columns[oxygen[0] : oxygen[-1]] if name in plan.ignored]
    for name in (n for n in meanings.with_role("time", between) if is_plain(body[n])):
        main, own = times(plan.time.names[0]), times(name)
        if ((own != NEVER) & ((main == NEVER) | (np.abs(own - main) > HOUR_MS))).any():
            return name
    return None


def _choose_long_columns(
    plan: ColumnPlan, body: pl.DataFrame, meanings: ColumnMeanings, free: list[str]
) -> None:
    def known_channels(name: str) -> int:
        cells = body[name].drop_nulls().cast(pl.String).unique(maintain_order=True).head(200)
        return sum(isinstance(meanings.column(cell), Column) for cell in cells)

    values = [name for name in meanings.with_role("value", free) if body[name].count()]
    if not (values or plan.columns):
        values = [name for name in free if holds_numbers(body[name]) and not meanings.use(name)]
        values = values if len(values) == 1 else []
    if not values:
        return
    names = [name for name in meanings.with_role("channel", free) if name != values[0]]
    if not plan.columns and not any(map(known_channels, names)):
        # Under any heading, cells that name channels show a long table, and so may repeated times.
        others = [n for n in free if n != values[0] and not meanings.use(n)]
        unnamed = [n for n in others if meanings.headings.role_rank("node", n) is None]
        names = [*filter(known_channels, others), *names] or _parting(plan, body, unnamed)
    best = max(names, key=known_channels, default=None)
    if best and (known_channels(best) or not plan.columns):
        plan.channel_column, plan.value_column = best, values[0]
        plan.unit_column = next(iter(meanings.with_role("unit", free)), None)


def _parting(plan: ColumnPlan, body: pl.DataFrame, names: list[str]) -> list[str]:
    """Those of these columns that tell apart rows with the same time."""
    times = _distinct(body, plan.time.names) if plan.time.names else body.height
    return [name for name in names if _distinct(body, [*plan.time.names, name]) > times * 1.3]


def _distinct(body: pl.DataFrame, columns: Sequence[str]) -> int:
    return pl.DataFrame({str(n): body[name] for n, name in enumerate(columns)}).n_unique()


def _choose_nodes(
    plan: ColumnPlan, body: pl.DataFrame, meanings: ColumnMeanings, free: list[str]
) -> None:
    """The best-named column, and any other without which rows would fall on the same times."""
    named = [name for name in meanings.with_role("node", free) if body[name].count()]
    plan.node_columns = [name for name in named if meanings.use(name)] or named[:1]
    if not plan.time.names:
        return
    keys = [*plan.time.names, *filter(None, [plan.channel_column, plan.unit_column])]

    def distinct(*more: str) -> int:
        return _distinct(body, [*keys, *plan.node_columns, *more])

    enough = body.height * (1 - REPEATS_WORTH_A_KEY)
    can_part = any(name not in plan.node_columns for name in free)
    if not (can_part or plan.time.is_coarse) or (found := distinct()) > enough:
        return
    others = [name for name in free if name not in named and _may_name_nodes(body[name], meanings)]
    for name in named if plan.time.is_coarse else named + others:
        split = distinct(name)
        # An unknown column must part all the rows, into about as many nodes as share a time.
        convinces = split > body.height * 0.95 and body[name].n_unique() <= 2 * split / found
        if split > found * 1.3 and (name in named or convinces):
            plan.node_columns.append(name)
            found = split
    plan.times_repeat = found <= enough


def _ponds_in_turn(
    plan: ColumnPlan, body: pl.DataFrame, meanings: ColumnMeanings, free: list[str]
) -> list[str]:
    """A column of ponds, by its heading or its cells, that one meter visits again and again."""
    ponds = meanings.headings.vocabulary.words["ponds"]
    for name in (n for n in free if n not in plan.node_columns and not meanings.use(n)):
        is_named = meanings.headings.role_rank("node", name) is not None
        is_named = is_named and meanings.headings.has_word(name, ponds)
        says_ponds = _cells_say(body[name], ponds, meanings) == 1
        if is_named or (says_ponds and _may_name_nodes(body[name], meanings)):
            moved = pl.col("pond") != pl.col("pond").shift()
            keys = {str(n): body[key] for n, key in enumerate(plan.node_columns)}
            rows = pl.DataFrame({"pond": body[name], **keys})
            moves = rows.select((moved.over(list(keys)) if keys else moved).sum()).item()
            is_grouped = not keys and body[name].n_unique() > 1 and _is_few(body[name])
            if is_grouped or moves > 2 * body[name].n_unique():
                return [name]
    return []


def _cells_say(cells: pl.Series, words: frozenset[str], meanings: ColumnMeanings) -> float:
    """The share of a column's short texts that hold one of these words."""
    if cells.dtype != pl.String:
        return 0
    texts = cells.head(SAMPLE_TEXTS).drop_nulls().unique(maintain_order=True).head(20)
    said = [len(text.split()) <= 3 and meanings.headings.has_word(text, words) for text in texts]
    return sum(said) / max(len(said), 1)


def _is_few(cells: pl.Series) -> bool:
    return cells.n_unique() <= len(cells) / 3 and cells.null_count() <= len(cells) / 10


def _taking_turns(
    plan: ColumnPlan, table: Table, body: pl.DataFrame, meanings: ColumnMeanings, free: list[str]
) -> list[str]:
    """A column that parts nodes whose times interleave, by its name or by a zigzag that it ends.

    Taken for one, such nodes would pass for a noisy probe, and one that died would go unseen.
    """
    unknown = (name for name in free if plan.ignored[name] == UNKNOWN)
    names = [n for n in unknown if body[n].n_unique() > 1 and _may_name_nodes(body[n], meanings)]
    if not names:
        return []
    stamps = plan.time.read(body)
    order = np.argsort(stamps.under(next(iter(stamps.by_order), "")), kind="stable")
    readings = to_numbers(body[plan.columns[0].name].cast(pl.String).str.replace(",", "."))
    step, key = pl.col("reading").diff().abs(), pl.col("key")
    # In a table that people fill in, a `name` is that of whoever took the reading.
    senders = meanings.headings.vocabulary.words["senders"].union(["name"] * table.is_sparse)
    for name in names:
        if squash(name.rpartition(".")[2]) in senders and _are_senders(body[name].gather(order)):
            return [name]
        rows = pl.DataFrame({"reading": readings, "key": body[name]})[order].drop_nulls()
        turns, mixed, parted = rows.select(
            turns=(key != key.shift()).mean(), mixed=step.mean(), parted=step.over(key).mean()
        ).row(0)
        is_few = body[name].n_unique() <= body.height / FEWEST_TURNS
        if is_few and parted and turns > 0.5 and mixed > SMOOTHER * parted:
            return [name]
    return []


def _are_senders(ids: pl.Series) -> bool:
    """Whether ids, in order of time, keep coming back, and not as those of a counter do."""
    ids = ids.drop_nulls()
    counted = int((to_numbers(ids).diff() == 1).sum())
    return len(ids.rle()) > 2 * ids.n_unique() + 1 and counted < COUNTS_ON * len(ids)


def _may_name_nodes(cells: pl.Series, meanings: ColumnMeanings) -> bool:
    labels = meanings.headings.vocabulary.words["labels"]
    return not (
        meanings.use(cells.name)
        or meanings.headings.has_word(cells.name, labels)
        or _cells_say(cells, labels, meanings) >= 0.5
        or meanings.headings.has_word(cells.name, meanings.headings.vocabulary.words["not_nodes"])
        or cells.n_unique() > len(cells) / 3
        or cells.cast(pl.String).str.contains(r"^[-+]?\d*[.,]\d+$").any()
    )
