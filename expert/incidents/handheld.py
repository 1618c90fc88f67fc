"""Sets a farm's handheld rounds against its probes, which gives episodes and comparisons."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from expert.base.messages import Message, Value
from expert.base.names import fold
from expert.base.series import Stretches
from expert.checks.catalogue import Catalogue, Check
from expert.checks.episodes import Episode
from expert.checks.grades import Flag, Urgency
from expert.checks.handheld import (
    Disagreement,
    Sighting,
    disagreements,
    excess,
    sight,
    would_show_fouling,
)
from expert.checks.inspection import Inspection
from expert.checks.trace import Trace
from expert.checks.wording import fill
from expert.farm.readings import OXYGEN, Probe, kind_of
from expert.farm.rounds import Round
from expert.farm.site import Site
from expert.incidents.present import Placed
from expert.incidents.results import Comparison, ProbeCheck, Verdict
from expert.kb.meters import Meters

type ProbeAt = tuple[str, str]  # A node, and one of its probes.

_DEPTH = re.compile(r"\b[1-9][\d.]* ?m\b")

_AGREES = Message(
    "round.agrees",
    "The {channel} probe agrees with the meter: it read {probe} {unit}, and the meter {meter}.",
)
_TOO_HIGH = Message(
    "round.too_high",
    "The {channel} probe reads too high: it read {probe} {unit}, and the meter {meter}. "
    "Believe the meter.",
)
_TOO_LOW = Message(
    "round.too_low",
    "The {channel} probe reads too low: it read {probe} {unit}, and the meter {meter}.",
)
_CANNOT_CLEAR = Message(
    "round.cannot_clear",
    "The {channel} probe agrees with the meter at {meter} {unit}, but a reading this low cannot "
    "show that its earlier error is gone. Check it again when the reading is higher.",
)
_CANNOT_TELL = Message(
    "round.cannot_tell",
    "The {channel} probe agrees with the meter at {meter} {unit}, but a reading this low cannot "
    "show whether it is fouled. Check it again when the reading is higher.",
)
_NO_READING = Message(
    "round.no_reading",
    "The meter read {meter} {unit}. The {channel} probe has no reading of that time to compare.",
)
_UNTIMED = Message(
    "round.untimed",
    "The meter read {meter} {unit}. With no time of day, the {channel} probe cannot be compared.",
)
_NO_PROBE = Message(
    "round.no_probe", "The meter read {meter} {unit}. No {channel} probe here can be compared."
)


@dataclass(frozen=True)
class _Reading:
    """One number of a round, which is the `order`th of them all."""

    order: int
    round: Round
    name: str

    @property
    def meter(self) -> float:
        return self.round.readings[self.name]


class Handheld:
    """A farm's rounds, in order of time. `inspect` is called once for each of its nodes."""

    def __init__(
        self,
        rounds: Sequence[Round],
        placed: Mapping[str, Placed],
        site: Site,
        catalogue: Catalogue,
        meters: Meters,
    ) -> None:
        self.rounds, self.site, self.catalogue, self.meters = rounds, site, catalogue, meters
        self._channels = {name: list(own.readings.channels) for name, own in placed.items()}
        self._places = site.places(dict.fromkeys([*placed, *site.nodes])) if rounds else {}
        self.inspections: dict[str, Inspection] = {}
        self.sightings: dict[ProbeAt, list[Sighting]] = {}
        self.cleanings: dict[str, list[float]] = defaultdict(list)
        self._readings: dict[ProbeAt, list[_Reading]] = defaultdict(list)
        self._compared: list[tuple[int, Comparison]] = []
        self._last: dict[ProbeAt, Comparison] = {}
        self._in_doubt: set[ProbeAt] = set()
        numbers = ((one, name) for one in rounds for name in one.readings)
        reached: dict[tuple[str, str], list[ProbeAt]] = {}
        for reading in (_Reading(order, *pair) for order, pair in enumerate(numbers)):
            key = reading.round.place, reading.name
            if key not in reached:
                reached[key] = self._reached(*key)
            for probe in reached[key]:
                self._readings[probe].append(reading)
            if not reached[key]:
                self._tell(reading, None, reading.name, None, "not_compared", _NO_PROBE)
        for one in (one for one in rounds if one.cleaned):
            for node in self.nodes_at(one.place):
                self.cleanings[node].append(one.time)

    def nodes_at(self, place: str) -> list[str]:
        """The nodes of the pond or the node of this name, those with readings first."""
        return self._places.get(fold(place), [])

    def inspect(self, inspection: Inspection) -> None:
        """Add what the rounds show of a node's probes, whose own checks have run."""
        self.inspections[node := inspection.readings.node] = inspection
        for probe in inspection.readings.channels:
            if (node, probe) in self._readings:
                self._follow(inspection, probe)

    def comparisons(self) -> tuple[Comparison, ...]:
        return tuple(one for _, one in sorted(self._compared, key=lambda pair: pair[0]))

    def probe_checks(self, now: float) -> tuple[ProbeCheck, ...]:
        """A probe is due if no recent check has found it sound, or a later one left it in doubt."""
        checks = []
        for node, inspection in self.inspections.items():
            cleaned = max(self.cleanings.get(node, ()), default=None)
            is_in_use = inspection.node.is_in_use(now, inspection.readings.clock)
            for probe in self._channels[node]:
                if allowed := self.meters.channels.get(kind_of(probe)):
                    last = self._last.get((node, probe))
                    is_old = now - max(inspection.agreed.get(probe, [-math.inf])) > allowed.due
                    is_due = is_in_use and (is_old or (node, probe) in self._in_doubt)
                    checks.append(ProbeCheck(node, probe, last, cleaned, is_due))
        return tuple(checks)

    def _reached(self, place: str, name: str) -> list[ProbeAt]:
        """The probes that a reading of this name checks: the one named, or those near the meter."""
        kind, spot = Probe.named(name)
        there = [
            (node, probe)
            for node in (self.nodes_at(place) if kind in self.meters.channels else ())
            for probe in self._channels.get(node, ())
            if kind_of(probe) == kind
        ]
        if spot:
            named = [one for one in there if fold(one[1]) == fold(name)]
            if named or self.meters.says("out_of_reach", spot):
                return named
        on_top = {node for node, probe in there if self.meters.says("within_reach", probe)}

        def is_within_reach(node: str, probe: str) -> bool:
            if node in on_top:
                return self.meters.says("within_reach", probe)
            where = f"{node} {probe}" if len({node for node, _ in there}) > 1 else probe
            return not self.meters.says("out_of_reach", where) and not _DEPTH.search(where)

        return [one for one in there if is_within_reach(*one)] or there

    def _follow(self, inspection: Inspection, probe: str) -> None:
        node, allowed = inspection.readings.node, self.meters.channels[kind_of(probe)]
        whole, flags = inspection.flagged_trace(probe)
        sound, near = whole.take(flags != Flag.FAIL), self.meters.near
        excused = Stretches((one.start, one.end) for one in inspection.excuses(probe))
        seen: list[tuple[_Reading, Sighting]] = []
        for reading in self._readings[node, probe]:
            time, meter, is_timed = reading.round.time, reading.meter, reading.round.is_timed
            traces = (sound, whole) if is_timed and not excused.at(time) else ()
            tries = (sight(trace, time, meter, near=near) for trace in traces)
            if one := next(filter(None, tries), None):
                seen.append((reading, one))
            else:
                said = _NO_READING if is_timed else _UNTIMED
                self._tell(reading, node, probe, None, "not_compared", said)
        self.sightings[node, probe] = [one for _, one in seen]
        found = disagreements(self.sightings[node, probe], self.cleanings.get(node, ()), allowed)
        differing = {one for each in found for one in each.differing}
        untelling = {one for each in found for one in each.too_low_to_tell}
        suspected = Stretches(
            (episode.start, episode.end)
            for episode in inspection.episodes
            if episode.channel == probe and episode.check.urgency
            if episode.check.flag is not Flag.FAIL
        )
        for reading, one in seen:
            if one in differing:
                said = _TOO_HIGH if one.gap > 0 else _TOO_LOW
                self._tell(reading, node, probe, one, "differs", said)
            elif one in untelling:
                self._tell(reading, node, probe, one, "agrees", _CANNOT_CLEAR)
            else:
                is_telling = kind_of(probe) != OXYGEN or would_show_fouling(one.meter, allowed)
                said = _AGREES if is_telling else _CANNOT_TELL
                self._tell(reading, node, probe, one, "agrees", said)
                if is_telling:
                    inspection.agreed.setdefault(probe, []).append(one.time)
                if suspected.at(one.time):
                    inspection.episodes.append(self._agreement(inspection, probe, one))
        for each in found:
            inspection.episodes += self._episodes(inspection, probe, whole, each)
        if found and found[-1].end == math.inf:
            self._in_doubt.add((node, probe))
        if kind_of(probe) == OXYGEN and any(each.side > 0 for each in found):
            inspection.excess[probe] = Trace(whole.time, excess(whole, found))

    def _tell(
        self,
        reading: _Reading,
        node: str | None,
        probe: str,
        seen: Sighting | None,
        verdict: Verdict,
        said: Message,
    ) -> None:
        numbers = {"meter": reading.meter} | ({"probe": seen.probe} if seen else {})
        message = fill(said, self.catalogue, [probe], numbers)
        shown = (seen.lowest, seen.highest) if seen else None
        comparison = Comparison(reading.round, node, probe, reading.meter, shown, verdict, message)
        self._compared.append((reading.order, comparison))
        if node and seen:
            self._last[node, probe] = comparison

    def _agreement(self, inspection: Inspection, probe: str, one: Sighting) -> Episode:
        """A sign that a reading which some check suspected is true of the water."""
        check, when = (
            self.catalogue.checks["meter_agreed"],
            inspection.readings.clock.shown(one.time),
        )
        numbers = {"meter": one.meter}
        return Episode(check, probe, one.time, one.time, numbers=numbers, given={"when": when})

    def _episodes(
        self, inspection: Inspection, probe: str, whole: Trace, found: Disagreement
    ) -> Iterator[Episode]:
        """The signs of one disagreement. The readings since the last sound check are suspect."""
        allowed, clock = self.meters.channels[kind_of(probe)], inspection.readings.clock
        last, is_open = found.differing[-1], found.end == math.inf
        # The readings that a later round found sound are no part of it.
        limit = found.end if found.is_cured else found.end - self.meters.near - 1
        before = int(whole.time.searchsorted(limit, "right"))
        end = max(float(whole.time[max(before - 1, 0)]), last.time)
        start = max(found.since + self.meters.near + 1, found.start - allowed.due)
        rows = inspection.rows_between(min(start, found.start), end)
        check = self._check(probe, found.side)
        inspection.flag(probe, np.arange(rows.start, rows.stop), check.flag)

        numbers = {"meter": last.meter, "last": last.probe, "size": last.error}
        numbers |= {"rounds": len(found.differing), "seconds": end - found.start}
        given: dict[str, Value] = {"when": clock.shown(last.time)}
        lead = Episode(check, probe, found.start, end, is_open, numbers, "", None, given, True)
        yield lead

        def remark(name: str, label: str = "", **numbers: float) -> Episode:
            check = self.catalogue.checks[name]
            return replace(lead, check=check, numbers=numbers, label=label, given=given)

        if (cleaned := found.last_cleaning) is not None:
            given = {"when": clock.shown(cleaned)}
            if found.is_cured or cleaned < last.time:
                yield remark("cleaning_cured" if found.is_cured else "cleaning_failed")
            else:
                yield remark("cleaning_untested")
        shape = found.shape if allowed.share else None
        if shape == "gain" and last.meter:
            yield remark("off_by_share", "drift", share=round(100 * last.probe / last.meter))
        if found.has_grown(allowed.least):
            yield remark("off_growing", "drift")
        elif shape == "offset":
            yield remark("off_by_amount", "bias", size=abs(last.error))

    def _check(self, probe: str, side: int) -> Check:
        check = self.catalogue.checks["handheld"]
        if side > 0:
            title = self.catalogue.checks["handheld_high"].wording.title
            check = replace(check, wording=replace(check.wording, title=title))
        return replace(check, urgency=Urgency.TODAY) if kind_of(probe) == OXYGEN else check
