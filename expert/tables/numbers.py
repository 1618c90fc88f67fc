"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable

import polars as pl

# Three digits after the mark prove nothing: 1,234 may be a thousand.
_SURE_DECIMAL = re.compile(
    r"[-+]?(?:0|\d{4,}|\d{1,3}(?:[., ]\d{3})*(?!.\d{3}$))([.,])\d+",
)
_GROUPED = {
    ".": r"^[-+]?[1-9]\d{0,2}([,\s'\u2019]\d{3})+(\.\d+)?$",
    ",": r"^[-+]?[1-9]\d{0,2}([.\s'\u2019]\d{3})+(,\d+)?$",
}


def find_decimal_mark(cells: Iterable[str], default: str) -> str:
    """The mark that these cells use for decimals, or `default` if they do not show it.

    >>> find_decimal_mark(["1.234", "7,5"], "."), find_decimal_mark(["1,234", "7.5"], ",")
    (',', '.')
    """
    marks = {match[1] for cell in cells if (match := _SURE_DECIMAL.fullmatch(cell))}
    return min(marks, key=".,".index, default=default)


def to_numbers(cells: pl.Series, decimal_mark: str = ".") -> pl.Series:
    """Float64, null where a cell is blank or no number. NaN and infinity stay what they are.

    Either mark is read as a decimal mark; `decimal_mark` settles only the likes of `1,234`.

    >>> to_numbers(pl.Series(["0,5", "1,234", "low"])).to_list()
    [0.5, 1234.0, None]
    """
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        return cells.cast(pl.Float64)
    cells = cells.cast(pl.String)
    if decimal_mark == ".":
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count() == cells.null_count():
            return numbers
        odd = (numbers.is_null() & cells.is_not_null()).arg_true()
        return numbers.scatter(odd, _local_numbers(cells.gather(odd), decimal_mark))
    return _local_numbers(cells, decimal_mark)


def _local_numbers(cells: pl.Series, decimal_mark: str) -> pl.Series:
    if cells.str.len_bytes().sum() > cells.str.len_chars().sum():  # Not all ASCII.
        cells = cells.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-", literal=True)
    cells = cells.str.strip_chars()
    grouped = cells.str.contains(_GROUPED[decimal_mark]).arg_true()
    if len(grouped):
        cells.scatter(grouped, cells.gather(grouped).str.replace_all(rf"[^-\d{decimal_mark}]", ""))
    return cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
