from itertools import combinations
from statistics import mean

import oracle
import pytest

from expert import Interview, diagnose
from expert.diagnosis.saved import load_interview, save_interview

CONTEXT = {("X3", "high"), ("X4", "high"), ("X14", "yes")}


def found(interview):
    return {finding.name for finding in interview.diagnosis().faults}


def questions_to_find(faults, truth, complaint=None):
    interview = Interview()
    if complaint:
        interview.answer(complaint, truth[complaint])
    asked = 0
    while not faults <= found(interview):
        symptom = interview.next_question()
        interview.answer(symptom.code, truth.get(symptom.code, symptom.normal.name))
        asked += 1
    return asked


def test_any_single_fault_is_found_in_seven_questions_on_average():
    counts = [[questions_to_find({f}, rule) for rule in oracle.rules_of(f)] for f in oracle.FAULTS]
    assert mean(map(mean, counts)) <= 7


def test_after_one_complaint_it_takes_one_question_on_average():
    def after_complaint(fault, rule):
        complaints = [code for code, level in rule.items() if (code, level) not in CONTEXT]
        return mean(questions_to_find({fault}, rule, code) for code in complaints)

    assert mean(mean(after_complaint(f, r) for r in oracle.rules_of(f)) for f in oracle.FAULTS) <= 1


def test_two_faults_are_both_found_if_the_user_goes_on():
    counts = []
    for pair in combinations(oracle.FAULTS, 2):
        first, second = oracle.rules_of(pair[0])[-1], oracle.rules_of(pair[1])[0]
        if all(second.get(code, level) == level for code, level in first.items()):
            counts.append(questions_to_find(set(pair), first | second))
    assert len(counts) > 70
    assert max(counts) <= 22


@pytest.mark.parametrize("seed", range(8))
def test_every_question_can_matter_and_none_that_can_is_left_out(seed):
    (truth,) = oracle.random_states(1, seed, between=0, unknown=0.15)
    whole = {f"X{n}": value for n, value in enumerate(truth, 1)}
    interview, given = Interview(), {}
    while symptom := interview.next_question():
        assert symptom.code not in given
        could_fire = [
            rule
            for fault in set(oracle.FAULTS) - found(interview)
            for rule in oracle.rules_of(fault)
            if symptom.code in rule
            and all(
                given[c] == oracle.state(**rule)[int(c[1:]) - 1] for c in rule.keys() & given.keys()
            )
        ]
        assert could_fire or symptom.code == "X1"  # Oxygen can still bring its warning.
        given[symptom.code] = whole[symptom.code]
        interview.answer(symptom.code, whole[symptom.code])
    assert found(interview) == {finding.name for finding in diagnose(whole).faults}


def test_the_dashboard_comes_before_a_measurement():
    interview, order = Interview(), []
    while symptom := interview.next_question():
        order.append(symptom.name)
        interview.answer(symptom.code, symptom.normal.name)
    assert order.index("battery_unstable") < order.index("battery_voltage")
    assert order.index("solar_unstable") < order.index("solar_voltage")
    assert interview.diagnosis().verdict.name == "ALL_CLEAR"


def test_a_flat_battery_is_not_settled_before_its_rivals_are_checked():
    interview = Interview()
    interview.answer("offline", True)
    interview.answer("X3", "high")
    assert (interview.settled, interview.next_question().code) == (False, "X4")
    interview.answer("X4", None)
    assert interview.settled
    assert "signal_strength" in interview.diagnosis().unknown
    interview.back()
    assert interview.next_question().code == "X4"


def test_repairs_move_on_to_the_rival_and_one_success_clears_both():
    interview = Interview()
    for code, value in {"X5": 1, "X3": "high", "X4": "high", "X13": 1}.items():
        interview.answer(code, value)
    tried = []
    while (repair := interview.next_repair()).fault.code != "Y3":
        tried.append(repair.fault.code)
        interview.report(repair, False)
    assert tried == ["Y10", "Y10"]
    interview.report(repair, True)
    assert [fault.code for fault in interview.unmended()] == ["Y5"]


def test_a_saved_interview_comes_back_whole(tmp_path):
    interview = Interview()
    for code, value in {"X5": True, "X3": None, "X10": "12,0 V lead_acid_12v", "X1": 0.3}.items():
        interview.answer(code, value)
    interview.report(interview.next_repair(), False)
    save_interview(interview, tmp_path / "saved.json")
    again = load_interview(tmp_path / "saved.json")
    assert again.diagnosis().memberships == interview.diagnosis().memberships
    assert again.next_question() == interview.next_question()
    assert again.next_repair() == interview.next_repair()
