"""Incidents of water whose ammonia, pH or temperature is past what the stock bears."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from expert.base.series import Floats, Mask
from expert.checks.catalogue import Catalogue
from expert.checks.grades import Flag, Urgency
from expert.checks.hazards import Hazard
from expert.checks.inspection import Inspection
from expert.checks.trace import Trace
from expert.checks.values import NEIGHBOURLY, lasting
from expert.checks.water import JITTER, spells, unionised_share, usual_lows
from expert.farm.clock import DAY, MINUTE
from expert.farm.readings import kind_of
from expert.farm.site import Limits, Node
from expert.incidents.nights import WEEK
from expert.incidents.results import Evidence, Incident
from expert.incidents.water import WaterReporter
from expert.kb.species import Species, Tolerance

SETTLED = 10 * MINUTE  # A probe that is lifted out for cleaning is back in the water by then.

HAZARDS = {
    ("ph", "high"): "ph_high",
    ("ph", "low"): "ph_low",
    ("temperature", "high"): "too_warm",
    ("temperature", "low"): "too_cold",
    ("ammonia", "high"): "ammonia",
}

Remarks = Callable[[int], list[Evidence]]  # What more there is to say of the worst reading.


class ChemistryWatch:
    """One node's water probes other than oxygen. A failed reading says nothing of the water."""

    def __init__(self, inspection: Inspection, catalogue: Catalogue, species: Species) -> None:
        self._inspection, self._hazards, self._species = inspection, catalogue.hazards, species
        self._reporter = WaterReporter(inspection, catalogue)

    def incidents(self) -> list[Incident]:
        found: list[Incident] = []
        for probe in self._inspection.readings.channels:
            if kind_of(probe) in ("ph", "temperature", "ammonia") and len(
                own := self._sound(probe)
            ):
                found += (
                    self._ammonia(probe, own)
                    if kind_of(probe) == "ammonia"
                    else self._past_limits(probe, own)
                )
        return _with_ph_and_ammonia_joined(found)

    def _sound(self, probe: str) -> Trace:
        trace, flags = self._inspection.flagged_trace(probe)
        return trace.take(flags != Flag.FAIL)

    def _past_limits(self, probe: str, trace: Trace) -> Iterator[Incident]:
        kind = kind_of(probe)
        for side in ("high", "low"):
            if tolerance := tolerance_of(self._inspection.node, self._species, kind, side):
                hazard = self._hazards[HAZARDS[kind, side]]
                yield from self._incidents(hazard, probe, trace, side, *tolerance)
            elif (kind, side) == ("temperature", "low"):
                yield from self._sudden_cold(probe, trace)

    def _sudden_cold(self, probe: str, trace: Trace) -> Iterator[Incident]:
        hazard = self._hazards["sudden_cold"]
        nights = self._inspection.readings.clock.nights(trace.time)
        usual = usual_lows(trace, nights, usual_of=hazard.numbers["usual_of"])
        stress, danger = (usual - hazard.numbers[key] for key in ("stress", "danger"))
        return self._incidents(hazard, probe, trace, "low", stress, danger, usual)

    def _ammonia(self, probe: str, total: Trace) -> Iterator[Incident]:
        hazard = self._hazards["ammonia"]
        if not (tolerance := self._species.tolerances.get(("ammonia", "high"))):
            return
        if self._inspection.readings.channels[probe].is_unionised:
            yield from self._incidents(hazard, probe, total, "high", *tolerance)
            return
        measured = {kind: self._beside(kind, total.time) for kind in ("ph", "temperature")}
        water = {
            kind: np.where(np.isnan(values), hazard.numbers[f"assumed_{kind}"], values)
            for kind, values in measured.items()
        }

        def remarks(at: int) -> list[Evidence]:
            name = "assumed" if any(np.isnan(own[at]) for own in measured.values()) else "measured"
            numbers = {"level": total.values[at]} | {kind: own[at] for kind, own in water.items()}
            return [self._reporter.evidence(name, hazard.wording[name], probe, numbers)]

        toxic = Trace(total.time, total.values * unionised_share(*water.values()))
        yield from self._incidents(hazard, probe, toxic, "high", *tolerance, remarks=remarks)

    def _beside(self, kind: str, time: Floats) -> Floats:
        """What the node's main probe of a kind read at these times; NaN where it gave nothing."""
        probes = self._inspection.readings.probes(kind)
        if not probes or not len(trace := self._sound(probes[0])):
            return np.full(len(time), np.nan)
        return trace.near(time, NEIGHBOURLY)

    def _incidents(
        self,
        hazard: Hazard,
        probe: str,
        trace: Trace,
        side: str,
        stress: Floats | float,
        danger: Floats | float,
        usual: Floats | None = None,
        remarks: Remarks = lambda at: [],
    ) -> Iterator[Incident]:
        sign = 1 if side == "high" else -1
        if not (stressed := sign * trace.values > sign * stress).any():
            return
        lasts, apart = hazard.numbers["lasts"], hazard.numbers["apart"]
        dangerous = _held(trace, sign * trace.values > sign * danger, lasts)
        stressed = _held(trace, stressed, lasts)
        for spell in spells(trace, stressed, apart=apart, excuses=self._inspection.unstocked):
            values = trace.values[spell.at]
            worst = int(spell.at[(sign * values).argmax()])
            numbers = {"seconds": spell.seconds, "lowest": values.min(), "highest": values.max()}
            numbers["limit"] = np.broadcast_to(stress, len(trace))[worst]
            numbers |= {} if usual is None else {"level": usual[worst]}
            said = self._reporter.evidence(hazard.name, hazard.wording["evidence"], probe, numbers)
            urgency = self._urgency(trace, spell.end, spell.at[dangerous[spell.at]][-1:].tolist())
            found = [said, *remarks(worst)]
            yield self._reporter.incident(hazard, probe, spell, found, urgency, trace.time[worst])

    def _urgency(self, trace: Trace, end: float, last_danger: list[int]) -> Urgency:
        """Danger at the last reading is for now, danger in the last day for today."""
        present = self._inspection.record_end
        for at in last_danger:
            if at == len(trace) - 1 and present - trace.time[at] <= WEEK * DAY:
                return Urgency.NOW
            if present - trace.time[at] <= DAY:
                return Urgency.TODAY
        return Urgency.SOON if present - end <= DAY else Urgency.NOTE


