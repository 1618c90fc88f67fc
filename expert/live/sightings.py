"""What a scan shows the ledger: its incidents, and one for each pond that is not being watched."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

import numpy as np

from expert.base.grouping import grouped
from expert.base.messages import Message
from expert.base.names import fold
from expert.checks.catalogue import Catalogue
from expert.checks.grades import Flag, Urgency
from expert.checks.trace import Trace
from expert.farm.clock import MINUTE, Clock, seconds
from expert.farm.readings import OXYGEN, kind_of
from expert.farm.site import Site
from expert.incidents.aeration import stops_aerators
from expert.incidents.present import DRIFT
from expert.incidents.results import Blind, Evidence, Incident, Scan
from expert.live.entries import SETTLED, UNWATCHED, Sighting
from expert.live.usual import against_usual

COMPANY = 20 * MINUTE  # The last readings before an outage lie within a slow node's interval.

_NOT_WATCHED = Message("live.not_watched", "Oxygen is not being watched")
_NO_CHECK = Message("incident.no_check", "")


class Sightings:
    """One scan, as the ledger takes it."""

    def __init__(self, scan: Scan, site: Site, catalogue: Catalogue) -> None:
        self._scan, self._site, self._catalogue = scan, site, catalogue

    def of_water(self) -> list[Sighting]:
        return [self._water(one) for one in self._scan.incidents if one.kind == "water"]

    def of_aerators(self) -> list[Sighting]:
        stops = (one for one in self._scan.incidents if stops_aerators(one, self._catalogue))
        return [Sighting(one, stops_aerators=True) for one in stops if one.ongoing]

    def of_equipment(self, is_blameless: Callable[[Blind], bool]) -> list[Sighting]:
        """A blind spot goes with the incident that explains it, and else stands by itself."""
        scan = self._scan
        equipment = [one for one in (*scan.incidents, *scan.silenced) if one.kind == "equipment"]
        at_node = grouped(((n, one) for one in equipment for n in one.nodes), lambda pair: pair[0])
        blinding, alone = set[int](), []
        for blind in self._of_whole_ponds():
            own = [one for _, one in at_node.get(blind.node, ()) if self._explains(one, blind)]
            # An outage that has ended for the others is not kept up by a node that stays silent.
            own = [one for one in own if one.ongoing] or own
            blinding.update(map(id, own))
            if not own and not is_blameless(blind):
                alone.append(self._unwatched(blind))
        blinding.update(map(id, alone))
        lasts = self._last_of_the_others({blind.node for blind in scan.blind})
        quiet = lasts[lasts < scan.present - 2 * COMPANY]
        return [
            Sighting(
                one,
                blinds=id(one) in blinding,
                stops_aerators=one.ongoing and stops_aerators(one, self._catalogue),
                has_company=id(one) in blinding and bool((abs(quiet - one.began) <= COMPANY).any()),
            )
            for one in (*equipment, *alone)
            if not one.excuse_message
        ]

    def show_recovery(self, incident: Incident) -> bool:
        """Whether sound readings have gone on coming for long enough after its last sign."""
        if incident.by_hand:  # The probes missed it, so only the meter can clear it.
            limit, places = incident.evidence[0].numbers["limit"], set(map(fold, incident.nodes))
            return OXYGEN in incident.channels and any(
                one.round.time > incident.ended and one.meter >= limit
                for one in self._scan.comparisons
                if kind_of(one.channel) == OXYGEN and fold(one.node or one.round.place) in places
            )
        if incident.ended <= self._scan.present < incident.ended + SETTLED - DRIFT:
            return False  # A reading that is dated in the future shows nothing.
        if any(_is_still(incident, one) for one in self._scan.silenced):
            return False
        scanned = [n for n in incident.nodes if n in self._scan.nodes and self._is_in_use(n)]
        if incident.kind == "water":
            return any(self._has_stayed_sound(node, incident) for node in scanned)
        ends = (self._last_sound(node, incident.evidence[0].channels) for node in scanned)
        return max(ends, default=-math.inf) >= incident.ended + SETTLED

    def _has_stayed_sound(self, node: str, water: Incident) -> bool:
        """A silence or error codes after bad water are no part of its recovery."""
        probes = [p for p in water.evidence[0].channels if p in self._scan.nodes[node].flags]
        times = (self._trace(node, probe, Flag.SUSPECT).time for probe in probes)
        return bool(probes) and all(
            len(later := time[time > water.ended])
            and later[-1] >= max(water.ended + SETTLED, later[0] + SETTLED - DRIFT)
            for time in times
        )

    def _last_sound(self, node: str, probes: Collection[str]) -> float:
        own = self._scan.nodes[node]
        if not (probes := [probe for probe in probes if probe in own.flags]):
            return float(seconds(own.readings.time[-1:])[0])
        traces = (self._trace(node, probe, Flag.SUSPECT) for probe in probes)
        return min(trace.time[-1] if len(trace) else -math.inf for trace in traces)

    def _trace(self, node: str, probe: str, worst: Flag) -> Trace:
        own = self._scan.nodes[node]
        values = own.readings.channels[probe].values
        kept = (own.flags[probe] <= worst) & np.isfinite(values)
        return Trace(seconds(own.readings.time[kept]), values[kept])

    def _water(self, incident: Incident) -> Sighting:
        scanned, probe = self._scan.nodes.get(incident.node), incident.channels[0]
        if incident.ongoing and scanned and self._was_left(incident):
            return Sighting(replace(incident, ongoing=False, urgency=Urgency.NOTE))
        is_recent = incident.ongoing or self._scan.present - incident.ended <= 2 * SETTLED
        # Where the meter has overruled the probe, the probe's own number would mislead.
        is_overruled = incident.by_hand or any(one.check == "allowed" for one in incident.evidence)
        if is_overruled or not is_recent or not scanned or probe not in scanned.flags:
            return Sighting(incident)
        if not len(trace := self._trace(incident.node, probe, Flag.FAIL)):
            return Sighting(incident)
        sighting = Sighting(incident, latest=(float(trace.time[-1]), float(trace.values[-1])))
        if kind_of(probe) != OXYGEN or not incident.ongoing:
            return sighting
        usual, is_worse = against_usual(trace)
        return replace(sighting, usual=usual, is_unusual=is_worse)

    def _was_left(self, incident: Incident) -> bool:
        """Whether its node went out of use, and has sent nothing since that could end it."""
        node, last = incident.node, incident.ended
        is_old = self._scan.present - last > SETTLED or self._is_in_use(node, last)
        return is_old and not self._is_in_use(node)

    def _is_in_use(self, node: str, when: float | None = None) -> bool:
        return self._site.node(node).is_in_use(when or self._scan.present, self._clock(node))

    def _of_whole_ponds(self) -> Iterator[Blind]:
        """The blind spots of ponds whose oxygen no other node is watching."""
        # A file that cannot be read comes later in the list, and is the reason for a silence.
        site, blind = self._site, {one.node: one for one in self._scan.blind}
        for nodes in site.ponds({**self._scan.nodes, **blind}).values() if blind else ():
            expected = [n for n in nodes if site.node(n).has_oxygen and self._is_in_use(n)]
            if all(name in blind for name in expected):
                spots = [blind[name] for name in expected]
                # A node that has no oxygen probe is not why its pond has lost sight of oxygen.
                yield from [one for one in spots if one.code != "no_oxygen"] or spots

    def _explains(self, incident: Incident, blind: Blind) -> bool:
        if blind.code == "unusable_oxygen":
            own = [probe for one in incident.evidence for probe in one.channels]
            return incident.ongoing and OXYGEN in map(kind_of, own)
        return (
            blind.code in ("overdue", "ended", "clock_frozen")
            and not incident.evidence[0].channels
            and (incident.ongoing or incident.ended > self._last_sound(blind.node, ()))
        )

    def _unwatched(self, blind: Blind) -> Incident:
        scanned, now = self._scan.nodes.get(blind.node), self._scan.present
        probes = tuple(scanned.readings.probes(OXYGEN) or [OXYGEN]) if scanned else ()
        by_hand = self._catalogue.hazards.unwatched
        said = Evidence(UNWATCHED, probes if blind.lacks_only_oxygen else (), blind.message, {})
        incident = standing_by_itself(
            blind.node, _NOT_WATCHED, said, (by_hand, *blind.mend_messages), now, now
        )
        began = self._last_sound(blind.node, ()) if blind.code in ("overdue", "ended") else now
        return replace(incident, began=began, clock=self._clock(blind.node))

    def _last_of_the_others(self, blind: Collection[str]) -> np.ndarray:
        others = (name for name in self._scan.nodes if name not in blind) if blind else ()
        return np.array([self._last_sound(name, ()) for name in others])

    def _clock(self, node: str) -> Clock:
        scanned = self._scan.nodes.get(node)
        return scanned.readings.clock if scanned else self._scan.clock


def _is_still(incident: Incident, excused: Incident) -> bool:
    """Whether an incident goes on as one that the site file excuses, which is no recovery."""
    is_alike = (excused.problem, excused.channels) == (incident.problem, incident.channels)
    return excused.ongoing and is_alike and not set(excused.nodes).isdisjoint(incident.nodes)


def standing_by_itself(
    where: str,
    title: Message,
    evidence: Evidence,
    advice: tuple[Message, ...],
    began: float,
    now: float,
) -> Incident:
    """An incident that no check raised, and so has no diagnosis."""
    return Incident(
        nodes=(where,),
        kind="equipment",
        title_message=title,
        channels=evidence.channels,
        began=began,
        ended=now,
        clock=Clock.of_computer(),
        ongoing=True,
        urgency=Urgency.TODAY,
        evidence=(evidence,),
        symptoms={},
        normal={},
        diagnosis=None,
        advice_messages=advice,
        check_next_message=_NO_CHECK,
    )
