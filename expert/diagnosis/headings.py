"""Finds the symptoms among a table's headings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import lru_cache

from expert.base.errors import ExpertError
from expert.base.messages import Message, sentences
from expert.base.names import fold
from expert.diagnosis.complaints import words_of
from expert.farm.headings import Column, HeadingReader
from expert.kb import KnowledgeBase, Symptom

_IN_BRACKETS = re.compile(r"(.+?)\s*[(\[](.+)[)\]]")
_NOT_READ = Message(
    "table.not_read", "The column {heading} is not read as a symptom. Did you mean {name}?"
)
_SECOND = Message("table.second_column", "The column {heading} is not read: {first} gives {name}.")

_TWO_COLUMNS = Message("error.two_columns", "The columns {first} and {second} both give {symptom}.")
_REMOVE_ONE = Message("error.remove_one", "Remove or rename one.")
_NO_SYMPTOM = Message("error.no_symptom", "No column names a symptom.")
_HEAD_THEM = Message(
    "error.head_them",
    "Head them by code or name, such as {code} or {name}; `expert rules` lists them. "
    "For readings, use `expert scan`.",
)


@dataclass(frozen=True)
class SymptomColumn:
    place: int
    heading: str
    symptom: Symptom
    by_code: bool
    unit: str = ""  # From the heading; its numbers are then readings.
    channel: Column | None = None  # For oxygen: what a scan would make of the heading.
    is_named: bool = True  # It is the symptom's own column, and so does not pass through.

    @property
    def is_exact(self) -> bool:
        return self.by_code or fold(self.heading) == fold(self.symptom.name)


def column_for(kb: KnowledgeBase, heading: str, place: int = 0) -> SymptomColumn | None:
    """The symptom in `X5`, `offline`, `Node offline`, `X5 (offline)` or `Oxygen (mg/L)`."""
    if symptom := kb.find_symptom(heading):
        return SymptomColumn(place, heading, symptom, symptom.has_code(heading))
    words = re.findall(r"[^\W_]+", heading)
    for code, rest in [(words[0], words[1:]), (words[-1], words[:-1])] if words else []:
        if (symptom := kb.find_symptom(" ".join(rest))) and symptom.has_code(code):
            return SymptomColumn(place, heading, symptom, by_code=True)
    if (match := _IN_BRACKETS.fullmatch(heading)) and (symptom := kb.find_symptom(match[1])):
        unit = match[2].strip()
        if any(scale.takes(unit.partition(" ")[0]) for scale in symptom.scales):
            return SymptomColumn(place, heading, symptom, by_code=False, unit=unit)
        if symptom.has_code(match[1]) or fold(unit).partition("/")[0] in symptom.aliases:
            return SymptomColumn(place, heading, symptom, symptom.has_code(match[1]))
    return None


def channel_column(kb: KnowledgeBase, heading: str) -> Column | None:
    """The channel that a scan would find under this heading."""
    column = _reader(kb).column(heading)
    return column if isinstance(column, Column) else None


def names_a_symptom(kb: KnowledgeBase, heading: str) -> bool:
    return bool(column_for(kb, heading) or _oxygen_column(kb, heading, 0))


def named_columns(kb: KnowledgeBase, headings: Sequence[str]) -> list[SymptomColumn]:
    """A column for each symptom, and then every further one that holds oxygen.

    Where a symptom has a column under its code or name, a looser match passes through.
    """
    matches = [c for place, text in enumerate(headings) if (c := column_for(kb, text, place))]
    taken = {c.place for c in matches if c.by_code or not _is_warned_of(c.symptom)}
    free = ((text, place) for place, text in enumerate(headings) if place not in taken)
    oxygen = {c.place: c for text, place in free if (c := _oxygen_column(kb, text, place))}
    found: dict[Symptom, SymptomColumn] = {}
    for column in sorted(matches, key=lambda column: not column.is_exact):
        first = found.setdefault(column.symptom, column)
        is_rival = first.is_exact == column.is_exact
        if first is not column and is_rival and (column.is_exact or column.place not in oxygen):
            raise ExpertError(
                _TWO_COLUMNS(
                    first=repr(first.heading),
                    second=repr(column.heading),
                    symptom=column.symptom.name,
                ),
                mend=_REMOVE_ONE,
            )
    if not (found or oxygen):
        hints = look_alikes(kb, headings, [])
        raise ExpertError(
            _NO_SYMPTOM,
            mend=sentences(*hints)
            if hints
            else _HEAD_THEM(code=kb.symptoms[0].code, name=kb.symptoms[0].name),
        )
    own = [
        replace(oxygen.pop(column.place), is_named=True) if column.place in oxygen else column
        for column in found.values()
    ]
    return [*own, *oxygen.values()]


def bare_columns(kb: KnowledgeBase, width: int) -> list[SymptomColumn]:
    if width not in (needed := len(kb.numbered.symptoms), len(kb.symptoms)):
        raise ExpertError(
            f"With no names, the table needs {needed} columns, and it has {width}.",
            mend="Give every symptom in the order of the codes, or head the columns.",
        )
    return [
        SymptomColumn(place, s.code, s, by_code=True) for place, s in enumerate(kb.symptoms[:width])
    ]


def look_alikes(
    kb: KnowledgeBase, headings: Sequence[str], columns: Sequence[SymptomColumn]
) -> list[Message]:
    """A hint for each unread heading that looks like a symptom."""
    read, first_of = {c.place for c in columns}, {c.symptom: c.heading for c in reversed(columns)}
    hints = []
    for place, heading in enumerate(headings):
        if place not in read and (symptom := likely_symptom(kb, heading)):
            values = {"heading": repr(heading), "name": repr(symptom.name)}
            first = first_of.get(symptom)
            hints.append(_SECOND(first=repr(first), **values) if first else _NOT_READ(**values))
    return hints


def likely_symptom(kb: KnowledgeBase, heading: str) -> Symptom | None:
    """The symptom that was probably meant by a heading that names none."""
    return _resembled(kb, heading) or _measured(kb, heading)


def _resembled(kb: KnowledgeBase, heading: str) -> Symptom | None:
    """The symptom whose name the heading misspells, or holds among other words."""
    heading = heading[:100]
    keys = {fold(key): s for s in kb.symptoms for key in (s.label, *s.other_names, s.name)}
    if close := get_close_matches(fold(heading), keys, 1, 0.8):
        return keys[close[0]]
    words = words_of(heading)
    keys |= {fold(symptom.code): symptom for symptom in kb.symptoms}
    held = [key for key in keys if words_of(key) and words_of(key) <= words]
    return keys[max(held, key=len)] if held else None


def _measured(kb: KnowledgeBase, heading: str) -> Symptom | None:
    """The symptom that grades readings of the heading's channel."""
    if not (column := channel_column(kb, heading)):
        return None
    own = {s: channel_column(kb, s.name) for s in kb.symptoms if s.scales}
    ranks = {s: one.rank for s, one in own.items() if one and one.quantity is column.quantity}
    return min(ranks, key=ranks.__getitem__, default=None)


def _oxygen_column(kb: KnowledgeBase, heading: str, place: int) -> SymptomColumn | None:
    channel = channel_column(kb, heading)
    if not (channel and channel.quantity.vital and (symptom := _measured(kb, heading))):
        return None
    if _resembled(kb, heading) not in (symptom, None):  # Such as a misspelt `do_linear`.
        return None
    return SymptomColumn(place, heading, symptom, by_code=False, channel=channel, is_named=False)


def _is_warned_of(symptom: Symptom) -> bool:
    return any(level.warning for level in symptom.levels.values())


@lru_cache(maxsize=4)
def _reader(kb: KnowledgeBase) -> HeadingReader:
    return HeadingReader(kb.vocabulary)
