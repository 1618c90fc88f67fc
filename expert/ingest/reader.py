"""Takes in tables one by one, and keeps account of what could not be read."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from expert.base.errors import ExpertError, suggest
from expert.base.messages import Message
from expert.farm.headings import HeadingReader
from expert.farm.site import Site
from expert.ingest.account import RECEIVED, FileAccount, Loggers, Unread
from expert.ingest.clock_faults import count_untimed, lost_ends, restarted_file
from expert.ingest.folders import (
    NOT_A_TABLE,
    OWN_OUTPUT,
    FoundFiles,
    heads_own_table,
    holds_figures,
    out_of_reach,
)
from expert.ingest.meanings import ColumnMeanings
from expert.ingest.merging import merge_node
from expert.ingest.message_sources import Received, unpack_document, unpack_lines, unpack_received
from expert.ingest.message_tables import MessageTable
from expert.ingest.messages import Unpacker
from expert.ingest.nodes import name_nodes, name_unread, stem_of
from expert.ingest.parsing import TOLERATED_RAGGED_ROWS, ParsedTable, parse_table
from expert.ingest.plan import ColumnPlan
from expert.ingest.refusals import (
    NoRows,
    NotALogger,
    Untimed,
    no_known_channel,
    require_times,
    unnamed_channels,
)
from expert.ingest.timeline import DateOrderUnknown
from expert.ingest.tracks import Track, cut_tracks
from expert.kb.shapes import Shapes
from expert.tables import STDIN, NoTable, Table, open_tables
from expert.tables.blocks import BLOCK_BYTES, TextFile
from expert.tables.frames import FrameTable
from expert.tables.table import LINE

_EPOCH = Message("read.epoch", "Times are counted from 1970, so they are in UTC.")
_UNTIMED = Message("read.untimed", "Rows left out for want of a usable time: {count}.")
_RAGGED = Message("read.ragged", "Rows left out for extra cells: {count}, from line {line}.")
_DAMAGED = Message("read.damaged", "Messages left out as damaged: {count}, from line {line}.")
_EXPORTED = Message("skipped.exported", "its export is read instead")


class _Failure(NamedTuple):
    """A file, a folder or a sheet that gave no readings."""

    path: Path
    sheet: str | None
    error: ExpertError


class _LostEnd(NamedTuple):
    """The last rows of one node in a table, which could not be used."""

    file: FileAccount
    label: str
    reason: Literal["unreadable", "untimed"]
    error: ExpertError


@dataclass
class Reader:
    """One reading of a farm's sources, which `loggers` ends."""

    headings: HeadingReader
    site: Site
    columns: Mapping[str, str]
    date_order: str | None
    encoding: str | None
    shapes: Callable[[], Shapes]  # Loaded only when there is JSON to read.
    is_lone: bool  # A lone source is never skipped, but read or refused.
    _found: FoundFiles = field(default_factory=FoundFiles)
    _files: list[FileAccount] = field(default_factory=list)
    _tracks: list[Track] = field(default_factory=list)
    _failures: list[_Failure] = field(default_factory=list)
    _lost_ends: list[_LostEnd] = field(default_factory=list)
    _matched_columns: set[str] = field(default_factory=set)
    _seen_columns: set[str] = field(default_factory=set)
    # The date orders that were settled for each folder and header.
    _orders: defaultdict[tuple[object, ...], set[str]] = field(
        default_factory=lambda: defaultdict(set)
    )

    def read_files(self, found: FoundFiles, progress: Callable[[int, int], None]) -> None:
        """Read what was found. `progress` is told the bytes done and in all."""
        self._found = found
        sizes = [path.stat().st_size if path.is_file() else 0 for path in found.to_read]
        done, total = 0, sum(sizes)

        def advance(step: int, end: int) -> None:
            nonlocal done
            done = min(done + step, end)
            progress(done, total)

        for path, size in zip(found.to_read, sizes, strict=True):
            end = done + size
            self._read_file(path, partial(advance, BLOCK_BYTES, end))
            advance(size, end)
        # One day's file cannot settle its date order, but the logger's other files may have.
        for failure in [one for one in self._failures if isinstance(one.error, DateOrderUnknown)]:
            if self._files and failure.path.is_file():
                self._failures.remove(failure)
                self._read_file(failure.path, lambda: None, again=failure)
        self._failures += [_Failure(path, None, why) for path, why in found.unreachable.items()]
        exported = {stem_of(file.path) for file in self._files}
        for path, error in found.closed.items():
            if stem_of(path) in exported:
                found.skipped[path] = _EXPORTED
            else:
                self._failures.append(_Failure(path, None, error))

    def read_frame(self, frame: FrameTable) -> None:
        """Read a table in memory. A mistake in it is its program's, and raises."""
        file = FileAccount(Path(frame.source), is_stored=False)
        try:
            self._read_table(frame, file, self.meanings(file.path.name), self.date_order)
        except NoRows as error:
            self._failures.append(_Failure(file.path, None, error))

    def read_received(self, messages: Sequence[Received]) -> None:
        """Read messages from a live source, as if they were the lines of one file."""
        path, unpacker = Path(RECEIVED), Unpacker(self.shapes(), self.headings, RECEIVED)
        try:
            unpack_received(messages, unpacker)
            if not (tables := self._message_tables(unpacker)) and not unpacker.damaged:
                raise NoRows("These messages hold no readings.", file=RECEIVED)
        except ExpertError as error:
            self._failures.append(_Failure(path, None, _told(path, error)))
            return
        self._read_tables(FileAccount(path, is_stored=False), tables)
        self._tell_of_damage(path, unpacker, tables)

    @property
    def tracks(self) -> Sequence[Track]:
        return self._tracks

    @property
    def untimed(self) -> list[tuple[Path, str | None]]:
        """The files and sheets that were not read for want of usable times."""
        return [(path, sheet) for path, sheet, why in self._failures if isinstance(why, Untimed)]

    @property
    def date_orders(self) -> set[str]:
        """The orders that the files' dates were found to be in."""
        return {file.date_order for file in self._files if file.date_order}

    def forget(self, path: Path, sheet: str | None, tracks: Sequence[Track] = ()) -> None:
        """Take back a table that is no logger's, or only these `tracks` of it."""

        def is_other(one: FileAccount | _Failure) -> bool:
            return bool(tracks) or (one.path, one.sheet) != (path, sheet)

        self._tracks = [one for one in self._tracks if is_other(one.file) and one not in tracks]
        self._files = list(filter(is_other, self._files))
        self._failures = list(filter(is_other, self._failures))
        self._lost_ends = [one for one in self._lost_ends if is_other(one.file)]

    def loggers(self) -> Loggers:
        """The nodes of all that was read."""
        tracks = name_nodes(self._tracks)
        self._tracks.clear()  # Each node's tracks are then freed as soon as they are merged.
        lost = list(self._ends_still_lost(tracks))
        nodes = [merge_node(name, tracks.pop(name), self.site) for name in sorted(tracks)]
        for file in self._files:
            file.ignored = {
                name: why for name, why in file.ignored.items() if name not in file.used
            }
        unread = [*self._unread_files(), *lost]
        paths = [*(file.path for file in self._files if file.is_stored), *(u.path for u in unread)]
        return Loggers(nodes, self._files, self._found.skipped, unread, list(dict.fromkeys(paths)))

    def refuse_unmatched_columns(self) -> None:
        """Refuse a `--column` that named no column: the user is mistaken about the files."""
        for name in self.columns.keys() - self._matched_columns:
            mend = suggest(name, sorted(self._seen_columns))
            raise ExpertError(f"No file has a column {name!r}.", mend=mend)

    def meanings(self, node: str, table: Table | None = None) -> ColumnMeanings:
        """What the columns of a node's tables mean, by the site file and the user's word."""
        given = {**self.site.node(node).columns, **self.columns}
        if isinstance(table, MessageTable):
            given = table.uses_with({**self.site.node(table.node or node).columns, **self.columns})
        return ColumnMeanings(self.headings, given, self._matched_columns)

    def _read_file(
        self, path: Path, on_batch: Callable[[], None], again: _Failure | None = None
    ) -> None:
        """Read each table of a file or, `again`, one with the date order of its neighbours."""
        unpackers: list[Unpacker] = []

        def read_json(text: TextFile, is_lines: bool) -> Sequence[Table]:
            unpackers.append(unpacker := Unpacker(self.shapes(), self.headings, text.source))
            (unpack_lines if is_lines else unpack_document)(text, unpacker)
            return self._message_tables(unpacker)

        try:
            node = self.site.node_of_file(path)
            is_header = self.meanings(node or stem_of(path)).is_header
            tables = open_tables(
                path, is_header=is_header, encoding=self.encoding, read_json=read_json
            )
        except (ExpertError, OSError) as error:
            self._set_aside([_Failure(path, None, _told(path, error))], has_others=False)
            return
        blank = FileAccount(path, is_stored=path != STDIN, site_node=node)
        self._read_tables(blank, tables, on_batch, again)
        for unpacker in unpackers:
            self._tell_of_damage(path, unpacker, tables)

    def _read_tables(
        self,
        blank: FileAccount,
        tables: Sequence[Table],
        on_batch: Callable[[], None] = lambda: None,
        again: _Failure | None = None,
    ) -> None:
        """Read the tables of one source, each with an account like the `blank` one."""
        path, node = blank.path, blank.site_node or stem_of(blank.path)
        given = self.date_order or self.site.node(node).date_order
        failures, files_before = [], len(self._files)
        for table in tables:
            sheet = table.sheet if len(tables) > 1 else None
            file = FileAccount(path, sheet, blank.is_stored, site_node=blank.site_node)
            orders = self._orders[path.parent, *table.columns]
            borrowed = min(orders) if again and len(orders) == 1 else None
            try:
                if not again or again.sheet == sheet:
                    meanings = self.meanings(node, table)
                    self._read_table(table, file, meanings, given or borrowed, on_batch)
            except (ExpertError, OSError) as error:
                failures.append(_Failure(path, sheet, _told(path, error)))
            orders.update(filter(None, [file.date_order]))
        self._set_aside(failures, has_others=len(self._files) > files_before)

    def _message_tables(self, unpacker: Unpacker) -> list[MessageTable]:
        """A device whose columns the site file explains is read apart from the others."""
        farms = self.site.defaults.columns
        own = [name for name, node in self.site.nodes.items() if node.columns != farms]
        return [part for table in unpacker.tables() for part in table.parted(own)]

    def _tell_of_damage(self, path: Path, unpacker: Unpacker, tables: Sequence[Table]) -> None:
        """A few damaged messages are noted. Many, or the newest, may hide a pond."""
        if not (damaged := unpacker.damaged):
            return
        frames = [f for table in tables if isinstance(table, MessageTable) for f in table.frames]
        count, last = sum(map(len, frames)), max((f[LINE][-1] for f in frames), default=0)
        is_last = not count or max(error.line or 0 for error in damaged) > last
        if is_last or len(damaged) > max(count * TOLERATED_RAGGED_ROWS, 1):
            self._failures.append(_Failure(path, None, damaged[-1 if is_last else 0]))
        elif self._files and self._files[-1].path == path:
            self._files[-1].note(_DAMAGED(count=len(damaged), line=str(damaged[0].line or 1)))

    def _set_aside(self, failures: Sequence[_Failure], *, has_others: bool) -> None:
        """Tables of other things are skipped. A logger's that could not be read is a failure."""
        for failure in failures:
            if not isinstance(failure.error, NotALogger) or (self.is_lone and not has_others):
                self._failures.append(failure)
            elif not has_others:
                self._found.skipped[failure.path] = failure.error.why

    def _read_table(
        self,
        table: Table,
        file: FileAccount,
        meanings: ColumnMeanings,
        date_order: str | None,
        on_batch: Callable[[], None] = lambda: None,
    ) -> None:
        self._seen_columns.update(table.columns)
        parsed = self._parse(table, meanings, date_order, on_batch)
        file.site_node = file.site_node if len(parsed.node_names) == 1 else None
        _open_account(file, table, parsed)
        for label, error in lost_ends(table, parsed).items():
            self._lost_ends.append(_LostEnd(file, label, "untimed", error))
        if parsed.ragged and (parsed.ragged[-1].line or 0) > _last_line(table, parsed):
            error = parsed.ragged[-1]
            self._lost_ends += [_LostEnd(file, n, "unreadable", error) for n in parsed.node_names]
        self._files.append(file)
        tracks = list(cut_tracks(parsed, file, self.headings))
        if isinstance(table, MessageTable):
            file.shape = table.shape
            for track in tracks:
                track.device = table.device(track.label)
            unnamed = unnamed_channels(table, parsed, tracks, meanings, self.shapes())
            for label, error in unnamed.items():
                self._lost_ends.append(_LostEnd(file, label, "unreadable", error))
        self._tracks += tracks

    def _parse(
        self,
        table: Table,
        meanings: ColumnMeanings,
        date_order: str | None,
        on_batch: Callable[[], None],
    ) -> ParsedTable:
        plans: list[ColumnPlan] = []

        def check(plan: ColumnPlan) -> None:
            plans.append(plan)
            require_times(table, plan, meanings)

        if heads_own_table(table.columns) and not self.is_lone:
            raise NotALogger(OWN_OUTPUT, mend="", file=table.source)
        try:
            parsed = parse_table(
                table, meanings, date_order, clock=self.site.clock, check=check, on_batch=on_batch
            )
        except ExpertError:
            # Prose with commas in it is a ragged table.
            is_loggers = meanings.knows_any(table.header) or holds_figures(Path(table.source))
            if plans or self.is_lone or is_loggers:
                raise
            raise NotALogger(NOT_A_TABLE, mend="", file=table.source) from None
        is_only_heard = table.is_parted and parsed.plan.node_columns and not parsed.plan.ignored
        if all(own.column.quantity.auxiliary for own in parsed.columns) and not is_only_heard:
            raise no_known_channel(table, parsed, meanings)
        return parsed

    def _unread_files(self) -> Iterator[Unread]:
        names = name_unread([(path, sheet) for path, sheet, _ in self._failures], self._files)
        for (path, _, error), name in zip(self._failures, names, strict=True):
            listed = None
            with suppress(ExpertError):  # That two nodes list it is the error itself.
                listed = self.site.node_of_file(path)
            if isinstance(error, NoRows | NoTable):
                yield Unread(path, listed or name, "empty", error)
            elif isinstance(error, Untimed | DateOrderUnknown):
                yield Unread(path, listed or name, "untimed", error)
            else:
                yield Unread(path, listed or name, "unreadable", error)

    def _ends_still_lost(self, nodes: Mapping[str, list[Track]]) -> Iterator[Unread]:
        """The loss of a file's last rows matters until a later file takes over."""
        for name, tracks in nodes.items():
            if restarted := restarted_file(tracks):
                yield Unread(restarted[0].path, name, "untimed", restarted[1])
        if not self._lost_ends:
            return
        ends: defaultdict[tuple[FileAccount, str], dict[str, int]] = defaultdict(dict)
        for name, tracks in nodes.items():
            for track in sorted(tracks, key=lambda track: track.times[-1]):
                ends[track.file, track.label][name] = track.times[-1]
        for file, label, reason, error in self._lost_ends:
            for name, end in ends.get((file, label), {label or file.name: None}).items():
                later = (t.times[-1] > end for t in nodes.get(name, []) if t.file is not file)
                if end is None or not any(later):
                    yield Unread(file.path, name, reason, error)


