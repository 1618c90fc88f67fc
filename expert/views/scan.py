"""The summary of a scan in the terminal: most urgent first, and short however large the farm."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from expert.telemetry.results import Incident, Urgency
from expert.telemetry.wording import figure
from expert.views.console import printable
from expert.views.scan_digest import (
    WHEN_TO_ACT,
    Digest,
    counted,
    grouped,
    lowest,
    some,
    time_left,
)

_STYLES = {
    Urgency.NOW: "bold red",
    Urgency.TODAY: "bold yellow",
    Urgency.SOON: "bold cyan",
    Urgency.NOTE: "bold",
}


@dataclass(frozen=True)
class _Room:
    """How many of each thing are told. None is all of them."""

    low_nodes: int | None = None
    problems: int | None = None
    nodes_of_a_problem: int | None = None
    sentences: int | None = None
    steps: int | None = None
    ended: int | None = None


_SHORT = _Room(low_nodes=10, problems=5, nodes_of_a_problem=3, sentences=3, steps=1, ended=8)


def summary_view(digest: Digest, *, everything: bool = False) -> RenderableType:
    room = _Room() if everything else _SHORT
    nodes = list(digest.scan.nodes)
    lines: list[RenderableType] = [
        _text(f"{counted(len(nodes), 'node') if nodes[1:] else nodes[0]}, {digest.period}"),
        *(_text(sentence, "bold") for sentence in digest.headline),
        *(_text(f"Warning: {warning}", "yellow") for warning in digest.warnings),
    ]
    sections = {
        "LOW OXYGEN NOW": _water_now(digest, room),
        "LOW OXYGEN EARLIER": _water_earlier(digest, room),
        "EQUIPMENT: STILL GOING ON": _going_on(digest, room),
        "EQUIPMENT: ENDED": _ended(digest, room),
    }
    for heading, section in sections.items():
        if parts := list(section):
            lines += ["", _text(heading, "bold"), _indented(*parts)]
    if remarks := list(digest.remarks):
        lines += ["", *map(_text, remarks)]
    return _Trimmed(Group(*lines))


@dataclass(frozen=True)
class _Trimmed:
    """Without the spaces that pad a table's lines, which would wrap again in a mail."""

    view: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for segments in console.render_lines(self.view, options, pad=False):
            line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            line.rstrip()
            yield line


def _water_now(digest: Digest, room: _Room) -> Iterator[RenderableType]:
    if not (incidents := digest.water_now):
        return
    if len(incidents) == 1:
        yield from _problem(digest, incidents, room)
        return
    yield _heading(incidents[0], counted(len(incidents), "node"))
    shown = incidents[: room.low_nodes]
    rows = [[i.node, figure(lowest(i)), digest.moment(i.start), digest.ids[i]] for i in shown]
    yield _indented(
        _table(["Node", "Lowest, mg/L", "Since", "Id"], rows),
        *_more_nodes(incidents[len(shown) :]),
        _labelled(_what_to_do(incidents[0], room)),
    )


def _water_earlier(digest: Digest, room: _Room) -> Iterator[RenderableType]:
    if not (lines := digest.water_earlier):
        return
    shown = lines[: room.low_nodes]
    rows = [
        [
            line.node if len(digest.scan.nodes) > 1 else "",
            line.how_often,
            f"{figure(lowest(line.worst))} on {digest.day(line.worst.start)}",
            "now" if line.latest.ongoing else digest.day(line.latest.end),
            line.trend,
        ]
        for line in shown
    ]
    yield _table(["Node", "How often", "Worst, mg/L", "Last", "Trend"], rows)
    yield from _more_nodes([line.latest for line in lines[len(shown) :]])
    if lines[0].latest.urgency and not digest.water_now:
        yield _labelled(_what_to_do(lines[0].latest, room))


def _going_on(digest: Digest, room: _Room) -> Iterator[RenderableType]:
    problems = grouped(digest.going_on, lambda i: (i.urgency, i.title, _causes(i)))
    shown = problems[: room.problems]
    for number, incidents in enumerate(shown):
        yield from [""] * (number > 0)
        yield from _problem(digest, incidents, room)
    if rest := problems[len(shown) :]:
        brief = rest[: room.problems]
        yield ""
        yield from (_heading(own[0], some([i.node for i in own], 2)) for own in brief)
        yield from _more(sum(map(len, rest[len(brief) :])), "more problem")


