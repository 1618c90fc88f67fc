"""Who is told of an entry, and when: at once, again, next in line, or in the morning."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from expert.checks.catalogue import Catalogue
from expert.checks.grades import Urgency
from expert.checks.hazards import LOW_OXYGEN
from expert.farm.clock import DAY, HOUR, MINUTE
from expert.farm.site import Site
from expert.live.entries import SERVICE, Entry, Told
from expert.live.phrasing import Occasion
from expert.live.sightings import COMPANY

REPEAT = 15 * MINUTE
LONGEST_REPEAT = 4 * HOUR  # Equipment is repeated ever more slowly; dangerous water never is.
REPEATS_WITHOUT_LINK = 3
# A danger that comes back after such a lull is news to whoever saw it off. Oxygen may waver about
# its limit for a while, whereas an aerator runs or does not.
OXYGEN_LULL, AERATOR_LULL = HOUR, 15 * MINUTE
LONG_UNSEEN = 6 * HOUR  # A silence so long is a lull too: what follows it is another night's.
STILL_THERE = HOUR  # Whoever took on an alarm longer ago than this may have gone back to bed.
_DEADLY = frozenset({"deep", "deep_for_stock", "aerators", "blinds"})
BRIEF = HOUR  # Equipment trouble that was over so soon, as at a cleaning, is left to the ledger.


@dataclass(frozen=True, slots=True)
class Telling:
    """Something to send, and the entry as it stands once that is in the outbox."""

    entry: Entry
    occasion: Occasion | None = None
    recipients: frozenset[int] = frozenset()


class Teller:
    """The rules of telling. It keeps nothing: what has been told is in each entry."""

    def __init__(self, site: Site, catalogue: Catalogue, *, has_links: bool) -> None:
        self._site, self._has_links = site, has_links
        self._low = catalogue.hazards[LOW_OXYGEN].numbers
        self._waits = [one.after.total_seconds() for one in site.alerting.recipients]
        self.first = self._due_after(0)  # Those who are told at once.

    def at_once(self, entry: Entry, now: float) -> Telling | None:
        """What cannot wait for the morning."""
        told = entry.told
        if told.alarm_since is None:
            return self._alarm(entry, now)
        if not entry.is_open:
            closed = replace(entry, told=replace(told, alarm_since=None, owes_end=False))
            # With no readings to show the end, saying that it is over would be a false all-clear.
            is_told = entry.has_recovered and not self._is_told_only_once(entry)
            return Telling(closed, "ended", told.recipients) if is_told else Telling(closed)
        if not entry.is_urgent:
            return _lull(entry, now)
        if self._is_told_only_once(entry):
            return None
        is_unseen = now - entry.incident.ended >= LONG_UNSEEN
        if new := self._marks(entry) - told.marks - {told.lulled if is_unseen else None}:
            return _worsening(entry, new, now)
        if is_unseen and (lull := _lull(entry, now)):
            return lull
        return None if entry.taken_at else self._reminder(entry, now)

    def in_the_morning(self, entries: Iterable[Entry], now: float) -> Iterator[Telling]:
        for entry in (one for one in entries if one.told.alarm_since is None):
            told, incident = entry.told, entry.incident
            marks = self._marks(entry)
            said = Told(told.marks | marks, self.first, True, entry.is_open, last=now)
            if not told.ever and self._is_worth_telling(entry, now):
                yield Telling(replace(entry, told=said), "opened", self.first)
            elif told.ever and entry.sighting.is_active and marks - told.marks:
                yield Telling(replace(entry, told=said), "worsened", self.first)
            # Equipment that fails again within a day has the same problem still.
            elif told.owes_end and entry.has_recovered and now - incident.ended >= DAY:
                over = replace(told, owes_end=False, marks=frozenset())
                yield Telling(replace(entry, told=over), "ended", told.recipients)

    def _alarm(self, entry: Entry, now: float) -> Telling | None:
        sighting, told = entry.sighting, entry.told
        # Low oxygen is told even if the readings that show it came together with those after it.
        is_missed = sighting.is_oxygen and entry.is_open and not (told.ever or entry.is_withdrawn)
        if not entry.is_urgent and not is_missed:
            return None
        if sighting.has_company and 0 <= now - entry.opened_at < COMPANY:
            return None  # It looks like an outage, which is to be one message.
        occasion: Occasion = "opened" if not told.ever else "worsened" if told.owes_end else "again"
        said = Told(self._marks(entry), self.first, True, True, alarm_since=now, last=now)
        # Whoever took on the earlier or lesser trouble does not know of this.
        entry = replace(entry, told=said, taken_by=None, taken_at=None)
        return Telling(entry, occasion, self.first)

    def _reminder(self, entry: Entry, now: float) -> Telling | None:
        told = entry.told
        next_in_line = self._due_after(now - (told.alarm_since or now)) - told.recipients
        wait = REPEAT
        if entry.incident.kind != "water" and not entry.sighting.stops_aerators:
            wait = min(REPEAT * 2 ** min(told.reminders, 10), LONGEST_REPEAT)
        # Reminders fall on the clock's quarters, so that those of several ponds share a message.
        due = round((told.last + wait) / REPEAT) * REPEAT
        may_repeat = self._has_links or told.reminders < REPEATS_WITHOUT_LINK
        if may_repeat and (now >= due or now < told.last - REPEAT):
            told = replace(told, last=now, reminders=told.reminders + 1)
            recipients = told.recipients | next_in_line
        elif not (recipients := next_in_line):
            return None
        said = replace(told, recipients=told.recipients | next_in_line)
        return Telling(replace(entry, told=said), "reminder", recipients)

    def _marks(self, entry: Entry) -> frozenset[str]:
        """The grave things about an entry. Each is told once, when it first holds."""
        sighting, incident = entry.sighting, entry.incident
        numbers, deep = incident.evidence[0].numbers, self._low["deep"]
        lowest = numbers.get("lowest", math.inf) if sighting.is_oxygen else math.inf
        # Stock that needs twice the oxygen begins to die at twice the level.
        need = numbers["limit"] / self._low["limit"] if incident.problem == LOW_OXYGEN else 1
        holds = {
            "going_on": sighting.is_active,
            "today": incident.urgency >= Urgency.TODAY,
            "blinds": sighting.blinds,
            "aerators": sighting.stops_aerators
            or (sighting.is_oxygen and bool(incident.diagnosis)),
            "low": sighting.is_oxygen and incident.problem != "falling_oxygen",
            "deep": lowest < deep,
            "deep_for_stock": lowest < deep * need,
            "danger": incident.kind == "water" and not sighting.is_oxygen and sighting.is_urgent,
            "unusual": sighting.is_unusual,
            # The service's own troubles follow one another in one entry.
            incident.title_message.id: incident.problem == SERVICE,
        }
        return frozenset(mark for mark, is_so in holds.items() if is_so)

    def _is_told_only_once(self, entry: Entry) -> bool:
        """Whether it is a dip like this pond's usual, where the farm wants no more of those."""
        sighting = entry.sighting
        if not sighting.is_oxygen or self._site.node(entry.incident.node).repeats_usual_dip:
            return False
        is_known = sighting.usual is not None or not entry.is_urgent
        return is_known and not {"unusual", "aerators"} & (self._marks(entry) | entry.told.marks)

    def _is_worth_telling(self, entry: Entry, now: float) -> bool:
        incident = entry.incident
        if entry.is_withdrawn or entry.is_urgent or now - incident.ended > 2 * DAY:
            return False
        is_lasting = incident.ended - incident.began >= BRIEF
        return entry.sighting.is_active or incident.kind == "water" or is_lasting

    def _due_after(self, seconds: float) -> frozenset[int]:
        return frozenset(place for place, wait in enumerate(self._waits) if wait <= seconds)


