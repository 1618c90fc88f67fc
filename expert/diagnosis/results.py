"""Many diagnoses as table columns. Text is built once for each distinct answer, not each row."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain, compress

import numpy as np
import polars as pl
from numpy.typing import NDArray

from expert.diagnosis.distinct import distinct_rows
from expert.diagnosis.engine import Flags
from expert.diagnosis.reasons import Reasons, Verdict
from expert.kb import KnowledgeBase

Keys = NDArray[np.uint8]  # A row of bytes for each case.

DECIMALS_SHOWN = 4

_BITS = [[byte >> bit & 1 for bit in range(8)] for byte in range(256)]


def result_columns(reasons: Reasons) -> pl.DataFrame:
    kb = reasons.kb
    symptoms, faults = [s.name for s in kb.symptoms], [f.name for f in kb.faults]
    name_at = ["", *faults].__getitem__
    return pl.DataFrame(
        {
            "faults": _texts(reasons.ranking, lambda key: "; ".join(map(name_at, key))),
            "advice": _advice(reasons),
            "unexplained": _names(symptoms, reasons.unexplained),
            "check_next": _names(symptoms, reasons.check_next),
            "overruled": _names(faults, reasons.overruled),
            "unobserved": reasons.unknown.sum(axis=0, dtype=np.uint16),
            **{f.code: row for f, row in zip(kb.faults, _shown(reasons), strict=True)},
        }
    )


def side_by_side(others: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """The other columns, then the results. One named like a result gets `input_` in front."""
    taken = {*results.columns, *others.columns}
    kept = []
    for column in others:
        name = column.name
        while column.name in results.columns and name in taken:
            name = f"input_{name}"
        kept.append(column.alias(name))
    return pl.DataFrame([*kept, *results])


def _shown(reasons: Reasons) -> NDArray[np.float64]:
    """Rounded down, since rounding up could carry a degree into the next band."""
    scale: int = 10**DECIMALS_SHOWN
    return np.floor(reasons.degrees * scale + 1e-6) / scale


def _advice(reasons: Reasons) -> pl.Series:
    kb = reasons.kb
    flags = [*map(reasons.warned, kb.warning_conditions), *map(reasons.held, kb.advice_conditions)]
    signs = _packed(np.array(flags, bool).reshape(len(flags), len(reasons.ranking)))
    width = 1 + signs.shape[1]

    def describe(key: bytes) -> str:
        warnings, steps_at, verdict = _sentences(kb, key[:width])
        return " ".join(dict.fromkeys(chain(warnings, *map(steps_at, key[width:]), verdict)))

    return _texts(np.hstack([reasons.verdicts[:, None], signs, reasons.ranking]), describe)


@lru_cache(maxsize=4096)
def _sentences(
    kb: KnowledgeBase, key: bytes
) -> tuple[list[str], Callable[[int], list[str]], list[str]]:
    """The warnings, each fault's steps and the verdict, for a verdict's byte and packed signs."""
    verdict, bits = list(Verdict)[key[0] if key else 0].value, _unpacked(key[1:])
    warnings = [condition.details.warning for condition in compress(kb.warning_conditions, bits)]
    held = set(compress(kb.advice_conditions, bits[len(kb.warning_conditions) :]))
    steps = [[step.text for step in fault.steps(held.__contains__)] for fault in kb.faults]
    return warnings, [[], *steps].__getitem__, [verdict] if verdict else []


def _names(names: Sequence[str], flags: Flags) -> pl.Series:
    return _texts(_packed(flags), lambda key: "; ".join(compress(names, _unpacked(key))))


def _packed(flags: Flags) -> Keys:
    """Eight rows of flags to a byte. `np.packbits` is far slower along this axis."""
    packed = np.zeros((len(flags) // 8 + 1, flags.shape[1]), np.uint8)
    for row, flag in enumerate(flags.view(np.uint8)):
        packed[row // 8] |= flag * np.uint8(1 << row % 8)
    return packed.T


def _unpacked(key: bytes) -> list[int]:
    return list(chain.from_iterable(map(_BITS.__getitem__, key)))


def _texts(keys: Keys, describe: Callable[[bytes], str]) -> pl.Series:
    """`describe` of each case's key, less its trailing zeros; null where that is empty."""
    cases, width = keys.shape
    padded = np.zeros((cases, -(-width // 8) * 8), np.uint8)
    padded[:, :width] = keys
    firsts, kinds = distinct_rows([pl.Series(word) for word in padded.view(np.uint64).T])
    distinct = padded[firsts].view(f"S{padded.shape[1]}").ravel().tolist()
    return pl.Series([describe(key) or None for key in distinct], dtype=pl.String).gather(kinds)
