"""The solver against truth tables, and at its limits."""

import math
import random
from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from expert import ExpertError
from expert.faulttree import decision, minimal
from expert.faulttree.analysis import analyze
from expert.faulttree.cutsets import minimal_cut_sets
from expert.faulttree.export import open_psa_xml
from expert.faulttree.model import Event, FaultTree, Gate
from expert.faulttree.openpsa import read_open_psa
from expert.faulttree.truth import truths

COHERENT = [Gate.AND, Gate.OR, Gate.AND, Gate.OR, Gate.AT_LEAST]
seeds = st.integers(0, 2**32)


def random_tree(seed, kinds):
    """Gates over earlier nodes, so that events and gates repeat. A few are house events."""
    rng = random.Random(seed)
    nodes = [f"e{number}" for number in range(rng.randint(3, 7))]
    tree = FaultTree("random", "top")
    for node in nodes:
        tree.add(node, Event(node, probability=rng.choice([0.01, 0.1, 0.3, rng.random() / 3])))
    for node in [*(f"g{number}" for number in range(rng.randint(0, 7))), "top"]:
        gate = rng.choice(kinds)
        pool = nodes[-4:] if node == "top" else nodes
        inputs = rng.sample(pool, 1 if gate is Gate.NOT else rng.choice([1, 2, 2, 3, 3]))
        if gate in (Gate.AND, Gate.OR) and rng.random() < 0.04:
            inputs = []
        minimum = rng.randint(1, len(inputs)) if gate is Gate.AT_LEAST else 0
        tree.add(node, Event(node, gate, minimum), inputs)
        nodes.append(node)
    return tree


def holds(tree, node, occurred):
    event, inputs = tree.event(node), [holds(tree, i, occurred) for i in tree.inputs(node)]
    return {
        None: node in occurred,
        Gate.AND: all(inputs),
        Gate.OR: any(inputs),
        Gate.NOT: not any(inputs),
        Gate.XOR: sum(inputs) % 2 == 1,
        Gate.AT_LEAST: sum(inputs) >= event.minimum,
    }[event.gate]


def worlds(tree, groups):
    """Each set of events that can occur together, with its probability."""
    chances = tree.chances()
    groups = [*groups, *([e] for e in chances if not any(e in group for group in groups))]
    outcomes = [
        [(None, 1 - sum(chances[e] for e in group)), *((e, chances[e]) for e in group)]
        for group in groups
    ]
    return {
        frozenset(event for event, _ in world if event): math.prod(p for _, p in world)
        for world in product(*outcomes)
    }


def check_against_truth_table(tree, groups=()):
    every = worlds(tree, groups)
    failing = {world for world in every if holds(tree, tree.top, world)}
    expected = {world for world in failing if not any(other < world for other in failing)}
    top = sum(every[world] for world in failing)

    found = analyze(tree, listed=1000, exclusive=groups)

    assert found.cut_set_count == len(found.cut_sets) == len(expected)
    assert {frozenset(cut_set.events) for cut_set in found.cut_sets} == expected
    chances = [cut_set.probability for cut_set in found.cut_sets]
    assert chances == pytest.approx(sorted(chances, reverse=True))
    assert found.probability == pytest.approx(top)
    assert len(found.importance) == len(tree.chances())
    for measures in found.importance:
        both = sum(every[world] for world in failing if measures.event in world)
        with_it = both / measures.probability
        without_it = (top - both) / (1 - measures.probability)
        assert measures.birnbaum == pytest.approx(with_it - without_it, abs=1e-12)
        if top:
            assert measures.raw == pytest.approx(with_it / top, abs=1e-9)
            assert measures.fussell_vesely == pytest.approx(1 - without_it / top, abs=1e-9)
            assert 1 / measures.rrw == pytest.approx(without_it / top, abs=1e-9)


@settings(max_examples=300)
@given(seeds, st.sampled_from([COHERENT, list(Gate)]))
def test_every_figure_matches_the_truth_table(seed, kinds):
    check_against_truth_table(random_tree(seed, kinds))


@settings(max_examples=100)
@given(seeds)
def test_exclusive_events_match_the_truth_table(seed):
    tree = random_tree(seed, COHERENT)
    events = list(tree.chances())
    check_against_truth_table(tree, [group for group in (events[:3], events[3:5]) if group[1:]])


