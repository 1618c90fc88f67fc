"""A column's cells as numbers in the standard unit, with what the others held."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from expert.base.names import squash
from expert.farm.headings import Column
from expert.farm.readings import Cell
from expert.kb.channels import Unit, Vocabulary
from expert.tables import to_numbers

LARGEST_READING = 1e15  # Beyond it lie overflows, such as a float's 3.4e38.
# What a register of 16 or 32 bits holds when it is full, with a decimal point put into it, and as
# decoders cut or round that to one decimal.
OVERFLOWS = (
    *(
        full / 10**n
        for full in (2**15 - 1, -(2**15), 2**16 - 1, 2**31 - 1, 2**32 - 1)
        for n in range(4)
    ),
    *(327.6, 327.7, 655.3, 655.4),
)
UNIT_SAMPLE = 5_000  # Readings: enough to place their median and their ends.
MAX_UNITS = 8  # Spellings in one column. More are noise.

_STATES = {"on": "1", "true": "1", "yes": "1", "off": "0", "false": "0", "no": "0"}
_BEYOND_RANGE = r"^[<>]\s*([\d.,]+)$"  # Oxygen of `<0.5` is read as 0.5, and not lost.
_NUMBER_AND_UNIT = r"^([-+]?[\d.,]+)\s*([^\d\s.,eE].{0,11})$"


@dataclass
class Cells:
    """A column's cells. `values` is NaN wherever `kinds` is not `Cell.VALUE`."""

    values: NDArray[np.float64]
    kinds: NDArray[np.uint8]
    unit_text: str = ""  # From cells such as `25.1 °C`.

    def __getitem__(self, rows: slice | NDArray[np.intp] | NDArray[np.bool_]) -> Cells:
        return Cells(self.values[rows], self.kinds[rows], self.unit_text)

    def holds(self, kind: Cell) -> bool:
        return bool((self.kinds == np.uint8(kind)).any())

    def has_readings(self) -> bool:
        """Whether a probe is there. Error codes show that it is."""
        return self.holds(Cell.VALUE) or self.holds(Cell.ERROR)

    def mark(self, rows: NDArray[np.bool_], kind: Cell) -> None:
        self.values[rows], self.kinds[rows] = np.nan, kind


def is_plain(cells: pl.Series) -> bool:
    """Whether the cells can be read as text. Parquet also has lists, bytes and the like."""
    return not cells.dtype.is_nested() and cells.dtype not in (pl.Binary, pl.Duration)


