"""From nodes' readings to incidents."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from expert.base.errors import ExpertError
from expert.base.messages import Message
from expert.base.series import Span
from expert.checks.catalogue import Catalogue, load_catalogue
from expert.checks.episodes import Episode
from expert.checks.hazards import LOW_OXYGEN
from expert.checks.inspection import Inspection, inspect_values
from expert.checks.presence import inspect_presence
from expert.farm.clock import DAY, EARLIEST, LATEST, Clock, seconds
from expert.farm.readings import NodeReadings
from expert.farm.site import Node, Site
from expert.incidents.aeration import with_cuts_held, with_stopped_aerators
from expert.incidents.blind import blind_spots
from expert.incidents.chemistry import ChemistryWatch
from expert.incidents.chemistry_rounds import of_bad_rounds
from expert.incidents.equipment import Explainer
from expert.incidents.handheld import Handheld
from expert.incidents.low_rounds import with_low_rounds
from expert.incidents.neighbours import Neighbours
from expert.incidents.nights import WEEK, OxygenRecord, Weather, recurrence
from expert.incidents.outages import explain_silences, shared_once
from expert.incidents.oxygen import OxygenWatch
from expert.incidents.pairs import Shared, compare_probes
from expert.incidents.present import (
    UNRELATED,
    Now,
    Placed,
    as_it_stood,
    clock_of,
    extent,
    place,
    present,
    record_ends,
    rounds_up_to,
)
from expert.incidents.results import Incident, NodeScan, Recurrence, Scan
from expert.ingest.account import Loggers
from expert.kb import KnowledgeBase
from expert.kb.meters import meters_of
from expert.kb.species import GENERAL, Species, load_species
from expert.sensors.model import SensorModel

TREND_TIME = 2 * WEEK * DAY  # A trend sets the last week against the one before.


_STRAYS = Message(
    "note.strays",
    "{count} row, dated {when}, lies in the future and was left out.",
    "{count} rows, dated from {when}, lie in the future and were left out.",
)


def scan_loggers(
    loggers: Loggers,
    site: Site,
    kb: KnowledgeBase,
    model: SensorModel,
    *,
    computer_time: float,
    now: Now = None,
    since: timedelta | datetime | None = None,
    progress: Callable[[int, int], None] | None = None,
    deaf_to: Callable[[str], Sequence[Span]] | None = None,
) -> Scan:
    """Find what went wrong in the water and the equipment, and what is not being watched.

    A service gives `deaf_to`, the times when it could not have heard a node. Its record runs until
    now, whereas that of files ends with their newest row.
    """
    catalogue, species = load_catalogue(kb), load_species(kb)
    given = [node.on_clock(site.clock_of(node.node)) for node in _distinct(loggers)]
    given = [with_cuts_held(node, catalogue) for node in given]
    if not (given or loggers.unread or loggers.rounds or deaf_to):
        raise ExpertError("There are no readings to scan.")
    clock = clock_of(given, site)
    instant = present(now, computer_time, given, clock, loggers.rounds)
    placed = {node.node: place(node, instant, is_given=isinstance(now, datetime)) for node in given}
    nodes = [own.readings for own in placed.values()]
    meters = meters_of(kb)
    handheld = Handheld(rounds_up_to(loggers.rounds, now, instant), placed, site, catalogue, meters)
    findings: dict[str, _Findings] = {}
    done, total = 0, sum(len(node.time) for node in nodes)
    for node, end in zip(
        nodes, record_ends(nodes, site, instant, is_live=bool(deaf_to)), strict=True
    ):
        inspection = Inspection(
            node,
            _as_known(node, site),
            end,
            shared_channels=catalogue.shared_channels,
            deaf=deaf_to(node.node) if deaf_to else (),
        )
        findings[node.node] = _Findings.of(inspection, catalogue, model, species, handheld)
        if progress:
            progress(done := done + len(node.time), total)

    inspections = {name: own.inspection for name, own in findings.items()}
    records = {name: own.oxygen.record for name, own in findings.items()}
    neighbours = Neighbours.of({name: own.node for name, own in inspections.items()}, loggers.files)
    began, ended = extent(nodes, instant, handheld.rounds)
    unsettled = list(compare_probes(inspections, site, handheld, catalogue, meters))
    every = _incidents(findings, unsettled, neighbours, site, kb, catalogue)
    then = as_it_stood(instant, ended, handheld.rounds) if nodes and not deaf_to else instant
    every = with_low_rounds(every, handheld, species, then, clock)
    every += list(of_bad_rounds(every, handheld, species, then, clock))
    every = list(with_stopped_aerators(every, site.ponds(records).values(), neighbours, catalogue))
    every.sort(key=_most_urgent_first)
    cutoff = _cutoff(since, instant, clock)
    found = [one for one in every if _last_known(one, inspections.get(one.node), instant) >= cutoff]
    incidents = tuple(one for one in found if not one.excuse_message)
    return Scan(
        incidents=incidents,
        blind=blind_spots(loggers, placed, inspections, site, catalogue, instant, clock),
        silenced=tuple(one for one in found if one.excuse_message),
        recurring=_recurring(incidents, every, records, min(cutoff, ended - TREND_TIME)),
        nodes={name: _node_scan(own, placed[name]) for name, own in findings.items()},
        unheard=tuple(name for name in site.nodes if name not in inspections),
        unread=tuple(one.error for one in loggers.unread),
        began=began,
        ended=ended,
        present=instant,
        cutoff=cutoff if math.isfinite(cutoff) else None,
        clock=clock,
        comparisons=handheld.comparisons(),
        probe_checks=handheld.probe_checks(instant),
    )


@dataclass(frozen=True)
class _Findings:
    """All that one node shows by itself, before it is compared with the others."""

    inspection: Inspection
    silences: list[Episode]
    oxygen: OxygenWatch
    chemistry: list[Incident]

    @classmethod
    def of(
        cls,
        inspection: Inspection,
        catalogue: Catalogue,
        model: SensorModel,
        species: Mapping[str, Species],
        handheld: Handheld,
    ) -> _Findings:
        stock = species[inspection.node.species or GENERAL]
        inspect_values(inspection, catalogue, model)
        silences = inspect_presence(inspection, catalogue)
        handheld.inspect(inspection)
        chemistry = ChemistryWatch(inspection, catalogue, stock).incidents()
        return cls(inspection, silences, OxygenWatch(inspection, catalogue, stock), chemistry)


def _as_known(readings: NodeReadings, site: Site) -> Node:
    """What the site file says of a node and, where that is silent, what its messages do."""
    node = site.node(readings.node)
    equipment = node.equipment.filled_from(readings.equipment)
    return replace(node, equipment=equipment, gateway=node.gateway or readings.gateway)


def _distinct(loggers: Loggers) -> list[NodeReadings]:
    nodes: dict[str, NodeReadings] = {}
    for node in loggers.nodes:
        if len(node.time) and nodes.setdefault(node.node, node) is not node:
            raise ExpertError(f"Two nodes are named {node.node!r}.", mend="Merge or rename them.")
    return list(nodes.values())


def _incidents(
    findings: Mapping[str, _Findings],
    unsettled: Iterable[Shared],
    neighbours: Neighbours,
    site: Site,
    kb: KnowledgeBase,
    catalogue: Catalogue,
) -> list[Incident]:
    inspections = {name: own.inspection for name, own in findings.items()}
    silences = {name: own.silences for name, own in findings.items()}
    records = {name: own.oxygen.record for name, own in findings.items()}
    weather = Weather(site.ponds(records), records)
    explainer, sunk = Explainer(kb, catalogue), catalogue.checks["oxygen_never_recovers"]
    outages = explain_silences(inspections, silences, neighbours, catalogue)
    found = [
        explainer.of_several(signs, [inspections[name] for name in names])
        for names, signs in (*outages, *unsettled)
    ]
    for own in findings.values():
        own.inspection.episodes = [
            episode
            for episode in own.inspection.episodes
            if episode.check is not sunk or not weather.lasted(episode.start, episode.end)
        ]
        water = [*own.oxygen.incidents(weather, sunk.raises), *own.chemistry]
        found += [*water, *explainer.of_node(own.inspection, water)]
    return list(shared_once(found, neighbours, catalogue))


def _last_known(incident: Incident, inspection: Inspection | None, now: float) -> float:
    """When an incident last counts as going on. Silence does not end one for a week."""
    if not incident.ongoing:
        return incident.ended
    if not inspection or incident.ended > inspection.record_end:  # A round found it.
        return max(incident.ended, now)
    is_recent = now - inspection.record_end <= UNRELATED + inspection.node.patience
    is_recent = is_recent and inspection.node.is_in_use(now, inspection.readings.clock)
    return max(inspection.record_end, now) if is_recent else inspection.record_end


def _node_scan(findings: _Findings, placed: Placed) -> NodeScan:
    inspection, later = findings.inspection, placed.later
    notes = list(dict.fromkeys(inspection.notes))
    if placed.are_strays:
        when = later.clock.shown(seconds(later.time[:1])[0])
        notes.append(_STRAYS(count=len(later.time), when=f"{when:%Y-%m-%d %H:%M}"))
    return NodeScan(
        inspection.readings, inspection.flags, findings.oxygen.limit, later, tuple(notes)
    )


def _cutoff(since: timedelta | datetime | None, now: float, clock: Clock) -> float:
    """The instant that `since` comes to; one before any logger's time leaves nothing out."""
    if since is None:
        return -math.inf
    cutoff = now - since.total_seconds() if isinstance(since, timedelta) else clock.instant(since)
    return min(cutoff, LATEST) if cutoff > EARLIEST else -math.inf


def _most_urgent_first(incident: Incident) -> tuple[object, ...]:
    days_left = math.inf if incident.days_left is None else incident.days_left
    rank = (incident.kind != "water", -incident.urgency, not incident.ongoing, days_left)
    return (*rank, -incident.ended, incident.nodes, incident.began)


def _recurring(
    reported: Iterable[Incident],
    every: Iterable[Incident],
    records: dict[str, OxygenRecord],
    since: float,
) -> tuple[Recurrence, ...]:
    """The nodes whose low oxygen is reported, with their earlier nights too."""
    by_node: dict[str, list[Incident]] = {
        i.node: [] for i in reported if i.problem == LOW_OXYGEN and i.node in records
    }
    for one in sorted(every, key=lambda one: one.began):
        is_counted = one.problem == LOW_OXYGEN and not one.excuse_message and one.ended >= since
        if is_counted and one.node in by_node:
            by_node[one.node].append(one)
    found = (recurrence(own, records[node], since) for node, own in by_node.items())
    return tuple(filter(None, found))
