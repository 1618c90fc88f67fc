"""Chooses what the report shows, so that its size has a bound, and fills in its template."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

from markupsafe import Markup

from expert.base.grouping import grouped
from expert.base.messages import Message, joined
from expert.cases import remark_messages
from expert.checks.catalogue import load_catalogue
from expert.checks.grades import Urgency
from expert.checks.wording import fill
from expert.farm.clock import DAY, seconds
from expert.farm.readings import OXYGEN, kind_of
from expert.incidents.nights import lowest
from expert.incidents.results import Incident
from expert.views.diagram import inline_svg, tree_outline
from expert.views.diagram.branch import Branch, lit_branch
from expert.views.odds import ESTIMATES, odds
from expert.views.prose import sentence
from expert.views.report.axes import HEIGHT, WIDTH, Tick, TimeAxis
from expert.views.report.plots import Plot, heard, plot
from expert.views.scan_digest import (
    NODES,
    TITLE_AT,
    TRENDS,
    UNTOLD,
    WHEN_TO_ACT,
    Digest,
    few,
    time_left,
    varied,
)
from expert.views.scan_rounds import probe_checks
from expert.views.templating import templates

# The most that is shown of each.
CARDS = 12
ENDED_CARDS = 6
PLOTS_IN_A_CARD = 2
FLEET_ROWS = 40
PLOTTED_NODES = 16
TABLE_ROWS = 100

_LEAST_CONTEXT = 2 * DAY
_CAPTION = Message("report.caption", "{Channel}, {unit}")
_BARE_CAPTION = Message("report.bare_caption", "{Channel}")


@dataclass(frozen=True)
class Chart:
    """Plots that share their times."""

    plots: Sequence[Plot]
    ticks: Sequence[Tick]


@dataclass(frozen=True)
class LitTree:
    picture: Markup
    branch: Branch


@dataclass(frozen=True)
class State:
    label: Message
    tone: str  # A class of the style sheet.


def report_page(digest: Digest, account: Sequence[str]) -> str:
    """`account` has the lines that say what was read, ignored and repaired."""
    report = templates(digest.language).get_template("report.html")
    return report.render(
        page_globals(digest), account=account, probe_checks=probe_checks(digest.scan)
    )


def page_globals(digest: Digest) -> dict[str, object]:
    """What the macros of `parts.html` ask for. Import them `with context`."""
    return {
        "digest": digest,
        "page": _Page(digest),
        **{f.__name__: f for f in (few, joined, lowest, odds, sentence, time_left)},
        "ENDED_CARDS": ENDED_CARDS,
        "FLEET_ROWS": FLEET_ROWS,
        "TABLE_ROWS": TABLE_ROWS,
        "ESTIMATES": ESTIMATES,
        "NODES": NODES,
        "TITLE_AT": TITLE_AT,
        "TRENDS": TRENDS,
        "UNTOLD": UNTOLD,
        "WHEN_TO_ACT": WHEN_TO_ACT,
    }


class _Page:
    """What the template asks for."""

    view_box = f"0 0 {WIDTH} {HEIGHT}"

    def __init__(self, digest: Digest) -> None:
        self.digest, self.scan = digest, digest.scan
        self.catalogue = load_catalogue(digest.kb)
        self.axis = TimeAxis.between(
            digest.began, self.scan.ended, self.scan.clock, digest.language
        )
        self.incidents: dict[str, list[Incident]] = defaultdict(list)
        for incident in self.scan.incidents:
            for node in incident.nodes:
                self.incidents[node].append(incident)
        self._silenced = {node for incident in self.scan.silenced for node in incident.nodes}
        self._compared = grouped(self.scan.comparisons, lambda one: (one.node, one.channel))
        self._trees: dict[object, LitTree] = {}

    def cards_and_rest(self, incidents: Sequence[Incident]) -> tuple[list[Incident], ...]:
        cards = varied(incidents, lambda incident: incident.title_message, CARDS)
        chosen = set(map(id, cards))
        return cards, [incident for incident in incidents if id(incident) not in chosen]

    @cached_property
    def nodes(self) -> list[str]:
        """The most urgent first, and of those, the ones whose oxygen fell lowest."""

        def gravity(node: str) -> tuple[int, float, bool, bool]:
            own = self.incidents[node]
            lows = (lowest(i) for i in own if i.urgency and _is_oxygen(i))
            return (
                max((i.urgency for i in own), default=0),
                -min(lows, default=inf),
                node in self.digest.blind_nodes,
                bool(own),
            )

        return sorted(self.scan.nodes, key=gravity, reverse=True)

    @cached_property
    def plotted_nodes(self) -> list[str]:
        return self.nodes[:PLOTTED_NODES]

    def state(self, node: str) -> State:
        is_urgent = any(incident.urgency >= Urgency.TODAY for incident in self.incidents[node])
        if node in self.digest.blind_nodes and not is_urgent:
            return State(Message("state.not_watched", "Not watched"), "today")
        if (incident := self.leading(node)) and (incident.urgency or self.digest.judged[node]):
            return State(WHEN_TO_ACT[incident.urgency], self.tone(incident))
        if not self.digest.judged[node]:
            return State(Message("state.not_judged", "Not judged"), "note")
        if node in self._silenced:
            return State(Message("state.silenced", "Silenced"), "note")
        return State(Message("state.nothing_found", "Nothing found"), "quiet")

    @property
    def tally(self) -> Counter[State]:
        return Counter(map(self.state, self.nodes))

    def leading(self, node: str) -> Incident | None:
        """The most urgent incident, or else the latest."""
        return max(
            self.incidents[node], key=lambda i: (i.urgency, i.ongoing, i.ended), default=None
        )

    def timeline(self, node: str) -> dict[str, str]:
        shades = self.axis.shades(self.incidents[node])
        return {"heard": heard(self.scan.nodes[node], self.axis), **shades}

    def tone(self, incident: Incident) -> str:
        return incident.urgency.name.lower()

    def node_chart(self, node: str) -> Chart:
        """With a few days before a short report, to show what is usual."""
        readings = self.scan.nodes[node].readings
        first, last = seconds(readings.time[[0, -1]]).tolist()
        start = max(min(self.digest.began, self.scan.ended - 3 * _LEAST_CONTEXT), first)
        end = max([last, *(incident.ended for incident in self.incidents[node])])
        axis = TimeAxis.between(start, end, readings.clock, self.digest.language)
        return self._chart(node, self.scan.nodes[node].flags, axis, self.incidents[node])

    def recent_chart(self, node: str, channels: Iterable[str], days: float) -> Chart:
        """It runs up to now, so that a silence shows."""
        readings, end = self.scan.nodes[node].readings, self.scan.present
        start = max(end - days * DAY, float(seconds(readings.time[:1])[0]))
        axis = TimeAxis.between(start, end, readings.clock, self.digest.language)
        return self._chart(node, channels, axis, self.incidents[node])

    def incident_chart(self, incident: Incident) -> Chart:
        if incident.node not in self.scan.nodes:  # A round found it, at a pond with no readings.
            return Chart([], [])
        readings = self.scan.nodes[incident.node].readings
        context = max((incident.ended - incident.began) / 2, _LEAST_CONTEXT)
        first, last = seconds(readings.time[[0, -1]]).tolist()
        start = max(incident.began - 2 * context, first)
        end = min(incident.ended + context, max(last, incident.ended))
        axis = TimeAxis.between(start, end, readings.clock, self.digest.language)
        own = self.incidents[incident.node]
        alike = [
            other
            for other in own
            if other.title_message == incident.title_message or other.kind == "water"
        ]
        channels = [name for name in incident.channels if name in readings.channels]
        return self._chart(incident.node, channels[:PLOTS_IN_A_CARD], axis, alike)

    def first_steps(self, incident: Incident) -> list[str]:
        """The advice, without what only the less likely causes call for."""
        later = {step for fault in incident.faults[1:] for step in fault.advice}
        later.difference_update(*(fault.advice for fault in incident.faults[:1]))
        later.difference_update(incident.diagnosis.warnings if incident.diagnosis else ())
        return self.digest.advice(s for s in incident.advice_messages if str(s) not in later)

    def labels(self, names: Iterable[str]) -> list[Message]:
        return [self.digest.kb.fault(name).message for name in names]

    def from_cases(self, incident: Incident) -> dict[str, Message]:
        return remark_messages(self.digest.kb, incident.faults)

    def tree(self, incident: Incident) -> LitTree | None:
        """The tree of the likeliest cause, lit by this incident's symptoms."""
        if not incident.diagnosis or not incident.faults:
            return None
        kb, fault = self.digest.kb, incident.faults[0].name
        key = incident.diagnosis  # Incidents with like symptoms and equipment share one.
        if key not in self._trees:
            stem = next((stem for stem, tree in kb.trees.items() if fault in tree.graph), None)
            if stem is None:
                return None
            outline = tree_outline(kb, stem, incident.diagnosis, language=self.digest.language)
            self._trees[key] = LitTree(Markup(inline_svg(outline)), lit_branch(outline.tops[0]))
        return self._trees[key]

    def label(self, channel: str) -> str:
        caption = _CAPTION if self.catalogue.unit_of(channel) else _BARE_CAPTION
        return self.digest.language.say(fill(caption, self.catalogue, [channel], {}))

    def _chart(
        self, node: str, channels: Iterable[str], axis: TimeAxis, incidents: Sequence[Incident]
    ) -> Chart:
        limits = {OXYGEN: self.scan.nodes[node].oxygen_limit}
        plots = (
            plot(
                self.scan.nodes[node],
                c,
                axis,
                incidents,
                limits.get(kind_of(c)),
                self._compared.get((node, c), ()),
            )
            for c in channels
        )
        return Chart([one for one in plots if one], axis.ticks)


def _is_oxygen(incident: Incident) -> bool:
    return incident.kind == "water" and kind_of(incident.channels[0]) == OXYGEN