def holds_numbers(cells: pl.Series) -> bool:
    """Whether most of the first cells are numbers, with or without a unit behind them."""
    sample = cells.drop_nulls().head(UNIT_SAMPLE // 50).cast(pl.String)
    return 2 * int(to_numbers(split_units(sample)[0]).count()) > len(sample)


def split_units(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The figures and the units of cells such as `25.1 °C`. Other cells stay, with no unit."""
    figures, units = texts.str.extract_groups(_NUMBER_AND_UNIT).struct.unnest()
    return figures.zip_with(figures.is_not_null(), texts), units


def read_cells(
    cells: pl.Series,
    decimal_mark: str,
    vocabulary: Vocabulary,
    column: Column | None,
    *,
    has_many_writers: bool = False,
) -> Cells:
    """The numbers in these cells. Given their `column`, its units may follow the numbers.

    A unit behind a few of a logger's numbers is line noise, unless the table `has_many_writers`.
    """
    if not is_plain(cells) or cells.dtype.is_temporal():
        cells = pl.repeat("text", len(cells), eager=True)
    if cells.dtype == pl.Float32:
        cells = cells.cast(pl.String)  # So that -888.88 stays that.
    if column and cells.dtype == pl.String and column.quantity.may_be_a_switch:
        switched = cells.str.to_lowercase().replace_strict(_STATES, default=None)
        cells = switched.zip_with(switched.is_not_null(), cells)
    numbers = to_numbers(cells, decimal_mark)
    read = Cells(numbers.to_numpy(writable=True), np.zeros(len(cells), np.uint8))
    read.mark(~(np.abs(read.values) < LARGEST_READING), Cell.ERROR)
    if numbers.has_nulls():
        read.kinds[numbers.is_null().to_numpy()] = Cell.BLANK
    if numbers.null_count() > cells.null_count():
        rows = (numbers.is_null() & cells.is_not_null()).arg_true().to_numpy()
        texts = cells.gather(rows).cast(pl.String).str.strip_chars()
        words = texts.str.to_lowercase()
        read.kinds[rows] = np.select(
            [
                words.is_in(["", *vocabulary.blank_cells]).to_numpy(),
                words.is_in(list(vocabulary.error_cells)).to_numpy(),
            ],
            [Cell.BLANK, Cell.ERROR],
            Cell.GARBLED,
        )
        bounds = to_numbers(texts.str.extract(_BEYOND_RANGE), decimal_mark).to_numpy()
        beyond = np.isfinite(bounds)
        read.values[rows[beyond]], read.kinds[rows[beyond]] = bounds[beyond], Cell.VALUE
        garbled = np.flatnonzero(read.kinds[rows] == Cell.GARBLED)
        is_usual = len(garbled) * 2 > cells.count()
        if column and len(garbled) and (is_usual or has_many_writers):
            column = (
                column if is_usual or column.unit else replace(column, unit=column.quantity.unit)
            )
            unit = _read_with_units(
                texts.gather(garbled), rows[garbled], decimal_mark, column, read
            )
            read.unit_text = unit if is_usual else ""
    return read


def _read_with_units(
    texts: pl.Series, rows: NDArray[np.intp], decimal_mark: str, column: Column, read: Cells
) -> str:
    """Read the cells into one unit, which is returned: a dashboard writes `120 mV` and `4.6 V`."""
    figures, written = split_units(texts)
    numbers = to_numbers(figures, decimal_mark).to_numpy()
    counts = (
        written.alias("unit").drop_nulls().value_counts().sort("count", "unit", descending=True)
    )
    known = {text: column.quantity.units.get(squash(text)) for text in counts["unit"][:MAX_UNITS]}
    units = {text: unit for text, unit in known.items() if unit}
    if not units:
        return ""
    usual = column.unit or next(iter(units.values()))
    for text, unit in units.items():
        if unit == usual or (unit.is_plain and usual.is_plain):
            fits = (written == text).fill_null(False).to_numpy() & np.isfinite(numbers)
            ratio, shift = unit.times / usual.times, (unit.plus - usual.plus) / usual.times
            read.values[rows[fits]] = (numbers[fits] * ratio + shift).round(9)
            read.kinds[rows[fits]] = Cell.VALUE
    return usual.name


def unit_of(column: Column, cells: Cells, vocabulary: Vocabulary) -> tuple[Unit, bool]:
    """The column's unit, and whether it had to be told from the size of the readings."""
    quantity = column.quantity
    if stated := column.unit or quantity.units.get(squash(cells.unit_text)):
        return stated, False
    units = list(quantity.units.values())
    codes = [
        0,
        *vocabulary.error_codes,
        *OVERFLOWS,
        *(code for unit in units for code in unit.error_codes),
    ]
    sample = cells.values[~np.isnan(cells.values)]
    sample = sample[:: len(sample) // UNIT_SAMPLE + 1]
    sample = sample[~np.isin(sample, codes)]
    median = float(np.median(sample)) if len(sample) else np.nan
    return next((unit for unit in units if _is_typical(median, unit)), quantity.unit), True


def standardise(cells: Cells, unit: Unit, vocabulary: Vocabulary) -> None:
    """Convert cells in place. Error codes go by the written unit: 85 is one in °C, not in °F."""
    codes = [code for code in (*vocabulary.error_codes, *OVERFLOWS) if not _is_typical(code, unit)]
    codes += unit.error_codes
    low = max((code for code in codes if code < 0), default=-np.inf)
    high = min((code for code in codes if code >= 0), default=np.inf)
    suspects = (cells.values <= low) | (cells.values >= high)
    if suspects.any():
        suspects[suspects] = np.isin(cells.values[suspects], codes)
        cells.mark(suspects, Cell.ERROR)
    if (unit.times, unit.plus) != (1, 0):
        cells.values *= unit.times
        cells.values += unit.plus
        cells.values.round(9, out=cells.values)  # So that 77 °F is 25, not 25.000000000000004.


def _is_typical(value: float, unit: Unit) -> bool:
    return unit.typical is not None and unit.typical[0] <= value <= unit.typical[1]
