"""Runs the checks on one node's values, which gives episodes and a flag for each reading."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from expert.base.grouping import grouped
from expert.base.messages import EITHER, Joined, Message, Value, joined
from expert.base.series import Floats, Indices, Span, quantile
from expert.checks import power
from expert.checks.catalogue import Catalogue, Check, Test
from expert.checks.episodes import Episode, Excuse, episodes_of
from expert.checks.grades import Flag
from expert.checks.labels import classify_probes, labelled
from expert.checks.limits import Limit
from expert.checks.trace import Hits, Trace
from expert.checks.visits import visits_to
from expert.checks.wording import fill
from expert.farm.clock import DAY, seconds
from expert.farm.readings import Cell, Channel, NodeReadings, kind_of
from expert.farm.site import Limits, Node
from expert.kb.equipment import Equipment
from expert.kb.scales import Scale
from expert.sensors.model import NO_LABEL, Codes, SensorModel

_FLAG_OF_CELL = np.full(max(Cell) + 1, Flag.MISSING, np.uint8)
_FLAG_OF_CELL[Cell.VALUE] = Flag.NOT_EVALUATED

# The note for kinds that disagree, by the channel and the side of the limit.
_DOUBT_NOTES = {
    ("battery", "low"): "battery_flat_in_doubt",
    ("battery", "high"): "battery_high_in_doubt",
    ("signal", "low"): "signal_in_doubt",
}


@dataclass
class Inspection:
    """What has been found at one node so far."""

    readings: NodeReadings
    node: Node
    record_end: float  # When the data of this node and its neighbours ends.
    episodes: list[Episode] = field(default_factory=list)
    flags: dict[str, NDArray[np.uint8]] = field(default_factory=dict)
    scales: dict[str, tuple[Scale, ...]] = field(default_factory=dict)  # The plausible kinds.
    disputed: set[str] = field(default_factory=set)  # Symptom codes on which those disagree.
    looked_for: dict[str, set[str]] = field(default_factory=dict)  # Symptom codes, by channel.
    notes: list[Message] = field(default_factory=list)
    shared_channels: Sequence[str] = ()
    deaf: Sequence[Span] = ()  # When a service could not have heard the node.
    # For an oxygen probe that a meter found to read high: by how much, at each of its numbers.
    excess: dict[str, Trace] = field(default_factory=dict)
    agreed: dict[str, list[float]] = field(default_factory=dict)  # When a meter bore a probe out.

    @property
    def equipment(self) -> Equipment:
        """What is known of the node, with its battery if only one kind fits the readings."""
        kinds = self.scales.get("battery", ())
        return self._with_battery(kinds if len(kinds) == 1 else ())

    @property
    def equipment_to_advise(self) -> Equipment:
        """The same, but one kind stands for all that fit if they are charged alike."""
        kinds = self.scales.get("battery", ())
        return self._with_battery(kinds if len({k.is_rechargeable for k in kinds}) == 1 else ())

    def _with_battery(self, kinds: Sequence[Scale]) -> Equipment:
        return self.node.equipment.filled_from(Equipment(battery=kinds[0].name if kinds else None))

    def flagged_trace(self, channel: str) -> tuple[Trace, NDArray[np.uint8]]:
        """A probe's numbers, of which there may be none, and the flag of each."""
        own = self.readings.channels[channel]
        usable = own.cells == Cell.VALUE
        return Trace(seconds(self.readings.time[usable]), own.values[usable]), self.flags[channel][
            usable
        ]

    def rows_between(self, start: float, end: float) -> slice:
        ends = np.array([round(start * 1000), round(end * 1000) + 1], "datetime64[ms]")
        return slice(*self.readings.time.searchsorted(ends))

    def values_between(self, channel: str, start: float, end: float) -> Floats:
        values = self.readings.channels[channel].values[self.rows_between(start, end)]
        return values[np.isfinite(values)]

    def sound_between(self, channel: str, start: float, end: float) -> Floats:
        """As `values_between`, less the readings that failed a check."""
        rows = self.rows_between(start, end)
        values = self.readings.channels[channel].values[rows]
        return values[np.isfinite(values) & (self.flags[channel][rows] != Flag.FAIL)]

    def excuses(self, channel: str | None) -> list[Excuse]:
        """The site file's periods that cover a probe, or the whole node.

        What the whole farm shares is covered only by a period that names it.
        """
        kind = channel and kind_of(channel)
        is_own = kind not in self.shared_channels
        own = (p for p in self.node.periods if kind in p.channels or (is_own and not p.channels))
        return [Excuse.of(period, self.readings.clock) for period in own]

    @property
    def unstocked(self) -> list[Excuse]:
        """The periods with no fish in the pond, which alone excuse bad water."""
        return [Excuse.of(p, self.readings.clock) for p in self.node.periods if not p.stocked]

    def flag(self, channel: str, rows: Indices, flag: Flag | None) -> None:
        if flag:
            flags = self.flags[channel]
            flags[rows] = np.maximum(flags[rows], flag)

    def acquit(self, episode: Episode) -> None:
        """Pass the readings that an episode made suspect, since they are true of the water."""
        if episode.channel:
            flags = self.flags[episode.channel][self.rows_between(episode.start, episode.end)]
            flags[flags == Flag.SUSPECT] = Flag.PASS


