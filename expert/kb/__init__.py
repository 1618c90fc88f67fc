"""Load, check and compile the knowledge base."""

from expert.kb.load import copy_kb, load_kb
from expert.kb.model import Condition, Fault, Kind, KnowledgeBase, Rule, Symptom

__all__ = ["Condition", "Fault", "Kind", "KnowledgeBase", "Rule", "Symptom", "copy_kb", "load_kb"]
