"""Incidents of oxygen that is low, low for its pond, or falling. No probe fault excuses one."""

import math
from bisect import bisect
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from expert.base.series import Mask, Stretches
from expert.checks.catalogue import Catalogue
from expert.checks.grades import Flag, Urgency
from expert.checks.hazards import LOW_OXYGEN
from expert.checks.inspection import Inspection
from expert.checks.trace import Trace
from expert.checks.water import Spell, falling, spells, usual_lows
from expert.farm.clock import DAY, HOUR, MINUTE
from expert.farm.readings import OXYGEN
from expert.farm.site import Limits, Node
from expert.incidents.nights import FEWEST_NIGHTS, WEEK, OxygenRecord, Weather, nights_of
from expert.incidents.results import Evidence, Incident
from expert.incidents.water import WaterReporter
from expert.kb.species import Species

# In 98 of 100 recoveries in four working ponds, oxygen rose by less than this in one reading.
LEAP = 4.0
# No water gains this much within half an hour, so the probe or its unit has changed.
# The low then stands for a night, or until a meter agrees.
FALSE_LEAP, LEAP_TIME, DISBELIEF = 8.0, 35 * MINUTE, 12 * HOUR


def oxygen_limit(node: Node, catalogue: Catalogue, species: Species) -> float:
    """The level under which oxygen is low. A species or a site file can only raise it."""
    given = node.limits.get(OXYGEN, Limits()).low or 0
    return max(catalogue.hazards[LOW_OXYGEN].numbers["limit"], species.oxygen, given)


