"""Diagnoses a table of symptoms from a file, a batch at a time."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import polars as pl

from expert.base.cores import ahead
from expert.base.errors import ExpertError
from expert.base.messages import Message
from expert.base.series import Floats, Mask
from expert.diagnosis.columns import SymptomColumns
from expert.diagnosis.distinct import Rows, distinct_rows
from expert.diagnosis.earlier import EarlierCases
from expert.diagnosis.engine import Engine
from expert.diagnosis.equipped import Shown, results_of
from expert.diagnosis.headings import names_a_symptom
from expert.diagnosis.reasons import is_warned_of
from expert.diagnosis.results import side_by_side
from expert.kb import KnowledgeBase
from expert.kb.equipment import Equipment
from expert.tables import Table, open_tables

_ONE_SHEET = Message("table.one_sheet", "Read the sheet {sheet} only, and not: {others}.")


class UnclearHeadings(ExpertError):
    """A table's headings name no symptom, or one of them twice."""

    def __init__(self, error: ExpertError, table: Table) -> None:
        super().__init__(error.problem_message, mend=error.mend_message, file=table.source)
        self.headings = table.header if table.has_header else []


class SymptomTable:
    """A file with a case in each row. Columns that name no symptom pass through.

    `meanings` gives a heading to read in place of one of the file's own.
    """

    def __init__(
        self, path: Path, kb: KnowledgeBase, meanings: Mapping[str, str] = frozendict()
    ) -> None:
        def is_symptom(heading: str) -> bool:
            return names_a_symptom(kb, meanings.get(heading, heading))

        self.kb = kb
        sheets = open_tables(path, is_header=lambda cells: any(map(is_symptom, cells)))
        # A sheet that explains the codes has one symptom in a row; the cases have many.
        self.table = table = max(sheets, key=lambda sheet: sum(map(is_symptom, set(sheet.header))))
        try:
            self.columns = SymptomColumns(
                kb,
                table.header,
                is_bare=not table.has_header,
                decimal_mark=table.decimal_mark,
                meanings=meanings,
            )
        except ExpertError as error:
            raise UnclearHeadings(error, table) from None
        self.other_columns = [table.columns[place] for place in self.columns.other_places]
        self._other_sheets = [s.sheet for s in sheets if s is not table and s.sheet]
        self._earlier = EarlierCases()
        self.warned: Counter[Message] = Counter()  # How many rows got each warning.

    @property
    def notes(self) -> list[Message]:
        """What was passed over or assumed, in the rows read so far."""
        one_sheet = _ONE_SHEET(sheet=repr(self.table.sheet), others=", ".join(self._other_sheets))
        return [*self.columns.notes, *([one_sheet] if self._other_sheets else [])]

    def batches(self) -> Iterator[tuple[pl.DataFrame, Floats, Shown]]:
        """The other columns, the memberships as symptoms by rows, and the equipment shown."""
        for others, (memberships, shown), kinds in self._distinct_batches(Equipment()):
            yield others, memberships[:, kinds], {part: rows[kinds] for part, rows in shown.items()}

    def results(self, engine: Engine) -> Iterator[pl.DataFrame]:
        """The other columns and then the diagnosis. Reading, diagnosing and writing overlap."""
        batches = ahead(self._distinct_batches(engine.equipment))
        return ahead(self._result(engine, others, *read, kinds) for others, read, kinds in batches)

    def _result(
        self, engine: Engine, others: pl.DataFrame, memberships: Floats, shown: Shown, kinds: Rows
    ) -> pl.DataFrame:
        warned: dict[str, tuple[Message, Mask]] = {}  # Several signs may share one warning.
        for sign in self.kb.warning_conditions:
            rows = is_warned_of(sign, memberships[self.kb.symptoms.index(sign.symptom)])
            message, others_too = warned.get(sign.details.warning, (sign.warning_message, rows))
            warned[sign.details.warning] = message, rows | others_too
        self.warned.update({message: int(rows[kinds].sum()) for message, rows in warned.values()})
        return side_by_side(
            others, results_of(engine, memberships, shown, self._earlier.diagnosed)[kinds]
        )

    def _distinct_batches(
        self, equipment: Equipment
    ) -> Iterator[tuple[pl.DataFrame, tuple[Floats, Shown], Rows]]:
        start = 0
        for frame in self.table.batches():
            firsts, kinds = distinct_rows([frame.to_series(p) for p in self.columns.places])
            locate = partial(self._placed, start, firsts)
            others = pl.DataFrame([frame[name] for name in self.other_columns])
            yield others, self.columns.read(frame[firsts], locate, equipment), kinds
            start += frame.height

    def _placed(self, start: int, rows: Rows, place: int, error: ExpertError) -> ExpertError:
        return self.table.error(
            start + int(rows[place]), error.problem_message, mend=error.mend_message
        )
