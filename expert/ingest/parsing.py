"""One logger table, read batch by batch into compact arrays in the order of its rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from expert.base.errors import ExpertError
from expert.base.grouping import grouped
from expert.base.messages import Message
from expert.base.names import fold, squash
from expert.farm.clock import Clock
from expert.farm.headings import Column
from expert.farm.readings import Cell
from expert.ingest.cells import Cells, read_cells, split_units, standardise, unit_of
from expert.ingest.meanings import ColumnMeanings
from expert.ingest.plan import SAMPLE_TEXTS, ColumnPlan, make_plan
from expert.ingest.stamps import Stamps
from expert.ingest.timeline import Timeline, settle_timeline
from expert.kb.channels import SWITCH, Unit, Vocabulary
from expert.tables import Table

NO_NUMBERS = Message("ignored.no_numbers", "no numbers")
_IN_UNIT = Message("ignored.in_unit", "in {unit}, not {standard}")
_SEEMS_IN_UNIT = Message("ignored.seems_in_unit", "seems to be in {unit}, not {standard}")
_JOINT = "\x1f"  # ASCII's separator of fields, which no name holds.
_UNIT = "\0unit"  # No header holds this name.

TOLERATED_RAGGED_ROWS = 0.02  # Power cuts run a few lines together; more means a misread file.

Preference = tuple[bool, bool, bool, int]


@dataclass(eq=False)
class ParsedColumn:
    """One column's readings, in the standard unit unless that is per cent saturation."""

    column: Column
    unit: Unit
    unit_is_guess: bool
    cells: Cells
    rows: NDArray[np.intp] | None  # Where they stand in a long table.

    @property
    def at(self) -> NDArray[np.intp] | slice:
        """Its rows of the table."""
        return slice(None) if self.rows is None else self.rows

    def preference(self, place: str) -> Preference:
        """How well the column stands for its channel at a place. Lower is better."""
        elsewhere = sorted(self.column.place.casefold().split()) != sorted(place.casefold().split())
        return self.column.rank >= 0, self.unit.saturation, elsewhere, self.column.rank


@dataclass
class ParsedTable:
    """A table's times, nodes and readings, from the first row under the header and its units.

    The timeline is empty if the plan has no time column.
    """

    plan: ColumnPlan
    timeline: Timeline
    nodes: NDArray[np.int32] | None  # Indexes into `node_names`.
    node_names: list[str]
    columns: list[ParsedColumn] = field(default_factory=list)
    ragged: list[ExpertError] = field(default_factory=list)
    is_of_devices: bool = False  # Its rows are messages, each written by the node that it names.


