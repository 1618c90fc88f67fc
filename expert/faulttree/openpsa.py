"""Reads the fault-tree layer of the Open-PSA Model Exchange Format."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NoReturn

import networkx as nx

from expert.errors import suggest
from expert.faulttree.model import Event, FaultTree, Gate
from expert.faulttree.xmlfile import Element, read_xml

HOURS_IN_A_YEAR = 8760.0
CONNECTIVES = {
    "and": Gate.AND,
    "or": Gate.OR,
    "atleast": Gate.AT_LEAST,
    "not": Gate.NOT,
    "xor": Gate.XOR,
}
_NEGATED = {"nand": Gate.AND, "nor": Gate.OR}
_CONTAINERS = ("define-fault-tree", "define-component", "model-data")
_EVENTS = ("define-gate", "define-basic-event", "define-house-event")
_REFERENCES = ("event", "gate", "basic-event", "house-event")
_ARGUMENT_COUNTS = {
    "float": 0,
    "int": 0,
    "parameter": 0,
    "exponential": 2,
    "system-mission-time": 0,
}
_UNITS = ("hours", "hours-1", "float", "int", "bool", "demands")
_MAX_EXPRESSION_DEPTH = 50


def read_open_psa(path: Path, *, mission_hours: float = HOURS_IN_A_YEAR) -> list[FaultTree]:
    """One tree for each top event, which is a gate that no other gate uses.

    The trees share one graph. A construct that is not supported is refused, never skipped.
    """
    root = read_xml(path)
    if root.tag != "opsa-mef":
        root.refuse(f"This is not Open-PSA: it opens with <{root.tag}>.", "It needs <opsa-mef>.")
    model = _Model(mission_hours)
    for definition, tree_name in _definitions(root, path.stem):
        model.declare(definition, tree_name)
    if not (trees := model.trees()):
        root.refuse("The file defines no gate.", "Add a <define-gate> to a <define-fault-tree>.")
    return trees


def _definitions(root: Element, default_name: str) -> Iterator[tuple[Element, str]]:
    """Each definition in the file's order, with the name of the fault tree that holds it."""
    pending = [(child, default_name) for child in reversed(_content(root))]
    while pending:
        element, tree_name = pending.pop()
        if element.tag in _CONTAINERS:
            tree_name = element["name"] if element.tag == "define-fault-tree" else tree_name
            pending.extend((child, tree_name) for child in reversed(_content(element)))
        elif element.tag in (*_EVENTS, "define-parameter"):
            yield element, tree_name
        else:
            _unsupported(element, (*_CONTAINERS, *_EVENTS, "define-parameter"))


class _Model:
    def __init__(self, mission_hours: float) -> None:
        self.mission_hours = mission_hours
        self.events: dict[str, Element] = {}
        self.parameters: dict[str, Element] = {}
        self.tree_names: dict[str, str] = {}
        self.values: dict[Element, float] = {}
        self.whole = FaultTree("", "")

    def declare(self, definition: Element, tree_name: str) -> None:
        name = definition["name"]
        known = self.parameters if definition.tag == "define-parameter" else self.events
        if name in known:
            definition.refuse(
                f"{name!r} is already defined on line {known[name].line}.",
                'Rename one: names must be unique in the file, even with role="private".',
            )
        known[name] = definition
        if definition.tag == "define-gate":
            self.tree_names[name] = tree_name

    def trees(self) -> list[FaultTree]:
        for parameter in self.parameters.values():
            self._value(parameter)
        for name, definition in self.events.items():
            self._add_event(name, definition)
        graph = self.whole.graph
        if not nx.is_directed_acyclic_graph(graph):
            self._refuse_loop()
        tops = [gate for gate in self.tree_names if not graph.in_degree(gate)]
        return [self.whole.rooted_at(top, self.tree_names[top]) for top in tops]

    def _refuse_loop(self) -> NoReturn:
        loops = nx.strongly_connected_components(self.whole.graph)
        loop = next((part for part in loops if len(part) > 1), None)
        members = loop or set(nx.nodes_with_selfloops(self.whole.graph))
        gates = [name for name in self.events if name in members]
        self.events[gates[0]].refuse(
            f"Gate {gates[0]!r} is among its own inputs.",
            f"Break the loop through {', '.join(gates[:10])}.",
        )

    def _add_event(self, name: str, definition: Element) -> None:
        texts = ("".join(child.text) for child in definition.children if child.tag == "label")
        label = " ".join(next(texts, "").split()) or name
        if definition.tag == "define-gate":
            self._add_formula(name, label, _only(definition))
        elif definition.tag == "define-house-event":
            state = bool(_content(definition)) and _truth(_only(definition))
            self.whole.add(name, Event.constant(label, state))
        else:
            chance = self._value(definition) if _content(definition) else None
            if chance is not None and not 0 <= chance <= 1:
                definition.refuse(f"{name!r} has probability {chance:g}.", "Give 0 to 1.")
            self.whole.add(name, Event(label, probability=chance))

    def _add_formula(self, gate: str, label: str, formula: Element) -> None:
        """Add a gate. Each formula nested in it becomes a bare gate."""
        pending = [(gate, label, formula)]
        for node, label, formula in pending:
            if formula.tag == "constant":
                self.whole.add(node, Event.constant(label or formula["value"], _truth(formula)))
                continue
            kind = _NEGATED.get(formula.tag) or CONNECTIVES.get(formula.tag)
            if kind is None and formula.tag not in _REFERENCES:
                _unsupported(formula, (*CONNECTIVES, *_NEGATED, "constant", *_REFERENCES))
            inputs = []
            for argument in formula.children if kind else [formula]:
                if argument.tag in _REFERENCES:
                    inputs.append(_resolve(argument, self.events))
                else:
                    # XML cannot hold a NUL, so no name in the file can clash with this one.
                    inputs.append(f"{gate}\0{len(pending)}")
                    pending.append((inputs[-1], "", argument))
            minimum = _check_inputs(formula, inputs)
            if formula.tag in _NEGATED:
                self.whole.add(node, Event(label, Gate.NOT), [f"{node}\0not"])
                node, label = f"{node}\0not", ""
            self.whole.add(node, Event(label, kind or Gate.OR, minimum), inputs)

    def _value(self, definition: Element, depth: int = 0) -> float:
        if definition not in self.values:
            _check_unit(definition)
            self.values[definition] = self._evaluate(_only(definition), depth)
        return self.values[definition]

    def _evaluate(self, expression: Element, depth: int) -> float:
        if depth > _MAX_EXPRESSION_DEPTH:
            expression.refuse(
                f"This value is nested more than {_MAX_EXPRESSION_DEPTH} deep.",
                "Check for a parameter that refers to itself.",
            )
        _check_unit(expression)
        if expression.tag not in _ARGUMENT_COUNTS:
            _unsupported(expression, _ARGUMENT_COUNTS)
        if len(expression.children) != (wanted := _ARGUMENT_COUNTS[expression.tag]):
            found = len(expression.children)
            expression.refuse(f"<{expression.tag}> has {found} arguments.", f"Give it {wanted}.")
        if expression.tag == "system-mission-time":
            return self.mission_hours
        if expression.tag == "parameter":
            return self._value(self.parameters[_resolve(expression, self.parameters)], depth + 1)
        if expression.tag == "exponential":
            rate, hours = (self._evaluate(child, depth + 1) for child in expression.children)
            return -math.expm1(-rate * hours)
        return _number(expression, "value")


