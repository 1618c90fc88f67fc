"""Cuts a table into tracks: the readings of one column for one node, in order of time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from expert.base.messages import Message
from expert.farm.headings import Column, HeadingReader
from expert.farm.readings import Cell
from expert.ingest.account import FileAccount
from expert.ingest.cells import Cells
from expert.ingest.message_tables import Device
from expert.ingest.parsing import ParsedColumn, ParsedTable, Preference, group_rows
from expert.ingest.places import Place, places_of
from expert.ingest.stamps import HOUR_MS, NEVER, Milliseconds
from expert.kb.channels import Quantity, Unit

_CLOCK_WENT_BACK = Message(
    "read.went_back",
    "The clock went back by up to an hour, as after summer time; rows were sorted.",
)
_NOTHING = Column("", Quantity("", "", (), frozenset(), {"": Unit("")}, False, True), 0, None)
_NO_DEVICE = Device()
_SORTED = Message("read.sorted", "Rows were not in order of time, and were sorted.")


@dataclass(eq=False)
class Track:
    """One column's readings for one node. Tracks of the same rows share one `times` array."""

    file: FileAccount
    label: str  # What the table's node column says, if it has one.
    place: Place
    column: Column
    unit: Unit
    unit_is_guess: bool
    times: Milliseconds
    cells: Cells
    preference: Preference
    device: Device = _NO_DEVICE

    @property
    def sender(self) -> object:
        """Tracks with the same sender are surely of one node."""
        return self.device.id or self.file.serial_number or (self.file.path, self.file.sheet)


def joined(tracks: list[Track]) -> tuple[Milliseconds, Cells]:
    """The times and the cells of several tracks, end to end."""
    values = np.concatenate([track.cells.values for track in tracks])
    kinds = np.concatenate([track.cells.kinds for track in tracks])
    return np.concatenate([track.times for track in tracks]), Cells(values, kinds)


def cut_tracks(parsed: ParsedTable, file: FileAccount, names: HeadingReader) -> Iterator[Track]:
    """A table's tracks. They take its arrays over one at a time, to need little more memory."""
    times, places = parsed.timeline.times, places_of(parsed, names, is_nameless=file.is_received)
    wide = [probe for probe in parsed.columns if probe.rows is None]
    if not wide and (roll_call := _roll_call(parsed)):
        wide, places = [roll_call], places | {roll_call: Place()}
    for probes in filter(None, [wide, *([p] for p in parsed.columns if p.rows is not None)]):
        rows = slice(None) if probes[0].rows is None else probes[0].rows
        nodes = None if parsed.nodes is None else parsed.nodes[rows]
        order, parts = _order(times[rows], nodes, len(parsed.node_names), file)
        sorted_times = times[rows][order]
        for probe in probes:
            probe.cells = probe.cells[order]
        for label, part in zip(parsed.node_names, parts, strict=True):
            node_times = sorted_times[part]
            for probe in probes:
                place = places[probe]
                if len(node_times):
                    yield Track(
                        file,
                        label,
                        place,
                        probe.column,
                        probe.unit,
                        probe.unit_is_guess,
                        node_times,
                        probe.cells[part],
                        probe.preference(" ".join(place)),
                    )


def _roll_call(parsed: ParsedTable) -> ParsedColumn | None:
    """The rows of nodes that have no known channel, so that these do not vanish."""
    if parsed.nodes is None and parsed.columns:
        return None
    nodes = np.zeros(len(parsed.timeline.times), np.int32) if parsed.nodes is None else parsed.nodes
    is_heard = np.zeros(len(parsed.node_names), bool)
    for own in parsed.columns:
        is_heard[nodes[own.at]] = True
    rows = np.flatnonzero(~is_heard[nodes])
    cells = Cells(np.full(len(rows), np.nan), np.full(len(rows), Cell.ABSENT, np.uint8))
    return ParsedColumn(_NOTHING, _NOTHING.quantity.unit, False, cells, rows) if len(rows) else None


def _order(
    times: Milliseconds, nodes: NDArray[np.int32] | None, count: int, file: FileAccount
) -> tuple[NDArray[np.intp] | slice, list[slice]]:
    """Sorts by node and then time. Rows without a time come first, outside their node's part."""
    if nodes is None:
        if times[0] != NEVER and (times[1:] >= times[:-1]).all():
            return slice(None), [slice(None)]
        nodes = np.zeros(len(times), np.int32)
    order, parts = group_rows(nodes, count)
    for number, part in enumerate(parts):
        own = times[order[part]]
        timed = own[own != NEVER]
        _note_disorder(np.diff(timed), file)
        if (own[1:] < own[:-1]).any():
            order[part] = order[part][np.argsort(own, kind="stable")]
        parts[number] = slice(part.stop - len(timed), part.stop)
    return order, parts


def _note_disorder(steps: Milliseconds, file: FileAccount) -> None:
    back = steps[steps < 0]
    if 0 < len(back) <= 5 < len(steps) and (back >= -HOUR_MS).all() and (back < -HOUR_MS / 3).all():
        file.note(_CLOCK_WENT_BACK)
    elif len(back):
        file.note(_SORTED)