class _Codes:
    """Numbers the distinct combinations of some columns, in the order that they appear."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = columns
        self.keys: list[tuple[str, ...]] = []
        self.folded: dict[tuple[str, ...], int] = {}
        self.buffer = bytearray()
        self.texts = pl.Series(dtype=pl.String)  # Each combination as written, joined into one.
        self.text_codes: list[int] = []

    def add(self, batch: pl.DataFrame) -> None:
        first, *others = (batch[name].cast(pl.String).fill_null("") for name in self.columns)
        texts = reduce(lambda left, right: left + _JOINT + right, others, first)
        # An Enum looks up known texts several times faster than a join does.
        places = texts.cast(pl.Enum(self.texts), strict=False)
        if places.has_nulls():
            new = texts.filter(places.is_null()).unique(maintain_order=True)
            self.text_codes += (self._code(text.split(_JOINT, len(others))) for text in new)
            self.texts = pl.concat([self.texts, new], rechunk=True)
            places = texts.cast(pl.Enum(self.texts))
        self.buffer += np.array(self.text_codes, np.int32)[places.to_physical().to_numpy()].data

    def _code(self, key: Sequence[str]) -> int:
        """`Pond 1` and `pond  1.` are the same, under the spelling that came first."""
        tidy = tuple(" ".join(text.split()) for text in key)
        code = self.folded.setdefault(tuple(map(fold, tidy)), len(self.keys))
        if code == len(self.keys):
            self.keys.append(tidy)
        return code

    def codes(self) -> NDArray[np.int32]:
        return np.frombuffer(self.buffer, np.int32)


class _Growing:
    """A column that grows in place. Joining its batches at the end would take twice the memory."""

    def __init__(self, column: Column | None, *, has_many_writers: bool = False) -> None:
        self.column, self.has_many_writers = column, has_many_writers
        self.values, self.kinds, self.unit_text = bytearray(), bytearray(), ""

    def add(self, written: pl.Series, table: Table, vocabulary: Vocabulary) -> None:
        column = self.column
        if column and self.unit_text:  # Later batches are put in the unit of the first.
            column = replace(column, unit=column.quantity.units[squash(self.unit_text)])
        cells = read_cells(
            written, table.decimal_mark, vocabulary, column, has_many_writers=self.has_many_writers
        )
        if table.is_sparse and written.dtype.is_float() and cells.holds(Cell.ERROR):
            cells.kinds[written.is_nan().fill_null(False).to_numpy()] = Cell.BLANK
        if table.is_sparse and column and written.has_nulls():
            cells.kinds[written.is_null().to_numpy()] = Cell.ABSENT
        self.values += cells.values.data
        self.kinds += cells.kinds.data
        self.unit_text = self.unit_text or cells.unit_text

    def cells(self) -> Cells:
        return Cells(
            np.frombuffer(self.values), np.frombuffer(self.kinds, np.uint8), self.unit_text
        )


def parse_table(
    table: Table,
    meanings: ColumnMeanings,
    date_order: str | None,
    *,
    clock: Clock | None = None,
    is_typed: bool = False,
    check: Callable[[ColumnPlan], None],
    on_batch: Callable[[], None] = lambda: None,
) -> ParsedTable:
    """Read a table by the plan of its columns, which `check` may refuse before the work.

    In a table that `is_typed` by people, any number may have its unit behind it.
    """
    vocabulary = meanings.headings.vocabulary
    ragged: list[ExpertError] = []
    batches = _mostly_even_batches(table, ragged)
    top = next((batch for batch in batches if batch.height), None)
    if top is None:
        top = pl.DataFrame(schema=dict.fromkeys(table.columns, pl.String))
    plan = make_plan(table, top, meanings)
    check(plan)
    is_mixed = is_typed or table.is_sparse
    growing = {column.name: _Growing(column, has_many_writers=is_mixed) for column in plan.columns}
    growing |= {plan.value_column: _Growing(None)} if plan.value_column else {}
    units_in_values = _has_units_in_values(plan, top)
    nodes = _Codes(plan.node_columns)
    unit_column = _UNIT if units_in_values else plan.unit_column
    channels = _Codes(list(filter(None, [plan.channel_column, unit_column])))
    stamps, row = [], plan.unit_rows
    for batch in chain([top[plan.unit_rows :]], batches):
        _refuse_new_header(table, plan, meanings, batch, row)
        row += batch.height
        if units_in_values:
            figures, units = split_units(batch[str(plan.value_column)].cast(pl.String))
            batch = batch.with_columns(figures.alias(str(plan.value_column)), units.alias(_UNIT))
        for name, grown in growing.items():
            grown.add(batch[name], table, vocabulary)
        for codes in (nodes, channels):
            if codes.columns:
                codes.add(batch)
        if plan.time.names:
            stamps.append(plan.time.read(batch))
        on_batch()
    series = [codes.codes() for codes in (nodes, channels) if codes.columns]
    timeline = _timeline(stamps, plan, table, date_order, clock, series)
    names = [" ".join(key).strip() for key in nodes.keys] or [""]
    parsed = ParsedTable(
        plan, timeline, nodes.codes() if len(names) > 1 else None, names, ragged=ragged
    )
    parsed.is_of_devices = table.is_sparse and bool(plan.node_columns)
    for column in plan.columns:
        cells, rows = growing.pop(column.name).cells(), None
        if table.is_sparse and cells.holds(Cell.ABSENT):
            rows = np.flatnonzero(cells.kinds != Cell.ABSENT)
        _add_column(parsed, column, cells if rows is None else cells[rows], rows, meanings)
    if plan.value_column:
        _add_long_columns(parsed, channels, growing.pop(plan.value_column).cells(), meanings)
    return parsed


def _refuse_new_header(
    table: Table, plan: ColumnPlan, meanings: ColumnMeanings, batch: pl.DataFrame, first_row: int
) -> None:
    """A logger that is set up anew may go on in its file, with other readings in the columns."""
    if table.is_sparse or not plan.time.names or batch[plan.time.names[0]].dtype != pl.String:
        return

    def meaning(heading: object) -> object:
        own = meanings.column(str(heading or ""))
        return (own.quantity, own.unit, own.place) if isinstance(own, Column) else None

    for row in (batch[plan.time.names[0]] == plan.time.names[0]).arg_true():
        cells = batch.row(row)
        is_header = meanings.is_header([str(cell or "") for cell in cells])
        if is_header and list(map(meaning, cells)) != list(map(meaning, table.header)):
            problem = "The columns change here, under a new row of headings."
            mend = "Move this line and all that follow it into a file of their own."
            raise table.error(first_row + row, problem, mend=mend)


def _has_units_in_values(plan: ColumnPlan, top: pl.DataFrame) -> bool:
    """Whether a long table's values are written as a dashboard shows them, such as `5.8 ppm`."""
    if not plan.value_column or plan.unit_column or top[plan.value_column].dtype != pl.String:
        return False
    sample = top[plan.value_column].gather_every(top.height // SAMPLE_TEXTS + 1)
    return split_units(sample)[1].count() > len(sample) / 10


def _timeline(
    stamps: list[Stamps],
    plan: ColumnPlan,
    table: Table,
    date_order: str | None,
    clock: Clock | None,
    series: list[NDArray[np.int32]],
) -> Timeline:
    if not stamps:
        return Timeline(np.empty(0, np.int64))
    heading = " ".join(f"{name} {plan.units.get(name, '')}" for name in plan.time.names)
    return settle_timeline(
        stamps, table.source, date_order=date_order, heading=heading, clock=clock, series=series
    )


def _mostly_even_batches(table: Table, ragged: list[ExpertError]) -> Iterator[pl.DataFrame]:
    """A table's batches without their long rows, of which more than a few are refused."""
    rows = 0
    for batch in table.batches(ragged=ragged):
        rows += batch.height
        if len(ragged) > max(rows * TOLERATED_RAGGED_ROWS, rows > 5):
            raise ragged[0]
        yield batch


def group_rows(codes: NDArray[np.int32], count: int) -> tuple[NDArray[np.intp], list[slice]]:
    """The order that brings equal codes together, and each code's part of it."""
    narrow = codes.astype(np.uint16) if count <= 2**16 else codes  # Sorted in linear time.
    ends = np.cumsum(np.bincount(codes, minlength=count)).tolist()
    return np.argsort(narrow, kind="stable"), list(map(slice, [0, *ends], ends, strict=False))


def _add_long_columns(
    parsed: ParsedTable, channels: _Codes, cells: Cells, meanings: ColumnMeanings
) -> None:
    order, parts = group_rows(channels.codes(), len(channels.keys))
    headings = [(name, "".join(unit)) for name, *unit in channels.keys]
    for (name, unit), column, part in zip(headings, meanings.columns(headings), parts, strict=True):
        if isinstance(column, Column):
            column = replace(column, name=f"{name} ({unit})" if unit else name, series=name)
            _add_column(parsed, column, cells[order[part]], order[part], meanings)
        elif name:
            parsed.plan.ignored[name] = column


def _add_column(
    parsed: ParsedTable,
    column: Column,
    cells: Cells,
    rows: NDArray[np.intp] | None,
    meanings: ColumnMeanings,
) -> None:
    vocabulary = meanings.headings.vocabulary
    unit, is_guess = unit_of(column, cells, vocabulary)
    if not (is_guess and parsed.is_of_devices) or parsed.nodes is None or _all_typical(cells, unit):
        _add_in_unit(parsed, ParsedColumn(column, unit, is_guess, cells, rows), vocabulary)
        return
    # One maker's `battery` is in volts, and another's in per cent.
    rows = np.arange(len(parsed.nodes)) if rows is None else rows
    order, parts = group_rows(parsed.nodes[rows], len(parsed.node_names))
    senders = (order[part] for part in parts if part.stop > part.start)
    for unit, alike in grouped(
        senders, lambda own: unit_of(column, cells[own], vocabulary)[0]
    ).items():
        own = np.sort(np.concatenate(alike))
        _add_in_unit(parsed, ParsedColumn(column, unit, True, cells[own], rows[own]), vocabulary)


def _all_typical(cells: Cells, unit: Unit) -> bool:
    if unit.typical is None:
        return False
    return not ((cells.values < unit.typical[0]) | (cells.values > unit.typical[1])).any()


def _add_in_unit(parsed: ParsedTable, own: ParsedColumn, vocabulary: Vocabulary) -> None:
    column, unit, cells = own.column, own.unit, own.cells
    if unit.channel:
        column = replace(column, quantity=vocabulary.channels[unit.channel])
    if not cells.has_readings():  # It is kept, as other files may show that the probe is there.
        parsed.plan.ignored[column.name] = NO_NUMBERS
    # Any other word in a switch's name may turn its sense around, as in `mains_fail`.
    is_unsure = unit.name == SWITCH and own.unit_is_guess and column.place not in ("", "state")
    if not unit.usable or is_unsure:
        why = _SEEMS_IN_UNIT if own.unit_is_guess else _IN_UNIT
        parsed.plan.ignored[column.name] = why(unit=unit.name, standard=column.quantity.unit.name)
    else:
        standardise(cells, unit, vocabulary)
        parsed.columns.append(replace(own, column=column))
