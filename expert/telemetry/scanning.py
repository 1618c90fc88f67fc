"""From nodes' readings to incidents."""

import math
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from os import PathLike
from pathlib import Path

from expert.errors import ExpertError, ExpertErrors
from expert.kb import KnowledgeBase, load_kb
from expert.sensors.model import SensorModel
from expert.sensors.store import load_model
from expert.telemetry.checkbook import Checkbook, load_checkbook
from expert.telemetry.checks.trace import DAY
from expert.telemetry.episodes import Episode, moment, seconds, seconds_of
from expert.telemetry.fleet import explain_silences, record_ends, shared_once
from expert.telemetry.incidents import Explainer
from expert.telemetry.oxygen import (
    DAYS_A_WEEK,
    Watch,
    Weather,
    recurrence,
    watch_oxygen,
    water_incidents,
)
from expert.telemetry.presence import review_presence
from expert.telemetry.readings import NodeReadings
from expert.telemetry.results import Incident, NodeScan, Recurrence, Scan
from expert.telemetry.review import Review, review_values
from expert.telemetry.site import Site, load_site
from expert.telemetry.wording import fill

Source = NodeReadings | str | PathLike[str]
TREND_TIME = 2 * DAYS_A_WEEK * DAY


def scan(
    readings: Source | Iterable[Source],
    *,
    site: Site | None = None,
    since: timedelta | datetime | None = None,
    kb: KnowledgeBase | None = None,
    model: SensorModel | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Scan:
    """Find what went wrong in the water and the equipment of these nodes, and why.

    `readings` are nodes from `read_loggers`, or files and folders, all of which must be readable.
    `since` keeps only what was going on from then on; a duration counts back from the newest
    reading, and older readings still give context. `progress` is told the rows done and in all.
    """
    site, kb, model = site or Site(), kb or load_kb(), model or load_model()
    nodes = _checked(_read(readings, site, kb))
    book = load_checkbook(kb)
    reviews: dict[str, Review] = {}
    silences: dict[str, list[Episode]] = {}
    watches: dict[str, Watch] = {}
    done, total = 0, sum(len(node.time) for node in nodes)
    for node, now in zip(nodes, record_ends(nodes), strict=True):
        reviews[node.node] = review = Review(node, site.node(node.node), now)
        review_values(review, book, model)
        silences[node.node] = review_presence(review, book)
        if watch := watch_oxygen(review, book):
            watches[node.node] = watch
        if progress:
            progress(done := done + len(node.time), total)

    every = _incidents(reviews, silences, watches, kb, book)
    end = max(review.now for review in reviews.values())
    cutoff = _cutoff(since, end)
    found = [
        incident
        for incident in sorted(every, key=_most_urgent_first)
        if (reviews[incident.node].now if incident.ongoing else seconds_of(incident.end)) >= cutoff
    ]
    incidents = tuple(incident for incident in found if not incident.excuse)
    return Scan(
        incidents=incidents,
        silenced=tuple(incident for incident in found if incident.excuse),
        recurring=_recurring(incidents, every, watches, min(cutoff, end - TREND_TIME)),
        nodes={name: _node_scan(review, book) for name, review in reviews.items()},
        unheard=tuple(name for name in site.nodes if name not in reviews),
        start=moment(min(seconds(node.time[:1])[0] for node in nodes)),
        end=moment(end),
        since=None if since is None else moment(max(cutoff, seconds_of(datetime.min))),
    )


def read_site(path: str | Path, kb: KnowledgeBase | None = None) -> Site:
    """A site file, with its battery types and accepted problems checked against the base."""
    kb = kb or load_kb()
    checks = [name for name, check in load_checkbook(kb).checks.items() if check.urgency]
    return load_site(
        Path(path),
        channels_file=kb.knowledge_file("channels.yaml"),
        batteries=battery_types(kb),
        problems=[*checks, *(s.name for s in kb.symptoms), *(fault.name for fault in kb.faults)],
    )


def battery_types(kb: KnowledgeBase) -> list[str]:
    kinds = load_checkbook(kb).kinds.get("battery")
    return list(kinds.scales) if kinds else []


def _read(given: Source | Iterable[Source], site: Site, kb: KnowledgeBase) -> list[NodeReadings]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    sources: list[object] = [*given] if is_several else [given]  # type: ignore[misc]
    nodes = [source for source in sources if isinstance(source, NodeReadings)]
    paths = [source for source in sources if isinstance(source, str | PathLike)]
    if len(nodes) + len(paths) < len(sources):
        mend = "Pass paths, or `read_loggers(paths).nodes`."
        raise ExpertError("These are not readings.", mend=mend)
    if not paths:
        return nodes
    from expert.telemetry.loggers import read_loggers  # Only files need polars.

    loggers = read_loggers(paths, site=site, channels_file=kb.knowledge_file("channels.yaml"))
    if loggers.failures:
        raise ExpertErrors(loggers.failures)
    return nodes + loggers.nodes


def _checked(readings: list[NodeReadings]) -> list[NodeReadings]:
    nodes: dict[str, NodeReadings] = {}
    for node in readings:
        if len(node.time) and nodes.setdefault(node.node, node) is not node:
            raise ExpertError(f"Two nodes are named {node.node!r}.", mend="Merge or rename them.")
    if not nodes:
        raise ExpertError("There are no readings to scan.")
    return list(nodes.values())


def _incidents(
    reviews: dict[str, Review],
    silences: dict[str, list[Episode]],
    watches: dict[str, Watch],
    kb: KnowledgeBase,
    book: Checkbook,
) -> list[Incident]:
    explainer, weather = Explainer(kb, book), Weather(reviews, watches)
    sunk = book.checks["oxygen_never_recovers"]
    found = [
        explainer.of_outage(outage, [reviews[name] for name in names])
        for names, outage in explain_silences(reviews, silences, book)
    ]
    for name, review in reviews.items():
        review.episodes = [
            episode
            for episode in review.episodes
            if episode.check is not sunk or not weather.lasted(episode.start, episode.end)
        ]
        found += explainer.of_node(review)
        if name in watches:
            found += water_incidents(review, watches[name], weather, book, sunk.raises)
    return list(shared_once(found, book))


def _cutoff(since: timedelta | datetime | None, end: float) -> float:
    if isinstance(since, timedelta):
        return end - since.total_seconds()
    return seconds_of(since.replace(tzinfo=None)) if since else -math.inf


def _most_urgent_first(incident: Incident) -> tuple[object, ...]:
    days_left = math.inf if incident.days_left is None else incident.days_left
    rank = (incident.kind != "water", not incident.ongoing, -incident.urgency, days_left)
    return (*rank, -seconds_of(incident.end), incident.nodes, incident.start)


def _recurring(
    reported: Iterable[Incident], every: Iterable[Incident], watches: dict[str, Watch], since: float
) -> tuple[Recurrence, ...]:
    """For the nodes whose low oxygen is reported, with their earlier nights too."""
    by_node: dict[str, list[Incident]] = {one.node: [] for one in reported if one.kind == "water"}
    for one in every:
        is_counted = one.kind == "water" and not one.excuse and seconds_of(one.end) >= since
        if is_counted and one.node in by_node:
            by_node[one.node].append(one)
    found = (recurrence(own, watches[node], since) for node, own in by_node.items())
    return tuple(filter(None, found))


def _node_scan(review: Review, book: Checkbook) -> NodeScan:
    notes = (
        fill(book.notes[note], book, [channel], {"level": level})
        for note, channel, level in review.notes
    )
    return NodeScan(review.readings, review.flags, tuple(dict.fromkeys(notes)))