class OxygenWatch:
    """One node's oxygen probes. `record` is what other ponds are compared with."""

    def __init__(self, inspection: Inspection, catalogue: Catalogue, species: Species) -> None:
        self._inspection, self._hazards = inspection, catalogue.hazards
        self._reporter = WaterReporter(inspection, catalogue)
        self._clock, low = inspection.readings.clock, catalogue.hazards[LOW_OXYGEN].numbers
        self.limit = oxygen_limit(inspection.node, catalogue, species)
        self._lows: dict[str, list[tuple[Spell, float, float]]] = {}
        self._disbelieved: set[str] = set()  # The probes whose last reading follows a false leap.
        nights = [np.empty(0)]
        for probe in inspection.readings.probes(OXYGEN):
            trace, failed = self._readings(probe)
            self._lows[probe] = []
            if len(trace):
                nights.append(np.unique(self._clock.nights(trace.time)))
                # A lone failed reading, as a calibration leaves, is no dip.
                lone = failed & ~np.append(failed[1:], False) & ~np.append(False, failed[:-1])
                deep = (trace.values < low["deep"]) & ~lone
                found = self._spells(LOW_OXYGEN, trace, trace.values < self.limit, deep)
                self._lows[probe] = [(spell, *_lowest(trace, spell)) for spell in found]
        dips = [(spell.start, spell.end) for own in self._lows.values() for spell, *_ in own]
        self.record = OxygenRecord(dips, np.unique(np.concatenate(nights)), self._clock)

    def incidents(self, weather: Weather, symptoms: Mapping[str, str]) -> Iterator[Incident]:
        """`symptoms` are what low oxygen is to the diagnosis."""
        for probe in self._lows:
            found = list(self._low(probe, weather))
            trace, failed = self._readings(probe)
            if len(sound := trace.take(~failed)) and not any(one.ongoing for one in found):
                found += self._falling(probe, sound)
            if len(sound):
                found += self._unusual(probe, sound, found)
            yield from (replace(incident, symptoms=symptoms) for incident in found)

    def _readings(self, probe: str) -> tuple[Trace, Mask]:
        """The readings and which of them failed, less those that would falsely end a low."""
        trace, flags = self._inspection.flagged_trace(probe)
        if excess := self._inspection.excess.get(probe):
            trace = Trace(trace.time, trace.values - excess.values)
        is_low = trace.values < self.limit
        kept = is_low | (flags != Flag.FAIL)
        for start, end in self._after_false_leaps(probe, trace):
            kept[start:end] = is_low[start:end]
            if end == len(trace):
                self._disbelieved.add(probe)
        last_two = np.flatnonzero(kept)[-2:]
        if len(last_two) == 2 and is_low[last_two[0]] and np.diff(trace.values[last_two]) > LEAP:
            kept[last_two[1]] = False  # The next reading will tell whether it is true.
        return trace.take(kept), flags[kept] == Flag.FAIL

    def _after_false_leaps(self, probe: str, trace: Trace) -> Iterator[tuple[int, int]]:
        """The readings that follow a leap out of a low, for as long as they stay up there."""
        time, values = trace.time, trace.values
        for row in np.flatnonzero(values[1:] - values[:-1] > FALSE_LEAP).tolist():
            # A low that began with a drop, or reads exactly nothing, may be what was false.
            before = values[time.searchsorted(time[row] - DISBELIEF) : row + 1]
            is_true = 0 < values[row] < self.limit and (before[:-1] - before[1:] < LEAP).all()
            if is_true and time[row + 1] - time[row] <= LEAP_TIME:
                agreed = (at for at in self._inspection.agreed.get(probe, ()) if at > time[row])
                end = int(time.searchsorted(min(time[row] + DISBELIEF, next(agreed, math.inf))))
                is_down = np.append(values[row + 1 : end] < values[row] + LEAP, True)
                yield row + 1, row + 1 + int(is_down.argmax())

    def _spells(
        self, hazard: str, trace: Trace, bad: Mask, at_once: Mask | None = None
    ) -> Iterator[Spell]:
        lasts, apart = (self._hazards[hazard].numbers[key] for key in ("lasts", "apart"))
        excuses = self._inspection.unstocked
        return spells(trace, bad, lasts=lasts, apart=apart, at_once=at_once, excuses=excuses)

    def _low(self, probe: str, weather: Weather) -> Iterator[Incident]:
        hazard, clock = self._hazards[LOW_OXYGEN], self._clock
        low_nights = sorted({night for own in nights_of(clock, self.record.dips) for night in own})
        nights = self.record.nights.tolist()

        @cache  # The same few remarks come night after night.
        def remark(name: str, **numbers: float) -> Evidence:
            return self._reporter.evidence(name, hazard.wording[name], probe, numbers)

        own = nights_of(clock, [(spell.start, spell.end) for spell, *_ in self._lows[probe]])
        for (spell, lowest, lowest_at), (*_, night) in zip(self._lows[probe], own, strict=True):
            numbers = {"limit": self.limit, "seconds": spell.seconds, "lowest": lowest}
            said = hazard.wording["evidence"]
            if self._reporter.taken_off(probe, lowest_at):
                said = hazard.wording["estimated"]
            elif spell.unresolved and len(spell.at) == 1:
                said = hazard.wording["just_begun"]
            found = [self._reporter.evidence(hazard.name, said, probe, numbers, lowest_at)]
            if spell.unresolved and probe in self._disbelieved:
                found.append(remark("doubt"))
            if spell.dips > 1 and spell.end - spell.start > 1.25 * spell.seconds:
                found.append(remark("dips", count=spell.dips))
            if shared := weather.shared(lowest_at):
                found.append(remark("weather", **shared))
            low, seen = (bisect(n, night) - bisect(n, night - WEEK) for n in (low_nights, nights))
            if low >= FEWEST_NIGHTS:
                found.append(remark("lately", count=low, others=max(low, seen)))
            yield self._reporter.incident(
                hazard, probe, spell, found, self._urgency(spell), lowest_at
            )

    def _unusual(self, probe: str, trace: Trace, told: list[Incident]) -> Iterator[Incident]:
        """Spells far under the pond's usual low, where no other incident says as much."""
        hazard = self._hazards["unusual_oxygen"]
        nights, numbers = self._clock.nights(trace.time), hazard.numbers
        usual = usual_lows(trace, nights, usual_of=numbers["usual_of"])
        limits = np.minimum(numbers["share"] * usual, numbers["limit"])
        others = Stretches((one.began, one.ended) for one in told)
        is_told_now = any(one.ongoing for one in told)
        for spell in self._spells(
            hazard.name, trace, (trace.values < limits) & (limits > self.limit)
        ):
            if is_told_now if spell.unresolved else others.during(spell.start, spell.end):
                continue
            lowest, lowest_at = _lowest(trace, spell)
            seen = {"limit": limits[spell.at[0]], "level": usual[spell.at[0]]}
            seen |= {"seconds": spell.seconds, "lowest": lowest}
            said = self._reporter.evidence(
                hazard.name, hazard.wording["evidence"], probe, seen, lowest_at
            )
            yield self._reporter.incident(
                hazard, probe, spell, [said], self._urgency(spell), lowest_at
            )

    def _falling(self, probe: str, trace: Trace) -> Iterator[Incident]:
        hazard, end, last = self._hazards["falling_oxygen"], trace.time[-1], trace.values[-1]
        fall = falling(trace, limit=self.limit, **hazard.numbers)
        if not fall or self._inspection.record_end - end > DAY:
            return
        *_, spell = spells(trace, trace.time >= fall.start, excuses=self._inspection.unstocked)
        numbers = {"limit": self.limit, "last": last, "lowest": last}
        numbers |= {"pace": fall.pace, "seconds": fall.seconds_left}
        said = self._reporter.evidence(hazard.name, hazard.wording["evidence"], probe, numbers, end)
        yield self._reporter.incident(hazard, probe, spell, [said], Urgency.NOW, end)

    def _urgency(self, spell: Spell) -> Urgency:
        age = self._inspection.record_end - spell.end
        if spell.unresolved and age <= WEEK * DAY:  # Silence does not clear the water.
            return Urgency.NOW
        return Urgency.TODAY if age <= DAY else Urgency.NOTE


def _lowest(trace: Trace, spell: Spell) -> tuple[float, float]:
    """The lowest reading of a spell, and its time."""
    at = spell.at[trace.values[spell.at].argmin()]
    return float(trace.values[at]), float(trace.time[at])
