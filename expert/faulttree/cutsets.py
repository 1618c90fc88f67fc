"""Minimal cut sets: the smallest sets of basic events that bring an event about."""

import networkx as nx
import relibmss

from expert.errors import ExpertError
from expert.faulttree.model import FaultTree, Gate


def minimal_cut_sets(tree: FaultTree, node: str, *, limit: int) -> list[frozenset[str]]:
    """The minimal cut sets of `node`, smallest first. More than `limit` of them is an error."""
    manager = relibmss.BDD()
    built = {}
    for name in nx.dfs_postorder_nodes(tree.graph, node):
        event, inputs = tree.event(name), [built[child] for child in tree.inputs(name)]
        if event.gate is None:
            built[name] = manager.defvar(name)
        else:
            needed = {Gate.AND: len(inputs), Gate.OR: 1}.get(event.gate, event.minimum)
            built[name] = manager.kofn(needed, inputs)
    family = built[node].minpath()
    if (count := family.count()) > limit:
        raise ExpertError(
            f"{node!r} has {count:,} minimal cut sets, more than the limit of {limit:,}.",
            mend="Split it into smaller faults.",
        )
    return sorted(
        map(frozenset, family.extract()), key=lambda events: (len(events), sorted(events))
    )
