"""A table's symptom columns, read together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from expert.base.errors import ExpertError
from expert.base.messages import Message
from expert.base.series import Floats, Mask
from expert.diagnosis.cells import Locate, read_cells
from expert.diagnosis.equipped import Shown
from expert.diagnosis.headings import SymptomColumn, bare_columns, look_alikes, named_columns
from expert.diagnosis.oxygen_columns import OxygenColumn
from expert.kb import KnowledgeBase
from expert.kb.equipment import Equipment

_IN_COLUMN = Message("error.in_column", "Column {heading}: {problem}")


class SymptomColumns:
    """Those among `headings`. A table that `is_bare` has them all, in the order of the codes.

    `meanings` gives a heading to read in place of one of the table's own.
    """

    def __init__(
        self,
        kb: KnowledgeBase,
        headings: Sequence[str],
        *,
        is_bare: bool,
        decimal_mark: str = "",
        meanings: Mapping[str, str] = frozendict(),
    ) -> None:
        self._kb = kb
        meant = [meanings.get(heading, heading) for heading in headings]
        if is_bare:
            self._columns, self.hints = bare_columns(kb, len(headings)), list[Message]()
        else:
            self._columns = [
                replace(column, heading=headings[column.place])
                for column in named_columns(kb, meant)
            ]
            self.hints = look_alikes(kb, meant, self._columns)
        read = {column.place for column in self._columns}
        self.unread_places = [place for place in range(len(headings)) if place not in read]
        self._failed: list[int] = []
        self._oxygen = {
            column.place: OxygenColumn(kb, column, meant, decimal_mark)
            for column in self._columns
            if column.channel
        }
        named = {column.place for column in self._columns if column.is_named}
        self.other_places = [place for place in range(len(headings)) if place not in named]
        self.places = sorted(named.union(*(one.places for one in self._oxygen.values())))

    @property
    def notes(self) -> list[Message]:
        """What was passed over or assumed, in the rows read so far."""
        assumed = (note for one in self._oxygen.values() for note in one.notes.values())
        return list(dict.fromkeys([*self.hints, *assumed]))

    @property
    def doubted_places(self) -> list[int]:
        """Those of the columns whose unit had to be guessed, or whose cells were refused."""
        guessed = (place for place, one in self._oxygen.items() if "unit" in one.notes)
        return [*guessed, *self._failed]

    def read(
        self, frame: pl.DataFrame, locate: Locate, equipment: Equipment
    ) -> tuple[Floats, Shown]:
        """Memberships as symptoms by rows. A blank cell and an absent column are both unknown."""
        shown: dict[Equipment, Mask] = {}
        memberships = np.full((len(self._kb.symptoms), frame.height), np.nan)
        for column in self._columns:
            row = memberships[self._kb.symptoms.index(column.symptom)]
            placed = partial(self._in_column, column, locate)
            if oxygen := self._oxygen.get(column.place):
                read = oxygen.memberships(frame, placed)
                # Of several columns, any that is low wins.
                lowest = np.fmin(row, read)
                is_low = lowest < column.symptom.normal.membership
                row[:] = np.where(is_low, lowest, np.fmax(row, read))
            else:
                cells = frame.to_series(column.place)
                row[:], own = read_cells(self._kb, column, cells, placed, equipment)
                shown |= own
        return memberships, shown

    def _in_column(
        self, column: SymptomColumn, locate: Locate, row: int, error: ExpertError
    ) -> ExpertError:
        self._failed.append(column.place)
        problem = _IN_COLUMN(heading=repr(column.heading), problem=error.problem_message)
        return locate(row, ExpertError(problem, mend=error.mend_message))
