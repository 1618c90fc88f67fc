"""Turns a problem into an incident: its symptoms, the engine's diagnosis, and what to do."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial

import numpy as np

from expert.base.grouping import grouped
from expert.base.messages import Message, Value, shown
from expert.base.series import Span, Stretches
from expert.checks.catalogue import Catalogue
from expert.checks.episodes import Episode, with_note
from expert.checks.grades import Flag
from expert.checks.inspection import Inspection, either
from expert.checks.limits import SCALE_POINTS
from expert.checks.values import stuck
from expert.checks.wording import fill, label_message
from expert.diagnosis import Diagnosis
from expert.diagnosis.engine import Engine, engine_for
from expert.farm.clock import DAY, HOUR
from expert.farm.readings import OXYGEN, Cell, kind_of
from expert.incidents.problems import Problem, channels_of, problems_of
from expert.incidents.results import Evidence, Incident
from expert.kb import KnowledgeBase
from expert.kb.equipment import Equipment
from expert.kb.scales import Scale

MOST_NAMES_IN_TITLE = 2
WHOLE_NODE = ("power_lost", "out_of_water")  # Whichever channel shows these, no probe is of use.
ALL_PROBES = "all_probes"
SHARED_TIME = 0.25  # A probe that shows the trouble for this share of its time has it too.
NEARLY_ALL = 0.75  # With this share of the probes in trouble, the rest may be hiding theirs.

_PROBES = Message("incident.probes", "{count} probe", "{count} probes")
_NO_CHECK = Message("incident.no_check", "")
_ACCEPTED = Message("excuse.accepted", "accepted")


def shared_equipment(every: Iterable[Equipment]) -> Equipment:
    """What several nodes have in common."""
    first, *others = map(vars, every)
    return Equipment(**{p: k for p, k in first.items() if all(o[p] == k for o in others)})


def _judged_as(sign: Episode, kinds: Sequence[Scale]) -> Sequence[Scale]:
    """The kinds whose own limit the sign's readings passed too."""
    limit = sign.check.channels.get(kind_of(sign.channel or ""), {}).get("limit")
    if not limit or limit.point not in SCALE_POINTS or "limit" not in sign.numbers:
        return kinds
    side = 1 if sign.check.site_limit == "low" else -1
    point = SCALE_POINTS[limit.point]
    return [one for one in kinds if side * (point(one) - sign.numbers["limit"]) >= 0] or kinds


def _is_a_crash(problem: Problem, bad_water: Mapping[str, Stretches]) -> bool:
    """Whether a "drift" is only oxygen on its way to a low."""
    start, end = problem.start, problem.end
    return end - start < DAY and all(
        sign.may_be_a_crash and sign.channel and bad_water[sign.channel].during(start, end + HOUR)
        for sign in problem.signs
    )


@lru_cache(maxsize=512)
def _diagnosis(
    engine: Engine, levels: tuple[tuple[str, str], ...], ruled_out: frozenset[str]
) -> Diagnosis:
    """A farm shows few sets of symptoms, scan after scan, so each is diagnosed once."""
    kb, given = engine.kb, dict(levels)
    seen = [s.levels[given[s.code]].membership if s.code in given else np.nan for s in kb.symptoms]
    impossible = [fault for fault in kb.faults if fault.name in ruled_out]
    return Diagnosis(engine, np.array(seen), impossible=impossible)


