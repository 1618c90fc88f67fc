"""Formats whose cells have types: JSON, JSON Lines and Parquet."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
lazy import msgspec

from expert.base.errors import ExpertError
from expert.tables.blocks import TextFile
from expert.tables.layout import IsHeader, refuse_too_wide, trimmed, unique_names
from expert.tables.sheets import WholeGrid
from expert.tables.table import LINE, NoTable, Table

MAX_JSON_BYTES = 500_000_000
MAX_JSON_DEPTH = 50
PARQUET_BATCH_ROWS = 250_000

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_LIST_OF_OBJECTS = re.compile(r"\s*\[\s*\{")
_GAP = re.compile(r"[\s,\[]*")


class TypedTable(Table):
    """A table whose columns come with their names and types."""

    def __init__(self, source: str, names: list[str]) -> None:
        refuse_too_wide(len(names), source)
        if not names:
            raise NoTable("The file holds no records.", mend="Check it.", file=source)
        self.source = source
        self.header = [name.strip() for name in names]
        self.columns = unique_names(self.header)

    def named(self, frame: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame(dict(zip(self.columns, frame.get_columns(), strict=True)))


class ParquetTable(TypedTable):
    def __init__(self, path: Path, source: str) -> None:
        self.path, self.source = path, source
        super().__init__(source, self._slice(0, 0).columns)

    def numbered_batches(self, ragged: list[ExpertError] | None) -> Iterator[pl.DataFrame]:
        offset = 0
        while (batch := self._slice(offset, PARQUET_BATCH_ROWS)).height or not offset:
            yield self.named(batch)
            offset += PARQUET_BATCH_ROWS

    def _slice(self, offset: int, length: int) -> pl.DataFrame:
        try:
            return pl.scan_parquet(self.path, glob=False).slice(offset, length).collect()
        except pl.exceptions.PolarsError, pl.exceptions.PanicException:
            problem = "This Parquet file is damaged."
            raise ExpertError(problem, mend="Export it again.", file=self.source) from None


class JsonLinesTable(TypedTable):
    def __init__(self, file: TextFile) -> None:
        self.file, self.source = file, file.source
        # A key may first appear, or change its type, on the last line.
        shapes = [frame.clear() for frame, _ in self._frames()]
        self.shape = pl.concat(shapes, how="diagonal_relaxed")
        super().__init__(file.source, self.shape.columns)

    def numbered_batches(self, ragged: list[ExpertError] | None) -> Iterator[pl.DataFrame]:
        for frame, lines in self._frames():
            whole = pl.concat([self.shape, frame], how="diagonal_relaxed")
            yield self.named(whole).with_columns(pl.Series(LINE, lines, pl.Int64))

    def _frames(self) -> Iterator[tuple[pl.DataFrame, list[int]]]:
        first = 1
        for block in self.file.blocks():
            texts = block.decode().removesuffix("\n").split("\n")
            lines = {number: text for number, text in enumerate(texts, first) if text.strip()}
            first += len(texts)
            frame = _parse_records(f"[{','.join(lines.values())}]", self.source)
            if frame is None or frame.height != len(lines):
                records = [load_json(text, self.source, number) for number, text in lines.items()]
                frame = _frame_of(records, self.source)
            yield frame, list(lines)


class _JsonTable(TypedTable):
    def __init__(self, source: str, frame: pl.DataFrame, listing: str) -> None:
        """`listing` is the file's text if that is a plain list of the records, or else empty."""
        super().__init__(source, frame.columns)
        self.frame, self.listing = self.named(frame), listing

    def numbered_batches(self, ragged: list[ExpertError] | None) -> Iterator[pl.DataFrame]:
        yield self.frame

    def line_of(self, row: int) -> int | None:
        start = next(islice(self._starts(), row, None), None)
        return None if start is None else self.listing.count("\n", 0, start) + 1

    def _starts(self) -> Iterator[int]:
        decoder, end = json.JSONDecoder(), 0
        while (gap := _GAP.match(self.listing, end)) and self.listing.startswith("{", gap.end()):
            yield gap.end()
            end = decoder.raw_decode(self.listing, gap.end())[1]


def open_json(file: TextFile, is_header: IsHeader | None) -> Table:
    """A list of objects or of rows, perhaps inside an object; an object of columns; one object."""
    text, source = file.whole(MAX_JSON_BYTES), file.source
    if not text.strip():
        raise NoTable("The file holds no records.", mend="Check it.", file=source)
    listing = text if _LIST_OF_OBJECTS.match(text) else ""
    if listing and (frame := _parse_records(listing, source)) is not None:
        return _JsonTable(source, frame, listing)
    records = records_in(load_json(text, source, 1))
    if not records or not all(isinstance(row, list) for row in records):
        return _JsonTable(source, _frame_of(records, source), listing)
    if len({len(row) for row in records}) > 1:
        raise ExpertError("The rows differ in length.", mend="Use null for a blank.", file=source)
    grid = pl.DataFrame([[as_text(cell) for cell in row] for row in records], orient="row")
    grid = trimmed(grid.cast(pl.String))
    if not any(column.count() for column in grid):
        raise NoTable("The file holds no records.", mend="Check it.", file=source)
    return _JsonGrid(source, grid, is_header)


class _JsonGrid(WholeGrid):
    def line_of(self, row: int) -> None:
        return None