def unjudged_flags(channel: Channel) -> NDArray[np.uint8]:
    """The flags of a probe's cells before any check has seen them."""
    return _FLAG_OF_CELL.take(channel.cells)


def inspect_values(inspection: Inspection, catalogue: Catalogue, model: SensorModel) -> None:
    """Run every check on each of the node's probes, in the catalogue's order."""
    readings = inspection.readings
    time, codes = readings.steady_time, classify_probes(readings, model, screened=True)
    _find_panel(inspection, catalogue, time)
    visits = visits_to(time, (c for n, c in readings.channels.items() if catalogue.is_water(n)))
    for name, channel in readings.channels.items():
        inspection.flags[name] = flags = unjudged_flags(channel)
        inspection.looked_for[name] = set()
        if len(rows := np.flatnonzero(channel.cells == Cell.VALUE)):
            unheard_for = inspection.record_end - seconds(readings.time[rows[-1:]])[0]
            whole = Trace(time[rows], channel.values[rows], visits, unheard_for)
            _ProbeInspection(inspection, catalogue, name, rows, whole).run(model, codes[name][rows])
            if inspection.looked_for[name]:
                flags[flags == Flag.NOT_EVALUATED] = Flag.PASS
    _excuse_dead_panel_channel(inspection, catalogue)
    _gather_bared_probes(inspection, catalogue)


def either(kinds: Sequence[Scale]) -> Joined:
    """Kinds of equipment, as "this or that"."""
    return joined((kind.message for kind in kinds), EITHER)


def _find_panel(inspection: Inspection, catalogue: Catalogue, time: Floats) -> None:
    """A node has solar power if its panel was ever live, or its battery is charged day by day."""
    channels, equipment = inspection.readings.channels, inspection.node.equipment
    least = catalogue.checks["panel_dark"].channels.get("solar", {}).get("least")
    is_solar = False
    if least and "solar" in channels:
        volts = channels["solar"].values
        is_solar = quantile(volts[np.isfinite(volts)], 0.99) > least.number
    if not is_solar and not equipment.power and "battery" in channels:
        live = channels["battery"].values > 0
        battery = Trace(time[live], channels["battery"].values[live])
        is_solar = len(battery) > 0 and power.is_charged_daily(battery)
    if is_solar:
        inspection.node = replace(inspection.node, equipment=replace(equipment, power="solar"))


class _Verdict(NamedTuple):
    """What a check found, if the equipment is of one kind."""

    scale: Scale | None
    limits: Mapping[str, float]
    hits: Hits