class Explainer:
    """Makes incidents of problems."""

    def __init__(self, kb: KnowledgeBase, catalogue: Catalogue) -> None:
        self.kb, self.catalogue = kb, catalogue
        self._normal_levels = {symptom.code: symptom.normal.name for symptom in kb.symptoms}
        self._engine_for = cache(partial(engine_for, kb, "checked"))

    def of_node(self, inspection: Inspection, water: Sequence[Incident]) -> Iterator[Incident]:
        """The node's incidents. A probe is not blamed before its `water` has been tested."""
        if not inspection.episodes:
            return
        bad_water = {
            probe: Stretches((one.began, one.ended) for one in water if probe in one.channels)
            for probe in inspection.readings.channels
        }
        water_first = self.catalogue.hazards.water_first
        spans: dict[str, list[Span]] = defaultdict(list)
        for episode in inspection.episodes:
            for code, level in episode.check.raises.items():
                if level != self._normal_levels[code]:
                    spans[code].append((episode.start, episode.end))
        for one in water:
            for code in one.symptoms:
                spans[code].append((one.began, one.ended))
        abnormal = {code: Stretches(own) for code, own in spans.items()}
        for problem in problems_of(inspection, self.catalogue):
            if _is_a_crash(problem, bad_water):
                for sign in problem.signs:
                    inspection.acquit(sign)
                continue
            seen = self._seen_normal(problem, inspection, abnormal)
            seen |= self._all_probes(problem, inspection)
            incident = self._incident(problem, [inspection], seen)
            waters = (bad_water[probe] for probe in problem.channels)
            may_be_true = problem.lead.check.flag is Flag.SUSPECT and not problem.lead.is_compared
            if may_be_true and any(own.during(problem.start, problem.end) for own in waters):
                incident = replace(
                    incident, advice_messages=(water_first, *incident.advice_messages)
                )
            yield incident

    def of_several(self, signs: list[Episode], inspections: Sequence[Inspection]) -> Incident:
        """The incident of signs that nodes or probes share, as in an outage."""
        return self._incident(Problem(signs, inspections[0]), inspections, {})

    def _incident(
        self, problem: Problem, inspections: Sequence[Inspection], seen: Mapping[str, str]
    ) -> Incident:
        """`seen` are the levels that the readings showed, beside those that the signs raise."""
        levels = {**seen, **problem.symptoms}
        levels = {code: levels[code] for code in self._normal_levels if code in levels}
        normal = {c: level for c, level in levels.items() if level == self._normal_levels[c]}
        equipment = shared_equipment(one.equipment_to_advise for one in inspections)
        diagnosis = self._diagnose(levels, equipment, problem.lead.check.rules_out)
        probes = {name: None for one in inspections for name in one.readings.channels}
        channels = problem.channels or [
            name
            for kind in self.catalogue.water_channels
            for name in probes
            if kind_of(name) == kind
        ]
        advice = [*diagnosis.warning_messages]
        is_down = any(sign.check.name in WHOLE_NODE for sign in problem.going_on)
        if problem.going_on and OXYGEN in map(kind_of, probes if is_down else channels):
            advice.append(self.catalogue.hazards.unwatched)
        advice += [s for sign in problem.signs for s in sign.check.wording_for(equipment).advice]
        steps = (step for fault in diagnosis.faults for step in fault.advice_messages)
        advice += (step for step in steps if step in diagnosis.advice_messages)
        acceptances = [
            self._acceptance(problem, diagnosis, inspection) for inspection in inspections
        ]
        return Incident(
            nodes=tuple(inspection.readings.node for inspection in inspections),
            kind="equipment",
            title_message=self._title(problem, equipment),
            channels=tuple(channels),
            began=problem.start,
            ended=problem.end,
            clock=inspections[0].readings.clock,
            ongoing=bool(problem.going_on),
            urgency=problem.urgency,
            evidence=self._evidence(problem, inspections[0], equipment),
            symptoms={code: level for code, level in levels.items() if code not in normal},
            normal=normal,
            diagnosis=diagnosis,
            advice_messages=tuple(dict.fromkeys(advice)),
            check_next_message=self._check_next(problem, diagnosis),
            equipment=shared_equipment(one.equipment for one in inspections),
            sensor_label=problem.labelled.label if problem.labelled else None,
            days_left=problem.days_left,
            excuse_message=problem.lead.excuse or (acceptances[0] if all(acceptances) else None),
        )

    def _title(self, problem: Problem, equipment: Equipment) -> Message:
        channels = problem.leading_channels
        given: dict[str, Value] = {"label": problem.lead.label}
        if len(channels) > MOST_NAMES_IN_TITLE:
            given["channel"] = _PROBES(count=len(channels))
        title = problem.lead.check.wording_for(equipment).title
        return fill(title, self.catalogue, channels, {}, **given)

    def _diagnose(
        self, levels: dict[str, str], equipment: Equipment, ruled_out: frozenset[str]
    ) -> Diagnosis:
        return _diagnosis(self._engine_for(equipment), tuple(levels.items()), ruled_out)

    def _seen_normal(
        self, problem: Problem, inspection: Inspection, abnormal: Mapping[str, Stretches]
    ) -> dict[str, str]:
        """The symptoms that the readings of that time could have shown, and did not."""
        # The readings that bound a gap say nothing of what happened inside it.
        margin = 0 if "count" in problem.lead.numbers else 1
        start, end = problem.start, problem.end
        looked_for: set[str] = set()
        for channel, codes in inspection.looked_for.items():
            if len(inspection.values_between(channel, start + margin, end - margin)):
                looked_for.update(codes, self.catalogue.checks["silence"].raises)
        looked_for -= {code for code, crowd in abnormal.items() if crowd.during(start, end)}
        looked_for -= inspection.disputed.union(*(sign.check.leaves_open for sign in problem.signs))
        return {code: self._normal_levels[code] for code in looked_for}

    def _all_probes(self, problem: Problem, inspection: Inspection) -> dict[str, str]:
        """Whether the node's other probes showed the same trouble, where it has others."""
        symptom, start, end = self.kb.find_symptom(ALL_PROBES), problem.start, problem.end
        troubled = set(filter(self.catalogue.is_water, problem.channels))
        raised = {self.kb.symptom(code).name for code in problem.symptoms}
        if not symptom or not troubled or raised.isdisjoint(symptom.follows):
            return {}
        checks = {sign.check.name for sign in problem.signs}
        alike = (other for other in inspection.episodes if other.check.name in checks)
        for probe, own in grouped(alike, lambda other: other.channel).items():
            overlaps = [min(other.end, end) - max(other.start, start) for other in own]
            shared = [seconds for seconds in overlaps if seconds >= 0]
            if probe and shared and sum(shared) >= SHARED_TIME * (end - start):
                troubled.add(probe)
        healthy, rows = 0, inspection.rows_between(start, end)
        for name, channel in inspection.readings.channels.items():
            values = channel.values[rows][channel.cells[rows] == Cell.VALUE]
            if name in troubled or not self.catalogue.is_water(name) or not len(values):
                continue
            # Slow water must rest for far longer than oxygen before its probe is called stuck.
            if problem.lead.check.test is stuck and values.min() == values.max():
                troubled.add(name)
            else:
                healthy += 1
        if not healthy:
            return {symptom.code: "yes"} if len(troubled) > 1 else {}
        is_clear = len(troubled) < NEARLY_ALL * (len(troubled) + healthy)
        return {symptom.code: "no"} if is_clear else {}

    def _evidence(
        self, problem: Problem, inspection: Inspection, equipment: Equipment
    ) -> tuple[Evidence, ...]:
        """The signs in words. Channels of which the same can be said share a sentence."""

        def sentence(sign: Episode, channels: list[str], **given: Value) -> Message:
            if kinds := inspection.scales.get(sign.channel or ""):
                given["kind"] = either(_judged_as(sign, kinds))
            given["label"] = label_message(sign.label)
            said = sign.check.wording_for(equipment).evidence
            return fill(said, self.catalogue, channels, sign.numbers, **sign.given, **given)

        def gist(sign: Episode) -> Message:
            rounded = {name: shown(number) for name, number in sign.numbers.items()}
            rounded["seconds"] = float(f"{rounded.get('seconds', 0):.2g}")
            return sentence(replace(sign, numbers=rounded), channels_of([sign]), channel="")

        alike = grouped(problem.signs, gist)
        shared = ((own[0], channels_of(own)) for own in alike.values())
        return tuple(
            Evidence(sign.check.name, tuple(channels), sentence(sign, channels), sign.numbers)
            for sign, channels in shared
        )

    def _check_next(self, problem: Problem, diagnosis: Diagnosis) -> Message:
        """The cheapest unknown that would part the causes, or else what would confirm."""
        if diagnosis.check_next and problem.going_on:  # The questions are about the present.
            unknowns = map(self.kb.symptom, diagnosis.check_next)
            return min(unknowns, key=lambda one: one.effort).question_message
        channels = problem.leading_channels
        usual = self.catalogue.check_next if any(map(self.catalogue.is_water, channels)) else None
        template = problem.lead.check.wording_for(diagnosis.equipment).check_next or usual
        return fill(template or _NO_CHECK, self.catalogue, channels, {})

    def _acceptance(
        self, problem: Problem, diagnosis: Diagnosis, inspection: Inspection
    ) -> Message | None:
        """What accepts a problem. Only its leading sign counts, so a worse one breaks through."""
        check = problem.lead.check
        names = {check.name, *(self.kb.symptom(code).name for code in check.raises)}
        names |= {finding.name for finding in diagnosis.faults[:1]}
        for known in inspection.node.accepted:
            is_named = known.problem is None or known.problem in names
            is_there = known.channel is None or set(map(kind_of, problem.leading_channels)) == {
                known.channel
            }
            if (
                is_named
                and is_there
                and problem.end <= inspection.readings.clock.instant(known.until)
            ):
                return with_note(_ACCEPTED, known.note)
        return None
