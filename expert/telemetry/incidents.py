"""Turns a problem into an incident: its symptoms, the engine's diagnosis, and what to do."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from expert.diagnosis import Diagnosis, diagnose
from expert.kb import KnowledgeBase
from expert.telemetry.checkbook import Checkbook
from expert.telemetry.checks.trace import HOUR
from expert.telemetry.episodes import Episode, moment, seconds_of
from expert.telemetry.fleet import Crowd, Span, merged
from expert.telemetry.problems import Problem, problems_of, span_of
from expert.telemetry.results import Evidence, Incident, Urgency
from expert.telemetry.review import Review
from expert.telemetry.wording import fill

FEW_DAYS_LEFT = 3


class Explainer:
    """A fleet shows few sets of symptoms, so each is diagnosed once."""

    def __init__(self, kb: KnowledgeBase, book: Checkbook) -> None:
        self.kb, self.book = kb, book
        self._diagnoses: dict[frozenset[tuple[str, str]], Diagnosis] = {}

    def of_node(self, review: Review) -> Iterator[Incident]:
        spans: dict[str, list[Span]] = defaultdict(list)
        for episode in review.episodes:
            for code in episode.check.raises:
                spans[code].append((episode.start, episode.end))
        abnormal = {code: Crowd(merged(own)) for code, own in spans.items()}
        for problem in problems_of(review.episodes, self.book):
            normal = self._seen_normal(review, *span_of(problem), abnormal)
            yield self.incident((review.readings.node,), problem, [review], normal)

    def incident(
        self, nodes: tuple[str, ...], problem: Problem, reviews: Sequence[Review], normal: set[str]
    ) -> Incident:
        signs = _signs(problem, reviews[0])
        lead = signs[0]
        start, end = span_of(problem)
        going_on = [sign for sign in signs if sign.unresolved]
        symptoms = {
            code: level for sign in signs[::-1] for code, level in sign.check.raises.items()
        }
        label = max((sign for sign in signs if sign.label), key=_weight, default=None)
        symptoms |= label.check.raises if label else {}
        normals = {
            code: self.kb.symptom(code).normal.name for code in sorted(normal - set(symptoms))
        }
        diagnosis = self._diagnose(normals | symptoms)
        channels = tuple(_channels(sign for sign in signs if sign.check.urgency))
        leading = _channels(sign for sign in signs if sign.check is lead.check)
        days_left = _days_left(going_on)
        urgency = max((e.check.urgency or Urgency.NOTE for e in going_on), default=Urgency.NOTE)
        if days_left is not None and days_left <= FEW_DAYS_LEFT:
            urgency = Urgency.TODAY
        evidence = self._evidence(signs, reviews[0])
        own_advice = (step for sign in signs for step in sign.check.advice)
        advice = dict.fromkeys([*diagnosis.warnings, *own_advice, *diagnosis.advice])
        acceptances = [self._accepted(lead, end, diagnosis, review) for review in reviews]
        return Incident(
            nodes=nodes,
            kind="equipment",
            title=fill(lead.check.title, self.book, leading, {}, label=lead.label),
            channels=channels or self._water_channels(reviews[0]),
            start=moment(start),
            end=moment(end),
            ongoing=bool(going_on),
            urgency=urgency,
            evidence=evidence,
            symptoms={s.code: symptoms[s.code] for s in self.kb.symptoms if s.code in symptoms},
            normal=normals,
            diagnosis=diagnosis,
            advice=tuple(advice),
            check_next=self._check_next(diagnosis),
            sensor_label=label.label if label else None,
            days_left=days_left,
            excuse=lead.excuse or (acceptances[0] if all(acceptances) else ""),
        )

    def _diagnose(self, symptoms: dict[str, str]) -> Diagnosis:
        key = frozenset(symptoms.items())
        if key not in self._diagnoses:
            self._diagnoses[key] = diagnose(symptoms, kb=self.kb)
        return self._diagnoses[key]

    def _seen_normal(
        self, review: Review, start: float, end: float, abnormal: Mapping[str, Crowd]
    ) -> set[str]:
        """The symptoms that the readings of that time could have shown, and did not."""
        normal: set[str] = set()
        for channel, codes in review.looked_for.items():
            # More than the readings on either side of a gap.
            if len(
                review.values_between(
                    channel, start + 1, end - 1 if end - start > HOUR else end + HOUR
                )
            ):
                normal |= codes | set(self.book.checks["power_lost"].raises)
        return {
            code for code in normal if code not in abnormal or not abnormal[code].during(start, end)
        }

    def _evidence(self, signs: list[Episode], review: Review) -> tuple[Evidence, ...]:
        """Channels of which the same can be said share a sentence."""

        def sentence(sign: Episode, channels: list[str], **words: str) -> str:
            scale = review.scales.get(sign.channel or "")
            words |= {"label": sign.label.replace("_", " "), "kind": scale.label if scale else "?"}
            return fill(sign.check.evidence, self.book, channels, sign.numbers, **words)

        alike: dict[str, list[Episode]] = defaultdict(list)
        for sign in signs:
            alike[sentence(sign, _channels([sign]), channel="", Channel="")].append(sign)
        return tuple(
            Evidence(
                own[0].check.name,
                tuple(_channels(own)),
                sentence(own[0], _channels(own)),
                own[0].numbers,
            )
            for own in alike.values()
        )

    def _water_channels(self, review: Review) -> tuple[str, ...]:
        return tuple(name for name in self.book.water_channels if name in review.readings.channels)

    def _check_next(self, diagnosis: Diagnosis) -> str:
        """The cheapest unknown that could bring in another cause."""
        unknown = set(diagnosis.unknown)
        useful = [self.kb.symptom(name) for name in diagnosis.check_next] or [
            condition.symptom
            for rule in diagnosis.open_rules
            for condition in rule.conditions
            if condition.symptom.name in unknown
        ]
        if useful:
            return min(useful, key=lambda symptom: symptom.effort).question
        return diagnosis.faults[0].advice[0] if diagnosis.faults else ""

    def _accepted(self, lead: Episode, end: float, diagnosis: Diagnosis, review: Review) -> str:
        """Only the leading sign counts, so that a worse one breaks through an acceptance."""
        names = {lead.check.name, *(self.kb.symptom(code).name for code in lead.check.raises)}
        names |= {finding.name for finding in diagnosis.faults[:1]}
        for known in review.settings.accepted:
            in_time = end <= seconds_of(known.until)
            is_named = known.problem is None or known.problem in names
            if in_time and is_named and known.channel in (None, lead.channel):
                return ": ".join(filter(None, ["accepted", known.note]))
        return ""


def _signs(problem: Problem, review: Review) -> list[Episode]:
    """One episode for each check and channel, led by the gravest that is still going on,
    or else by the one with the most readings.
    """
    alike: dict[tuple[str, str | None, str], list[Episode]] = defaultdict(list)
    for episode in sorted(problem, key=lambda episode: episode.start):
        alike[episode.check.name, episode.channel, episode.label].append(episode)
    signs = [
        replace(
            own[-1],
            numbers=_combined(own),
            unresolved=review.is_going_on(own[-1].unresolved, own[-1].end),
        )
        for own in alike.values()
    ]
    return sorted(signs, key=_gravity, reverse=True)


def _gravity(sign: Episode) -> tuple[float, ...]:
    urgency = sign.check.urgency or 0
    return urgency > 0, urgency * sign.unresolved, _weight(sign), urgency


def _combined(episodes: list[Episode]) -> dict[str, float]:
    numbers = dict(episodes[-1].numbers)
    if not episodes[-1].check.urgency:
        return numbers
    for name, combine in (("count", sum), ("seconds", sum), ("lowest", min), ("highest", max)):
        if name in numbers:
            numbers[name] = combine([episode.numbers[name] for episode in episodes])
    return numbers


def _weight(sign: Episode) -> float:
    return sign.numbers.get("count", math.inf)


def _channels(signs: Iterable[Episode]) -> list[str]:
    return list(dict.fromkeys(sign.channel for sign in signs if sign.channel))


def _days_left(going_on: list[Episode]) -> float | None:
    """None once the node has stopped."""
    if any(episode.channel is None for episode in going_on):
        return None
    return next(
        (round(e.numbers["days_left"], 1) for e in going_on if "days_left" in e.numbers), None
    )