class _ProbeInspection:
    """The checks of one probe. They see its `steady_time`, and their episodes are in instants."""

    def __init__(
        self, inspection: Inspection, catalogue: Catalogue, probe: str, rows: Indices, whole: Trace
    ) -> None:
        self.inspection, self.catalogue = inspection, catalogue
        self.channel, self.kind = probe, kind_of(probe)
        self.rows, self.whole = rows, whole
        # What no check has set aside, and where it lies in `whole`.
        self.sound, self.places = whole, np.arange(len(whole))
        self.doubts: list[tuple[Check, Trace, _Verdict]] = []  # What only some kinds are now.

    @cached_property
    def in_instants(self) -> Trace:
        return Trace(seconds(self.inspection.readings.time[self.rows]), self.whole.values)

    def run(self, model: SensorModel, codes: Codes) -> None:
        found = grouped(labelled(self.whole, codes, model, self.catalogue), lambda one: one.check)
        is_judged = codes.max() > NO_LABEL
        for check in self.catalogue.checks.values():
            if check.test:
                self.apply(check)
            elif check.label and is_judged:
                self.inspection.looked_for[self.channel].update(check.raises)
            for _, label, hits in found.get(check, ()):
                self.record(check, self.whole, hits, label)
        self.heed_doubts()

    def apply(self, check: Check) -> None:
        if not check.test or self.kind not in check.channels or not len(self.sound):
            return
        if not self.inspection.node.equipment.allows(check.needs):
            return
        if check.beside and not any(map(self.inspection.readings.probes, check.beside)):
            return
        if not (verdicts := self.verdicts(check, check.test)):
            return
        self.inspection.looked_for[self.channel].update(check.raises)
        mildest = min(verdicts, key=lambda one: len(one.hits.at))
        if "empty" not in mildest.limits:
            self.note_doubt(check, verdicts)
        elif len(verdicts) > 1 and power.is_falling(self.sound):
            # The kind with the fewest days left stands, unless it alone warns, and of a far end.
            gravest = max(verdicts, key=lambda one: one.limits["empty"])
            if len(mildest.hits.at) or power.ends_within(gravest.hits, gravest.limits["soon"]):
                mildest = gravest
        if len(mildest.hits.at):
            self.record(check, self.sound, mildest.hits, check.label, mildest.limits.get("limit"))

    def verdicts(self, check: Check, test: Test) -> list[_Verdict]:
        """One for each kind that the equipment may be, where the check's limits depend on it."""
        own = check.channels[self.kind]
        given = vars(self.inspection.node.limits.get(self.kind, Limits())).get(check.site_limit)
        if given is not None:
            own = {**own, "limit": Limit(given)}
        verdicts = []
        scales = self.scales if any(limit.point for limit in own.values()) else ()
        for scale in scales or (None,):
            limits = {name: limit.on(self.sound, scale) for name, limit in own.items()}
            if any(map(math.isnan, limits.values())):
                continue
            if (hits := test(self.sound, **limits)) is not None:
                verdicts.append(_Verdict(scale, limits, hits))
        return verdicts

    def note_doubt(self, check: Check, verdicts: list[_Verdict]) -> None:
        """Say so, if the last day's readings are bad for some kinds and sound for others."""
        last_day = self.sound.time.searchsorted(self.sound.time[-1] - DAY)
        bad = [one for one in verdicts if len(one.hits.at) and one.hits.at[-1] >= last_day]
        note = self.catalogue.notes.get(_DOUBT_NOTES.get((self.kind, check.site_limit), ""))
        if not note or not 0 < len(bad) < len(verdicts):
            return
        self.doubts += [(check, self.sound, one) for one in bad]
        self.inspection.disputed.update(check.raises)
        # A sound battery on a panel dips each night to where another kind would be getting low.
        hours = self.sound.take(np.arange(last_day, len(self.sound))).hours.means.values
        kinds = [
            scale
            for scale, limits, _ in bad
            if scale
            if check.site_limit == "high"
            or hours.min() < scale.low
            or quantile(hours, 0.75) < limits["limit"]
        ]
        if not kinds:
            return
        others = [scale for scale in self.scales if scale not in kinds]
        given: dict[str, Value] = {"kind": either(kinds), "other_kinds": either(others)}
        given["name"] = kinds[0].name
        self.inspection.notes.append(fill(note, self.catalogue, [self.channel], {}, **given))

    def heed_doubts(self) -> None:
        """A battery that may be flat, and is falling, does not go without an alarm."""
        own = (one for one in self.inspection.episodes if one.channel == self.channel)
        if self.kind != "battery" or not self.doubts or any(one.unresolved for one in own):
            return
        for check, trace, (scale, limits, hits) in self.doubts:
            if scale and trace.hours.means.days.lows[-1] < scale.low and power.is_falling(trace):
                self.record(check, trace, hits, check.label, limits.get("limit"))
                return

    def record(
        self, check: Check, trace: Trace, hits: Hits, label: str, limit: float | None = None
    ) -> None:
        at = hits.at if trace is self.whole else self.places[hits.at]
        self.inspection.flag(self.channel, self.rows[at], check.flag)
        if check.sets_aside:
            kept = np.ones(len(self.whole), bool)
            kept[at] = False
            self.places = self.places[kept[self.places]]
            self.sound = self.whole.take(self.places)
        if not check.raises and not check.urgency:
            return
        shared = {"level": (self.sound or self.whole).level}
        shared |= {} if limit is None else {"limit": limit}
        found = episodes_of(
            check,
            self.channel,
            self.in_instants,
            replace(hits, at=at),
            apart=self.catalogue.same_problem_within,
            excuses=self.inspection.excuses(self.channel),
        )
        self.inspection.episodes += (
            replace(episode, label=label, numbers={**episode.numbers, **shared})
            for episode in found
        )

    @cached_property
    def scales(self) -> tuple[Scale, ...]:
        """The kinds that may have given the readings which were not set aside as false."""
        if not (kinds := self.catalogue.kinds.get(self.kind)):
            return ()
        unit = self.inspection.readings.channels[self.channel].written_unit
        scales = kinds.plausible(self.sound, unit, self.inspection.node.equipment)
        self.inspection.scales[self.channel] = scales
        if not scales:
            note, level = self.catalogue.notes["unknown_kind"], quantile(self.sound.values, 0.99)
            self.inspection.notes.append(
                fill(note, self.catalogue, [self.channel], {"level": level})
            )
        return kinds.still_running(scales, self.sound)


