"""Written times as milliseconds. The format comes from a cell's shape, and polars applies it."""

import calendar
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from expert.tables import to_numbers
from expert.telemetry.loggers.cells import is_plain
from expert.telemetry.site import DATE_ORDERS

Milliseconds = NDArray[np.int64]
Kind = Literal["stamp", "date", "clock", "epoch", "serial"]

NEVER = np.iinfo(np.int64).min  # NaT.
NO_OFFSET = np.iinfo(np.int16).min
MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
MAX_SHAPES = 1_000

_YEARS = np.array(["1900", "2200"], "datetime64[ms]").astype(np.int64)
_EPOCH_SECONDS = (4e8, 4e9)  # 1982 to 2096.
_SERIAL_DAYS = (30_000, 70_000)  # The same, as spreadsheets count, from day 25,569 in 1970.

_MONTH = "(?:{})[a-z]*".format("|".join(calendar.month_abbr[1:]))
_WEEKDAY = re.compile(r"\b(?:{})[a-z]*".format("|".join(calendar.day_abbr)), re.IGNORECASE)
_DATE = re.compile(
    rf"(?<![\d:])(\d{{4}}|\d\d?|{_MONTH})([-/.年, ]{{1,2}})(\d\d?|{_MONTH})([-/.月, ]{{1,2}})"
    r"(\d{4}|\d\d?)(?![\d:])",
    re.IGNORECASE,
)
_CLOCK = re.compile(
    r"(?<!\d)\d\d?([:.h-])\d\d?(?:([:.-])\d\d?([.,]\d+)?)?(?!\d)(\s?[ap]m)?", re.IGNORECASE
)
_PACKED = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d(?:([T _]?)[0-2]\d[0-5]\d([0-5]\d)?)?(?![\d.])")
_OFFSET = r"([-+])(\d\d?):?(\d\d)?$"
_SHEET_CLOCK = r"^(?:1899-12-3[01]|1900-01-01|1904-01-01)[ T]"
_MIDNIGHT = r"[ T]0?0:00(?::00(?:\.0+)?)?$"
_FIELDS = dict(zip(DATE_ORDERS, ["dmy", "mdy", "ymd"], strict=True))


@dataclass(frozen=True)
class _Format:
    """`patterns` has one entry for each date order that could hold, or one for all under ''."""

    patterns: tuple[tuple[str, str], ...]
    offset: int
    has_clock: bool


@dataclass
class Stamps:
    """Some rows' times, under each date order that is possible for any of them."""

    rows: int
    by_order: dict[str, Milliseconds] = field(default_factory=dict)
    offsets: NDArray[np.int16] | None = None  # Minutes east of UTC.
    dates_only: int = 0
    doubtful: str = ""  # A cell that depends on the order.

    def under(self, order: str) -> Milliseconds:
        sure, open_ = self.by_order.get(""), self.by_order.get(order)
        if sure is None or open_ is None:
            return next((t for t in (sure, open_) if t is not None), np.full(self.rows, NEVER))
        return np.maximum(sure, open_)

    def put(self, order: str, rows: NDArray[np.intp], times: Milliseconds) -> None:
        if order not in self.by_order:
            self.by_order[order] = np.full(self.rows, NEVER)
        self.by_order[order][rows] = times

    def put_offset(self, rows: NDArray[np.intp], offset: int) -> None:
        if self.offsets is None:
            self.offsets = np.full(self.rows, NO_OFFSET, np.int16)
        self.offsets[rows] = offset


