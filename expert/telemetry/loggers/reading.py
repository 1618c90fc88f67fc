"""From files and folders to nodes."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from expert.errors import ExpertError, ExpertErrors, suggest
from expert.tables import STDIN, NoTable, Table, open_tables
from expert.tables.blocks import BLOCK_BYTES
from expert.telemetry.channels import load_channels
from expert.telemetry.loggers.account import FileAccount, Loggers
from expert.telemetry.loggers.clock import DateOrderUnknown, check_date_order
from expert.telemetry.loggers.merging import merge_node
from expert.telemetry.loggers.names import Names
from expert.telemetry.loggers.nodes import name_nodes
from expert.telemetry.loggers.plan import Labels, Plan
from expert.telemetry.loggers.refusals import (
    NotALogger,
    count_untimed,
    require_readings,
    require_times,
)
from expert.telemetry.loggers.sheet import read_sheet
from expert.telemetry.loggers.traces import Trace, cut_traces
from expert.telemetry.site import Site

TABLE_SUFFIXES = frozenset(
    ".csv .tsv .tab .txt .dat .log .xlsx .xlsm .xls .ods .json .jsonl .ndjson .parquet".split()  # noqa: SIM905
)
DOCUMENT_STEMS = frozenset({"readme", "license", "licence", "copying", "notice", "changelog"})
# Headers that show a scan's own flags and incidents.
OWN_OUTPUTS = (
    {"node", "time", "channel", "value", "flag"},
    {"node", "kind", "start", "end"},
)


def read_loggers(
    paths: Iterable[str | PathLike[str]],
    *,
    site: Site | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
    channels_file: Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Loggers:
    """Read logger files, and every table in the given folders and those below them.

    `columns` says what a column is: `{"field1": "ph", "field4": "temperature F"}`. It and
    `date_order` go before the site file. A file that is named must be readable; one in a folder
    that is not goes to `failures`, so that the other ponds are still watched.
    """
    check_date_order(date_order)
    given = [Path(path) for path in paths]
    named = {path for path in given if not path.is_dir()}
    names = Names(load_channels(channels_file))
    reader = _Reader(names, site or Site(), columns or {}, date_order, progress)
    reader.read_all(list(reader.files_in(given)), named)
    failures = list(reader.failures.values())
    if not reader.files or named & set(reader.failures):
        if failures:
            raise failures[0] if len(failures) == 1 else ExpertErrors(failures)
        raise ExpertError(
            f"No logger file was found in {', '.join(map(str, given))}.",
            mend="Name CSV, xlsx, JSON, Parquet or TOA5 files, or a folder that holds some.",
        )
    reader.refuse_unmatched_columns()
    merged = (merge_node(name, own) for name, own in sorted(name_nodes(reader.traces).items()))
    nodes = [node for node in merged if node]
    for file in reader.files:
        file.ignored = {name: why for name, why in file.ignored.items() if name not in file.used}
    read = dict.fromkeys([*(file.path for file in reader.files), *reader.failures])
    return Loggers(nodes, reader.files, reader.skipped, failures, list(read))


@dataclass
class _Reader:
    names: Names
    site: Site
    columns: Mapping[str, str]
    date_order: str | None
    progress: Callable[[int, int], None]
    files: list[FileAccount] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)
    failures: dict[Path, ExpertError] = field(default_factory=dict)
    matched: set[str] = field(default_factory=set)
    headers: set[str] = field(default_factory=set)
    orders: dict[tuple[object, ...], set[str]] = field(default_factory=dict)
    done: int = 0
    total: int = 0

    def files_in(self, given: list[Path]) -> Iterator[Path]:
        """Each file once, however often it is named."""
        seen = set()
        for path in sorted(given, key=Path.is_dir):
            if path != STDIN and not path.exists():
                raise ExpertError("No such file or folder.", mend="Check the name.", file=path)
            for file in self._tables_in(path) if path.is_dir() else [path]:
                if file.resolve() not in seen:
                    seen.add(file.resolve())
                    yield file

    def _tables_in(self, folder: Path) -> Iterator[Path]:
        for path in sorted(folder.rglob("*")):
            hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
            if hidden or not path.is_file():
                continue
            if path.suffix.lower() in TABLE_SUFFIXES and path.stem.lower() not in DOCUMENT_STEMS:
                yield path
            else:
                self.skipped[path] = "not a table"

    def read_all(self, paths: list[Path], named: set[Path]) -> None:
        sizes = [path.stat().st_size if path.is_file() else 0 for path in paths]
        self.total = sum(sizes)
        for path, size in zip(paths, sizes, strict=True):
            end = self.done + size
            self._try(path, path in named, end)
            self._advance(end, size)
        # A day's file cannot settle its date order, but the logger's other files may have.
        for path, error in list(self.failures.items()):
            if isinstance(error, DateOrderUnknown) and self.orders and path.is_file():
                del self.failures[path]
                self._try(path, path in named, self.done, borrow_order=True)

    def _advance(self, end: int, step: int = BLOCK_BYTES) -> None:
        self.done = min(self.done + step, end)
        self.progress(self.done, self.total)

    def _try(self, path: Path, is_named: bool, end: int, *, borrow_order: bool = False) -> None:
        counts = len(self.files), len(self.traces)
        try:
            self._read(path, is_named, end, borrow_order)
        except (ExpertError, OSError) as error:
            del self.files[counts[0] :], self.traces[counts[1] :]
            if isinstance(error, OSError):
                self.failures[path] = ExpertError(f"{error.strerror or error}.", file=path)
            elif isinstance(error, NotALogger | NoTable) and not is_named:
                self.skipped[path] = getattr(error, "why", "not a table")
            else:
                self.failures[path] = error.with_traceback(None)

    def _read(self, path: Path, is_named: bool, end: int, borrow_order: bool) -> None:
        node = self.site.node_of_file(path)
        settings = self.site.node(node or path.stem)
        labels = Labels(self.names, {**settings.columns, **self.columns})
        tables = open_tables(path, is_header=labels.is_header)
        for table in tables:
            if not is_named and any(own <= set(table.columns) for own in OWN_OUTPUTS):
                raise NotALogger("a scan's own output", mend="", file=table.source)
            order = self.date_order or settings.date_order
            siblings = self.orders.get((path.parent, *table.columns), set())
            if borrow_order and len(siblings) == 1:
                order = order or min(siblings)
            file = FileAccount(path, table.sheet if len(tables) > 1 else None, site_node=node)
            try:
                self._read_table(table, file, labels, order, lambda: self._advance(end))
            except NotALogger:
                if table is tables[-1] and not (self.files and self.files[-1].path == path):
                    raise
                continue
            finally:
                self.matched |= labels.matched
                self.headers |= set(table.columns)

    def _read_table(
        self,
        table: Table,
        file: FileAccount,
        labels: Labels,
        date_order: str | None,
        on_batch: Callable[[], None],
    ) -> None:
        def check(plan: Plan) -> None:
            require_times(table, plan, labels)

        sheet = read_sheet(table, labels, date_order, check=check, on_batch=on_batch)
        require_readings(table, sheet, labels)
        clock, plan = sheet.clock, sheet.plan
        assert clock is not None
        file.rows, file.notes = len(clock.times), clock.notes
        file.date_order, file.offset = clock.date_order, clock.offset
        file.time_columns, file.node_columns = plan.time_columns, plan.node_columns
        file.ignored = plan.ignored
        if len(sheet.node_names) > 1:
            file.site_node = None
        if table.preamble and table.preamble[0][0] == "TOA5":
            file.station = "".join(table.preamble[0][1:2])
        if plan.time_kind == "epoch":
            file.note("Times are counted from 1970, so they are in UTC.")
        if untimed := count_untimed(table, sheet, clock.times):
            file.note(f"Left out {untimed:,} rows without a usable time.")
        if sheet.ragged:
            line = sheet.ragged[0].line
            file.note(f"Left out {len(sheet.ragged):,} rows with extra cells, from line {line}.")
        self.traces += cut_traces(sheet, clock.times, file)
        self.files.append(file)
        if clock.date_order:
            self.orders.setdefault((file.path.parent, *table.columns), set()).add(clock.date_order)

    def refuse_unmatched_columns(self) -> None:
        for name in self.columns:
            if name not in self.matched:
                problem = f"No file has a column {name!r}."
                raise ExpertError(problem, mend=suggest(name, sorted(self.headers)))
