"""Many diagnoses as table columns. Text is built once for each distinct answer, not each row."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain, compress

import numpy as np
import polars as pl
from numpy.typing import NDArray

from expert.diagnosis.engine import Flags
from expert.diagnosis.reasons import Reasons, Verdict

Keys = NDArray[np.uint8]  # A row of bytes for each case.

DECIMALS_SHOWN = 4


def result_columns(reasons: Reasons) -> pl.DataFrame:
    kb = reasons.kb
    symptoms, faults = [s.name for s in kb.symptoms], [f.name for f in kb.faults]
    by_place = ["", *faults]
    return pl.DataFrame(
        {
            "faults": _texts(
                reasons.ranking, lambda key: "; ".join([by_place[p] for p in key.rstrip(b"\0")])
            ),
            "advice": _advice(reasons),
            "unexplained": _names(symptoms, reasons.unexplained),
            "check_next": _names(symptoms, reasons.check_next),
            "overruled": _names(faults, reasons.overruled),
            "unobserved": reasons.unknown.sum(axis=0, dtype=np.uint16),
            **{f.code: row for f, row in zip(kb.faults, _shown(reasons), strict=True)},
        }
    )


def _shown(reasons: Reasons) -> NDArray[np.float64]:
    """Rounded down, since rounding up could carry a degree into the next band."""
    scale: int = 10**DECIMALS_SHOWN
    return np.floor(reasons.degrees * scale + 1e-6) / scale


def _advice(reasons: Reasons) -> pl.Series:
    kb = reasons.kb
    warnings, verdicts = kb.warning_conditions, list(Verdict)
    when = list(dict.fromkeys(c for f in kb.faults for step in f.advice for c in step.when))
    flags = [*map(reasons.warned, warnings), *map(reasons.held, when)]
    signs = _packed(np.array(flags, bool).reshape(len(flags), len(reasons.ranking)))

    @cache
    def steps_by_place(packed_signs: bytes) -> list[list[str]]:
        bits = _unpacked(packed_signs)
        held = set(compress(when, bits[len(warnings) :]))
        warned = [condition.details.warning for condition in compress(warnings, bits)]
        return [warned, *([s.text for s in f.steps(held.__contains__)] for f in kb.faults)]

    def describe(key: bytes, width: int = signs.shape[1]) -> str:
        steps = steps_by_place(key[1 : 1 + width])
        ranked = map(steps.__getitem__, key[1 + width :].rstrip(b"\0"))
        distinct = dict.fromkeys(chain(steps[0], *ranked))
        return " ".join([*distinct, verdicts[key[0]].value]).rstrip()

    return _texts(np.hstack([reasons.verdicts[:, None], signs, reasons.ranking]), describe)


def _names(names: Sequence[str], flags: Flags) -> pl.Series:
    return _texts(_packed(flags), lambda key: "; ".join(compress(names, _unpacked(key))))


def _packed(flags: Flags) -> Keys:
    """Eight rows of flags to a byte. `np.packbits` is far slower along this axis."""
    packed = np.zeros((len(flags) // 8 + 1, flags.shape[1]), np.uint8)
    for row, flag in enumerate(flags.view(np.uint8)):
        packed[row // 8] |= flag * np.uint8(1 << row % 8)
    return packed.T


_BITS = [[byte >> bit & 1 for bit in range(8)] for byte in range(256)]


def _unpacked(key: bytes) -> list[int]:
    return list(chain.from_iterable(map(_BITS.__getitem__, key)))


def _texts(keys: Keys, describe: Callable[[bytes], str]) -> pl.Series:
    """`describe` of each case's key; null where that is empty."""
    cases, width = keys.shape
    padded = np.zeros((cases, -(-width // 8) * 8), np.uint8)
    padded[:, :width] = keys
    words = pl.DataFrame({str(place): word for place, word in enumerate(padded.view(np.uint64).T)})
    first = words.with_row_index().select(pl.first("index").over(words.columns))["index"].to_numpy()
    is_first = first == np.arange(cases)
    distinct = keys[is_first].tobytes()
    texts = [describe(distinct[at : at + width]) or None for at in range(0, len(distinct), width)]
    return pl.Series(texts, dtype=pl.String).gather((is_first.cumsum(dtype=np.uint32) - 1)[first])
