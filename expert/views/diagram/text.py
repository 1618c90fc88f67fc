"""A diagram for the terminal."""

from rich.console import Group, RenderableType
from rich.text import Text
from rich.tree import Tree

from expert.base.language import Language
from expert.base.messages import Message
from expert.faulttree.model import Gate
from expert.views.diagram.outline import Kind, Outline, Part, State
from expert.views.diagram.symbols import gate_text
from expert.views.odds import ESTIMATES

_STYLES = {
    None: "",
    State.YES: "bold dark_orange",
    State.SUSPECT: "bold dark_orange",
    State.NO: "dim",
    State.UNKNOWN: "italic",
}
STATES = {
    State.YES: Message("tree.state.yes", "yes"),
    State.SUSPECT: Message("tree.state.suspect", "suspect"),
    State.NO: Message("tree.state.no", "no"),
    State.UNKNOWN: Message("tree.state.unknown", "unknown"),
}
_AT_LEAST = Message("gate.at_least", "AT LEAST {count}")
_ELSEWHERE = Message("diagram.elsewhere", "(drawn elsewhere)")


def text_view(outline: Outline) -> RenderableType:
    notes = [Text(outline.language.say(ESTIMATES), "dim")] if outline.has_shares else []
    branches = (_branch(top, outline.language) for top in outline.tops)
    return Group(Text(outline.title, "bold underline"), *branches, *notes)


def _branch(part: Part, language: Language) -> Tree:
    line = Text(f"[{language.say(STATES[part.state])}] " if part.state else "", _STYLES[part.state])
    line.append(" ".join(filter(None, [part.code, part.label])))
    for detail in part.details:
        line.append(f" ({detail})" if part.is_fault else f" {detail}")
    if part.gate:
        is_count = part.gate is Gate.AT_LEAST
        gate = language.say(
            _AT_LEAST(count=part.minimum) if is_count else gate_text(part, language)
        )
        line.append(f"{': ' if part.label else ''}{gate}", "cyan")
    elif part.kind is Kind.TRANSFER and not part.is_fault:
        line.append(f" {language.say(_ELSEWHERE)}", "dim")
    branch = Tree(line)
    branch.children = [_branch(child, language) for child in part.inputs]
    return branch
