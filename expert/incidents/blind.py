"""What is not being watched. An all-clear needs fresh, readable oxygen from every pond."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import timedelta

import numpy as np

from expert.base.messages import Message, Some
from expert.base.names import squash
from expert.base.series import Floats, runs
from expert.checks import gaps
from expert.checks.catalogue import Catalogue
from expert.checks.grades import Flag
from expert.checks.inspection import Inspection
from expert.farm.clock import DAY, Clock, seconds
from expert.farm.headings import UNKNOWN
from expert.farm.readings import OXYGEN, Cell, NodeReadings
from expert.farm.site import Site
from expert.incidents.present import DRIFT, UNRELATED, ZONES, Placed
from expert.incidents.results import Blind, BlindCode
from expert.ingest.account import Loggers, Unread
from expert.ingest.refusals import NoChannel

LONGEST_WAIT = DAY  # However slow a logger is, oxygen older than this says nothing of today.
FAR_LONGER = 3  # Times the longest rest that the water has taken before.
DEAD_READINGS = ("stuck", "straight_oxygen")  # These checks find numbers that measure nothing.

_OVERDUE = Message("blind.overdue", "No readings have come for {duration}.")
_UNHEARD = Message("blind.unheard", "It is in the site file, but has no readings here.")
_EMPTY = Message("blind.empty", "The file {file} holds no readings.")
_UNREADABLE = Message("blind.unreadable", "{file} could not be read. {problem}")
_BAD_LINE = Message("blind.bad_line", "Line {line} of {file} could not be read. {problem}")
_UNTIMED = Message("blind.untimed", "The last rows of {file} have no usable time.")
_FROZEN = Message("blind.frozen", "Its clock has stopped: the last {count} rows have one time.")
_AHEAD = Message("blind.ahead", "Its clock is wrong: the readings run {duration} ahead of now.")
_NO_OXYGEN = Message("blind.no_oxygen", "No column with oxygen readings was found.")
_BLANK = Message("blind.blank", "Its oxygen column holds no usable reading.")
_OLD_OXYGEN = Message("blind.old_oxygen", "Oxygen has had no usable reading for {duration}.")
_DOUBTFUL_UNIT = Message(
    "blind.doubtful_unit",
    "Oxygen has no unit, and may be mg/L or % saturation. As %, it would be dangerously low.",
)

_IS_IT_ON = Message(
    "mend.is_it_on",
    "See that the node and its gateway have power, and that the files are up to date.",
)
_IS_IT_DUE = Message(
    "mend.is_it_due",
    "If it is read by hand or is gone, put `collected: weekly` or `retired: yes` under it in the "
    "site file.",
)
_ZONE = Message(
    "mend.zone",
    "If the file keeps another zone, name it in the site file, as in `timezone: Asia/Kolkata`.",
)
_SET_CLOCK = Message("mend.set_clock", "Set the logger's clock.")
_LEFT_OUT = Message(
    "mend.left_out",
    "The {count} row after now was left out.",
    "The {count} rows after now were left out.",
)
_EXPORT_AGAIN = Message("mend.export_again", "Export it again.")
_NAME_COLUMN = Message(
    "mend.name_column", 'If it is in {columns}, name the column with --column "NAME=do".'
)
_NO_PROBE = Message(
    "mend.no_probe", "If the node has no oxygen probe, put `oxygen: no` under it in the site file."
)
_SEE_PROBE = Message("mend.see_probe", "See that the oxygen probe is plugged in and in the water.")
_NAME_UNIT = Message(
    "mend.name_unit", 'Say which, with --column "{column}=do %" or --column "{column}=do mg/L".'
)
_SPELLING = Message(
    "mend.spelling", "If `{typed}` in the site file means `{name}`, spell it that way there."
)
_OTHER_TABLE = Message(
    "mend.other_table",
    "If it holds no pond's readings, move it out of the folder, or put `oxygen: no` under "
    "`{name}` in the site file.",
)
_AS_TOLD = Message("mend.as_told", "{mend}")


def blind_spots(
    loggers: Loggers,
    placed: Mapping[str, Placed],
    inspections: Mapping[str, Inspection],
    site: Site,
    catalogue: Catalogue,
    now: float,
    clock: Clock,
) -> tuple[Blind, ...]:
    """Each node that leaves its pond unwatched, with why and what would mend it."""
    judge = _Judge(loggers, placed.values(), catalogue, now)
    found = {name: judge.node(placed[name], own) for name, own in inspections.items()}
    watching = {name for name, blind in found.items() if not blind and site.node(name).has_oxygen}
    covered = {
        n for nodes in site.ponds(found).values() if watching.intersection(nodes) for n in nodes
    }
    spots = [
        blind
        for name, blind in found.items()
        if blind and not (blind.lacks_only_oxygen and name in covered)
    ]
    # A day's file that is still empty hides nothing while the node's other files are fresh.
    fresh = {name for name, blind in found.items() if not blind}
    spots += (
        _of_file(one)
        for one in loggers.unread
        if one.reason != "empty" or one.node not in fresh
        if site.node(one.node).has_oxygen or not isinstance(one.error, NoChannel)
    )
    heard = dict.fromkeys([*found, *(one.node for one in loggers.unread)])
    unheard = [name for name in site.nodes if name not in heard]
    spots += (Blind(name, "unheard", _UNHEARD, (_IS_IT_DUE,)) for name in unheard)
    misspelt = _misspelt(unheard, [name for name in heard if name not in site.nodes])
    spots = [
        replace(one, mend_messages=(misspelt[one.node], *one.mend_messages))
        if one.node in misspelt
        else one
        for one in spots
    ]

    def is_expected(name: str) -> bool:
        own = inspections[name].readings.clock if name in inspections else clock
        return site.node(name).is_in_use(now, own)

    return tuple(blind for blind in spots if is_expected(blind.node))


def _misspelt(unheard: list[str], unlisted: list[str]) -> dict[str, Message]:
    """For both names of a node that the site file writes another way, what to mend.

    A mere likeness would not do: `pond 3` and `pond 4` are two ponds.
    """
    by_letters, mends = {squash(name): name for name in unlisted}, {}
    for typed in unheard:
        if name := by_letters.get(squash(typed)):
            mends[typed] = mends[name] = _SPELLING(typed=typed, name=name)
    return mends


def _of_file(unread: Unread) -> Blind:
    file, error = unread.path.name, unread.error
    if unread.reason == "empty":
        return Blind(unread.node, "empty", _EMPTY(file=file), (_EXPORT_AGAIN,))
    why = _BAD_LINE(line=str(error.line)) if error.line else _UNREADABLE
    why = _UNTIMED if unread.reason == "untimed" else why(problem=error.problem_message)
    mends: tuple[Message, ...] = (_AS_TOLD(mend=error.mend_message),) if error.mend else ()
    if isinstance(error, NoChannel):  # Followed blindly, its mend makes oxygen of a feed record.
        mends = (_OTHER_TABLE(name=unread.node), *mends)
    return Blind(unread.node, unread.reason, why(file=file), mends)


def _rows_repeated(readings: NodeReadings, catalogue: Catalogue) -> int:
    """How many last rows only repeat the water's readings, if for far longer than any rows before.

    A logger that has lost its probes may go on sending what it last heard from them.
    """
    repeats = np.ones(len(readings.time) - 1, bool)
    for name in filter(catalogue.is_water, readings.channels):
        repeats &= ~(np.abs(np.diff(readings.channels[name].values)) > 0)
    starts, stops = runs(repeats)
    if not len(starts) or stops[-1] < len(repeats):
        return 0
    *earlier, last = (stops - starts).tolist()
    has_habit = readings.time[starts[-1]] - readings.time[0] >= np.timedelta64(1, "D")
    return int(last) if has_habit and last > FAR_LONGER * max(earlier, default=1) else 0


class _Judge:
    """Judges the nodes that have readings. The first thing wrong with one is told."""

    def __init__(
        self, loggers: Loggers, placed: Iterable[Placed], catalogue: Catalogue, now: float
    ) -> None:
        self._catalogue, self._now = catalogue, now
        self._files = {node: file for file in loggers.files for node in file.nodes}
        self._spans = np.array([seconds(own.readings.time[[0, -1]]) for own in placed])

    def node(self, placed: Placed, inspection: Inspection) -> Blind | None:
        readings = inspection.readings
        name, time = readings.node, seconds(readings.time)
        age = self._now - time[-1]
        mends: tuple[Message, ...]
        if placed.lead and not self._is_harmless(placed):
            mends = (_ZONE, _SET_CLOCK) if placed.lead <= ZONES else (_SET_CLOCK,)
            mends += (_LEFT_OUT(count=count),) if (count := len(placed.later.time)) else ()
            return Blind(
                name, "clock_ahead", _AHEAD(duration=timedelta(seconds=placed.lead)), mends
            )
        for frozen in readings.frozen:
            if frozen.time == readings.time[-1]:
                return Blind(name, "clock_frozen", _FROZEN(count=frozen.rows), (_SET_CLOCK,))
        if self._is_overdue(inspection, time, self._now - inspection.node.patience):
            code: BlindCode = "ended" if age > UNRELATED + inspection.node.patience else "overdue"
            may_be_zone = age <= ZONES and not self._keeps_the_clock_of_others(inspection)
            mends = (_IS_IT_ON, _ZONE, _IS_IT_DUE) if may_be_zone else (_IS_IT_ON, _IS_IT_DUE)
            return Blind(name, code, _OVERDUE(duration=timedelta(seconds=age)), mends)
        return self._oxygen(inspection) if inspection.node.has_oxygen else None

    def _keeps_the_clock_of_others(self, inspection: Inspection) -> bool:
        """Whether it fell silent beside nodes that share its file, or that began when it did."""
        name, (first, last) = inspection.readings.node, seconds(inspection.readings.time[[0, -1]])
        if name in self._files and len(self._files[name].nodes) > 1:
            return bool(inspection.record_end > last)
        firsts, lasts = self._spans.T
        return bool(((abs(firsts - first) <= DRIFT) & (lasts > last + DRIFT)).any())

    def _is_harmless(self, placed: Placed) -> bool:
        """Whether the rows left out are strays, none of which shows oxygen that may be low."""
        ample = self._catalogue.hazards["unusual_oxygen"].numbers["limit"]
        oxygen = (placed.later.channels[probe].values for probe in placed.later.probes(OXYGEN))
        return placed.are_strays and not any((values < ample).any() for values in oxygen)

    def _is_overdue(self, inspection: Inspection, time: Floats, now: float) -> bool:
        readings, limits = inspection.readings, self._catalogue.checks["silence"].numbers
        if now - time[-1] <= limits["lasts"]:
            return False
        oxygen = [readings.channels[probe] for probe in readings.probes(OXYGEN)]
        is_due = not all(gaps.is_written_on_change(o.values[o.cells == Cell.VALUE]) for o in oxygen)
        allowed = gaps.longest_wait(time, is_due, **limits)
        return bool(now - time[-1] > (min(allowed, LONGEST_WAIT) if oxygen else allowed))

    def _oxygen(self, inspection: Inspection) -> Blind | None:
        """Nothing, if any of the node's oxygen probes can be believed."""
        readings = inspection.readings
        found = [self._probe(inspection, probe) for probe in readings.probes(OXYGEN)]
        if found:
            return found[0] if all(found) else None
        file = self._files.get(readings.node)
        unknown = tuple(c for c, why in file.ignored.items() if why == UNKNOWN) if file else ()
        mends = [_NAME_COLUMN(columns=Some(unknown))] if unknown else []
        return Blind(readings.node, "no_oxygen", _NO_OXYGEN, (*mends, _NO_PROBE))

    def _probe(self, inspection: Inspection, probe: str) -> Blind | None:
        readings = inspection.readings
        name, channel, time = readings.node, readings.channels[probe], seconds(readings.time)
        if channel.unit_in_doubt:
            used = self._files[name].used.items() if name in self._files else ()
            column = next((column for column, use in used if use.unit_in_doubt), "NAME")
            return Blind(name, "doubtful_unit", _DOUBTFUL_UNIT, (_NAME_UNIT(column=column),))
        usable = (channel.cells == Cell.VALUE) & (inspection.flags[probe] != Flag.FAIL)
        for episode in inspection.episodes:
            if episode.channel == probe and episode.check.name in DEAD_READINGS:
                usable[inspection.rows_between(episode.start, episode.end)] = False
        usable[len(usable) - _rows_repeated(readings, self._catalogue) :] = False
        if not usable.any():
            return Blind(name, "unusable_oxygen", _BLANK, (_SEE_PROBE, _NO_PROBE))
        # A node that is collected by hand is judged as it stood when it was last read.
        present = time[-1] if inspection.node.patience else max(self._now, time[-1])
        if not self._is_overdue(inspection, time[usable], present):
            return None
        age = timedelta(seconds=self._now - time[usable][-1])
        return Blind(name, "unusable_oxygen", _OLD_OXYGEN(duration=age), (_SEE_PROBE,))
