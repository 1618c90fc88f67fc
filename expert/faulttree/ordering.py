"""Orders of variables. The order decides a diagram's size, and no one rule suits every tree."""

from collections import defaultdict
from collections.abc import Iterator

from expert.faulttree.formula import Formula


def variable_orders(formula: Formula) -> Iterator[list[int]]:
    """Depth-first orders, which keep related events together, by five ways to sort the inputs."""
    nodes, uses = formula.walk(), formula.uses()
    leaves: dict[int, float] = {}
    height: dict[int, int] = {}
    for node in nodes:
        leaves[node] = sum(leaves[child] for child in formula.inputs(node)) or 1.0
        height[node] = 1 + max((height[child] for child in formula.inputs(node)), default=0)
    # Minato, Ishiura and Yajima's weights: each gate shares its own among its inputs.
    influence = defaultdict(float, {formula.top: 1.0})
    for node in reversed(nodes):
        for child in formula.inputs(node):
            influence[child] += influence[node] / len(formula.inputs(node))

    for first in (
        lambda node: (leaves[node], -uses[node]),
        lambda node: (-uses[node], -leaves[node]),
        lambda node: (node >= 0, -uses[node], leaves[node]),
        lambda node: (-height[node], -uses[node]),
        lambda node: -influence[node],
    ):
        yield [node for node in formula.walk(first) if node >= 0]
