"""Diagnoses many cases held in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from expert.diagnosis.engine import Engine, EngineName, Flags, engine_for
from expert.diagnosis.reasons import Reasons
from expert.diagnosis.single import Diagnosis
from expert.errors import ExpertError
from expert.kb import KnowledgeBase
from expert.kb.fuzzy import Floats
from expert.kb.values import first_misfit, misfit_error
from expert.sensors.cores import workers

if TYPE_CHECKING:
    import polars as pl

BLOCK_ROWS = 16_384  # Small enough for a block's arrays to stay in the processor's cache.
FEW_ROWS = 1_000  # Too few to pay for threads, and for BLAS to start its own.


@dataclass(frozen=True)
class BatchDiagnosis:
    """Arrays have a row for each case. `result[i]` is one case with its reasons."""

    degrees: Floats
    overruled: Flags  # Where the rules corrected the network.
    memberships: Floats = field(repr=False)  # An array that was passed in is not copied.
    _engine: Engine = field(repr=False)

    @property
    def notice(self) -> str:
        """Why the rules answered alone, if that was not asked for."""
        return self._engine.notice

    def __len__(self) -> int:
        return len(self.degrees)

    def __getitem__(self, row: int) -> Diagnosis:
        return Diagnosis(self._engine, self.memberships[row])

    def to_frame(self) -> "pl.DataFrame":
        """The columns that `expert diagnose` writes."""
        from expert.diagnosis.results import result_columns

        return result_columns(Reasons(self._engine, np.ascontiguousarray(self.memberships.T)))


def diagnose_batch(
    cases: Any, *, kb: KnowledgeBase | None = None, engine: EngineName = "checked"
) -> BatchDiagnosis:
    """Diagnose an array of memberships, a polars or pandas frame, or a dict of columns.

    An array has a column for each symptom, in the order of the codes; NaN is unknown.

    >>> diagnose_batch({"offline": [True, False], "X3": ["low", "low"]}).degrees[:, 0].round()
    array([1., 0.])
    """
    chosen = engine_for(kb, engine)
    is_frame = isinstance(cases, Mapping) or hasattr(cases, "columns")
    memberships = _of_frame(chosen.kb, cases) if is_frame else _of_array(chosen.kb, cases)
    degrees = np.empty((len(chosen.kb.faults), len(memberships)))
    overruled = np.empty(degrees.shape, bool)

    def run(start: int) -> None:
        rows = slice(start, start + BLOCK_ROWS)
        block = np.ascontiguousarray(memberships[rows].T)
        if not is_frame:
            _check(chosen.kb, block, start)
        degrees[:, rows], overruled[:, rows] = chosen.run(block)

    if len(memberships) <= FEW_ROWS:
        run(0)
    else:
        with workers() as pool:
            list(pool.map(run, range(0, len(memberships), BLOCK_ROWS)))
    return BatchDiagnosis(degrees.T, overruled.T, memberships, chosen)


def _of_array(kb: KnowledgeBase, cases: Any) -> Floats:
    try:
        array: Floats = np.asarray(cases, np.float64)
    except (TypeError, ValueError):
        mend = "For words, pass a data frame or a dict of columns."
        raise ExpertError("An array must hold rows of numbers.", mend=mend) from None
    if array.ndim != 2 or array.shape[1] != len(kb.symptoms):
        raise ExpertError(
            f"Expected an array of shape (n, {len(kb.symptoms)}), and got {array.shape}.",
            mend="Give each case a row, with a column for each symptom.",
        )
    return array.round(6) if getattr(cases, "dtype", None) == np.float32 else array


def _check(kb: KnowledgeBase, block: Floats, start: int) -> None:
    for symptom, numbers in zip(kb.symptoms, block, strict=True):
        if (row := first_misfit(symptom, numbers, by_code=True)) is not None:
            raise _in_row(start + row, misfit_error(symptom, numbers[row], by_code=True))


def _of_frame(kb: KnowledgeBase, cases: Any) -> Floats:
    import polars as pl

    from expert.diagnosis.columns import bare_columns, named_columns, read_memberships

    if isinstance(cases, pl.DataFrame):
        headings, series = cases.columns, cases.get_columns()
    else:
        headings = [str(heading) for heading in cases]
        series = [_as_series(cells) for _, cells in cases.items()]
    if len({len(column) for column in series}) > 1:
        raise ExpertError("The columns differ in length.", mend="Fill the short ones with None.")
    is_bare = [h.removeprefix("column_") for h in headings] == list(map(str, range(len(headings))))
    columns = bare_columns(kb, len(headings)) if is_bare else named_columns(kb, headings)
    frame = pl.DataFrame({str(place): column for place, column in enumerate(series)})
    return read_memberships(kb, frame, columns, _in_row).T


def _as_series(cells: Any) -> "pl.Series":
    """Without polars' own conversion from pandas, which needs pyarrow."""
    import polars as pl

    if getattr(getattr(cells, "dtype", None), "kind", "O") in "fiub":
        array = np.asarray(cells)
        if array.dtype != object:
            return pl.Series(array)
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)


def _in_row(row: int, error: ExpertError) -> ExpertError:
    return ExpertError(f"Row {row} (counting from 0): {error.problem}", mend=error.mend)