def tolerance_of(node: Node, species: Species, kind: str, side: str) -> Tolerance | None:
    """What the stock bears. A farm that sets a limit of its own wants to hear of it at once."""
    given = vars(node.limits.get(kind, Limits()))[side] if kind != "ammonia" else None
    return species.tolerances.get((kind, side)) if given is None else Tolerance(given, given)


def _held(trace: Trace, bad: Mask, lasts: float) -> Mask:
    """The bad readings in runs that last, or in a last run that is more than a lifted probe."""
    held = np.zeros(len(trace), bool)
    held[lasting(trace, bad, lasts=JITTER * lasts - trace.interval).at] = True
    if bad[-1]:
        start = int(np.flatnonzero(~bad).max(initial=-1)) + 1
        held[start:] |= start == 0 or trace.time[-1] - trace.time[start] >= SETTLED
    return held


def _with_ph_and_ammonia_joined(incidents: list[Incident]) -> list[Incident]:
    """High pH is what makes a little ammonia toxic, so together they are one incident."""
    joined: list[Incident] = []
    for one in sorted(incidents, key=lambda one: (-one.urgency, one.problem == "ammonia")):
        for place, lead in enumerate(joined):
            is_pair = {one.problem, lead.problem} == {"ph_high", "ammonia"}
            overlaps = one.began <= lead.ended and lead.began <= one.ended
            if is_pair and overlaps and one.excuse_message == lead.excuse_message:
                joined[place] = replace(
                    lead,
                    channels=tuple(dict.fromkeys(lead.channels + one.channels)),
                    began=min(lead.began, one.began),
                    ended=max(lead.ended, one.ended),
                    evidence=lead.evidence + one.evidence,
                )
                break
        else:
            joined.append(one)
    return joined
