"""The answers to "What have you noticed?"."""

import re
from difflib import get_close_matches

from expert.kb import Condition, KnowledgeBase

_FILLERS = {"a", "an", "and", "are", "has", "in", "is", "it", "my", "of", "on", "or", "the", "to"}


def complaints(kb: KnowledgeBase) -> list[Condition]:
    """Every complaint that some rule needs, those that people notice most often first."""
    used = dict.fromkeys(c for rule in kb.rules for c in rule.conditions if c.details.is_complaint)
    return sorted(used, key=lambda c: (not c.details.heard, -c.details.chance / c.symptom.effort))


def matching_complaints(kb: KnowledgeBase, text: str) -> list[Condition]:
    """The complaints that share words with the text, most first, for the user to confirm."""
    typed = words_of(text[:500])
    shared = {}
    for condition in complaints(kb):
        own = words_of(f"{condition} {condition.symptom.label} {condition.details.heard}")
        shared[condition] = sum(bool(get_close_matches(word, own, 1, 0.8)) for word in typed)
    return sorted(filter(shared.__getitem__, shared), key=lambda condition: -shared[condition])


def words_of(text: str) -> set[str]:
    """Chinese has no spaces, so each of its characters counts as a word."""
    return set(re.findall(r"[\u3400-\u9fff]|[^\W_]+", text.casefold())) - _FILLERS
