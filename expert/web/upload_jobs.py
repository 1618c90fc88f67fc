"""What is done with uploaded files. It runs in a process of its own, and so holds up no alert."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import repeat
from math import nan
from pathlib import Path
from typing import Any, Literal

import polars as pl

from expert.base.errors import ExpertError, ExpertErrors
from expert.base.files import write_text
from expert.base.messages import Message, Value
from expert.base.names import fold
from expert.context import Context
from expert.diagnosis.engine import engine_for
from expert.diagnosis.files import SymptomTable, UnclearHeadings
from expert.diagnosis.headings import likely_symptom
from expert.diagnosis.results import harmless_columns
from expert.farm.headings import UNKNOWN
from expert.farm.site import Site
from expert.ingest import Loggers
from expert.ingest.timeline import DateOrderUnknown
from expert.sensors.model import SensorModel
from expert.tables import open_tables, write_table
from expert.views.account import account_lines
from expert.views.languages import load_language
from expert.views.report import report_page
from expert.views.scan_digest import Digest

ROWS_SHOWN = 30
_MOST_ASKED = 12  # Each list of meanings takes up to 5 kB, and a page stays under 100 kB.
_LONGEST_LABEL = 80

type Kind = Literal["logs", "symptoms"]


@dataclass(frozen=True)
class Job:
    kind: Kind
    files: list[Path]
    output: Path  # Where the report, or the table of diagnoses, is written.
    kb_folder: Path | None
    site: Site
    model: SensorModel
    language: str
    columns: Mapping[str, str]
    date_order: str | None


@dataclass(frozen=True)
class Diagnosed:
    """One row of a symptom table."""

    label: str  # The cells that passed through, such as the pond's name.
    faults: list[tuple[str, float]]  # Names and probabilities.


@dataclass
class Outcome:
    is_written: bool = False
    headline: list[str] = field(default_factory=list)
    period: str = ""
    warnings: list[Message] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    english_errors: list[str] = field(default_factory=list)  # They have no translation.
    rows: list[Diagnosed] = field(default_factory=list)
    row_count: int = 0
    # The columns whose meaning or unit the user is asked for.
    doubtful: list[str] = field(default_factory=list)
    needs_answers: bool = False  # Without them, oxygen or a symptom may have gone unread.
    needs_date_order: bool = False


def run(job: Job) -> Outcome:
    """A mistake in the files is part of the outcome."""
    if hasattr(os, "nice"):  # Windows has none.
        os.nice(10)
    outcome = Outcome()
    try:
        work = _scan if job.kind == "logs" else _diagnose
        work(job, Context(job.kb_folder, job.site, job.model), outcome)
    except ExpertError as error:
        _note_errors(error.errors if isinstance(error, ExpertErrors) else [error], job, outcome)
    unanswered = (name for name in outcome.doubtful if name not in job.columns)
    outcome.doubtful = list(dict.fromkeys([*unanswered, *job.columns]))[:_MOST_ASKED]
    return outcome


def _scan(job: Job, context: Context, outcome: Outcome) -> None:
    """The files are judged as of their newest reading, since nobody uploads them as they grow."""
    language = load_language(job.language, context.kb)
    loggers = context.read(job.files, columns=job.columns, date_order=job.date_order)
    _note_errors([unread.error for unread in loggers.unread], job, outcome)
    _note_doubts(loggers, outcome)
    if not (loggers.nodes or loggers.rounds):
        return
    # The farm's other nodes are not unwatched merely because their files were not sent.
    sent = {node.node for node in loggers.nodes} | {unread.node for unread in loggers.unread}
    known = {fold(name): node for name, node in job.site.nodes.items()}
    listed = {name: known[fold(name)] for name in sent if fold(name) in known}
    context = Context(context.kb, replace(job.site, nodes=listed), job.model)
    digest = Digest(context.scan(loggers, now="latest"), context.kb, language)
    outcome.headline, outcome.period = digest.headline, digest.period
    account = account_lines(loggers, language, context.kb)
    write_text(job.output, _hidden(report_page(digest, account), job))
    outcome.is_written = True


def _note_doubts(loggers: Loggers, outcome: Outcome) -> None:
    for file in loggers.files:
        units = [name for name, use in file.used.items() if use.unit_in_doubt]
        unknown = [name for name, why in file.ignored.items() if why == UNKNOWN]
        has_oxygen = any(use.is_vital for use in file.used.values())
        outcome.doubtful += [*units, *unknown]
        outcome.needs_answers |= bool(units or (unknown and not has_oxygen))


def _note_errors(errors: Iterable[ExpertError], job: Job, outcome: Outcome) -> None:
    language = load_language(job.language)
    for error in errors:
        if isinstance(error, DateOrderUnknown):
            outcome.needs_date_order = outcome.needs_answers = True
            continue
        # The page asks for itself what the terminal would have the user type or rename.
        is_about_columns = "--column" in error.mend
        headings = error.headings if isinstance(error, UnclearHeadings) else []
        outcome.doubtful += filter(None, headings)
        outcome.needs_answers |= bool(headings)
        mend = "" if is_about_columns or headings else error.mend_message
        told = ExpertError(error.problem_message, mend=mend).at(error.file, error.line)
        is_worded = _is_translated(error.problem_message) or job.language.startswith("en")
        (outcome.errors if is_worded else outcome.english_errors).append(
            _hidden(language.say(told.message), job)
        )
        if is_about_columns and error.file:
            with suppress(ExpertError, OSError):
                outcome.doubtful += open_tables(Path(error.file))[0].columns
                outcome.needs_answers = True


def _is_translated(problem: Value) -> bool:
    """Whether it is a message, and so is any problem that it only gives a place to."""
    if isinstance(problem, Message) and "problem" in problem.values:
        return _is_translated(problem.values["problem"])
    return not isinstance(problem, str)


def _diagnose(job: Job, context: Context, outcome: Outcome) -> None:
    table = SymptomTable(job.files[0], context.kb, job.columns)

    def watched() -> Iterator[pl.DataFrame]:
        for frame in table.results(engine_for(context.kb)):
            shown = frame.head(ROWS_SHOWN - len(outcome.rows)).iter_rows(named=True)
            outcome.rows += [_diagnosed(row, len(table.other_columns)) for row in shown]
            outcome.row_count += frame.height
            yield frame

    try:
        write_table(watched(), job.output, trusted=harmless_columns(context.kb))
    finally:
        _note_table_doubts(table, job, outcome)
        outcome.warnings = list(+table.warned)
    outcome.notes = [note for note in table.notes if note not in table.columns.hints]
    outcome.is_written = True


def _note_table_doubts(table: SymptomTable, job: Job, outcome: Outcome) -> None:
    """Any unread column may be named, but only those in real doubt hold the page up."""
    header, columns = table.table.header, table.columns
    unread = [header[place] for place in columns.unread_places]
    alike = [name for name in unread if name not in job.columns and likely_symptom(table.kb, name)]
    doubted = [header[place] for place in columns.doubted_places if table.table.has_header]
    outcome.needs_answers = bool(doubted or alike)
    outcome.doubtful += filter(None, [*doubted, *alike, *unread])


def _diagnosed(row: dict[str, Any], others: int) -> Diagnosed:
    label = ", ".join(str(cell) for cell in list(row.values())[:others] if cell is not None)
    names = filter(None, (row["faults"] or "").split("; "))
    shares = map(float, row["probabilities"].split("; ")) if row["probabilities"] else repeat(nan)
    return Diagnosed(label[:_LONGEST_LABEL], list(zip(names, shares, strict=False)))


def _hidden(text: str, job: Job) -> str:
    """The text without the server's own folder, which means nothing to its reader."""
    return text.replace(f"{job.files[0].parent}{os.sep}", "")
