"""Low oxygen that a handheld meter found. It counts whatever the probes show, or with none."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from expert.base.grouping import grouped
from expert.base.messages import Message
from expert.checks.grades import Flag, Urgency
from expert.checks.hazards import LOW_OXYGEN
from expert.checks.wording import fill
from expert.farm.clock import DAY, Clock
from expert.farm.readings import OXYGEN, kind_of
from expert.farm.rounds import Round
from expert.incidents.handheld import Handheld
from expert.incidents.nights import lowest
from expert.incidents.oxygen import oxygen_limit
from expert.incidents.places import Place, by_places
from expert.incidents.results import Evidence, Incident
from expert.kb.species import GENERAL, Species


def with_low_rounds(
    incidents: list[Incident],
    handheld: Handheld,
    species: Mapping[str, Species],
    now: float,
    clock: Clock,
) -> list[Incident]:
    """The incidents with each low round, in that of a probe which saw it too or in a new one."""
    measured = (one for one in handheld.rounds if OXYGEN in map(kind_of, one.readings))
    by_place = by_places(measured, handheld)
    if not by_place:
        return incidents
    incidents = list(incidents)
    lows = (number for number, one in enumerate(incidents) if one.problem == LOW_OXYGEN)
    of_probes = grouped(lows, lambda number: incidents[number].node)
    for rounds in by_place:
        pond = _Pond(rounds, handheld, species, clock)
        told = [number for node in pond.nodes for number in of_probes.get(node, ())]
        for spell, cleared in pond.spells():
            seen = (number for number in told if pond.is_within(spell, incidents[number]))
            if (number := next(seen, None)) is None:
                incidents.append(pond.incident(spell, cleared, now))
            else:
                incidents[number] = pond.added_to(incidents[number], spell)
    return incidents


def _oxygen(one: Round) -> float:
    return min(value for name, value in one.readings.items() if kind_of(name) == OXYGEN)


class _Pond(Place):
    """The rounds of one place that measured oxygen, in order of time."""

    def __init__(
        self,
        rounds: Sequence[Round],
        handheld: Handheld,
        species: Mapping[str, Species],
        clock: Clock,
    ) -> None:
        super().__init__(rounds[0].place, handheld, clock)
        self._rounds, self._handheld = rounds, handheld
        self._hazard, self._stands = handheld.catalogue.hazards[LOW_OXYGEN], handheld.meters.stands
        self._limit = max(
            oxygen_limit(node, handheld.catalogue, species[node.species or GENERAL])
            for node in self.known
        )

    def spells(self) -> Iterator[tuple[list[Round], bool]]:
        """Each run of low rounds, and whether a later round is there to end it."""
        spell: list[Round] = []
        for one in self._rounds:
            is_low = _oxygen(one) < self._limit
            if spell and one.time - spell[-1].time > self._stands:
                yield spell, True
                spell = []
            if is_low:
                spell.append(one)
            elif spell and one.time > spell[-1].time and one.is_timed and spell[-1].is_timed:
                yield spell, True
                spell = []
        if spell:
            yield spell, False

    def is_within(self, spell: list[Round], incident: Incident) -> bool:
        end = math.inf if incident.ongoing else incident.ended
        return incident.began - self._handheld.meters.near <= spell[0].time <= spell[-1].time <= end

    def added_to(self, incident: Incident, spell: list[Round]) -> Incident:
        """A probe's incident with what the meter read. The lower of the two is its lowest."""
        (first, *others), said = incident.evidence, self._evidence(spell, "meter")
        numbers = {**first.numbers, "lowest": min(lowest(incident), said.numbers["lowest"])}
        others = [one for one in others if one.check != "doubt"]
        evidence = (replace(first, numbers=numbers), said, *others)
        return replace(incident, evidence=evidence, advice_messages=self._advice(incident.urgency))

    def incident(self, spell: list[Round], is_cleared: bool, now: float) -> Incident:
        last = spell[-1]
        age = now - last.time
        if age <= self._stands and not is_cleared and not self._has_risen(last):
            urgency = Urgency.NOW
        else:
            urgency = Urgency.TODAY if age <= DAY else Urgency.NOTE
        said, advice = self._evidence(spell, LOW_OXYGEN), self._advice(urgency)
        incident = self.found_by_hand(self._hazard, spell, said, urgency, advice)
        symptoms = self._handheld.catalogue.checks["oxygen_never_recovers"].raises
        return replace(incident, symptoms=symptoms)

    def _advice(self, urgency: Urgency) -> tuple[Message, ...]:
        """Whoever has just read the meter need not be sent to fetch it."""
        if urgency is not Urgency.NOW:
            return self._hazard.advice_afterwards
        return (self._hazard.wording["measured_step"], *self._hazard.advice[1:])

    def _evidence(self, spell: list[Round], check: str) -> Evidence:
        worst = min(spell, key=_oxygen)
        numbers = {"limit": self._limit, "lowest": _oxygen(worst)}
        numbers["seconds"] = spell[-1].time - spell[0].time
        when = self.clock.shown(worst.time)
        said = self._hazard.wording["meter" if worst.is_timed else "meter_untimed"]
        said = fill(
            said,
            self._handheld.catalogue,
            [OXYGEN],
            numbers,
            when=when.time() if worst.is_timed else when.date(),
        )
        return Evidence(check, (OXYGEN,), said, numbers)

    def _has_risen(self, low: Round) -> bool:
        """Whether a probe has since risen by as much as the meter was short, a while later."""
        for (node, probe), sightings in self._handheld.sightings.items():
            then = (one for one in sightings if one.time == low.time and one.meter == _oxygen(low))
            if node in self.nodes and kind_of(probe) == OXYGEN and (seen := next(then, None)):
                trace, flags = self._handheld.inspections[node].flagged_trace(probe)
                is_later = trace.time >= low.time + self._hazard.numbers["lasts"]
                later = trace.values[is_later & (flags != Flag.FAIL)]
                if (later - seen.highest >= self._limit - seen.meter).any():
                    return True
        return False
