"""Basic events that exclude each other, such as two levels of one symptom."""

from collections.abc import Mapping, Sequence

from expert.faulttree.decision import decision_diagram
from expert.faulttree.model import Event, FaultTree, Gate
from expert.faulttree.probability import Importance, probability

Groups = Sequence[Sequence[str]]


def without_clashes(tree: FaultTree, groups: Groups) -> FaultTree:
    """A tree with the same cut sets, less those that hold two events of one group."""
    guarded = _copy(tree, "\0possible")
    guards = []
    for number, group in enumerate(groups):
        guards.append(f"\0no clash {number}")
        guarded.add(f"\0clash {number}", Event("", Gate.AT_LEAST, 2), list(group))
        guarded.add(guards[-1], Event("", Gate.NOT), [f"\0clash {number}"])
    guarded.add(guarded.top, Event(tree.event(tree.top).label, Gate.AND), [tree.top, *guards])
    return guarded


class ExclusiveModel:
    """Exact figures where groups are independent, and at most one event of each occurs.

    Each event of a group is rewritten as "none before it occurred, and its own coin came up",
    and the coins are independent.
    """

    def __init__(self, tree: FaultTree, groups: Groups) -> None:
        self._groups = groups
        coined = _copy(tree, tree.top)
        for group in groups:
            for place, event in enumerate(group):
                coined.add(_coin(event), Event(""))
                coined.add(f"\0not {event}", Event("", Gate.NOT), [_coin(event)])
                earlier = [f"\0not {other}" for other in group[:place]]
                coined.add(event, Event("", Gate.AND), [*earlier, _coin(event)])
        self._function = decision_diagram(coined, tree.top)

    def probability(self, chances: Mapping[str, float]) -> float:
        coins = dict(chances)
        for group in self._groups:
            left = 1.0
            for event in group:
                chance = chances[event]
                coins[_coin(event)] = chance and chance / max(left, chance)
                left -= chance
        return probability(self._function, coins)

    def quantify(self, chances: Mapping[str, float]) -> tuple[float, list[Importance]]:
        top = self.probability(chances)
        return top, [self._importance(event, chances, top) for event in chances]

    def _importance(self, event: str, chances: Mapping[str, float], top: float) -> Importance:
        rivals = next((group for group in self._groups if event in group), ())
        rest = 1 - chances[event]
        given = {**chances, **dict.fromkeys(rivals, 0.0), event: 1.0}
        given_not = {**chances, **{rival: chances[rival] / rest for rival in rivals}, event: 0.0}
        birnbaum = self.probability(given) - self.probability(given_not)
        return Importance.of(event, chances[event], top, birnbaum)


def _coin(event: str) -> str:
    return f"\0coin {event}"


def _copy(tree: FaultTree, top: str) -> FaultTree:
    copy = FaultTree(tree.name, top)
    copy.graph.update(tree.graph)
    return copy
