"""Binary decision diagrams (Bryant 1986), built by OxiDD and handed on as plain rows."""

import operator
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import NamedTuple

from oxidd.bdd import BDDFunction, BDDManager
from oxidd.util import DDMemoryError
from oxidd.zbdd import ZBDDFunction, ZBDDManager

from expert.errors import ExpertError
from expert.faulttree.formula import FALSE, TRUE, Choice, Formula, Logic, simplified
from expert.faulttree.model import FaultTree, Gate
from expert.faulttree.ordering import variable_orders

MAX_WORKING_NODES = 2**24
MAX_FINAL_NODES = 2_000_000
MAX_VARIABLES = 20_000  # OxiDD recurses once a variable, on the caller's stack.

_FIRST_BUDGET = 2**16
_SMALL_ENOUGH = 5_000  # Nodes that take less time to use than another order takes to try.
_OPERATORS = {Gate.AND: operator.and_, Gate.OR: operator.or_, Gate.XOR: operator.xor}


@dataclass(frozen=True)
class Diagram:
    """The rows that `formula.Choice` describes, and the one that stands for the whole."""

    events: list[str]
    choices: list[Choice]
    root: int


class _Attempt(NamedTuple):
    order: list[int]
    gates_done: int
    function: BDDFunction | None


class Decision:
    """The diagram of one event of a tree, from which its probability and cut sets follow."""

    def __init__(self, tree: FaultTree, node: str) -> None:
        self._name = tree.event(node).label or node
        self._formula = formula = simplified(tree, node)
        self._order: list[int] = []
        self.function = Diagram(formula.events, formula.merges, formula.top)
        if formula.gates:
            self._order, function = self._smallest_diagram()
            self.function = self._rows(function, function.manager.false(), function.manager.true())

    def cut_sets(self) -> Diagram:
        """The minimal cut sets, as a zero-suppressed diagram (Minato 1993).

        A choice here reads: the sets of the first row joined to those of the second, and those
        of the third. As Rauzy (1993) shows, the minimal sets that need a variable are those of
        the branch where it holds, less the ones that suffice without it. Where no event can
        undo the top event, "less" is plain set difference.
        """
        if not self._order:
            return self.function
        try:
            is_coherent = {Gate.NOT, Gate.XOR}.isdisjoint(
                logic.gate for logic in self._formula.gates.values()
            )
            source = self.function if is_coherent else self._upward_closure()
            manager = ZBDDManager(MAX_WORKING_NODES, 4 * len(source.choices) + 1024, 1)
            numbers = manager.add_vars(len(self._order))
            alone = dict(zip(self._order, map(manager.singleton, numbers), strict=True))
            sets = {FALSE: manager.empty(), TRUE: manager.base()}
            for row, (test, high, low) in self._own_choices(source):
                sets[row] = alone[test].make_node(sets[low].imp_strict(sets[high]), sets[low])
        except DDMemoryError:
            raise self._too_large(f"{MAX_WORKING_NODES:,} working nodes") from None
        return self._rows(sets[source.root], sets[FALSE], sets[TRUE])

    def _upward_closure(self) -> Diagram:
        """What holds whenever some subset of the events that occurred makes the top event."""
        manager = BDDManager(MAX_WORKING_NODES, 16 * len(self.function.choices) + 1024, 1)
        variables = _variables(manager, self._order)
        closed = {FALSE: manager.false(), TRUE: manager.true()}
        for row, (test, high, low) in self._own_choices(self.function):
            closed[row] = variables[test].ite(closed[high] | closed[low], closed[low])
        return self._rows(closed[self.function.root], closed[FALSE], closed[TRUE])

    def _own_choices(self, diagram: Diagram) -> "enumerate[Choice]":
        return enumerate(diagram.choices[len(self._formula.merges) :], self._formula.rows)

    def _smallest_diagram(self) -> tuple[list[int], BDDFunction]:
        """Race the orders under a growing budget of nodes, so that a bad one costs little."""
        untried = variable_orders(self._formula)
        first = next(untried)
        if len(first) > MAX_VARIABLES:
            raise self._too_large(f"{MAX_VARIABLES:,} variables")
        orders, budget = chain([first], untried), _FIRST_BUDGET
        while budget <= MAX_WORKING_NODES:
            failed, best, least = [], None, 0
            for order in orders:
                attempt = _attempt(self._formula, order, budget)
                if attempt.function is None:
                    failed.append(attempt)
                elif (size := attempt.function.node_count()) < least or best is None:
                    best, least = (order, attempt.function), size
                    if size < _SMALL_ENOUGH:
                        break
            if best:
                return best
            budget *= 4
            failed.sort(key=lambda attempt: -attempt.gates_done)
            orders = chain(attempt.order for attempt in failed[: MAX_WORKING_NODES // budget])
        raise self._too_large(f"{MAX_WORKING_NODES:,} working nodes")

    def _rows(self, root: "BDDFunction | ZBDDFunction", *terminals: object) -> Diagram:
        if root.node_count() > MAX_FINAL_NODES:
            raise self._too_large(f"{MAX_FINAL_NODES:,} nodes")
        rows = dict(zip(terminals, (FALSE, TRUE), strict=True))
        choices = list(self._formula.merges)
        offset = self._formula.rows - len(choices)
        pending = [] if root in rows else [root]
        while pending:
            node = pending[-1]
            high, low = node.cofactors()  # type: ignore[misc]
            if (high_row := rows.get(high)) is None:
                pending.append(high)
            elif (low_row := rows.get(low)) is None:
                pending.append(low)
            else:
                rows[pending.pop()] = offset + len(choices)
                choices.append((self._order[node.node_var() or 0], high_row, low_row))
        return Diagram(self._formula.events, choices, rows[root])

    def _too_large(self, limit: str) -> ExpertError:
        return ExpertError(
            f"{self._name!r} is too tangled to solve exactly: "
            f"its decision diagram passes the limit of {limit}.",
            mend="Analyze its branches one at a time.",
        )


def _variables(manager: BDDManager, order: list[int]) -> dict[int, BDDFunction]:
    return dict(zip(order, map(manager.var, manager.add_vars(len(order))), strict=True))


def _attempt(formula: Formula, order: list[int], budget: int) -> _Attempt:
    manager = BDDManager(budget, budget // 4, 1)
    built = _variables(manager, order)
    # Nothing is freed, so whether the budget suffices never hangs on when OxiDD collects garbage.
    steps: list[BDDFunction] = []
    for done, (node, logic) in enumerate(formula.gates.items()):
        try:
            steps += _gate_steps(manager, logic, [built[child] for child in logic.inputs])
        except DDMemoryError:
            return _Attempt(order, done, None)
        built[node] = steps[-1]
    return _Attempt(order, len(formula.gates), built[formula.top])


def _gate_steps(manager: BDDManager, logic: Logic, inputs: list[BDDFunction]) -> list[BDDFunction]:
    """The partial results of a gate, and last of all the gate itself."""
    # Lowest first, so that each input goes on top of what is built and does not copy it.
    inputs.sort(key=lambda function: -(function.node_level() or 0))
    if logic.gate is Gate.NOT:
        return [~inputs[0]]
    if logic.gate is not Gate.AT_LEAST:
        neutral = manager.true() if logic.gate is Gate.AND else manager.false()
        return list(accumulate(inputs, _OPERATORS[logic.gate], initial=neutral))
    steps = []
    at_least = [manager.true()] + [manager.false()] * logic.minimum
    for seen, function in enumerate(inputs, 1):
        fewest = max(1, logic.minimum - (len(inputs) - seen))  # Fewer could no longer get there.
        for count in range(min(seen, logic.minimum), fewest - 1, -1):
            at_least[count] = function.ite(at_least[count - 1], at_least[count])
            steps.append(at_least[count])
    return steps
