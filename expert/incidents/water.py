"""Puts a spell of bad water into the form of an incident."""

from collections.abc import Mapping, Sequence

from expert.base.grouping import grouped
from expert.base.messages import Message
from expert.base.series import Stretches
from expert.checks.catalogue import Catalogue
from expert.checks.grades import Urgency
from expert.checks.hazards import LOW_OXYGEN, Hazard
from expert.checks.inspection import Inspection
from expert.checks.water import Spell
from expert.checks.wording import fill
from expert.incidents.results import Evidence, Incident


class WaterReporter:
    """Makes one node's water incidents, once its probes have been inspected."""

    def __init__(self, inspection: Inspection, catalogue: Catalogue) -> None:
        self._readings, self._catalogue = inspection.readings, catalogue
        self._excess = inspection.excess
        flagging = (one for one in inspection.episodes if one.check.flag and not one.may_be_a_crash)
        self._doubts = {
            probe: Stretches((episode.start, episode.end) for episode in own)
            for probe, own in grouped(flagging, lambda episode: episode.channel).items()
        }

    def evidence(
        self,
        check: str,
        sentence: Message,
        probe: str,
        numbers: Mapping[str, float],
        when: float = 0,
    ) -> Evidence:
        numbers = {name: float(number) for name, number in numbers.items()}
        time = self._readings.clock.shown(when).time()
        message = fill(sentence, self._catalogue, [probe], numbers, when=time)
        return Evidence(check, (probe,), message, numbers)

    def taken_off(self, probe: str, time: float) -> float:
        """By how much a reading was lowered, because a meter had found its probe to read high."""
        excess = self._excess.get(probe)
        return float(excess.values[excess.time.searchsorted(time)]) if excess else 0

    def incident(
        self,
        hazard: Hazard,
        probe: str,
        spell: Spell,
        evidence: Sequence[Evidence],
        urgency: Urgency,
        worst_at: float,
    ) -> Incident:
        """The incident, which says so if a check suspected the probe at its worst reading."""
        if size := self.taken_off(probe, worst_at):
            allowed = self._catalogue.hazards[LOW_OXYGEN].wording["allowed"]
            said = self.evidence("allowed", allowed, probe, {"size": size})
            evidence = [evidence[0], said, *evidence[1:]]
        elif probe in self._doubts and self._doubts[probe].at(worst_at):
            doubt = hazard.wording.get("doubt", self._catalogue.hazards.doubt)
            evidence = [one for one in evidence if one.check != "doubt"]
            evidence.append(self.evidence("doubt", doubt, probe, {}))
        return Incident(
            nodes=(self._readings.node,),
            kind="water",
            title_message=hazard.wording["title"],
            channels=(probe,),
            began=spell.start,
            ended=spell.end,
            clock=self._readings.clock,
            ongoing=urgency in (Urgency.NOW, Urgency.SOON),
            urgency=urgency,
            evidence=tuple(evidence),
            symptoms={},
            normal={},
            diagnosis=None,
            advice_messages=hazard.advice if urgency is Urgency.NOW else hazard.advice_afterwards,
            check_next_message=hazard.wording["check_next"],
            excuse_message=spell.excuse,
        )