def _lull(entry: Entry, now: float) -> Telling | None:
    """Forget that a danger was told once it has been gone for a while, so that its return is."""
    told = entry.told
    if entry.sighting.is_oxygen:
        mark, is_long = "low", now - entry.incident.ended >= OXYGEN_LULL
    elif entry.incident.kind == "water":  # Its incident lasts while the water is merely poor.
        mark, is_long = "danger", now - told.last >= LONG_UNSEEN
    else:
        mark, is_long = "aerators", now - entry.incident.ended >= AERATOR_LULL
    if mark not in told.marks or not is_long:
        return None
    return Telling(replace(entry, told=replace(told, marks=told.marks - {mark}, lulled=mark)))


def _worsening(entry: Entry, new: frozenset[str], now: float) -> Telling:
    told = replace(entry.told, marks=entry.told.marks | new, last=now)
    is_back = told.lulled in new
    is_left = entry.taken_at is not None and now - entry.taken_at >= STILL_THERE
    if is_back or (is_left and (new & _DEADLY or entry.incident.problem == SERVICE)):
        since = now if entry.taken_at else told.alarm_since
        told = replace(told, alarm_since=since, reminders=0, lulled=None)
        entry = replace(entry, taken_by=None, taken_at=None)
    return Telling(replace(entry, told=told), "again" if is_back else "worsened", told.recipients)
