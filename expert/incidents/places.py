"""A place that staff visit with a meter, and the incidents of water that only they have found."""

from collections.abc import Iterable, Sequence

from expert.base.grouping import grouped
from expert.base.messages import Message
from expert.base.names import fold
from expert.checks.episodes import Excuse
from expert.checks.grades import Urgency
from expert.checks.hazards import Hazard
from expert.farm.clock import Clock
from expert.farm.rounds import Round
from expert.incidents.handheld import Handheld
from expert.incidents.results import Evidence, Incident

_MEASURE_AGAIN = Message("round.measure_again", "Measure again in an hour, and note the result.")


def by_places(rounds: Iterable[Round], handheld: Handheld) -> list[list[Round]]:
    """The rounds of each place, however they spell it."""
    of_place = grouped(rounds, lambda one: tuple(handheld.nodes_at(one.place)) or fold(one.place))
    return list(of_place.values())


class Place:
    """A pond with no node stands for itself."""

    def __init__(self, name: str, handheld: Handheld, clock: Clock) -> None:
        site, self.nodes = handheld.site, handheld.nodes_at(name) or [name]
        self.known = [site.node(node) for node in self.nodes]
        heard = handheld.inspections.get(self.nodes[0])
        self.clock = heard.readings.clock if heard else site.clock_of(self.nodes[0]) or clock

    def found_by_hand(
        self,
        hazard: Hazard,
        spell: Sequence[Round],
        evidence: Evidence,
        urgency: Urgency,
        advice: tuple[Message, ...],
    ) -> Incident:
        began, ended = spell[0].time, spell[-1].time
        empty = (Excuse.of(p, self.clock) for p in self.known[0].periods if not p.stocked)
        excuses = (one.message for one in empty if one.start <= began <= ended < one.end)
        return Incident(
            nodes=tuple(self.nodes),
            kind="water",
            title_message=hazard.wording["title"],
            channels=evidence.channels,
            began=began,
            ended=ended,
            clock=self.clock,
            ongoing=urgency in (Urgency.NOW, Urgency.SOON),
            urgency=urgency,
            evidence=(evidence,),
            symptoms={},
            normal={},
            diagnosis=None,
            advice_messages=advice,
            check_next_message=_MEASURE_AGAIN,
            excuse_message=next(excuses, None),
            by_hand=True,
        )
