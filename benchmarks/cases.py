"""What confirmed cases teach: better priors on simulated farms, and a rule that was removed.

    python -m benchmarks.cases

A simulated case has one true fault, and shows the conditions of one of that fault's rules. In
`plain` surroundings every other symptom is normal. In `varied` ones the signs of healthy
surroundings (power at the gateway, a strong signal, open water) also hold by chance, as often as
symptoms.yaml says.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from itertools import product
from math import prod

import numpy as np

from expert import Interview, diagnose_batch, learn, load_kb
from expert.cases import Case
from expert.cases.mining import study

KB = load_kb()
NORMAL = {symptom.name: symptom.normal.name for symptom in KB.symptoms}
SURROUNDINGS = [
    condition
    for condition in KB.conditions.values()
    if not condition.details.is_complaint and condition.details is not condition.symptom.normal
]
RULE_COUNTS = Counter(rule.fault for rule in KB.rules)


@cache
def states(rule, varied):
    """Each state that a rule's case can be in, as its abnormal levels, with its chance."""
    own = {condition.symptom: condition.level for condition in rule.conditions}
    free = [condition for condition in SURROUNDINGS if varied and condition.symptom not in own]
    found = []
    for holds in product([False, True], repeat=len(free)):
        pairs = list(zip(free, holds, strict=True))
        levels = own | {c.symptom: c.level for c, held in pairs if held}
        chance = prod(c.details.chance if held else 1 - c.details.chance for c, held in pairs)
        found.append((frozenset((s.name, level) for s, level in levels.items()), chance))
    return found


def outcomes(rule_chances, varied):
    """The whole joint distribution, as {(rule, state): chance}."""
    pairs = zip(KB.rules, rule_chances, strict=True)
    return {(rule, s): p * q for rule, p in pairs for s, q in states(rule, varied)}


def draw(joint, count, rng):
    keys = list(joint)
    return [keys[place] for place in rng.choice(len(keys), count, p=list(joint.values()))]


def random_farm(rng, varied):
    """Fault frequencies, and each fault's mix of rules, are uniform over all that are possible."""
    chances = np.zeros(len(KB.rules))
    for fault, share in zip(KB.faults, rng.dirichlet(np.ones(len(KB.faults))), strict=True):
        own = np.array([rule.fault == fault.name for rule in KB.rules])
        chances[own] = share * rng.dirichlet(np.ones(own.sum()))
    return outcomes(chances, varied)


def first_ranked_right(kb, joint):
    distinct = list({state for _, state in joint})
    rows = [NORMAL | dict(state) for state in distinct]
    ranked = diagnose_batch({name: [row[name] for row in rows] for name in NORMAL}, kb=kb)
    first = dict(zip(distinct, ranked.to_frame()["faults"].str.split("; "), strict=True))
    return sum(p for (rule, state), p in joint.items() if first[state][0] == rule.fault)


def best_possible(joint):
    """By Bayes: in each state, name the fault that is likeliest on this farm."""
    by_state = defaultdict(Counter)
    for (rule, state), chance in joint.items():
        by_state[state][rule.fault] += chance
    return sum(max(faults.values()) for faults in by_state.values())


def question_effort(kb, joint):
    """The mean effort of truthful answers, from no complaint at all to a settled result."""

    def effort_left(interview, possible):
        symptom = interview.next_question()
        if symptom is None or interview.settled:
            return 0
        by_answer = defaultdict(list)
        for levels, chance in possible:
            by_answer[levels[symptom.name]].append((levels, chance))
        total = symptom.effort * sum(chance for _, chance in possible)
        for level, agreeing in by_answer.items():
            interview.answer(symptom.code, level)
            total += effort_left(interview, agreeing)
            interview.back()
        return total

    return effort_left(Interview(kb), [(NORMAL | dict(s), p) for (_, s), p in joint.items()])


