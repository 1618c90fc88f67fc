"""Reads a sheet of handheld rounds as staff keep one: dates carried down, and rough times."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from expert.base.errors import ExpertError
from expert.base.grouping import grouped
from expert.base.messages import Message
from expert.base.names import fold
from expert.base.series import Floats, Mask
from expert.base.yamlfile import NO
from expert.farm.headings import Column
from expert.farm.readings import Cell, Probe
from expert.farm.rounds import Round
from expert.farm.solubility import SOUND, milligrams_per_percent
from expert.ingest.account import FileAccount
from expert.ingest.meanings import ColumnMeanings
from expert.ingest.parsing import ParsedColumn, ParsedTable, parse_table
from expert.ingest.places import places_of
from expert.ingest.plan import ColumnPlan
from expert.ingest.refusals import no_known_channel, require_times
from expert.ingest.stamps import DAY_MS, HOUR_MS, NEVER, Milliseconds
from expert.ingest.visits import Visit, visits_of
from expert.kb.meters import Meters
from expert.kb.values import is_unknown
from expert.sensors.probes import Range
from expert.tables import Table
from expert.tables.frames import FrameTable

MOST_ROWS = 200_000  # Twenty ponds, three times a day, for nine years. More is a logger's file.
LONGEST_NIGHT = 14 * HOUR_MS  # From an afternoon's round to the next dawn's.

_DITTO = r"^(?:[\"'“”〃]+|(?i:ditto|same))$"
_ROUGH_MARKS = "[~≈\N{FULLWIDTH TILDE}?]"
_REMARK = r"(\d)\s*(?:\(\D*\)|[*!]+)\s*$"
_FROM_TO = re.compile(r"^(\d\d?:\d\d) ?(?:[-\N{EN DASH}]|to) ?\d\d?:\d\d")
_DATE = r"\d[-/. ]\d+[-/. ]\d+$|\d{4}|\d[- ]\p{L}{3}"
_HAS_CLOCK = r"\d:\d|\d{9}|(?i:[ap]\.?m)\b|\d[-/.]\d+[-/.]\d+[ T]+\d"
_HOURS_AND_MINUTES = r"^([01]?\d|2[0-3])[.,]([0-5]\d)$"

_CARRIED = Message("read.carried", "Blank cells of {column} were taken from the row above.")
_NO_TIME_OF_DAY = Message(
    "read.no_time_of_day", "Rounds with no time of day, which check no probe: {count}."
)
_NOT_BY_HAND = Message("ignored.not_by_hand", "not measured by hand")


@dataclass
class Sheet:
    """One table of rounds. Their times are as written, and a place may be blank."""

    file: FileAccount
    rounds: list[Round] = field(default_factory=list)
    mistakes: list[ExpertError] = field(default_factory=list)  # Rows and cells that were left out.
    is_handwritten: bool = False  # It has rough times, carried dates, or visits side by side.


@dataclass(frozen=True)
class SheetReader:
    meanings: ColumnMeanings
    meters: Meters
    possible: Mapping[str, Range]
    altitude: float

    def read(self, table: Table, file: FileAccount, date_order: str | None) -> Sheet:
        """The table's rounds. A bad row is listed, so that it cannot hide the good ones."""
        sheet = Sheet(replace(file, notes=[], used={}, ignored={}))
        typed = _rows_of(table)
        headings = dict(zip(table.columns, table.header, strict=True))
        visits = visits_of({n: headings[n] for n in typed.columns}, self.meanings, self.meters)
        sheet.is_handwritten = len(visits) > 1
        for visit in visits:
            self._read_visit(table, typed[list(visit.headings)], visit, date_order, sheet)
        if untimed := sum(not one.is_timed for one in sheet.rounds):
            sheet.file.note(_NO_TIME_OF_DAY(count=untimed))
        return sheet

    def _read_visit(
        self, table: Table, typed: pl.DataFrame, visit: Visit, date_order: str | None, sheet: Sheet
    ) -> None:
        place_column = self._place_column(typed)
        tidy = self._without_doubts(self._tidied(typed, place_column, sheet), visit)
        parsed = self._parse(table, tidy, visit, date_order)
        columns, cleaned = self._columns(parsed), self._cleaned_column(tidy)
        if not columns and not cleaned:
            raise no_known_channel(table, parsed, self.meanings)
        times, is_timed = self._times(table, tidy, parsed, date_order)
        if not isinstance(visit.when, str):
            at_hour = times // DAY_MS * DAY_MS + round(visit.when * 1000)
            times, is_timed = np.where(is_timed | (times == NEVER), times, at_hour), times != NEVER
        body = tidy[parsed.plan.unit_rows :]
        places = [""] * body.height
        if place_column:
            places = [" ".join((text or "").split()) for text in body[place_column].cast(pl.String)]
        is_carried = typed[parsed.plan.time.names[0]][parsed.plan.unit_rows :].is_null()
        times = _past_midnight(times, places, is_timed & is_carried.to_numpy())
        is_cleaned = [
            _is_ticked(cell, self.meters)
            for cell in (body[cleaned] if cleaned else [None] * body.height)
        ]

        def complain(row: int, problem: str, mend: str) -> None:
            if not sheet.mistakes:  # Finding a row's line reads the file again.
                sheet.mistakes.append(table.error(parsed.plan.unit_rows + row, problem, mend=mend))

        readings: dict[tuple[int, str], dict[str, float]] = {}
        for (pond, name), own, values in self._in_standard_units(parsed, columns, body.height):
            low, high = self.possible.get(own.column.quantity.name, (-np.inf, np.inf))
            rows = np.arange(body.height)[own.at]
            is_bad = (
                (own.cells.kinds == Cell.GARBLED) | (values[rows] < low) | (values[rows] > high)
            )
            for row in rows[is_bad][:1].tolist():
                column = own.column.name if own.rows is None else str(parsed.plan.value_column)
                problem = f"{body[column][row]!r} is no reading of {own.column.quantity.label}."
                complain(row, problem, "Write one number, or leave the cell blank.")
            for row in rows[~is_bad & np.isfinite(values[rows])].tolist():
                readings.setdefault((row, pond), {}).setdefault(name, float(values[row]))
        visited = {row for row, _ in readings}
        readings |= {
            (row, ""): {} for row, on in enumerate(is_cleaned) if on and row not in visited
        }
        for (row, pond), measured in sorted(readings.items(), key=lambda pair: pair[0]):
            if times[row] == NEVER:
                complain(row, "This round has no usable date.", "Write it like 2025-12-31.")
                continue
            place, time = f"{places[row]} {pond}".strip(), float(times[row] / 1000)
            sheet.rounds.append(Round(place, time, measured, is_cleaned[row], bool(is_timed[row])))
        _open_account(sheet, parsed, columns, place_column, cleaned)

    def _place_column(self, frame: pl.DataFrame) -> str | None:
        """Beside a column of ponds, a `device` names the meter."""
        headings = self.meanings.headings
        named = [n for n in self.meanings.with_role("node", frame.columns) if frame[n].count()]
        ponds = (n for n in named if headings.has_word(n, headings.vocabulary.words["ponds"]))
        return next(ponds, named[0] if named else None)

    def _cleaned_column(self, frame: pl.DataFrame) -> str | None:
        free = (name for name in frame.columns if isinstance(self.meanings.column(name), Message))
        return next((name for name in free if self.meters.says("cleaned", name)), None)

    def _tidied(self, frame: pl.DataFrame, place_column: str | None, sheet: Sheet) -> pl.DataFrame:
        """The table with times as a logger would write them, and dates and ponds on every row."""
        named = self.meanings.with_role("time", frame.columns)
        carried = [place_column] if place_column else []
        for name in named:
            cells = frame[name]
            if cells.dtype == pl.String:
                typed = cells.drop_nulls().unique().to_list()
                sheet.is_handwritten |= any(map(self._rough.search, typed))
                cells = cells.replace(typed, [self._plain_time(text) for text in typed])
            texts = cells.drop_nulls().cast(pl.String)
            texts = texts.filter(~texts.str.contains(_DITTO))
            is_date = 2 * texts.str.contains(_DATE).sum() > len(texts) and not _are_clocks(texts)
            if is_date and (len(named) > 1 or not texts.str.contains(_HAS_CLOCK).any()):
                carried.append(name)
            elif cells.dtype == pl.String and not texts.str.contains(r"^0\.\d{3}").any():
                cells = cells.str.replace(_HOURS_AND_MINUTES, "${1}:${2}")
            frame = frame.with_columns(cells)
        # A row that names no time and no pond is a total, and no round.
        is_loose = pl.repeat(True, frame.height, eager=True)
        for name in (*named, *carried):
            is_loose &= frame[name].is_null()
        for name in carried:
            cells = frame[name]
            if cells.dtype == pl.String:
                cells = cells.set(cells.str.contains(_DITTO), None)
            if (filled := cells.forward_fill().zip_with(~is_loose, cells)).count() > cells.count():
                sheet.file.note(_CARRIED(column=name))
                sheet.is_handwritten |= name != place_column
            frame = frame.with_columns(filled)
        return frame

    def _without_doubts(self, frame: pl.DataFrame, visit: Visit) -> pl.DataFrame:
        """`~2`, `1.5?` or `1.2 (gasping)` is still the best that is known of the water."""
        return frame.with_columns(
            frame[name]
            .str.replace(_REMARK, "${1}")
            .str.replace_all(_ROUGH_MARKS, "")
            .str.strip_chars()
            for name, heading in visit.headings.items()
            if frame[name].dtype == pl.String and isinstance(self.meanings.column(heading), Column)
        )

    @cached_property
    def _rough(self) -> re.Pattern[str]:
        return re.compile(rf"{_ROUGH_MARKS}|-?(?:{self.meters.words['roughly'].pattern})\.?", re.I)

    def _plain_time(self, typed: str) -> str | None:
        """`~9:30`, `about 9:30` and `9:30-9:45` are all 9:30."""
        text = _FROM_TO.sub(r"\1", " ".join(self._rough.sub(" ", typed).split()))
        return None if is_unknown(text) else text

    def _parse(
        self, table: Table, tidy: pl.DataFrame, visit: Visit, date_order: str | None
    ) -> ParsedTable:
        def check(plan: ColumnPlan) -> None:
            # Many rounds share a day, and one with no time of day is still read.
            if plan.is_empty or not plan.time.names:
                require_times(table, plan, self.meanings)

        rewritten = FrameTable(tidy, table.source)
        rewritten.decimal_mark, rewritten.header = table.decimal_mark, list(visit.headings.values())
        return parse_table(rewritten, self.meanings, date_order, is_typed=True, check=check)

    def _times(
        self, table: Table, tidy: pl.DataFrame, parsed: ParsedTable, date_order: str | None
    ) -> tuple[Milliseconds, Mask]:
        """Each row's time and whether it has a time of day. One that has none is put at noon."""
        times, columns = parsed.timeline.times, parsed.plan.time
        is_timed = (times != NEVER) & (not columns.is_coarse or columns.kinds[-1] == "hour")
        if len(columns.names) > 1 and (times == NEVER).any():
            dates = FrameTable(tidy.select(columns.names[0]), table.source)
            order = parsed.timeline.date_order or date_order
            days = parse_table(dates, self.meanings, order, check=lambda plan: None).timeline.times
            if len(days) >= len(times):
                times = np.where(times == NEVER, days[len(days) - len(times) :], times)
        return np.where(is_timed | (times == NEVER), times, times + DAY_MS // 2), is_timed

    def _columns(self, parsed: ParsedTable) -> list[ParsedColumn]:
        """Where some columns say that they are by hand, the others are copied from the probes."""
        measured = [own for own in parsed.columns if own.column.quantity.several]
        by_hand = [own for own in measured if self.meters.says("by_hand", own.column.name)]
        by_hand = by_hand or [o for o in measured if self.meters.says("meter", o.column.name)]
        kinds = {own.column.quantity for own in by_hand}
        copied = [own for own in measured if own.column.quantity in kinds and own not in by_hand]
        parsed.plan.ignored |= {own.column.name: _NOT_BY_HAND for own in copied}
        parsed.columns = [own for own in parsed.columns if own not in copied]
        for own in by_hand:
            place = self.meters.words["by_hand"].sub("", own.column.place)
            own.column = replace(
                own.column, place=self.meters.words["meter"].sub("", place).strip()
            )
        kept = [own for own in measured if own not in copied]
        # Where the user says that `North` and `South` are both oxygen, their headings are ponds.
        named = (own for own in kept if self.meanings.use(own.column.name) and not own.column.place)
        for rivals in grouped(named, lambda own: own.column.quantity).values():
            for own in rivals if len(rivals) > 1 else ():
                if not isinstance(self.meanings.headings.column(own.column.name), Column):
                    own.column = replace(own.column, place=own.column.name)
        return sorted(kept, key=lambda own: own.preference(""))

    def _in_standard_units(
        self, parsed: ParsedTable, columns: list[ParsedColumn], height: int
    ) -> Iterator[tuple[tuple[str, str], ParsedColumn, Floats]]:
        """Each column's pond and probe, and its number for each row."""
        places, by_row = places_of(parsed, self.meanings.headings), {}
        for own in parsed.columns:
            by_row[own] = np.full(height, np.nan)
            by_row[own][own.at] = own.cells.values

        def water(kind: str) -> Floats | None:
            """A row that lacks it takes the sheet's highest, which errs towards an alarm."""
            low, high = SOUND[kind]
            for values in (by_row[c] for c in parsed.columns if c.column.quantity.name == kind):
                if (is_sound := (values >= low) & (values <= high)).any():
                    return np.where(is_sound, values, values[is_sound].max())
            return None

        for own in columns:
            values, (pond, spot) = by_row[own], places[own]
            if own.unit.saturation:
                values = values * milligrams_per_percent(water, altitude=self.altitude)[0]
            yield (pond, Probe(own.column.quantity.name, spot).name), own, values


def _past_midnight(times: Milliseconds, places: list[str], may_move: Mask) -> Milliseconds:
    """Under one date, a pond's 02:00 that follows its 22:00 is of the next day."""
    times, latest = times.copy(), dict[str, int]()
    for row, place in enumerate(map(fold, places)):
        time, before = int(times[row]), latest.get(place, NEVER)
        if may_move[row] and time < before < time + DAY_MS <= before + LONGEST_NIGHT:
            times[row] += DAY_MS
        latest[place] = int(times[row])
    return times


def _rows_of(table: Table) -> pl.DataFrame:
    batches = []
    for batch in table.batches():
        batches.append(batch)
        if sum(map(len, batches)) > MOST_ROWS:
            problem = f"A sheet of rounds may have at most {MOST_ROWS:,} rows."
            raise ExpertError(problem, mend="Scan a logger's file as a PATH.", file=table.source)
    return pl.concat(batches)


def _are_clocks(texts: pl.Series) -> bool:
    """Whether these are times of day, as `0930`, `0.3958` and a spreadsheet's 1899 ones are."""
    return bool(2 * texts.str.contains(r"^(?:\d{3,4}$|0[.,]|1899|\d\d?:)").sum() > len(texts))


def _is_ticked(cell: object, meters: Meters) -> bool:
    """Staff mark a cleaning with a yes, a tick, an x or their initials."""
    text = "" if cell is None else str(cell)
    return not is_unknown(text) and fold(text) not in NO and not meters.says("not_done", text)


def _open_account(
    sheet: Sheet,
    parsed: ParsedTable,
    columns: list[ParsedColumn],
    place_column: str | None,
    cleaned: str | None,
) -> None:
    file, plan = sheet.file, parsed.plan
    file.rows, file.offset = len(parsed.timeline.times), parsed.timeline.offset
    file.date_order, file.time_columns = parsed.timeline.date_order, plan.time.names
    file.node_columns = [place_column] if place_column else []
    file.ignored |= {n: why for n, why in plan.ignored.items() if n not in (place_column, cleaned)}
    for note in parsed.timeline.notes[:1] if file.date_order else ():
        file.note(note)
    for own in (own for own in columns if own.column.name not in file.ignored):
        file.record(own.column, own.unit, is_guess=own.unit_is_guess, in_doubt=False)
