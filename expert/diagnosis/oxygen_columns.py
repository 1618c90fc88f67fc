"""A symptom table's oxygen readings, under any heading that a scan would take for oxygen."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from expert.base.errors import ExpertError
from expert.base.messages import Message
from expert.base.names import squash
from expert.base.series import Floats
from expert.diagnosis.cells import Locate, as_text, read_word
from expert.diagnosis.headings import SymptomColumn, channel_column
from expert.farm.solubility import ASSUMED_TEMPERATURE, SOUND, milligrams_per_percent
from expert.kb import KnowledgeBase
from expert.kb.channels import Unit
from expert.kb.equipment import Equipment
from expert.kb.values import Reading, graded, is_unknown, misfit_error
from expert.tables import to_numbers

BELOW_ZERO = -1  # In mg/L. A probe in water with no oxygen reads down to about this.

_NO_UNIT = Message("table.no_unit", "The column {heading} has no unit, so it was read as {unit}.")
_UNREAD = Message(
    "table.unread_cells", "Oxygen is unknown where the column {heading} holds the likes of {cell}."
)
_ASSUMED = {"temperature": ASSUMED_TEMPERATURE, "salinity": 0.0}


class OxygenColumn:
    """Turns one column's cells into memberships. What it had to assume goes into `notes`."""

    def __init__(
        self, kb: KnowledgeBase, column: SymptomColumn, headings: Sequence[str], decimal_mark: str
    ) -> None:
        assert column.channel
        self.column, self._decimal_mark = column, decimal_mark
        self._quantity, self._unit = column.channel.quantity, column.channel.unit
        self._kb, self._vocabulary = kb, kb.vocabulary
        self.notes: dict[str, Message] = {}
        others = ((place, channel_column(kb, heading)) for place, heading in enumerate(headings))
        self._water = {
            other.quantity.name: (place, other.unit or other.quantity.unit)
            for place, other in others
            if other and other.quantity.name in _ASSUMED
        }

    @property
    def places(self) -> list[int]:
        """Those of the columns that it may read."""
        return [self.column.place, *(place for place, _ in self._water.values())]

    def memberships(self, frame: pl.DataFrame, locate: Locate) -> Floats:
        cells = _plain(frame.to_series(self.column.place))
        numbers = to_numbers(cells, self._decimal_mark).to_numpy()
        is_code = np.isin(numbers, self._vocabulary.error_codes)
        sound = np.where(is_code, np.nan, numbers)
        memberships = np.full(len(cells), np.nan)
        if len(given := sound[~np.isnan(sound)]):
            if not self._unit and self.column.is_exact and given.max() <= 1:
                row = int((~np.isnan(sound)).argmax())
                raise locate(row, misfit_error(self.column.symptom, sound[row], by_code=False))
            self._unit = self._unit or self._guessed_unit(given)
            memberships = self._graded(sound, self._unit, frame)
        for row in np.flatnonzero(~np.isnan(numbers) & np.isnan(memberships))[:1].tolist():
            self._note_unread(f"{numbers[row]:g}")
        if cells.dtype == pl.String:
            words = cells.filter(np.isnan(numbers)).drop_nulls().unique(maintain_order=True)
            self._read_words(cells, words, frame, memberships, locate)
        return memberships

    def _read_words(
        self, cells: pl.Series, words: pl.Series, frame: pl.DataFrame, into: Floats, locate: Locate
    ) -> None:
        """Levels, and readings that carry their own unit."""
        levels: dict[str, float] = {}
        readings: dict[Unit, dict[str, float]] = {}
        for word in words:
            reading = Reading.parse(word[:100])
            unit = self._quantity.units.get(squash(reading.unit)) if reading else None
            if reading and unit and unit.saturation:
                readings.setdefault(unit, {})[word] = reading.value
            elif not is_unknown(word):
                levels[word] = self._level(word, cells, locate)

        def meanings(table: dict[str, float]) -> Floats:
            return cells.replace_strict(table, default=None, return_dtype=pl.Float64).to_numpy()

        if levels:
            np.fmin(into, meanings(levels), out=into)
        for unit, values in readings.items():
            np.fmin(into, self._graded(meanings(values), unit, frame), out=into)

    def _level(self, word: str, cells: pl.Series, locate: Locate) -> float:
        """A slip stops a column that names the symptom. Any other may be a logger's own."""
        try:
            return read_word(self._kb, self.column.symptom, word, Equipment(), by_code=False)[0]
        except ExpertError as error:
            if self.column.is_named and word.casefold() not in self._vocabulary.error_cells:
                raise locate((cells == word).arg_true()[0], error) from None
        self._note_unread(word)
        return np.nan

    def _guessed_unit(self, numbers: Floats) -> Unit:
        """The upper readings decide, so that a few ponds at 20% do not pass for 20 mg/L."""
        upper, units = np.quantile(numbers, 0.75, method="higher"), self._quantity.units.values()
        fitting = (u for u in units if u.typical and u.typical[0] <= upper <= u.typical[1])
        unit = next(fitting, self._quantity.unit)
        self.notes["unit"] = _NO_UNIT(heading=repr(self.column.heading), unit=unit.name)
        return unit

    def _graded(self, numbers: Floats, unit: Unit, frame: pl.DataFrame) -> Floats:
        values = numbers * unit.times + unit.plus
        if unit.saturation:
            factor, self.notes["saturation"] = milligrams_per_percent(
                lambda channel: self._of_water(channel, frame)
            )
            values = values * factor
        values = np.where((values >= BELOW_ZERO) & (values < 0), 0, values)
        return graded(self.column.symptom, self.column.symptom.scales[0], values)

    def _of_water(self, channel: str, frame: pl.DataFrame) -> Floats | None:
        if channel not in self._water:
            return None
        place, unit = self._water[channel]
        numbers = to_numbers(_plain(frame.to_series(place)), self._decimal_mark).to_numpy()
        values, (low, high) = numbers * unit.times + unit.plus, SOUND[channel]
        # Exactly 0 is what a failed probe gives.
        is_sound = (values >= low) & (values <= high) & (numbers != 0)
        return np.where(is_sound, values, _ASSUMED[channel]) if is_sound.any() else None

    def _note_unread(self, cell: str) -> None:
        self.notes.setdefault(
            "unread", _UNREAD(heading=repr(self.column.heading), cell=repr(cell[:40]))
        )


def _plain(cells: pl.Series) -> pl.Series:
    return cells if cells.dtype.is_numeric() else as_text(cells)