def _resolve(reference: Element, known: dict[str, Element]) -> str:
    """The name that a reference means. Names are unique, so a path adds nothing."""
    typed = reference["name"]
    name = typed if typed in known else typed.rpartition(".")[2]
    if name not in known:
        reference.refuse(f"{typed!r} is not defined.", suggest(name, known) if known else "")
    kind = reference.attributes.get("type", reference.tag)
    if kind != "event" and known[name].tag != f"define-{kind}":
        reference.refuse(
            f"{name!r} is used as a {kind}, but line {known[name].line} has <{known[name].tag}>.",
            "Make the two agree.",
        )
    if reference.children:
        reference.refuse(f"<{reference.tag}> only names something.", "End it with />.")
    return name


def _check_inputs(formula: Element, inputs: list[str]) -> int:
    """Refuse inputs that do not suit the gate, and return the number that it needs."""
    if not inputs or (formula.tag == "not" and len(inputs) > 1):
        wanted = "exactly" if formula.tag == "not" else "at least"
        formula.refuse(f"<{formula.tag}> has {len(inputs)} inputs.", f"Give it {wanted} one.")
    if formula.tag in ("atleast", "xor") and len(set(inputs)) < len(inputs):
        formula.refuse(f"<{formula.tag}> names an input twice.", "Name each input once.")
    if formula.tag != "atleast":
        return 0
    minimum = _number(formula, "min")
    if not minimum.is_integer() or not 1 <= minimum <= len(inputs):
        formula.refuse(f"<atleast> has min={minimum:g}.", f"Give 1 to {len(inputs)}.")
    return int(minimum)


def _check_unit(element: Element) -> None:
    if (unit := element.attributes.get("unit", "float")) not in _UNITS:
        element.refuse(f"The unit {unit!r} is not supported.", "Give times and rates in hours.")


def _number(element: Element, attribute: str) -> float:
    text = element[attribute]
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        element.refuse(f"{text!r} is not a number of 0 or more.", "Write it like 0.01 or 1e-3.")
    return number


def _truth(constant: Element) -> bool:
    if constant.tag != "constant":
        _unsupported(constant, ["constant"])
    if constant["value"] not in ("true", "false", "1", "0"):
        constant.refuse(f"{constant['value']!r} is not a truth value.", "Write true or false.")
    return constant["value"] in ("true", "1")


def _content(element: Element) -> list[Element]:
    """The children that carry meaning; labels and attributes only describe."""
    return [child for child in element.children if child.tag not in ("label", "attributes")]


def _only(definition: Element) -> Element:
    content = _content(definition)
    if len(content) != 1:
        found = ", ".join(f"<{child.tag}>" for child in content[:5]) or "nothing"
        definition.refuse(f"{definition['name']!r} holds {found}.", "Give it exactly one.")
    return content[0]


def _unsupported(element: Element, supported: Iterable[str]) -> NoReturn:
    element.refuse(
        f"<{element.tag}> is not supported here.", f"Use one of: {', '.join(supported)}."
    )
