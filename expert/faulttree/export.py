"""Writes trees in the Open-PSA Model Exchange Format."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from expert.faulttree.model import Event, FaultTree, Gate
from expert.faulttree.openpsa import CONNECTIVES

_TAGS = {gate: tag for tag, gate in CONNECTIVES.items()}
# The letters that every edition of XML allows in a name: Latin and Chinese.
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_\xc0-\xd6\xd8-\xf6\xf8-\xff\u4e00-\u9fa5]+")
_NOT_IN_A_LABEL = re.compile(r"[\s\x00-\x1f\ufffe\uffff]+")


def open_psa_xml(tops: Mapping[str, FaultTree]) -> str:
    """One model, from top events by name. An event that trees share is defined once."""
    events = {node: tree for tree in tops.values() for node in tree.below(tree.top)}
    top_names = {tree.top: name for name, tree in tops.items()}
    names = _identifiers({node: node for node in events} | top_names)
    tree_names = _identifiers({tree.name: tree.name for tree in tops.values()})

    root, data = Element("opsa-mef"), Element("model-data")
    homes = {key: SubElement(root, "define-fault-tree", name=n) for key, n in tree_names.items()}
    for node, tree in reversed(events.items()):
        event, kind = tree.event(node), _kind(tree, node)
        home = homes[tree.name] if kind == "gate" else data
        definition = SubElement(home, f"define-{kind}", name=names[node])
        label = _NOT_IN_A_LABEL.sub(" ", event.label).strip()
        if label not in ("", names[node]):
            SubElement(definition, "label").text = label
        if event.gate:
            inputs = [Element(_kind(tree, child), name=names[child]) for child in tree.inputs(node)]
            definition.append(_formula(event, inputs))
        elif event.probability is not None:
            SubElement(definition, "float", value=repr(event.probability))
    root.append(data)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _kind(tree: FaultTree, node: str) -> str:
    if tree.event(node).gate is None:
        return "basic-event"
    return "gate" if tree.inputs(node) or node == tree.top else "house-event"


def _formula(event: Event, inputs: list[Element]) -> Element:
    """SCRAM wants two inputs or more, and an at-least that is neither an OR nor an AND."""
    assert event.gate
    if not inputs:
        return Element("constant", value=str(event.gate is Gate.AND).lower())
    if len(inputs) == 1 and event.gate is not Gate.NOT:
        return inputs[0]
    gate = {1: Gate.OR, len(inputs): Gate.AND}.get(event.minimum, event.gate)
    formula = Element(_TAGS[gate], {"min": str(event.minimum)} if gate is Gate.AT_LEAST else {})
    formula.extend(inputs)
    return formula


def _identifiers(wanted: Mapping[str, str]) -> dict[str, str]:
    """Distinct names that the format allows. One that it allows already is kept."""
    allowed = {}
    for key, name in wanted.items():
        name = _NOT_IN_A_NAME.sub("-", name).strip("-")
        allowed[key] = name if name and not name[0].isdigit() else f"_{name}"
    names: dict[str, str] = {}
    taken: set[str] = set()
    for key in sorted(wanted, key=lambda key: allowed[key] != wanted[key]):
        name = allowed[key]
        while name in taken:
            name = f"{name}-{len(taken)}"
        names[key] = name
        taken.add(name)
    return {key: names[key] for key in wanted}