def _problem(
    digest: Digest, incidents: Sequence[Incident], room: _Room
) -> Iterator[RenderableType]:
    """One problem, at one node or at several alike."""
    lead, shown = incidents[0], incidents[: room.nodes_of_a_problem]
    if len(incidents) == 1:
        yield _heading(lead, some(lead.nodes))
        body: list[RenderableType] = [_story(digest, lead, "", room.sentences)]
    else:
        yield _heading(lead, counted(len({n for i in incidents for n in i.nodes}), "node"))
        body = [_story(digest, i, f"{some(i.nodes)}: ", room.steps) for i in shown]
    yield _indented(
        *body, *_more_nodes(incidents[len(shown) :]), _labelled(_what_to_do(lead, room))
    )


def _story(digest: Digest, incident: Incident, prefix: str, sentences: int | None) -> Text:
    evidence = [evidence.text for evidence in incident.evidence[:sentences]]
    words = [f"{prefix}Since {digest.moment(incident.start)}.", *evidence, time_left(incident)]
    return _text(" ".join(filter(None, words))).append(f" [{digest.ids[incident]}]", "dim")


def _what_to_do(incident: Incident, room: _Room) -> Iterator[tuple[str, str]]:
    if incident.kind == "equipment":
        yield "Cause", _causes(incident)
    # A warning about the fish leads the advice, and must not crowd out the first repair.
    repair = incident.faults[0].advice[:1] if incident.faults else []
    steps = list(dict.fromkeys([*incident.advice[: room.steps], *repair]))
    yield from (("" if number else "Do", step) for number, step in enumerate(steps))
    if incident.faults and incident.check_next and incident.check_next not in steps:
        yield "Check", incident.check_next


def _causes(incident: Incident) -> str:
    if not incident.faults:
        return "The readings alone do not tell."
    first, *others = (fault.label for fault in incident.faults)
    return f"{first}. Or: {'; '.join(others)}." if others else f"{first}."


def _ended(digest: Digest, room: _Room) -> Iterator[RenderableType]:
    if not (shown := digest.ended(room.ended)):
        return
    rows = []
    for repeats in shown:
        incident = repeats.longest
        cause = f" {incident.faults[0].label}?" if incident.faults else ""
        where = f"{some(incident.nodes, 1)}: " if len(digest.scan.nodes) > 1 else ""
        story = _text(f"{where}{incident.title}, {repeats.how_long}.{cause}")
        rows.append((digest.day(repeats.end), story.append(f" [{digest.ids[incident]}]", "dim")))
    yield _labelled(rows)
    yield from _more(len(digest.ended()) - len(shown), "shorter problem")


def _heading(incident: Incident, where: str) -> Text:
    tag = _text(f"{WHEN_TO_ACT[incident.urgency]}: ", _STYLES[incident.urgency])
    return Text.assemble(tag, _text(f"{incident.title} at {where}", "bold"))


def _more_nodes(incidents: Sequence[Incident]) -> Iterator[Text]:
    if incidents:
        yield _text(f"Also {some([incident.node for incident in incidents])}.")


def _more(count: int, noun: str) -> Iterator[Text]:
    if count:
        yield _text(f"And {counted(count, noun)}; --all lists everything.")


def _table(headers: list[str], rows: list[list[str]]) -> Table:
    """Columns that are blank all the way down are left out."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    filled = [any(cells) for cells in zip(*rows, strict=True)]
    for header in compress(headers, filled):
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*map(_text, compress(row, filled)))
    return table


def _labelled(rows: Iterable[tuple[str, str | Text]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for label, words in rows:
        table.add_row(label, words if isinstance(words, Text) else _text(words))
    return table


def _indented(*parts: RenderableType) -> RenderableType:
    return Padding(Group(*parts), (0, 0, 0, 2), expand=False)


def _text(words: str, style: str = "") -> Text:
    """A line break in a node's name must not pass for a line of ours."""
    return Text(printable(words).replace("\n", " "), style)
