"""The channels that loggers record, with their names, units and error codes."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from expert.base.errors import ExpertError, suggest
from expert.base.names import squash
from expert.base.yamlfile import Entry, Mistakes, read_yaml
from expert.kb.layers import read_knowledge, shipped_file

ROLES = ("time", "node", "channel", "value", "unit")
TIME_PARTS = ("year", "month", "day", "day_of_year", "hour", "minute", "second")
IGNORE = "ignore"

_LATER_MARKS = ("several", "radios")
_LATER_WORDS = (
    "naming",
    "reworked",
    "uncompensated",
    "after_of",
    "ponds",
    "positions",
    "labels",
    "senders",
    "unionised",
)
SWITCH = "on/off"  # The unit of a channel that may be given as a switch.


@dataclass(frozen=True)
class Unit:
    """The standard value is `written * times + plus`."""

    name: str
    times: float = 1
    plus: float = 0
    typical: tuple[float, float] | None = None
    error_codes: tuple[float, ...] = ()
    saturation: bool = False
    usable: bool = True
    channel: str = ""  # Another channel, to which readings in this unit belong.

    @property
    def is_plain(self) -> bool:
        """Whether `times` and `plus` are all that its readings need."""
        return self.usable and not (self.saturation or self.channel)

    @property
    def is_standard(self) -> bool:
        """Whether its readings need no converting."""
        return self.is_plain and (self.times, self.plus) == (1, 0)


@dataclass(frozen=True, eq=False)
class Quantity:
    """A channel. Its names and the keys of its units are squashed."""

    name: str
    label: str
    names: tuple[str, ...]
    not_with: frozenset[str]
    units: Mapping[str, Unit]
    vital: bool
    auxiliary: bool
    several: bool = False  # A node may have several probes of it.
    radios: Mapping[str, str] = field(default_factory=dict)  # A word of a heading -> its radio.

    @property
    def unit(self) -> Unit:
        """The standard unit."""
        return next(iter(self.units.values()))

    @property
    def may_be_a_switch(self) -> bool:
        return squash(SWITCH) in self.units

    @property
    def percent(self) -> Unit | None:
        """Per cent saturation, if that is among its units."""
        return next((unit for unit in self.units.values() if unit.saturation), None)


@dataclass(frozen=True)
class Use:
    """What a user says that a column is: a channel, perhaps with a unit; a role; or `ignore`."""

    name: str
    unit: Unit | None = None


@dataclass(frozen=True, eq=False)
class Vocabulary:
    channels: Mapping[str, Quantity]
    roles: Mapping[str, tuple[str, ...]]
    time_parts: Mapping[str, tuple[str, ...]]
    words: Mapping[str, frozenset[str]]
    blank_cells: frozenset[str]
    error_cells: frozenset[str]
    error_codes: tuple[float, ...]

    def use(self, text: str) -> Use:
        """Read the likes of `ph`, `temperature F`, `do (%)`, `time` and `ignore`."""
        name, unit = re.findall(r"\s*(\w*)(.*)", text, re.DOTALL)[0]
        name = name.casefold()
        choices = [*self.channels, *ROLES, IGNORE]
        if name not in choices or (squash(unit) and name not in self.channels):
            raise ExpertError(f"Unknown channel {text!r}.", mend=suggest(name, choices))
        if not squash(unit):
            return Use(name)
        units = self.channels[name].units
        if squash(unit) not in units:
            known = ", ".join({unit.name: None for unit in units.values() if unit.usable})
            raise ExpertError(f"Unknown unit in {text!r}.", mend=f"Use one of: {known}.")
        return Use(name, units[squash(unit)])


def load_channels(path: Path | None = None) -> Vocabulary:
    """Read a `channels.yaml`, by default the shipped one, and report every mistake in it."""
    mistakes = Mistakes()
    shipped = shipped_file("channels.yaml")
    root = read_knowledge(shipped.name, path, mistakes)
    if path and path != shipped:
        _add_later_keys(root, read_yaml(shipped, Mistakes()))
    top = root.fields(required=["version", "channels", "roles", "time_parts", "words", "cells"])
    parts = top["time_parts"].fields(required=TIME_PARTS)
    roles = top["roles"].fields(required=ROLES)
    lists = ["filler", "not_readings", "not_times", "not_nodes", "other_units"]
    words = top["words"].fields(required=lists, optional=_LATER_WORDS)
    cells = top["cells"].fields(required=["blank", "error", "error_codes"])
    channels = top["channels"].mapping()
    vocabulary = Vocabulary(
        {name: _quantity(name, entry, channels) for name, entry in channels.items()},
        {role: _squashed(roles[role]) for role in ROLES},
        {part: _squashed(parts[part]) for part in TIME_PARTS},
        {name: frozenset(_squashed(entry)) for name, entry in words.items()},
        frozenset(cell.text().casefold() for cell in cells["blank"].items()),
        frozenset(cell.text().casefold() for cell in cells["error"].items()),
        _numbers(cells["error_codes"]),
    )
    mistakes.raise_any()
    return vocabulary


def _add_later_keys(own: Entry, shipped: Entry) -> None:
    """A base that was copied out before a key existed takes the shipped value."""

    def inside(entry: Entry, *keys: str) -> dict[str, Entry]:
        pairs = entry.value if isinstance(entry.value, dict) else {}
        if not keys:
            return pairs
        return inside(pairs[keys[0]], *keys[1:]) if keys[0] in pairs else {}

    places = [(("channels", name), _LATER_MARKS) for name in inside(shipped, "channels")]
    for place, keys in [*places, (("words",), _LATER_WORDS)]:
        pairs, defaults = inside(own, *place), inside(shipped, *place)
        pairs |= {key: defaults[key] for key in keys if key in defaults and key not in pairs}


def _quantity(name: str, entry: Entry, channels: Collection[str]) -> Quantity:
    keys = entry.fields(
        required=["label", "names", "units"],
        optional=["not_with", "vital", "auxiliary", *_LATER_MARKS],
    )
    units: dict[str, Unit] = {}
    for unit_name, unit_entry in keys["units"].mapping().items():
        unit, spellings = _unit(unit_name, unit_entry)
        if unit.channel and unit.channel not in channels:
            unit_entry.complain(
                f"Unknown channel {unit.channel!r}.", suggest(unit.channel, channels)
            )
        units |= dict.fromkeys([squash(unit_name), *spellings], unit)
    if not units:
        keys["units"].complain("The channel has no unit.", "Add one, such as 'mg/L: {}'.")
    return Quantity(
        name,
        keys["label"].text(),
        _squashed(keys["names"]),
        frozenset(_squashed(keys["not_with"])),
        units,
        vital="vital" in keys and keys["vital"].flag(),
        auxiliary="auxiliary" in keys and keys["auxiliary"].flag(),
        several="several" in keys and keys["several"].flag(),
        radios={
            word: radio
            for radio, words in keys["radios"].mapping().items()
            for word in _squashed(words)
        },
    )


def _unit(name: str, entry: Entry) -> tuple[Unit, tuple[str, ...]]:
    marks = ["saturation", "usable", "channel"]
    keys = entry.fields(optional=["spelled", "times", "plus", "typical", "error_codes", *marks])
    typical = _numbers(keys["typical"])
    if len(typical) not in (0, 2):
        keys["typical"].complain("A range has two ends.", "Write it as [low, high].")
    unit = Unit(
        name,
        times=keys["times"].number(1e-12, 1e12) if "times" in keys else 1,
        plus=keys["plus"].number() if "plus" in keys else 0,
        typical=(min(typical), max(typical)) if typical else None,
        error_codes=_numbers(keys["error_codes"]),
        saturation="saturation" in keys and keys["saturation"].flag(),
        usable="usable" not in keys or keys["usable"].flag(),
        channel=keys["channel"].text(),
    )
    return unit, _squashed(keys["spelled"])


def _squashed(entry: Entry) -> tuple[str, ...]:
    return tuple(squash(item.text()) for item in entry.items())


def _numbers(entry: Entry) -> tuple[float, ...]:
    return tuple(item.number() for item in entry.items())
