"""Joins one node's traces on a single time axis, with one reading a channel at each time."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from expert.grouping import grouped
from expert.telemetry.loggers.cells import Cells
from expert.telemetry.loggers.clock import summer_time_jumps, zone
from expert.telemetry.loggers.oxygen import Values, milligrams_per_percent, sound_values_at
from expert.telemetry.loggers.stamps import MINUTE, Milliseconds
from expert.telemetry.loggers.traces import Trace
from expert.telemetry.readings import Cell, Channel, NodeReadings

# Of several cells for one time, the one that says most is kept.
_TELLING = np.argsort([Cell.VALUE, Cell.ERROR, Cell.GARBLED, Cell.BLANK, Cell.ABSENT])

RESCALED = 100  # Units this far apart are told apart surely, so a logger did change between them.


def merge_node(name: str, traces: list[Trace]) -> NodeReadings | None:
    """Records what was used and repaired in each file's account. None if it has no readings."""
    _use_one_offset(traces)
    _use_one_guess(traces)
    rivals = grouped(traces, lambda trace: trace.column.quantity)
    chosen = {
        quantity.name: _best_columns(own)
        for quantity, own in rivals.items()
        if any(trace.cells.has_readings() for trace in own)
    }
    _convert_saturation(chosen)
    kept = {key: own for key, own in chosen.items() if not own[0].column.quantity.auxiliary}
    if not kept:
        return None
    axes = list({id(trace.times): trace.times for own in kept.values() for trace in own}.values())
    times = axes[0] if len(axes) == 1 else np.sort(np.concatenate(axes), kind="stable")
    is_new = times[1:] != times[:-1]
    times = times if is_new.all() else times[np.append(True, is_new)]
    channels = {key: _channel(own, times) for key, own in kept.items()}
    for trace in (trace for own in kept.values() for trace in own):
        trace.file.record(name, trace.column, trace.unit, is_guess=trace.unit_is_guess)
    has_offset = any(trace.file.offset is not None for trace in traces)
    jumps = () if has_offset else summer_time_jumps(times)
    if jumps:
        traces[0].file.note("An hour is missing where clocks went forward for summer time.")
    return NodeReadings(name, times.view("datetime64[ms]"), channels, jumps)


def _use_one_offset(traces: list[Trace]) -> None:
    zoned = [(trace, trace.file.offset) for trace in traces if trace.file.offset is not None]
    if len({offset for _, offset in zoned}) > 1:
        newest = max(zoned, key=lambda pair: pair[0].times[-1])[1]
        for trace, offset in zoned:
            if offset != newest:
                trace.times = trace.times + (newest - offset) * MINUTE
                trace.file.note(f"Times were put in {zone(newest)}, as in the newest file.")


def _use_one_guess(traces: list[Trace]) -> None:
    """One bad day's file looks like another unit: 20% saturation like mg/L, or 40 °F like °C."""
    guessed = (trace for trace in traces if trace.unit_is_guess)
    for own in grouped(guessed, lambda trace: trace.column.name).values():
        rows: Counter[str] = Counter()
        for trace in own:
            rows[trace.unit.name] += int(np.isfinite(trace.cells.values).sum())
        usual = max(own, key=lambda trace: (rows[trace.unit.name], trace.unit.saturation))
        for trace in own:
            ratio = usual.unit.times / trace.unit.times
            if trace.unit != usual.unit and 1 / RESCALED < ratio < RESCALED:
                values = (trace.cells.values - trace.unit.plus) * ratio + usual.unit.plus
                trace.cells = replace(trace.cells, values=values.round(9))
                trace.column, trace.unit = usual.column, usual.unit
                trace.preference = usual.preference


def _best_columns(traces: list[Trace]) -> list[Trace]:
    """A lesser column counts only for a time before or after the better ones, as if renamed."""
    if len(traces) == 1:
        return traces
    columns = grouped(
        traces, lambda t: (t.preference, "" if t.column.quantity.vital else t.column.name)
    )
    best, *others = sorted(
        columns.values(),
        key=lambda own: (not any(t.cells.holds(Cell.VALUE) for t in own), own[0].preference),
    )
    for other in others:
        spans = np.array([(trace.times[0], trace.times[-1]) for trace in best])
        covered = [_is_covered(trace, spans) for trace in other]
        is_rival = sum(covered) * 2 > len(other) and not other[0].column.quantity.vital
        for trace, is_covered in zip(other, covered, strict=True):
            if is_covered or is_rival:
                trace.file.ignored[trace.column.name] = f"{best[0].column.name} is used instead"
                best += _in_blanks(trace, best) if trace.column.quantity.vital else []
            else:
                best.append(trace)
    return best