def _gather_bared_probes(inspection: Inspection, catalogue: Catalogue) -> None:
    """Whatever else the probes began to read once they hung in the air is part of that problem."""
    check = catalogue.checks.get("out_of_water")
    for bared in [episode for episode in inspection.episodes if episode.check is check]:
        inspection.episodes = [
            one
            for one in inspection.episodes
            if one.check is check
            or not catalogue.is_water(one.channel or "")
            or not bared.start - DAY <= one.start <= bared.end
        ]


def _excuse_dead_panel_channel(inspection: Inspection, catalogue: Catalogue) -> None:
    """A panel that charges the battery is not dead, whatever its channel says."""
    dark = [
        episode
        for episode in inspection.episodes
        if episode.check is catalogue.checks["panel_dark"]
    ]
    if not dark or "battery" not in inspection.flags:
        return
    if not (battery := inspection.flagged_trace("battery")[0]):
        return
    days = battery.hours.means.days
    middles, charged = days.means.time, power.charged(battery)
    for episode in dark:
        own = charged[(middles >= episode.start) & (middles <= episode.end)]
        if episode.channel and (own.sum() >= 2 or (len(own) and own.all())):
            inspection.episodes.remove(episode)
            rows = inspection.rows_between(episode.start, episode.end)
            inspection.flag(episode.channel, np.arange(rows.start, rows.stop), Flag.SUSPECT)
            inspection.looked_for[episode.channel] = set()
            note = catalogue.notes["dead_panel_channel"]
            inspection.notes.append(fill(note, catalogue, [episode.channel], {}))
