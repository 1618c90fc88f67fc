"""What an alert says of an entry: its place, reading, likeliest cause and first step."""

from collections.abc import Iterable
from typing import Literal

from expert.base.messages import Message
from expert.checks.catalogue import Catalogue
from expert.checks.wording import fill
from expert.farm.site import Site
from expert.live.entries import SERVICE, Entry
from expert.views.alerts import Alert, Event
from expert.views.odds import share

type Occasion = Literal["opened", "worsened", "again", "reminder", "ended"]

_TELLING = ("meter", "allowed", "doubt")  # Remarks that change how the reading is to be taken.
_HEADLINES: dict[Occasion, Message] = {
    "opened": Message("alert.opened", "{place}: {title}"),
    "worsened": Message("alert.worsened", "Getting worse at {place}: {title}"),
    "again": Message("alert.again", "Again at {place}: {title}"),
    "reminder": Message("alert.reminder", "Nobody has answered. {place}: {title}"),
    "ended": Message("alert.ended", "Over at {place}: {title}"),
}
_LATEST = Message("alert.latest", "The last reading was {last} {unit}, at {when}.")
_READING = Message("alert.reading", "{last} {unit}")
_UNUSUAL = Message(
    "alert.unusual", "This is worse than usual: at this hour the pond mostly has {level} mg/L."
)
_USUAL = Message("alert.usual", "At this hour the pond mostly has {level} mg/L.")
_BLIND = Message("alert.blind", "Nothing is watching the oxygen there.")
_IS_OVER = Message("alert.is_over", "It is over now.")
_SOUND_AGAIN = Message("alert.sound_again", "Sound readings are coming in again.")
_NO_LONGER_SEEN = Message("alert.no_longer_seen", "The readings no longer show it.")
_WORKS_AGAIN = Message("alert.works_again", "It is working again.")
_NOT_BORNE_OUT = Message("alert.not_borne_out", "It did not last.")
_CAUSE = Message("alert.cause", "Likeliest cause: {cause} ({share}).")
_OF_WATER = Message("alert.of_water", "Likeliest cause: {cause}")
_WEATHER = Message("alert.weather", "The weather, since most ponds are low.")
_FIRST = Message("alert.first", "Do this first: {step}")
_AERATE = Message("alert.aerate", "Aerate now.")


class Phrasing:
    def __init__(self, site: Site, catalogue: Catalogue) -> None:
        self._site, self._catalogue = site, catalogue

    def alert(
        self,
        entry: Entry,
        occasion: Occasion,
        nodes: Iterable[str],
        *,
        is_digest: bool = False,
        is_weather: bool = False,
    ) -> Alert:
        """`nodes` are those of the entry's for which it holds."""
        incident, sighting = entry.incident, entry.sighting
        event: Event = "worsened" if occasion == "again" else occasion
        is_over = occasion == "ended"
        steps = self._steps(entry)
        advice = [*self._cause(entry, is_weather), *(_FIRST(step=one) for one in steps[:1])]
        is_for_aerators = sighting.is_oxygen and entry.is_urgent
        return Alert(
            event=event,
            headline=_HEADLINES[occasion](title=incident.title_message),
            facts=tuple(self._end(entry) if is_over else self._facts(entry)),
            advice=() if is_over else (*advice, *steps[1:]),
            id=entry.id,
            places=tuple(dict.fromkeys(map(self._site.pond_of, nodes))),
            reading=self._of_latest(_READING, entry),
            step=_AERATE if is_for_aerators else None if is_over else next(iter(steps), None),
            is_urgent=entry.is_urgent,
            is_digest=is_digest,
        )

    def _facts(self, entry: Entry) -> list[Message]:
        incident, sighting = entry.incident, entry.sighting
        lead, *others = incident.evidence
        facts = [lead.message, *(one.message for one in others if one.check in _TELLING)]
        gives_latest = sighting.latest and sighting.latest[1] == lead.numbers.get("lowest")
        if not gives_latest and (latest := self._of_latest(_LATEST, entry)):
            facts.append(latest)
        if sighting.usual is not None:
            level = round(sighting.usual, 1)
            facts.append((_UNUSUAL if sighting.is_unusual else _USUAL)(level=level))
        if sighting.blinds and incident.diagnosis:
            facts.append(_BLIND)
        return facts + [_IS_OVER] * (not entry.is_open)

    def _end(self, entry: Entry) -> list[Message]:
        incident = entry.incident
        if incident.problem == SERVICE:
            return [_WORKS_AGAIN]
        if incident.kind == "equipment":
            return [_NO_LONGER_SEEN if entry.is_withdrawn else _SOUND_AGAIN]
        past = _NOT_BORNE_OUT if entry.is_withdrawn else incident.evidence[0].message
        return [past, *filter(None, [self._of_latest(_LATEST, entry)])]

    def _cause(self, entry: Entry, is_weather: bool) -> list[Message]:
        incident = entry.incident
        if stops := [one.message for one in incident.evidence if one.check == "stopped_aerators"]:
            return stops
        if incident.diagnosis and incident.faults:
            first = incident.faults[0]
            cause = incident.diagnosis.kb.fault(first.name).message
            return [_CAUSE(cause=cause, share=share(first.probability))]
        if is_weather and entry.sighting.is_oxygen:
            return [_OF_WATER(cause=_WEATHER)]
        hazard = self._catalogue.hazards.by_name.get(incident.problem)
        return (
            [_OF_WATER(cause=hazard.wording["cause"])]
            if hazard and incident.kind == "water"
            else []
        )

    def _steps(self, entry: Entry) -> list[Message]:
        """The first step. Testing an unwatched pond by hand mends nothing, so it goes beside it."""
        steps, by_hand = entry.incident.advice_messages, self._catalogue.hazards.unwatched
        first = [step for step in steps if step != by_hand][:1]
        if entry.sighting.is_oxygen and entry.is_urgent and entry.incident.diagnosis:
            return [*first, _AERATE]  # While the aerators are being mended, the fish need air.
        return first + [by_hand] * (by_hand in steps or entry.sighting.blinds)

    def _of_latest(self, message: Message, entry: Entry) -> Message | None:
        if not entry.sighting.latest:
            return None
        instant, last = entry.sighting.latest
        when, probes = entry.incident.clock.shown(instant).time(), entry.incident.channels[:1]
        return fill(message, self._catalogue, probes, {"last": last}, when=when)