@given(seeds)
def test_an_exported_tree_reads_back_the_same(tmp_path_factory, seed):
    tree, path = random_tree(seed, list(Gate)), tmp_path_factory.mktemp("trees") / "tree.xml"
    path.write_text(open_psa_xml({"top": tree}))
    (again,) = read_open_psa(path)
    assert minimal_cut_sets(again, "top", limit=99) == minimal_cut_sets(tree, "top", limit=99)
    assert analyze(again).probability == pytest.approx(analyze(tree).probability)


@given(seeds, st.lists(st.sampled_from([True, False, None]), min_size=7, max_size=7))
def test_a_known_truth_holds_however_the_unknown_events_turn_out(seed, values):
    tree = random_tree(seed, list(Gate))
    observed = {f"e{number}": value for number, value in enumerate(values)}
    truth = truths(tree, observed.get)["top"]
    choices = [[False, True] if value is None else [value] for value in values]
    possible = {
        holds(tree, "top", {f"e{number}" for number, value in enumerate(world) if value})
        for world in product(*choices)
    }
    if truth is None:
        assert any(observed[event] is None for event in tree.chances())
    else:
        assert possible == {truth}


def tree_of(top_gate, gate, groups, chance=0.5):
    tree = FaultTree("test", "top")
    for number, group in enumerate(groups):
        tree.add(f"g{number}", Event("", gate), list(group))
        for event in group:
            tree.add(event, Event(event, probability=chance))
    tree.add("top", Event("top", top_gate), [f"g{number}" for number in range(len(groups))])
    return tree


def test_cut_sets_are_counted_without_being_listed():
    tree = tree_of(Gate.AND, Gate.OR, [(f"a{n}", f"b{n}") for n in range(200)])
    found = analyze(tree, listed=3)
    assert found.cut_set_count == 2**200
    assert found.probability == pytest.approx(0.75**200, rel=1e-12, abs=0)
    assert len({tuple(cut_set.events) for cut_set in found.cut_sets}) == 3
    with pytest.raises(ExpertError, match="more than the limit of 1,000"):
        minimal_cut_sets(tree, "top", limit=1000)


def test_the_limit_itself_is_allowed_and_small_sets_come_first():
    tree = tree_of(Gate.OR, Gate.AND, ["abc", "ad", "e"])
    assert minimal_cut_sets(tree, "top", limit=3) == [{"e"}, {"a", "d"}, {"a", "b", "c"}]


def test_the_opposite_of_a_near_certainty_keeps_its_digits():
    tree = tree_of(Gate.NOT, Gate.OR, [[f"e{n}" for n in range(100)]])
    assert analyze(tree).probability == pytest.approx(0.5**100, rel=1e-12, abs=0)


@pytest.mark.parametrize("last_gate", [Gate.OR, Gate.XOR])
def test_a_deep_tree_needs_no_deep_stack(last_gate):
    tree, depth = FaultTree("deep", "g0"), 3000
    for n in range(depth):
        tree.add(f"e{n}", Event("", probability=0.5))
        gate = last_gate if n == depth - 1 else (Gate.AND, Gate.OR)[n % 2]
        tree.add(f"g{n}", Event("", gate), [f"e{n}", f"g{n + 1}" if n < depth - 1 else "e0"])
    found = analyze(tree, listed=1)
    assert found.cut_set_count == depth // 2
    assert found.probability == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("module", "limit", "value", "words"),
    [
        (decision, "MAX_WORKING_NODES", 2**16, "65,536 working nodes"),
        (decision, "MAX_FINAL_NODES", 100, "100 nodes"),
        (decision, "MAX_VARIABLES", 20, "20 variables"),
        (minimal, "MAX_COMPARISONS", 10, "10 comparisons"),
    ],
)
def test_a_tree_past_a_limit_is_refused(monkeypatch, module, limit, value, words):
    events = [f"e{n}" for n in range(80 if "WORKING" in limit else 24)]
    triples = random.Random(0).sample(list(combinations(events, 3)), 2 * len(events))
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(ExpertError, match=words):
        analyze(tree_of(Gate.XOR, Gate.AND, triples))