def farm_trial(rng, varied):
    """Learn from 100 cases; then take exact expectations over the farm's distribution."""
    joint = random_farm(rng, varied)
    learnt = learn(KB, [Case(r.fault, NORMAL | dict(s)) for r, s in draw(joint, 100, rng)])
    right = [first_ranked_right(kb, joint) for kb in (KB, learnt)]
    return *right, best_possible(joint), *(question_effort(kb, joint) for kb in (KB, learnt))


def removed_rule_trial(removed, rng, *, varied=False, by_fault=False, unknown=0.0):
    """Whether the rule comes back exactly, the false rules, and the cases that bear on it."""
    weights = np.array([1 / RULE_COUNTS[rule.fault] if by_fault else 1 for rule in KB.rules])
    drawn = draw(outcomes(weights / weights.sum(), varied), 200, rng)
    faults = [rule.fault for rule, _ in drawn]
    for place in rng.choice(len(faults), 10, replace=False):
        faults[place] = str(rng.choice([f.name for f in KB.faults if f.name != faults[place]]))
    cases = []
    for fault, (_, state) in zip(faults, drawn, strict=True):
        levels = zip((NORMAL | dict(state)).items(), rng.random(len(NORMAL)), strict=True)
        cases.append(Case(fault, dict(seen for seen, luck in levels if luck >= unknown)))
    lacking = replace(KB, rules=tuple(rule for rule in KB.rules if rule != removed))
    suggested = [(s.rule.fault, set(s.rule.conditions)) for s in study(lacking, cases).suggestions]
    is_back = (removed.fault, set(removed.conditions)) in suggested
    labelled = zip(drawn, faults, strict=True)
    bearing = sum(rule == removed and fault == rule.fault for (rule, _), fault in labelled)
    return is_back, len(suggested) - is_back, bearing


def report_farms(farms, rng):
    print(f"{farms} farms, 100 cases each")
    for name, varied in (("plain", False), ("varied", True)):
        trials = np.array([farm_trial(rng, varied) for _ in range(farms)])
        before, after, best, effort_before, effort_after = trials.T
        print(
            f"  {name}: first-ranked right {before.mean():.1%} -> {after.mean():.1%}, "
            f"best possible {best.mean():.1%}; within 5 points on {(best - after <= 0.05).sum()} "
            f"farms (worst gap {100 * (best - after).max():.1f})\n"
            f"    effort {effort_before.mean():.1f} -> {effort_after.mean():.1f}, "
            f"less on {(effort_after < effort_before).sum()} farms"
        )


def report_rules(repeats, rng):
    print(f"\nEach of {len(KB.rules)} rules removed {repeats} times; 200 cases, 10 labels wrong")
    settings = {
        "rules equally common, plain": {},
        "rules equally common, varied": {"varied": True},
        "rules equally common, plain, 20% of symptoms unknown": {"unknown": 0.2},
        "faults equally common, plain": {"by_fault": True},
    }
    for name, setting in settings.items():
        trials = np.array(
            [[removed_rule_trial(r, rng, **setting) for _ in range(repeats)] for r in KB.rules]
        )
        back, false, bearing = trials.transpose(2, 0, 1)
        print(
            f"  {name}: back in {back.mean():.1%}; {false.mean():.2f} false rules a trial, "
            f"at most one in {(false <= 1).mean():.1%}\n"
            f"    {bearing.mean():.1f} cases bear on the rule; two or more in "
            f"{(bearing >= 2).mean():.1%} of trials, then back in {back[bearing >= 2].mean():.1%}"
        )
        for rule, rate, cases in zip(KB.rules, back.mean(1), bearing.mean(1), strict=True):
            if rate < 0.75:
                print(f"      {rate:4.0%} from {cases:.1f} cases: {rule.in_names}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=2028)
    parser.add_argument("--farms", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()
    report_farms(options.farms, np.random.default_rng([options.seed, 0]))
    report_rules(options.repeats, np.random.default_rng([options.seed, 1]))


if __name__ == "__main__":
    main()
