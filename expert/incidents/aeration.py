"""Joins signs that fall together: oxygen that sinks while the aerators have stopped."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from expert.base.messages import Some, Value
from expert.checks.catalogue import Catalogue
from expert.checks.wording import fill
from expert.farm.clock import HOUR
from expert.farm.readings import OXYGEN, Cell, NodeReadings, kind_of
from expert.incidents.neighbours import Neighbours
from expert.incidents.results import Evidence, Incident

AFTERMATH = HOUR  # Oxygen may go on sinking for this long after the aerators have started again.


def with_cuts_held(node: NodeReadings, catalogue: Catalogue) -> NodeReadings:
    """The readings, with mains that was last reported as off staying so until it is next reported.

    Many senders report only changes, and a meter on the mains falls silent after its last zero.
    """
    cut, held = catalogue.checks.get("mains_cut"), {}
    for name, own in node.channels.items():
        limits = cut.channels.get(kind_of(name)) if cut else None
        if limits and not (is_sent := ~np.isin(own.cells, (Cell.ABSENT, Cell.BLANK))).all():
            rows = np.arange(len(is_sent))
            last = np.maximum.accumulate(rows * is_sent)
            rows = np.where(own.values[last] < limits["limit"].number, last, rows)
            held[name] = replace(own, values=own.values[rows], cells=own.cells[rows])
    return replace(node, channels=node.channels | held) if held else node


def with_stopped_aerators(
    incidents: Sequence[Incident],
    ponds: Iterable[Sequence[str]],
    neighbours: Neighbours,
    catalogue: Catalogue,
) -> Iterator[Incident]:
    """The incidents, with the cause of each one of oxygen that had no aerator or no mains."""
    pond_of = {node: pond for pond in ponds for node in pond}
    stops: dict[str, list[Incident]] = defaultdict(list)
    for one in incidents:
        if stops_aerators(one, catalogue):
            is_shared = is_farm_wide(one, catalogue)
            for node in neighbours.farm_of(one.node) if is_shared else pond_of[one.node]:
                stops[node].append(one)
    for one in incidents:
        is_oxygen = one.kind == "water" and kind_of(one.channels[0]) == OXYGEN
        then = (
            stop
            for stop in (stops[one.node] if is_oxygen else ())
            if stop.began <= one.ended and one.began <= stop.ended + AFTERMATH
        )
        cause = min(then, key=lambda stop: (not stop.ongoing, stop.began), default=None)
        yield _put_down_to(cause, one, catalogue) if cause else one


def stops_aerators(incident: Incident, catalogue: Catalogue) -> bool:
    """Whether it is a stopped aerator, or lost mains."""
    signs = catalogue.stops_aerators.items()
    return incident.kind == "equipment" and not signs.isdisjoint(incident.symptoms.items())


def is_farm_wide(stop: Incident, catalogue: Catalogue) -> bool:
    """An aerator serves its pond, and the mains a whole farm."""
    shared = (kind_of(channel) in catalogue.shared_channels for channel in stop.channels)
    return len(stop.nodes) > 1 or any(shared)


def _put_down_to(cause: Incident, water: Incident, catalogue: Catalogue) -> Incident:
    given: dict[str, Value] = {"name": Some(cause.nodes), "title": cause.title_message}
    said = fill(catalogue.notes["stopped_aerators"], catalogue, [], {}, when=cause.start, **given)
    first, *others = water.evidence
    steps = []
    # Aerators that run again need no mending, while the water still does.
    if cause.diagnosis and cause.faults and (cause.ongoing or not water.ongoing):
        fault = cause.diagnosis.kb.fault(cause.faults[0].name)
        steps = [step.message for step in cause.diagnosis.steps(fault)[:1]]
    return replace(
        water,
        evidence=(first, Evidence("stopped_aerators", cause.channels, said, {}), *others),
        symptoms={**water.symptoms, **cause.symptoms},
        diagnosis=cause.diagnosis,
        advice_messages=(*steps, *water.advice_messages),
    )
