"""From a function to its minimal solutions, as a zero-suppressed diagram (Minato 1993).

In such a diagram a choice reads: each set of the first row joined to each of the second, and
also the sets of the third. As Rauzy (1993) shows, the minimal solutions that need a variable are
those of the branch where it holds, less any that contain a solution of the other branch.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from oxidd.util import DDMemoryError
from oxidd.zbdd import ZBDDManager

from expert.faulttree.decision import MAX_WORKING_NODES, Diagram, TooLarge, as_rows
from expert.faulttree.formula import FALSE, TRUE, Choice
from expert.faulttree.model import Gate

MAX_COMPARISONS = 8_000_000


def minimal_solutions(function: Diagram) -> Diagram:
    if not function.nodes:  # The formula's own rows read the same either way.
        return function
    if any(logic.gate in (Gate.NOT, Gate.XOR) for logic in function.formula.gates.values()):
        return _by_containment(function)
    # A manager reserves all its room and frees it late, so many small trees must not each take it.
    modest = 256 * (len(function.nodes) + len(function.order))
    for room in sorted({min(modest, MAX_WORKING_NODES), MAX_WORKING_NODES}):
        with suppress(DDMemoryError):
            return _by_difference(function, room)
    raise TooLarge(f"{MAX_WORKING_NODES:,} working nodes")


def _by_difference(function: Diagram, room: int) -> Diagram:
    """Where no event can undo the top event, one minimal solution can contain another only by
    being equal to it. Plain set difference then suffices, and OxiDD has that built in.
    """
    manager = ZBDDManager(room, 4 * len(function.nodes) + 1024, 1)
    numbers = manager.add_vars(len(function.order))
    alone = dict(zip(function.order, map(manager.singleton, numbers), strict=True))
    sets = {FALSE: manager.empty(), TRUE: manager.base()}
    for row, (test, high, low) in enumerate(function.nodes, function.formula.rows):
        sets[row] = alone[test].make_node(sets[low].imp_strict(sets[high]), sets[low])
    return as_rows(function.formula, function.order, sets[function.root], sets[FALSE], sets[TRUE])


def _by_containment(function: Diagram) -> Diagram:
    """Rauzy's `without` operation, which OxiDD lacks."""
    first_row = function.formula.rows
    level = {variable: place for place, variable in enumerate(function.order)}
    nodes: list[Choice] = []
    rows: dict[Choice, int] = {}
    known: dict[int, int] = {}

    def node(test: int, high: int, low: int) -> int:
        if high == FALSE:
            return low
        if (choice := (test, high, low)) not in rows:
            rows[choice] = first_row + len(nodes)
            nodes.append(choice)
        return rows[choice]

    def without(sets: int, smaller: int) -> int:
        if smaller in (TRUE, sets):
            return FALSE
        if smaller == FALSE or sets in (FALSE, TRUE):
            return sets
        if (key := sets << 32 | smaller) not in known:
            if len(known) > MAX_COMPARISONS:
                raise TooLarge(f"{MAX_COMPARISONS:,} comparisons under NOT and XOR gates")
            test, high, low = nodes[sets - first_row]
            other, other_high, other_low = nodes[smaller - first_row]
            if level[other] < level[test]:
                known[key] = without(sets, other_low)
            elif level[other] > level[test]:
                known[key] = node(test, without(high, smaller), without(low, smaller))
            else:
                high = without(without(high, other_high), other_low)
                known[key] = node(test, high, without(low, other_low))
        return known[key]

    solutions = {FALSE: FALSE, TRUE: TRUE}
    with _deeper_recursion(2 * len(level)):
        for row, (test, high, low) in enumerate(function.nodes, first_row):
            solutions[row] = node(test, without(solutions[high], solutions[low]), solutions[low])
    return Diagram(function.formula, function.order, nodes, solutions[function.root])


@contextmanager
def _deeper_recursion(calls: int) -> Iterator[None]:
    """Safe since Python 3.11, in which calls between Python functions use no C stack."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + calls)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
