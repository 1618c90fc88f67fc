"""Compares nodes: what befalls them all at once is the gateway, the mains or the weather."""

import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from expert.telemetry.checkbook import SCALE_POINTS, Checkbook
from expert.telemetry.checks.trace import DAY, HOUR, clusters, quantile
from expert.telemetry.episodes import Episode, seconds, seconds_of
from expert.telemetry.presence import gap
from expert.telemetry.readings import NodeReadings
from expert.telemetry.results import Incident
from expert.telemetry.review import Review

TOGETHER = 2 * HOUR
UNRELATED = 7 * DAY  # Records that come no nearer than this are not of one farm at one time.
STRAGGLERS = 3  # An outage may spare one node for so many, such as one with its own modem.
STRAY_READINGS = 10
BRIEF = 6 * HOUR  # Too soon for anyone to have noticed, come out and changed a battery.
_LAST_READINGS = (
    ("battery_was_sound", "battery", "normal_low", operator.ge),
    ("signal_was_weak", "signal", "half_low", operator.le),
    ("signal_was_strong", "signal", "half_high", operator.ge),
)

Span = tuple[float, float]


class Crowd:
    """Counts how many of some spans of time hold a moment, or touch a stretch."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.starts, self.ends = np.sort(np.array(list(spans)).reshape(-1, 2), axis=0).T.copy()

    def at(self, time: float) -> int:
        return self.during(time, time)

    def during(self, start: float, end: float) -> int:
        return int(self.starts.searchsorted(end, "right") - self.ends.searchsorted(start))


def merged(spans: Iterable[Span], apart: float = 0) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + apart:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def record_ends(nodes: Sequence[NodeReadings]) -> list[float]:
    """For each node, when its record and those that overlap it end."""
    spans = [_trusted_span(node) for node in nodes]
    starts, ends = np.array(merged(spans, UNRELATED)).T
    return [float(ends[starts.searchsorted(start, "right") - 1]) for start, _ in spans]


def _trusted_span(node: NodeReadings) -> Span:
    """A few readings from a wrong clock must not move the whole farm's present."""
    time = node.time
    if len(time) > 2 * STRAY_READINGS:
        head, tail = seconds(time[:STRAY_READINGS]), seconds(time[-STRAY_READINGS:])
        return head[clusters(head, 30 * DAY)[0][-1]], tail[clusters(tail, 30 * DAY)[1][0]]
    first, last = seconds(time[[0, -1]])
    return first, last


def explain_silences(
    reviews: Mapping[str, Review], silences: Mapping[str, list[Episode]], book: Checkbook
) -> list[tuple[tuple[str, ...], Episode]]:
    """Add each node's own silences to its review, and return the outages that nodes shared."""
    reporting = Crowd(span for n, review in reviews.items() for span in _live(review, silences[n]))
    pairs = ((node, one) for node, own in silences.items() for one in own)
    shared: list[tuple[str, Episode]] = []
    lone: list[tuple[str, Episode]] = []
    ordered = sorted(pairs, key=lambda pair: pair[1].start)
    starts = np.array([one.start for _, one in ordered])
    for node, one in ordered:
        first, stop = starts.searchsorted([one.start - TOGETHER, one.start + TOGETHER])
        together = stop - first
        is_shared = together > 1 and STRAGGLERS * reporting.at(_early_in(one)) <= together
        (shared if is_shared else lone).append((node, one))

    outages = []
    for first, last in zip(
        *clusters(np.array([s.start for _, s in shared]), TOGETHER), strict=True
    ):
        members = shared[first : last + 1]
        nodes = tuple(sorted({node for node, _ in members}))
        if len(nodes) == 1:
            lone += members
            continue
        outage = _outage([one for _, one in members], len(nodes), book)
        outages.append((nodes, outage))
        lone += (
            (node, gap(reviews[node], s.check, None, outage.end, s.end, unresolved=s.unresolved))
            for node, s in members
            if s.end > outage.end + TOGETHER
        )
    unpowered = {node: _unpowered(review, book) for node, review in reviews.items()}
    for node, one in lone:
        others, lost_power = reporting.at(_early_in(one)), unpowered[node].at(one.start) > 0
        reviews[node].episodes += _in_context(one, reviews[node], others, lost_power, book)
    return outages


def shared_once(incidents: Iterable[Incident], book: Checkbook) -> Iterator[Incident]:
    """A failing supply that several nodes saw at once is one incident, in the longest's words."""
    alike = defaultdict(list)
    for one in sorted(incidents, key=lambda one: one.start):
        if one.channels and set(one.channels) <= set(book.shared_channels):
            alike[one.title, one.ongoing, one.excuse].append(one)
        else:
            yield one
    for own in alike.values():
        starts = np.array([seconds_of(one.start) for one in own])
        for first, last in zip(*clusters(starts, TOGETHER), strict=True):
            group = own[first : last + 1]
            yield replace(
                max(group, key=lambda one: one.duration),
                nodes=tuple(sorted({node for one in group for node in one.nodes})),
                start=group[0].start,
                end=max(one.end for one in group),
            )


def _live(review: Review, silences: list[Episode]) -> Iterator[Span]:
    first, last = seconds(review.readings.time[[0, -1]])
    starts = [first, *(one.end for one in silences if not one.unresolved)]
    ends = [*(one.start for one in silences if not one.unresolved), last]
    return zip(starts, ends, strict=True)


def _early_in(silence: Episode) -> float:
    return silence.start + min((silence.end - silence.start) / 2, TOGETHER)


def _outage(silences: list[Episode], count: int, book: Checkbook) -> Episode:
    """It lasts until half of the nodes are back."""
    start = min(one.start for one in silences)
    middle = sorted(silences, key=lambda one: one.end)[(len(silences) - 1) // 2]
    excuse = middle.excuse if all(one.excuse for one in silences) else ""
    numbers = {"seconds": middle.end - start, "count": count}
    return replace(middle, check=book.checks["outage"], start=start, numbers=numbers, excuse=excuse)


def _unpowered(review: Review, book: Checkbook) -> Crowd:
    return Crowd(
        (episode.start, episode.end + TOGETHER)
        for episode in review.episodes
        if episode.channel in book.power_channels and episode.check.site_limit == "low"
    )


def _in_context(
    silence: Episode, review: Review, others: int, lost_power: bool, book: Checkbook
) -> Iterator[Episode]:
    """A silence, with what the other nodes and this node's last readings say of its cause."""

    def sign(check: str, channel: str | None, **numbers: float) -> Episode:
        return replace(silence, check=book.checks[check], channel=channel, numbers=numbers)

    before = {}
    for check, channel, point, compare in () if lost_power else _LAST_READINGS:
        if scale := review.scales.get(channel):
            values = review.values_between(channel, silence.start - HOUR, silence.start)
            if len(values) and compare(last := quantile(values, 0.5), SCALE_POINTS[point](scale)):
                before[check] = sign(check, channel, last=last)
    # To be offline among live neighbours is to have run flat, unless the signal says otherwise.
    battery_is_cleared = others and set(before) == {"battery_was_sound"}
    if lost_power:
        yield replace(silence, check=book.checks["power_lost"])
    elif not silence.unresolved and (silence.end - silence.start <= BRIEF or battery_is_cleared):
        yield replace(silence, check=book.checks["hole"])
    else:
        yield silence
    if others:
        yield sign("others_reporting", None, count=others)
    yield from before.values()
