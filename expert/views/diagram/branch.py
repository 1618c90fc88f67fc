"""The lit branches of a tree as nested lines, for a screen too narrow for its picture."""

from dataclasses import dataclass

from expert.base.messages import Message
from expert.faulttree.model import Gate
from expert.views.diagram.outline import Part, State
from expert.views.diagram.text import STATES

_NEEDS = {
    Gate.AND: Message("branch.and", "All of these point to it:"),
    Gate.OR: Message("branch.or", "Any of these points to it:"),
    Gate.AT_LEAST: Message("branch.at_least", "At least {count} of these point to it:"),
    Gate.XOR: Message("branch.xor", "An odd number of these points to it:"),
    Gate.NOT: Message("branch.not", "The opposite of this points to it:"),
}


@dataclass(frozen=True)
class Branch:
    part: Part
    state: Message | None
    needs: Message | None  # What its gate asks of the inputs, where there is a choice to explain.
    inputs: list[Branch]


def lit_branch(part: Part, *, is_in_rule: bool = False) -> Branch:
    """The way down to each suspect fault, and then its whole rule, to show what is unchecked."""
    if part.is_fault:
        is_in_rule = part.state is State.SUSPECT
    inputs = [one for one in part.inputs if is_in_rule or _holds_a_suspect(one)]
    is_told = is_in_rule and (len(inputs) > 1 or part.gate is Gate.NOT)
    return Branch(
        part,
        STATES[part.state] if part.state else None,
        _NEEDS[part.gate](count=part.minimum) if part.gate and is_told else None,
        [lit_branch(one, is_in_rule=is_in_rule) for one in inputs],
    )


def _holds_a_suspect(part: Part) -> bool:
    return any(one.state is State.SUSPECT for one in part.walk())
