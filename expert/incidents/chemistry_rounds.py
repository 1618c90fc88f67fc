"""Ammonia, pH or temperature that a round found to be past what the stock bears."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from expert.base.messages import Message
from expert.checks.grades import Urgency
from expert.checks.hazards import Hazard
from expert.checks.water import unionised_share
from expert.checks.wording import fill
from expert.farm.clock import DAY, Clock
from expert.farm.rounds import Round
from expert.incidents.chemistry import HAZARDS, tolerance_of
from expert.incidents.handheld import Handheld
from expert.incidents.places import Place, by_places
from expert.incidents.results import Evidence, Incident
from expert.kb.species import GENERAL, Species

_MEASURED = Message(
    "round.past_limit", "On {when}, {channel} was {last} {unit} by hand; the limit is {limit}."
)
_TOXIC = Message(
    "round.toxic_ammonia",
    "On {when}, a test by hand put the toxic (un-ionised) part of the ammonia at {last} mg/L; the "
    "limit is {limit}.",
)


def of_bad_rounds(
    told: Sequence[Incident],
    handheld: Handheld,
    species: Mapping[str, Species],
    now: float,
    clock: Clock,
) -> Iterator[Incident]:
    """An incident for each run of bad rounds, unless a probe has `told` of it as gravely."""
    for rounds in by_places(handheld.rounds, handheld):
        place = Place(rounds[0].place, handheld, clock)
        own = [one for one in told if one.kind == "water" and one.node in place.nodes]
        for kind, side in HAZARDS:
            measured = [one for one in rounds if kind in one.readings]
            for found in _spells(measured, kind, side, place, handheld, species, now):
                if not any(_covers(one, found) for one in own):
                    yield found


def _spells(
    rounds: list[Round],
    kind: str,
    side: str,
    place: Place,
    handheld: Handheld,
    species: Mapping[str, Species],
    now: float,
) -> Iterator[Incident]:
    node, catalogue = place.known[0], handheld.catalogue
    if not (limits := tolerance_of(node, species[node.species or GENERAL], kind, side)):
        return
    hazard, sign = catalogue.hazards[HAZARDS[kind, side]], 1 if side == "high" else -1

    def past(limit: float, one: Round) -> float:
        return sign * (_level(one, kind, hazard) - limit)

    for is_bad, run in groupby(rounds, lambda one: past(limits.stress, one) > 0):
        if not is_bad:
            continue
        last = (spell := list(run))[-1]
        age, is_danger = now - last.time, past(limits.danger, last) > 0
        if last is not rounds[-1] or age > DAY:
            urgency = Urgency.NOTE
        elif is_danger:
            urgency = Urgency.NOW if age <= handheld.meters.stands else Urgency.TODAY
        else:
            urgency = Urgency.SOON
        levels, when = [_level(one, kind, hazard) for one in spell], place.clock.shown(last.time)
        numbers = {"limit": limits.stress, "last": levels[-1], "seconds": last.time - spell[0].time}
        numbers |= {"lowest": min(levels), "highest": max(levels)}
        said = _TOXIC if kind == "ammonia" else _MEASURED
        said = fill(said, catalogue, [kind], numbers, when=when if last.is_timed else when.date())
        # The first step is always to test by hand.
        advice = (hazard.advice if urgency is Urgency.NOW else hazard.advice_afterwards)[1:]
        evidence = Evidence(hazard.name, (kind,), said, numbers)
        yield place.found_by_hand(hazard, spell, evidence, urgency, advice or hazard.advice)


def _level(one: Round, kind: str, hazard: Hazard) -> float:
    """What was measured or, of ammonia, the toxic part of that."""
    if kind != "ammonia":
        return one.readings[kind]
    water = (
        one.readings.get(key, hazard.numbers[f"assumed_{key}"]) for key in ("ph", "temperature")
    )
    return one.readings[kind] * float(unionised_share(*map(np.array, water)))


def _covers(told: Incident, found: Incident) -> bool:
    is_alike = any(one.check == found.problem for one in told.evidence)
    is_then = told.began <= found.ended and (told.ongoing or found.began <= told.ended)
    return is_alike and is_then and told.urgency >= found.urgency
