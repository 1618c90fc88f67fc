"""All that is worked out for one top event."""

import math
from dataclasses import dataclass
from itertools import islice

from expert.faulttree.cutsets import count, likeliest_first
from expert.faulttree.decision import decision_diagram
from expert.faulttree.exclusive import ExclusiveModel, Groups, without_clashes
from expert.faulttree.minimal import minimal_solutions
from expert.faulttree.model import FaultTree
from expert.faulttree.probability import Importance, quantify


@dataclass(frozen=True)
class CutSet:
    events: list[str]
    probability: float | None


@dataclass(frozen=True)
class Analysis:
    """If `unquantified` names any basic event, there are cut sets but no probabilities."""

    tree: FaultTree
    basic_events: list[str]
    unquantified: list[str]
    cut_set_count: int
    cut_sets: list[CutSet]  # The likeliest, or without probabilities the smallest.
    probability: float | None
    importance: list[Importance]  # By falling Fussell-Vesely.


def analyze(tree: FaultTree, *, listed: int = 10, exclusive: Groups = ()) -> Analysis:
    """Basic events are independent, but for those within one of the `exclusive` groups.

    >>> from expert.faulttree.model import Event, Gate
    >>> tree = FaultTree("pumps", "dry")
    >>> tree.add("dry", Event("No flow", Gate.AND), ["main", "spare"])
    >>> tree.add("main", Event("Main pump", probability=0.5))
    >>> tree.add("spare", Event("Spare pump", probability=0.25))
    >>> analyze(tree).probability
    0.125
    """
    logic = without_clashes(tree, exclusive) if exclusive else tree
    function = decision_diagram(logic, logic.top)
    family = minimal_solutions(function)
    chances = tree.chances()
    unquantified = [event for event in family.events if event not in chances]
    top, importance = None, list[Importance]()
    if unquantified:
        chances = {}
    elif exclusive:
        top, importance = ExclusiveModel(tree, exclusive).quantify(chances)
    else:
        top, importance = quantify(function, chances)
    if top:  # Rounded, so that events of equal weight keep the tree's order.
        importance.sort(key=lambda measures: -float(f"{measures.fussell_vesely:.9e}"))

    places = {event: place for place, event in enumerate(family.events)}
    cut_sets = []
    for members in islice(likeliest_first(family, chances), listed):
        events = sorted(members, key=places.__getitem__)
        chance = None if unquantified else math.prod((chances[e] for e in events), start=1.0)
        cut_sets.append(CutSet(events, chance))
    return Analysis(tree, family.events, unquantified, count(family), cut_sets, top, importance)