def _in_blanks(trace: Trace, best: list[Trace]) -> list[Trace]:
    """A sonde that loses its salinity leaves mg/L blank, and still gives the saturation."""
    wanted = np.zeros(len(trace.times), bool)
    for better in best:
        if better.times is trace.times:
            wanted |= better.cells.kinds == Cell.BLANK
    wanted &= trace.cells.kinds == Cell.VALUE
    if not wanted.any():
        return []
    trace.file.note(f"{trace.column.name} was used where {best[0].column.name} is blank.")
    return [replace(trace, times=trace.times[wanted], cells=trace.cells[wanted])]


def _is_covered(trace: Trace, spans: Milliseconds) -> bool:
    """Oxygen must be covered whole, since no low reading may be lost; the rest, by half."""
    inside = np.diff(np.searchsorted(trace.times, spans + np.array([0, 1]))).sum()
    return bool(inside >= len(trace.times) / (1 if trace.column.quantity.vital else 2))


def _convert_saturation(chosen: dict[str, list[Trace]]) -> None:
    def at_times(times: Milliseconds, channel: str) -> Values | None:
        if channel not in chosen:
            return None
        known_times, cells = _joined(chosen[channel])
        return sound_values_at(times, channel, known_times, cells.values)

    for own in chosen.values():
        if in_percent := [trace for trace in own if trace.unit.saturation]:
            times, cells = _joined(in_percent)
            factor, note = milligrams_per_percent(partial(at_times, times))
            ends = np.cumsum([len(trace.times) for trace in in_percent])
            for trace, values in zip(
                in_percent, np.split(cells.values * factor, ends), strict=False
            ):
                trace.cells.values[:] = values
                trace.file.note(note)


def _joined(traces: list[Trace]) -> tuple[Milliseconds, Cells]:
    values = np.concatenate([trace.cells.values for trace in traces])
    kinds = np.concatenate([trace.cells.kinds for trace in traces])
    return np.concatenate([trace.times for trace in traces]), Cells(values, kinds)


def _channel(traces: list[Trace], times: Milliseconds) -> Channel:
    unit = traces[0].unit.name
    if len(traces) == 1 and traces[0].times is times:
        return Channel(traces[0].cells.values, traces[0].cells.kinds, unit)
    own_times, cells = _joined(traces)
    slots = np.searchsorted(times, own_times)
    channel = Channel(np.full(len(times), np.nan), np.full(len(times), Cell.ABSENT, np.uint8), unit)
    channel.values[slots], channel.cells[slots] = cells.values, cells.kinds
    shared = np.flatnonzero(np.bincount(slots)[slots] > 1)
    if len(shared):
        vital = traces[0].column.quantity.vital
        slots, cells = slots[shared], cells[shared]
        order = np.lexsort((cells.values if vital else shared, _TELLING[cells.kinds], slots))
        winners = order[np.append(True, np.diff(slots[order]) != 0)]
        channel.values[slots[winners]] = cells.values[winners]
        channel.cells[slots[winners]] = cells.kinds[winners]
        differ = np.abs(cells.values - channel.values[slots]) > 0
        dropped = np.delete(shared, winners)[np.delete(cells.kinds, winners) != Cell.BLANK]
        _count_repeats(traces, dropped, shared[differ])
    return channel


def _count_repeats(
    traces: list[Trace], dropped: NDArray[np.intp], differing: NDArray[np.intp]
) -> None:
    ends = np.cumsum([len(trace.times) for trace in traces])
    counts = [np.diff(np.searchsorted(rows, ends), prepend=0) for rows in (dropped, differing)]
    for trace, repeats, conflicts in zip(traces, *counts, strict=True):
        trace.file.repeats += int(repeats)
        trace.file.conflicts += int(conflicts)