def _told(path: Path, error: ExpertError | OSError) -> ExpertError:
    """The error without its traceback, whose frames hold the arrays."""
    return out_of_reach(path, error) if isinstance(error, OSError) else error.with_traceback(None)


def _last_line(table: Table, parsed: ParsedTable) -> int:
    return table.line_of(parsed.plan.unit_rows + len(parsed.timeline.times) - 1) or 0


def _open_account(file: FileAccount, table: Table, parsed: ParsedTable) -> None:
    timeline, plan = parsed.timeline, parsed.plan
    untimed = count_untimed(table, parsed)
    file.rows, file.notes = len(timeline.times), timeline.notes
    file.date_order, file.offset = timeline.date_order, timeline.offset
    file.time_columns, file.node_columns = plan.time.names, plan.node_columns
    file.ignored, file.has_coarse_times = plan.ignored, plan.time.is_coarse
    if table.preamble and table.preamble[0][0] == "TOA5":
        _, file.station, _, file.serial_number, *_ = [*table.preamble[0], "", "", ""]
    if "epoch" in plan.time.kinds:
        file.note(_EPOCH)
    if untimed:
        file.note(_UNTIMED(count=untimed))
    if ragged := parsed.ragged:
        file.note(_RAGGED(count=len(ragged), line=str(ragged[0].line)))
