"""Finds what is missing at one node: silences, dropouts, silent channels, unreadable cells."""

from dataclasses import replace

import numpy as np

from expert.telemetry.checkbook import Check, Checkbook
from expert.telemetry.checks import gaps
from expert.telemetry.checks.trace import HOUR, Floats, Hits, Indices, Mask, Trace
from expert.telemetry.episodes import Episode, episodes_of, excuse_of, seconds, seconds_of
from expert.telemetry.readings import Cell
from expert.telemetry.results import Flag
from expert.telemetry.review import Review

GRACE = 2 * HOUR  # A node is unplugged a little before the hour that was written down.


def review_presence(review: Review, book: Checkbook) -> list[Episode]:
    """Add to the review, and return the node's silences, which only the fleet can explain."""
    time = seconds(review.readings.time)
    jumps = np.array(review.readings.clock_jumps, "datetime64[ms]")
    lost_to_clock = HOUR * jumps.searchsorted(review.readings.time, side="right")
    clock, silence = time - lost_to_clock, book.checks["silence"]
    silent = gaps.silences(clock, max(review.now - lost_to_clock[-1], clock[-1]), **silence.numbers)
    _dropouts(review, book, time, clock, silent)
    _unreadable_cells(review, book, time)
    _silent_channels(review, book, time, _while_reporting(clock, silent))
    next_time = np.append(time[1:], review.now)
    return [
        gap(review, silence, None, time[at], next_time[at], unresolved=at == len(time) - 1)
        for at in silent.tolist()
    ]


def gap(
    review: Review, check: Check, channel: str | None, start: float, end: float, *, unresolved: bool
) -> Episode:
    """An episode with no readings, excused only if the site file's periods cover all of it."""
    excuse, reached = "", start
    for period in sorted(review.periods(channel), key=lambda period: period.start):
        if (
            seconds_of(period.start) <= min(reached + GRACE, end)
            and seconds_of(period.end) > reached
        ):
            excuse, reached = excuse_of(period), seconds_of(period.end)
    numbers = {"seconds": float(end - start)}
    if reached + GRACE < end:
        excuse = ""
    return Episode(check, channel, float(start), float(end), unresolved, numbers, excuse=excuse)


def _dropouts(
    review: Review, book: Checkbook, time: Floats, clock: Floats, silent: Indices
) -> None:
    check = book.checks["dropouts"]
    at, lost = gaps.dropouts(clock, silent, **check.numbers)
    if not len(at):
        return
    found = episodes_of(
        check,
        None,
        Trace(time, np.full(len(time), np.nan)),
        Hits(at),
        apart=book.same_problem_within,
        periods=review.periods(None),
    )
    lost_after = time[at]
    for episode in found:
        first, last = lost_after.searchsorted([episode.start, episode.end])
        numbers = {**episode.numbers, "count": float(lost[first : last + 1].sum())}
        review.episodes.append(replace(episode, numbers=numbers))


def _unreadable_cells(review: Review, book: Checkbook, time: Floats) -> None:
    for name, channel in review.readings.channels.items():
        for cell, check_name in ((Cell.ERROR, "error_code"), (Cell.GARBLED, "garbled")):
            check = book.checks[check_name]
            if name in book.water_channels:
                review.looked_for[name].update(check.raises)
            if not (bad := channel.cells == cell).any():
                continue
            review.flags[name][bad] = check.flag or Flag.MISSING
            if name in (*book.water_channels, *book.power_channels):  # Modems often do not know.
                written = bad | (channel.cells == Cell.VALUE)
                found = episodes_of(
                    check,
                    name,
                    Trace(time[written], channel.values[written]),
                    Hits(np.flatnonzero(bad[written])),
                    apart=book.same_problem_within,
                    periods=review.periods(name),
                )
                # One lost reading misleads nobody: its flag is enough.
                review.episodes += (e for e in found if e.unresolved or e.end > e.start)


def _silent_channels(review: Review, book: Checkbook, time: Floats, clock: Floats) -> None:
    check, channels = book.checks["channel_silent"], review.readings.channels
    mute = _all_errors(review, book)
    for name in (*book.water_channels, *book.power_channels):
        if name not in channels:
            continue
        cells = channels[name].cells
        answered = (cells == Cell.VALUE) | ((cells >= Cell.ERROR) & ~mute)
        review.looked_for[name].update(check.raises)
        if answered.all() or len(rows := np.flatnonzero(answered)) < 2:
            continue
        resumed = np.append(rows[1:], len(time) - 1)
        for at in gaps.silences(clock[rows], clock[-1], **book.checks["silence"].numbers).tolist():
            # Where the node fell silent first, the channel was missed only once it was back.
            waits = np.diff(clock[rows[at] : resumed[at] + 1])
            start, end = time[rows[at] + np.argmax(waits > 0)], time[resumed[at]]
            review.episodes.append(
                gap(review, check, name, start, end, unresolved=at == len(rows) - 1)
            )


def _all_errors(review: Review, book: Checkbook) -> Mask:
    """Rows in which every probe gives an error: the logger gets no answer from its sonde."""
    water = [c.cells for name, c in review.readings.channels.items() if name in book.water_channels]
    errors, values = np.zeros((2, len(review.readings.time)), np.uint8)
    for cells in water:
        errors += cells == Cell.ERROR
        values += cells == Cell.VALUE
    return np.asarray((errors > 1) & (values == 0))


def _while_reporting(clock: Floats, silent: Indices) -> Floats:
    """A clock that stands still during the node's silences."""
    waits = np.diff(clock)
    waits[silent[silent < len(waits)]] = 0
    return np.concatenate(([0], np.cumsum(waits)))