def records_in(document: Any) -> list[Any]:
    """The rows of a decoded document, as objects or as lists."""
    if isinstance(document, list):
        return document if all(isinstance(row, list | dict) for row in document) else [document]
    if not isinstance(document, dict):
        return []
    if _has_numbered_columns(document):
        rows = dict.fromkeys(row for column in document.values() for row in column)
        return [{name: column.get(row) for name, column in document.items()} for row in rows]
    return _records_in_lists(document)


def _has_numbered_columns(document: dict[str, Any]) -> bool:
    """As pandas writes a frame: `{"ph": {"0": 7.1, "1": 7.2}}`."""
    columns = list(document.values())
    if not columns or not all(isinstance(column, dict) for column in columns):
        return False
    return all(key.isdigit() for key in columns[0])


def _records_in_lists(document: dict[str, Any]) -> list[Any]:
    """An object holds one list of rows, or a list for each column, or is itself the only record."""
    lists = [value for value in document.values() if isinstance(value, list)]
    tables = [rows for rows in lists if rows and isinstance(rows[0], list | dict)]
    if len(tables) == 1:
        names = document.get("columns")
        return [names, *tables[0]] if names and isinstance(tables[0][0], list) else tables[0]
    if len(lists) == len(document) and len(set(map(len, lists))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    return [document]


# Arduino prints these for a failed probe. A whole string is matched first, and left as it is.
_BARE_WORD = re.compile(r'("(?:[^"\\]|\\.)*+"?)|-?\b(?:nan|inf|ovf)\b')


def load_json(text: str, source: str, first_line: int) -> Any:
    """One document. NaN and Infinity, which are not JSON but are often written, become text."""
    _refuse_too_deep(text, source)
    with suppress(ValueError):
        return json.loads(text, parse_constant=str)
    try:
        return json.loads(_BARE_WORD.sub(lambda m: m[1] or f'"{m[0]}"', text), parse_constant=str)
    except ValueError as error:
        raise ExpertError(
            f"This is not valid JSON: {getattr(error, 'msg', 'a number is too long')}.",
            mend="Check the quotes, commas and brackets.",
            file=source,
            line=first_line + getattr(error, "lineno", 1) - 1,
        ) from None


def load_lines(
    block: bytes, source: str, first_line: int, damaged: list[ExpertError]
) -> tuple[list[Any], Sequence[int]]:
    """The documents in a block of JSON Lines, and their lines. Others are listed as `damaged`."""
    decoder = msgspec.json.Decoder()
    with suppress(msgspec.DecodeError, RecursionError):
        documents = decoder.decode_lines(block)
        if len(documents) == block.count(b"\n") + (not block.endswith(b"\n")):
            return documents, range(first_line, first_line + len(documents))
    found = {}
    for line, text in enumerate(block.split(b"\n"), first_line):
        try:
            found[line] = decoder.decode(text)
        except msgspec.DecodeError, RecursionError:
            with noting_damage(damaged, line):
                found |= {line: load_json(text.decode(), source, line)} if text.strip() else {}
    return list(found.values()), list(found)


@contextmanager
def noting_damage(damaged: list[ExpertError], line: int) -> Iterator[None]:
    """List a mistake in one message under its line, and go on with the next."""
    try:
        yield
    except ExpertError as error:
        damaged.append(error.at(error.file, line or None))


def _frame_of(records: list[Any], source: str) -> pl.DataFrame:
    """The slow way, for records whose values differ too much in type: every value becomes text."""
    if not all(isinstance(record, dict) for record in records):
        problem = "Each record must be an object."
        raise ExpertError(problem, mend='Write them as {"name": value, ...}.', file=source)
    flat = [dict(_flat_items(record, "")) for record in records]
    names = dict.fromkeys((name for record in flat for name in record), pl.String)
    refuse_too_wide(len(names), source)
    return pl.DataFrame({name: [record.get(name) for record in flat] for name in names}, names)


def _flat_items(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, str | None]]:
    for key, value in record.items():
        name = f"{prefix}{as_text(key)}"
        if isinstance(value, dict):
            yield from _flat_items(value, f"{name}.")
        else:
            yield name, as_text(value)


def as_text(value: Any) -> str | None:
    """A decoded value as a cell."""
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()  # JSON can spell half of a character.


def _parse_records(listing: str, source: str) -> pl.DataFrame | None:
    """The fast way, for a list of flat objects that all start alike."""
    records = listing.count("{")
    first_record = listing[: listing.find("}")]
    if listing.count("[") != 1 or first_record.count("{") != 1:
        return None
    _refuse_too_deep(listing, source)
    try:
        frame = pl.read_json(io.StringIO(listing), infer_schema_length=None)
    except pl.exceptions.PolarsError, pl.exceptions.PanicException:
        return None
    return frame if frame.height == records else None


def _refuse_too_deep(text: str, source: str) -> None:
    def depth(text: str) -> int:
        others = bytes(set(range(256)) - set(b"[]{}"))
        brackets = np.frombuffer(text.encode().translate(None, others), np.uint8)
        return int(np.where(np.isin(brackets, list(b"[{")), 1, -1).cumsum().max(initial=0))

    if text.count("[") + text.count("{") <= MAX_JSON_DEPTH:
        return
    if depth(pl.Series([text]).str.replace_all(_STRING, "")[0]) > MAX_JSON_DEPTH:
        raise too_deep(source)


def too_deep(source: str) -> ExpertError:
    """The refusal of JSON past the limit of nesting."""
    problem = f"The JSON is nested deeper than the limit of {MAX_JSON_DEPTH}."
    return ExpertError(problem, mend="Flatten it.", file=source)