def kind_of(cells: pl.Series) -> Kind | None:
    """What most of a sample of the cells hold."""
    if not is_plain(cells):
        return None
    filled = cells.drop_nulls()
    texts = filled.gather_every(len(filled) // 16 + 1).cast(pl.String).to_list()
    kinds = [_kind_of_text(text) for text in texts]
    if kinds.count(None) * 2 > len(kinds) or not kinds:
        return None
    if "stamp" in kinds:
        return "stamp"
    return max(filter(None, kinds), key=kinds.count)


def _kind_of_text(text: str) -> Kind | None:
    if _CLOCK.fullmatch(re.sub(_SHEET_CLOCK, "", text)) and ":" in text:
        return "clock"
    if known := _format_of(text):
        return "stamp" if known.has_clock and not re.search(_MIDNIGHT, text) else "date"
    if not re.fullmatch(r"\d{5,19}([.,]\d+)?|\d\.\d{9,}e\+?\d\d?", text):
        return None
    number = float(text.replace(",", "."))
    if _SERIAL_DAYS[0] < number < _SERIAL_DAYS[1]:
        return None if number.is_integer() else "serial"
    low, high = _EPOCH_SECONDS
    return "epoch" if any(low < number / 1000**n < high for n in range(4)) else None


def read_stamps(columns: Sequence[pl.Series], kind: Kind) -> Stamps:
    """From one column, or from a column of dates and one of clock times."""
    cells = columns[0]
    stamps, rows = Stamps(len(cells)), np.arange(len(cells))
    if len(columns) > 1:
        dates = cells.cast(pl.String).str.replace(_MIDNIGHT, "")
        _read_texts(dates + " " + columns[1].cast(pl.String).str.replace(_SHEET_CLOCK, ""), stamps)
    elif kind in ("epoch", "serial"):
        stamps.put("", rows, _counted(to_numbers(cells).to_numpy(), kind))
        if kind == "epoch":
            stamps.put_offset(rows, 0)
    elif isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone is None:
        stamps.put("", rows, _milliseconds(cells))
    else:
        _read_texts(cells.cast(pl.String), stamps)
    return stamps


def _counted(numbers: NDArray[np.float64], kind: Kind) -> Milliseconds:
    seconds = np.round((numbers - 25_569) * 86_400) if kind == "serial" else numbers
    for _ in range(3):  # Milli-, micro- and nanoseconds.
        seconds = np.where(seconds > _EPOCH_SECONDS[1], seconds / 1000, seconds)
    sound = (seconds > _EPOCH_SECONDS[0]) & (seconds < _EPOCH_SECONDS[1])
    return np.where(sound, np.round(np.where(sound, seconds, 0) * 1000).astype(np.int64), NEVER)


def _milliseconds(times: pl.Series) -> Milliseconds:
    counts = times.to_numpy().astype("datetime64[ms]").view(np.int64)
    return np.where((counts >= _YEARS[0]) & (counts < _YEARS[1]), counts, NEVER)


def _read_texts(texts: pl.Series, stamps: Stamps) -> None:
    """Most files have one format. Cells that it does not fit are grouped by their shapes."""
    left = np.arange(len(texts))
    if len(texts) and (usual := _format_of(texts[len(texts) // 2] or "")):
        left = _apply(usual, texts, left, stamps)
    if not len(left):
        return
    text = pl.col("text")
    shape = text.str.replace_all(r"\d", "9") + text.str.extract(r"[-+][\d:]+$", 0).fill_null("")
    odd = pl.DataFrame({"text": texts.gather(left), "row": left}).drop_nulls()
    groups = odd.group_by(shape.alias("shape"), maintain_order=True).agg("text", "row")
    groups = groups.sort(pl.col("row").list.len(), descending=True, maintain_order=True)
    for group, rows in zip(groups["text"][:MAX_SHAPES], groups["row"], strict=False):
        if known := _format_of(group[0]):
            _apply(known, group, rows.to_numpy(), stamps)


def _apply(
    known: _Format, texts: pl.Series, rows: NDArray[np.intp], stamps: Stamps
) -> NDArray[np.intp]:
    """Returns the rows that the format does not fit."""
    fits = np.zeros(len(rows), bool)
    for order, pattern in known.patterns:
        times = _parsed(texts, pattern)
        stamps.put(order, rows, times)
        fits |= times != NEVER
        if order and fits.any():
            stamps.doubtful = stamps.doubtful or texts[int(fits.argmax())]
    if known.offset != NO_OFFSET:
        stamps.put_offset(rows[fits], known.offset)
    stamps.dates_only += 0 if known.has_clock else int(fits.sum())
    return rows[~fits]


def _parsed(texts: pl.Series, pattern: str) -> Milliseconds:
    def parse(texts: pl.Series) -> Milliseconds:
        return _milliseconds(texts.str.to_datetime(pattern, strict=False, cache=False))

    times = parse(texts)
    failed = np.flatnonzero(times == NEVER)
    if len(failed):  # Some loggers end the day with 24:00.
        failed = failed[texts.gather(failed).str.contains("[ T]24:00").arg_true().to_numpy()]
        ends = parse(texts.gather(failed).str.replace("([ T])24:00", "${1}00:00"))
        times[failed] = np.where(ends == NEVER, NEVER, ends + DAY)
    return times


@lru_cache(maxsize=1_000)
def _format_of(text: str) -> _Format | None:
    if len(text) > 80 or re.search("[%\0]", text):
        return None
    if date := _DATE.search(text):
        dates, clock = _date_patterns(*date.groups()), ""
    elif date := _PACKED.match(text):
        dates = {"": "%Y%m%d"}
        clock = "" if date[1] is None else f"{date[1]}%H%M{'%S' if date[2] else ''}"
    else:
        return None
    frame = f"{text[: date.start()]}\0{clock}{text[date.end() :]}"
    if not clock and (time := _CLOCK.search(frame)):
        clock = _clock_pattern(*time.groups())
        frame = frame[: time.start()] + clock + frame[time.end() :]
    offset = re.search(_OFFSET, frame) if clock else None
    if not dates or re.search(r"(?<!%)\d", frame[: offset.start()] if offset else frame):
        return None
    minutes = 0 if re.search(r"(?:Z|UTC|GMT)$", frame) else NO_OFFSET
    frame = _WEEKDAY.sub("%A", frame)
    patterns = tuple((order, frame.replace("\0", dates[order])) for order in dates)
    return _Format(patterns, _minutes(offset) if offset else minutes, bool(clock))


def _date_patterns(first: str, gap: str, second: str, other_gap: str, third: str) -> dict[str, str]:
    parts = (first, second, third)

    def pattern(fields: str) -> str | None:
        codes = []
        for part, meaning in zip(parts, fields, strict=True):
            code = "B" if part.isalpha() else "Y" if len(part) == 4 else meaning
            if {"B": "m", "Y": "y"}.get(code, code) != meaning:
                return None
            codes.append(f"%{code}")
        return f"{codes[0]}{gap}{codes[1]}{other_gap}{codes[2]}"

    possible = {order: known for order in _FIELDS if (known := pattern(_FIELDS[order]))}
    if len(possible) == 1 or (possible and second.isalpha()):
        return {"": next(iter(possible.values()))}
    return possible


def _clock_pattern(gap: str, other_gap: str | None, fraction: str | None, half: str | None) -> str:
    part = {"": "", ",": ",%3f", ".": "%.f"}[(fraction or "")[:1]]
    seconds = f"{other_gap}%S{part}" if other_gap else ""
    return f"%I{gap}%M{seconds}{half[:-2]}%p" if half else f"%H{gap}%M{seconds}"


def _minutes(offset: re.Match[str]) -> int:
    return int(f"{offset[1]}1") * (int(offset[2]) * 60 + int(offset[3] or 0))


def offset_in_name(name: str) -> int | None:
    """>>> offset_in_name("Date Time, GMT-04:00")
    -240
    """
    offset = re.search(rf"(?:GMT|UTC) ?{_OFFSET}", name.rstrip(")] "))
    return _minutes(offset) if offset else None
