"""Turns the cells of a symptom's column into memberships."""

from collections.abc import Callable

import numpy as np
import polars as pl

from expert.base.errors import ExpertError
from expert.base.series import Floats
from expert.diagnosis.equipped import Shown
from expert.diagnosis.headings import SymptomColumn
from expert.diagnosis.wordings import cell_in_english
from expert.kb import Kind, KnowledgeBase, Symptom
from expert.kb.equipment import Equipment
from expert.kb.values import first_misfit, misfit_error, read_answer

Locate = Callable[[int, ExpertError], ExpertError]  # Says in which row a mistake stands.


def as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration, pl.Object):
        cells = pl.Series([None if cell is None else str(cell) for cell in cells.to_list()])
    return cells.cast(pl.String)


def _check(column: SymptomColumn, numbers: Floats, locate: Locate) -> None:
    if (row := first_misfit(column.symptom, numbers, by_code=column.by_code)) is not None:
        error = misfit_error(column.symptom, numbers[row], by_code=column.by_code)
        raise locate(row, error)


def read_word(
    kb: KnowledgeBase, symptom: Symptom, word: str, equipment: Equipment, *, by_code: bool
) -> tuple[float, Equipment]:
    """`read_answer`, which here takes a level in any language too."""
    try:
        return read_answer(symptom, word, equipment, by_code=by_code)
    except ExpertError:
        if (english := cell_in_english(kb, word)) not in ("?", *symptom.aliases):
            raise
    return read_answer(symptom, english, equipment, by_code=by_code)


def read_cells(
    kb: KnowledgeBase, column: SymptomColumn, cells: pl.Series, locate: Locate, equipment: Equipment
) -> tuple[Floats, Shown]:
    """The memberships on this equipment's scales, and what the cells show of the equipment."""
    if cells.dtype == pl.Float32:
        cells = cells.cast(pl.Float64).round(6)
    if column.unit:
        text = cells.cast(pl.String)
        cells = (text + f" {column.unit}").zip_with(text.str.contains(r"^[-+\d.,]*\d$"), text)
    if cells.dtype.is_numeric() or (
        cells.dtype == pl.Boolean and column.symptom.kind is Kind.YES_NO
    ):
        numbers = cells.cast(pl.Float64).to_numpy()
        _check(column, numbers, locate)
        return numbers, {}
    text = as_text(cells)
    as_numbers = text.cast(pl.Float64, strict=False)
    words = _words(text, as_numbers)
    if any("," in word for word in words):  # No membership has thousands to mark.
        as_numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        words = _words(text, as_numbers)
    numbers = as_numbers.to_numpy()
    _check(column, numbers, locate)
    if not words:
        return numbers, {}
    answers = []
    for word in words:
        try:
            answers.append(read_word(kb, column.symptom, word, equipment, by_code=column.by_code))
        except ExpertError as error:
            raise locate((text == word).arg_true()[0], error) from None
    places = text.cast(pl.Enum(words), strict=False).to_physical()
    meanings, parts = zip(*answers, strict=True)
    is_word, places = places.is_not_null().to_numpy(), places.fill_null(0)
    shown = {
        part: is_word & np.take([own == part for own in parts], places)
        for part in dict.fromkeys(parts)
        if part != Equipment()
    }
    return np.where(is_word, np.take(meanings, places), numbers), shown


def _words(text: pl.Series, as_numbers: pl.Series) -> list[str]:
    """The distinct cells that are not numbers, in the order in which they first stand."""
    if as_numbers.null_count() == text.null_count():
        return []
    return text.filter(as_numbers.is_null()).drop_nulls().unique(maintain_order=True).to_list()
