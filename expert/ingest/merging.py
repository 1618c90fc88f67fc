"""Joins one node's tracks on a single time axis, with one reading a channel at each time."""

from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from expert.base.grouping import grouped
from expert.base.messages import Message
from expert.farm.clock import Clock
from expert.farm.readings import Cell, Channel, NodeReadings, Probe
from expert.farm.site import Site
from expert.ingest.clock_faults import frozen_times
from expert.ingest.oxygen import Water
from expert.ingest.parsing import NO_NUMBERS
from expert.ingest.rounds import join_rounds
from expert.ingest.stamps import MINUTE_MS, Milliseconds
from expert.ingest.summer_time import instants_of, offset_kept_all_year, summer_time_jumps
from expert.ingest.tracks import Track, joined
from expert.ingest.zones import in_words
from expert.kb.equipment import Equipment

# Of several cells for one time, the one that says most is kept.
TELLING = np.argsort([Cell.VALUE, Cell.ERROR, Cell.GARBLED, Cell.BLANK, Cell.ABSENT])

_SUMMER_TIME = Message(
    "read.summer_time", "An hour is missing where clocks went forward for summer time."
)
_NO_SUMMER_TIME = Message(
    "read.no_summer_time", "The logger ignores summer time, so its times were taken as {zone}."
)
_NEWEST_OFFSET = Message("read.newest_offset", "Times were put in {zone}, as in the newest file.")
_FILLS_BLANKS = Message("read.fills_blanks", "{column} was used where {better} is blank.")
_USED_INSTEAD = Message("ignored.used_instead", "{better} is used instead")

# A key that starts this long after another has ended is the same probe under a new name.
SHORTEST_RENAMING = MINUTE_MS
RESCALED = 100  # Units this far apart are told apart surely, so a logger did change between them.


def merge_node(name: str, tracks: list[Track], site: Site) -> NodeReadings:
    """A node's readings. Each file's account is told what was used and repaired."""
    clock = site.clock_of(name) or _own_clock(tracks)
    _make_instants(tracks, clock)
    _use_one_guess(tracks)
    # A blank column of oxygen is kept, to show that a pond which should be watched is not.
    chosen = {
        key: _best_columns(probe)
        for quantity, own in grouped(tracks, lambda track: track.column.quantity).items()
        for key, probe in _probes(own).items()
        if quantity.vital or any(track.cells.has_readings() for track in probe)
    }
    kept = {key: own for key, own in chosen.items() if not own[0].column.quantity.auxiliary}
    water = Water(chosen, site.altitude)
    vital = (key for key, own in kept.items() if own[0].column.quantity.vital)
    in_doubt = {key for key in vital if water.put_in_milligrams(kept[key], tracks)}
    used = [track for own in kept.values() for track in own]
    frozen = frozen_times(used)
    times = join_rounds(list(kept.values()), _time_axis(used or tracks))
    channels = {key: _channel(own, times, key in in_doubt) for key, own in kept.items()}
    for track in used or tracks:
        track.file.nodes[name] = None
    for key, own in kept.items():
        for track in own:
            is_guess = track.unit_is_guess
            doubt = is_guess and key in in_doubt
            track.file.record(track.column, track.unit, is_guess=is_guess, in_doubt=doubt)
    jumps = summer_time_jumps(times, clock) if clock.source == "computer" else ()
    if jumps:
        tracks[0].file.note(_SUMMER_TIME)
    newest = sorted(used or tracks, key=lambda track: -track.times[-1])
    radios = (track.column.radio or track.device.radio for track in newest)
    gateways = (track.device.gateway for track in newest)
    return NodeReadings(
        name,
        times.view("datetime64[ms]"),
        channels,
        clock,
        jumps,
        frozen,
        Equipment(radio=next(filter(None, radios), None)),
        next(filter(None, gateways), None),
    )


def _probes(tracks: list[Track]) -> dict[str, list[Track]]:
    """One channel's tracks by the name of their probe. The main one has the channel's own name."""
    kind = tracks[0].column.quantity.name
    probes = list(grouped(tracks, lambda track: track.place.probe.casefold()).values())
    if len(probes) == 1:
        return {kind: tracks}
    main, *others = sorted(
        probes,
        key=lambda own: (not any(t.cells.has_readings() for t in own), bool(own[0].place.probe)),
    )
    named = {kind: main}
    for own in others:
        (start, end), (first, last) = _span(main), _span(own)
        if first > end + SHORTEST_RENAMING or last < start - SHORTEST_RENAMING:
            main += own
        elif not (own[0].column.quantity.vital or any(t.cells.holds(Cell.VALUE) for t in own)):
            for track in own:  # A spare socket sends an error code for ever.
                track.file.ignored[track.column.name] = NO_NUMBERS
        else:
            named[Probe(kind, own[0].place.probe or own[0].column.name).name] = own
    return named


def _span(tracks: list[Track]) -> tuple[int, int]:
    return min(track.times[0] for track in tracks), max(track.times[-1] for track in tracks)


def _time_axis(tracks: list[Track]) -> Milliseconds:
    axes = list({id(track.times): track.times for track in tracks}.values())
    times = axes[0] if len(axes) == 1 else np.sort(np.concatenate(axes), kind="stable")
    is_new = times[1:] != times[:-1]
    return times if is_new.all() else times[np.append(True, is_new)]


def _own_clock(tracks: list[Track]) -> Clock:
    """The clock of the newest file that states its offset, or else the computer's."""
    zoned = [(track, track.file.offset) for track in tracks if track.file.offset is not None]
    if not zoned:
        return Clock.of_computer()
    newest = max(zoned, key=lambda pair: pair[0].times[-1] - pair[1] * MINUTE_MS)[1]
    for track, offset in zoned:
        if offset != newest:
            track.file.note(_NEWEST_OFFSET(zone=in_words(newest)))
    return Clock.at_offset(newest)


