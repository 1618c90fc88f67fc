"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable

import polars as pl

EVIDENCE_CELLS = 50

# Three digits after the mark prove nothing: 1,234 may be a thousand.
_SURE_DECIMAL = re.compile(r"[-+]?(?:0|\d{4,}|\d{1,3}(?:[., ]\d{3})*(?!.\d{3}$))([.,])\d+")
_GROUPED = {
    ".": r"^[-+]?[1-9]\d{0,2}([,\s'\u2019]\d{3})+(\.\d+)?$",
    ",": r"^[-+]?[1-9]\d{0,2}([.\s'\u2019]\d{3})+(,\d+)?$",
}


def find_decimal_mark(cells: Iterable[str]) -> str:
    """The mark that these cells use for decimals, or nothing if they show none or both.

    >>> [find_decimal_mark(["1,234", other]) for other in ("7,5", "7.5", "7")]
    [',', '.', '']
    """
    marks = {match[1] for cell in cells if (match := _SURE_DECIMAL.fullmatch(cell))}
    return marks.pop() if len(marks) == 1 else ""


def to_numbers(cells: pl.Series, decimal_mark: str = "") -> pl.Series:
    """Float64, null where a cell is blank or no number. NaN and infinity stay what they are.

    Either mark is read as a decimal mark. `1,234` is a thousand only where the column's other
    cells, or else the table's `decimal_mark`, show that decimals take a point; and so in reverse.

    >>> to_numbers(pl.Series(["0,5", "1,234", "low"])).to_list()
    [0.5, 1.234, None]
    """
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        return cells.cast(pl.Float64)
    cells = cells.cast(pl.String)
    numbers = cells.cast(pl.Float64, strict=False)
    if decimal_mark != "," and numbers.null_count() == cells.null_count():
        return numbers
    mark = find_decimal_mark(cells.drop_nulls().head(EVIDENCE_CELLS)) or decimal_mark
    if mark == "," and not cells.str.contains(".", literal=True).any():
        numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    elif mark == ",":
        return _local_numbers(cells, mark)
    odd = (numbers.is_null() & cells.is_not_null()).arg_true()
    return (
        numbers.scatter(odd, _local_numbers(cells.gather(odd), mark or ","))
        if len(odd)
        else numbers
    )


def _local_numbers(cells: pl.Series, mark: str) -> pl.Series:
    cells = cells.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-", literal=True)
    cells = cells.str.strip_chars()
    grouped = cells.str.contains(_GROUPED[mark]).arg_true()
    cells.scatter(grouped, cells.gather(grouped).str.replace_all(rf"[^-\d{mark}]", ""))
    return cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
