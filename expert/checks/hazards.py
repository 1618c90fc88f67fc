"""Reads `hazards.yaml`: when the water itself counts as bad, and what is then said."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from expert.base.messages import Message
from expert.base.yamlfile import Entry, Mistakes
from expert.checks.limits import read_limit
from expert.checks.sentences import Sentences
from expert.diagnosis.single import UNWATCHED
from expert.kb import KnowledgeBase

LOW_OXYGEN = "low_oxygen"

_SPELL = "lasts apart"
# Each hazard's numbers, and the sentences that it has beyond a title, evidence and next check.
_KEYS = {
    LOW_OXYGEN: (
        f"limit deep {_SPELL}",
        "estimated just_begun dips weather lately doubt meter meter_untimed allowed measured_step",
    ),
    "unusual_oxygen": (f"share limit usual_of {_SPELL}", ""),
    "falling_oxygen": ("within near within_if_near", ""),
    "ammonia": (f"assumed_ph assumed_temperature {_SPELL}", "measured assumed"),
    **dict.fromkeys(["ph_high", "ph_low", "too_warm", "too_cold"], (_SPELL, "")),
    "sudden_cold": (f"stress danger usual_of {_SPELL}", ""),
}


@dataclass(frozen=True, eq=False)
class Hazard:
    """One way in which water harms the stock."""

    name: str
    numbers: Mapping[str, float]  # Durations are in seconds.
    wording: Mapping[str, Message]
    advice: tuple[Message, ...]
    advice_afterwards: tuple[Message, ...]


@dataclass(frozen=True)
class Hazards:
    """Every hazard, as `hazards["low_oxygen"]`, and what is said where a probe is suspect too."""

    by_name: Mapping[str, Hazard]
    doubt: Message
    water_first: Message
    unwatched: Message  # The questionnaire's sentence, unless a base of 0.1.0 has its own.

    def __getitem__(self, name: str) -> Hazard:
        return self.by_name[name]


def read_hazards(
    kb: KnowledgeBase, mistakes: Mistakes, oxygen: Entry, sentences: Sentences
) -> Hazards:
    """`oxygen` is the block of that name in checks.yaml, where 0.1.0 kept low oxygen."""
    top = kb.read_file("hazards.yaml", mistakes).fields(
        required=["version", "doubt", "water_first", "hazards"]
    )
    entries = top["hazards"].fields(required=_KEYS)
    low = entries[LOW_OXYGEN]
    keys = low.mapping() | oxygen.mapping()
    own = keys.pop("unwatched", None)
    is_reworded = own is not None and own.text() != UNWATCHED.text
    entries[LOW_OXYGEN] = replace(low, value=keys)
    return Hazards(
        {name: _hazard(name, entries[name], sentences) for name in _KEYS},
        doubt=sentences.read("hazards.doubt", top["doubt"]),
        water_first=sentences.read("hazards.water_first", top["water_first"]),
        unwatched=sentences.read("hazards.unwatched", own) if own and is_reworded else UNWATCHED,
    )


def _hazard(name: str, entry: Entry, sentences: Sentences) -> Hazard:
    numbers, said = (keys.split() for keys in _KEYS[name])
    said += ["title", "evidence", "cause", "check_next"]
    keys = entry.fields(required=[*numbers, *said, "advice"], optional=["advice_afterwards"])
    advice, afterwards = (
        sentences.steps(f"hazards.{name}.{key}", keys[key])
        for key in ("advice", "advice_afterwards")
    )
    return Hazard(
        name,
        {key: read_limit(keys[key]).number for key in numbers},
        {key: sentences.read(f"hazards.{name}.{key}", keys[key]) for key in said},
        advice,
        afterwards or advice,
    )