def _make_instants(tracks: list[Track], clock: Clock) -> None:
    """Times in a file that states no offset are on the node's clock."""
    axes = grouped(tracks, lambda track: id(track.times)).values()
    unzoned = [own[0] for own in axes if own[0].file.offset is None]
    if (kept := offset_kept_all_year([track.times for track in unzoned], clock)) is not None:
        clock = Clock.at_offset(kept)
        unzoned[0].file.note(_NO_SUMMER_TIME(zone=in_words(kept)))
    for own in axes:
        offset = own[0].file.offset
        times = instants_of(own[0].times, clock if offset is None else Clock.at_offset(offset))
        # The hour that a clock skips falls on the one before it.
        order = np.argsort(times, kind="stable") if (times[1:] < times[:-1]).any() else slice(None)
        times = times[order]
        for track in own:
            track.times, track.cells = times, track.cells[order]


def _use_one_guess(tracks: list[Track]) -> None:
    """One bad day's file looks like another unit: 20% saturation like mg/L, or 40 °F like °C."""
    guessed = (track for track in tracks if track.unit_is_guess)
    for own in grouped(guessed, lambda track: track.column.name).values():
        if len({track.unit for track in own}) == 1:
            continue
        rows: Counter[str] = Counter()
        for track in own:
            rows[track.unit.name] += int(np.isfinite(track.cells.values).sum())
        usual = max(own, key=lambda track: (rows[track.unit.name], track.unit.saturation))
        for track in own:
            ratio = usual.unit.times / track.unit.times
            if track.unit != usual.unit and 1 / RESCALED < ratio < RESCALED:
                values = (track.cells.values - track.unit.plus) * ratio + usual.unit.plus
                track.cells = replace(track.cells, values=values.round(9))
                track.column, track.unit = usual.column, usual.unit
                track.preference = usual.preference


def _best_columns(tracks: list[Track]) -> list[Track]:
    """A lesser column counts only for a time before or after the better ones, as if renamed."""
    if len(tracks) == 1:
        return tracks
    columns = grouped(
        tracks,
        lambda t: (
            t.preference,
            "" if t.column.quantity.vital else t.column.series or t.column.name,
        ),
    )
    best, *others = sorted(
        columns.values(),
        key=lambda own: (not any(t.cells.holds(Cell.VALUE) for t in own), own[0].preference),
    )
    for other in others:
        spans = np.array([(track.times[0], track.times[-1]) for track in best])
        covered = [_is_covered(track, spans) for track in other]
        is_rival = sum(covered) * 2 > len(other) and not other[0].column.quantity.vital
        for track, is_covered in zip(other, covered, strict=True):
            if is_covered or is_rival:
                track.file.ignored[track.column.name] = _USED_INSTEAD(better=best[0].column.name)
                best += _in_blanks(track, best) if track.column.quantity.vital else []
            else:
                best.append(track)
    return best


def _in_blanks(track: Track, best: list[Track]) -> list[Track]:
    """A sonde that loses its salinity leaves mg/L blank, and still gives the saturation."""
    wanted = np.zeros(len(track.times), bool)
    for better in best:
        if better.times is track.times:
            wanted |= better.cells.kinds == Cell.BLANK
    wanted &= track.cells.kinds == Cell.VALUE
    if not wanted.any():
        return []
    track.file.note(_FILLS_BLANKS(column=track.column.name, better=best[0].column.name))
    return [replace(track, times=track.times[wanted], cells=track.cells[wanted])]


def _is_covered(track: Track, spans: Milliseconds) -> bool:
    """Oxygen must be covered whole, since no low reading may be lost; the rest, by half."""
    inside = np.diff(np.searchsorted(track.times, spans + np.array([0, 1]))).sum()
    return bool(inside >= len(track.times) / (1 if track.column.quantity.vital else 2))


def _channel(tracks: list[Track], times: Milliseconds, in_doubt: bool) -> Channel:
    newest = max(tracks, key=lambda track: track.times[-1])
    about = tracks[0].unit.name, in_doubt, newest.column.is_unionised
    if len(tracks) == 1 and tracks[0].times is times:
        return Channel(tracks[0].cells.values, tracks[0].cells.kinds, *about)
    own_times, cells = joined(tracks)
    slots = np.searchsorted(times, own_times)
    channel = Channel(
        np.full(len(times), np.nan), np.full(len(times), Cell.ABSENT, np.uint8), *about
    )
    channel.values[slots], channel.cells[slots] = cells.values, cells.kinds
    shared = np.flatnonzero(np.bincount(slots)[slots] > 1)
    if len(shared):
        vital = tracks[0].column.quantity.vital
        slots, cells = slots[shared], cells[shared]
        order = np.lexsort((cells.values if vital else shared, TELLING[cells.kinds], slots))
        winners = order[np.append(True, np.diff(slots[order]) != 0)]
        channel.values[slots[winners]] = cells.values[winners]
        channel.cells[slots[winners]] = cells.kinds[winners]
        differ = np.abs(cells.values - channel.values[slots]) > 0
        dropped = np.delete(shared, winners)[np.delete(cells.kinds, winners) == Cell.VALUE]
        _count_repeats(tracks, dropped, shared[differ])
    return channel


def _count_repeats(
    tracks: list[Track], dropped: NDArray[np.intp], differing: NDArray[np.intp]
) -> None:
    ends = np.cumsum([len(track.times) for track in tracks])
    counts = [np.diff(np.searchsorted(rows, ends), prepend=0) for rows in (dropped, differing)]
    for track, repeats, conflicts in zip(tracks, *counts, strict=True):
        track.file.repeats += int(repeats)
        track.file.conflicts += int(conflicts)
