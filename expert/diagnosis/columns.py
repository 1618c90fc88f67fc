"""Finds the symptoms among a table's columns, and turns their cells into memberships."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import polars as pl

from expert.errors import ExpertError
from expert.kb import Kind, KnowledgeBase, Symptom
from expert.kb.fuzzy import Floats
from expert.kb.model import fold
from expert.kb.values import first_misfit, membership_of, misfit_error

Locate = Callable[[int, ExpertError], ExpertError]  # Says in which row a mistake stands.


@dataclass(frozen=True)
class SymptomColumn:
    place: int
    heading: str
    symptom: Symptom
    by_code: bool


def symptom_for(kb: KnowledgeBase, heading: str) -> tuple[Symptom, bool] | None:
    """The symptom that `X5`, `offline` or `X5 (offline)` names, and whether by its code."""
    key = fold(heading)
    if symptom := kb.symptoms_by_key.get(key):
        return symptom, key == fold(symptom.code)
    words = re.sub(r"[\W_]+", "_", key).strip("_")
    for symptom in kb.symptoms:
        code, name = fold(symptom.code), fold(symptom.name)
        if words in (f"{code}_{name}", f"{name}_{code}", name, name.replace("_", "")):
            return symptom, code in words.split("_")
    return None


def named_columns(kb: KnowledgeBase, headings: Sequence[str]) -> list[SymptomColumn]:
    found: dict[Symptom, SymptomColumn] = {}
    for place, heading in enumerate(headings):
        if match := symptom_for(kb, heading):
            first = found.setdefault(match[0], SymptomColumn(place, heading, *match))
            if first.place != place:
                raise ExpertError(
                    f"The columns {first.heading!r} and {heading!r} both give {match[0].name}.",
                    mend="Remove or rename one.",
                )
    if not found:
        raise ExpertError(
            "No column names a symptom.",
            mend=" ".join(near_misses(kb, headings))
            or f"Head them by code or name, such as {kb.symptoms[0].code} or "
            f"{kb.symptoms[0].name}; `expert rules` lists them. For readings, use `expert scan`.",
        )
    return list(found.values())


def bare_columns(kb: KnowledgeBase, width: int) -> list[SymptomColumn]:
    if width != len(kb.symptoms):
        raise ExpertError(
            f"With no names, the table needs {len(kb.symptoms)} columns, and it has {width}.",
            mend="Give every symptom in the order of the codes, or head the columns.",
        )
    return [SymptomColumn(place, s.code, s, by_code=True) for place, s in enumerate(kb.symptoms)]


def near_misses(kb: KnowledgeBase, headings: Sequence[str]) -> list[str]:
    """A hint for each heading that looks like a slip for a symptom that the table lacks."""
    matches = {heading: symptom_for(kb, heading) for heading in headings}
    present = {match[0] for match in matches.values() if match}
    lacking = [fold(symptom.name) for symptom in kb.symptoms if symptom not in present]
    return [
        f"The column {heading!r} is not read as a symptom. Did you mean {close[0]!r}?"
        for heading, match in matches.items()
        if not match and (close := get_close_matches(fold(heading)[:100], lacking, 1, 0.8))
    ]


def read_memberships(
    kb: KnowledgeBase, frame: pl.DataFrame, columns: list[SymptomColumn], locate: Locate
) -> Floats:
    """Symptoms by rows. A blank cell and an absent column are both unknown."""
    memberships = np.empty((len(kb.symptoms), frame.height))
    by_symptom = {column.symptom: column for column in columns}
    for row, symptom in enumerate(kb.symptoms):
        column = by_symptom.get(symptom)
        memberships[row] = (
            _cells(column, frame.to_series(column.place), locate) if column else np.nan
        )
    return memberships


def check_numbers(column: SymptomColumn, numbers: Floats, locate: Locate) -> None:
    if (row := first_misfit(column.symptom, numbers, by_code=column.by_code)) is not None:
        error = misfit_error(column.symptom, numbers[row], by_code=column.by_code)
        raise locate(row, _in_column(column, error))


def _cells(column: SymptomColumn, cells: pl.Series, locate: Locate) -> Floats:
    if cells.dtype == pl.Float32:
        cells = cells.cast(pl.Float64).round(6)
    if cells.dtype.is_numeric() or (
        cells.dtype == pl.Boolean and column.symptom.kind is Kind.YES_NO
    ):
        numbers = cells.cast(pl.Float64).to_numpy()
        check_numbers(column, numbers, locate)
        return numbers
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration, pl.Object):
        cells = pl.Series([None if cell is None else str(cell) for cell in cells.to_list()])
    text = cells.cast(pl.String)
    as_numbers = text.cast(pl.Float64, strict=False)
    if as_numbers.null_count() > text.null_count():  # No membership has thousands to mark.
        as_numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    numbers = as_numbers.to_numpy()
    check_numbers(column, numbers, locate)
    if as_numbers.null_count() == text.null_count():
        return numbers
    words = text.filter(as_numbers.is_null()).drop_nulls().unique(maintain_order=True)
    meanings = []
    for word in words:
        try:
            meanings.append(membership_of(column.symptom, word, by_code=column.by_code))
        except ExpertError as error:
            raise locate((text == word).arg_true()[0], _in_column(column, error)) from None
    return text.replace_strict(
        words, meanings, default=as_numbers, return_dtype=pl.Float64
    ).to_numpy()


def _in_column(column: SymptomColumn, error: ExpertError) -> ExpertError:
    return ExpertError(f"Column {column.heading!r}: {error.problem}", mend=error.mend)
