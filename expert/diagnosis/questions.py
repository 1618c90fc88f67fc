"""Which question is worth asking next.

Finding a fault is a search, and a search is cheapest when it looks first where the chance of
success for the effort is greatest.
"""

from collections import Counter, defaultdict
from collections.abc import Collection

from expert.diagnosis.single import Diagnosis
from expert.kb import Rule, Symptom
from expert.kb.fuzzy import BAND_EDGES, HOLDS


def live_rules(diagnosis: Diagnosis, unanswerable: Collection[Symptom]) -> list[Rule]:
    """The rules that further answers could fire, so as to list a fault or raise its band."""
    degrees = diagnosis.degrees
    live = []
    for rule in diagnosis.kb.rules:
        strengths = [diagnosis.strength(condition) for condition in rule.conditions]
        ceiling = min((strength for strength in strengths if strength is not None), default=1)
        crosses = any(degrees[rule.fault_code] < e <= ceiling for e in BAND_EDGES if e >= HOLDS)
        answerable = not any(condition.symptom in unanswerable for condition in rule.conditions)
        if None in strengths and crosses and answerable:
            live.append(rule)
    return live


def leads(diagnosis: Diagnosis, rules: list[Rule]) -> list[Rule]:
    """The rules that a complaint has begun to fulfil."""
    return [
        rule
        for rule in rules
        if any(c.details.is_complaint and diagnosis.truth(c) for c in rule.conditions)
    ]


def best_question(diagnosis: Diagnosis, unanswerable: Collection[Symptom]) -> Symptom | None:
    """Follow up a complaint if one leads anywhere; otherwise search for a new one."""
    kb = diagnosis.kb
    live = live_rules(diagnosis, unanswerable)
    begun = leads(diagnosis, live)
    rule_counts = Counter(rule.fault for rule in kb.rules)
    share = {fault.name: fault.prior / max(rule_counts[fault.name], 1) for fault in kb.faults}
    chance: dict[Symptom, float] = defaultdict(float)
    for rule in begun or live:
        unknown = [c for c in rule.conditions if c.symptom not in diagnosis.memberships]
        # Healthy surroundings are found at most nodes, so they are no way to start a search.
        telling = [] if begun else [c for c in unknown if c.details.is_complaint]
        for condition in telling or unknown:
            chance[condition.symptom] += share[rule.fault]
    if chance:
        return max(chance, key=lambda symptom: chance[symptom] / symptom.effort)
    # No fault is left to find, but an answer could still bring a warning for the fish.
    unasked = (c.symptom for c in kb.warning_conditions if diagnosis.truth(c) is None)
    return next((symptom for symptom in unasked if symptom not in unanswerable), None)
