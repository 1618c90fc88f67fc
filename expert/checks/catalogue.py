"""Reads `knowledge/checks.yaml`: the checks, their limits and their wording."""

import inspect
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from expert.base.errors import ExpertError, suggest
from expert.base.files import builtin_folder
from expert.base.messages import Message
from expert.base.yamlfile import Entry, Fields, Mistakes, read_yaml
from expert.checks import gaps, power, steps, values
from expert.checks.grades import Flag, Urgency
from expert.checks.hazards import Hazards, read_hazards
from expert.checks.kinds import Kinds
from expert.checks.limits import POSSIBLE_ENDS, Limit, read_limit
from expert.checks.sentences import Sentences
from expert.checks.trace import Hits
from expert.farm.readings import Probe, kind_of
from expert.kb import KnowledgeBase
from expert.kb.equipment import BATTERY_SYMPTOM, Equipment, Needs, read_needs
from expert.sensors import probes

Test = Callable[..., Hits | None]
TESTS: dict[str, Test] = {
    test.__name__: test
    for test in (
        *(values.below, values.above, values.mostly_below, values.zero, values.stuck),
        *(values.spike, values.noise, values.straight, values.hovering, values.swinging),
        *(steps.biased, steps.drifted, steps.fouled),
        *(power.running_down, power.dark, power.fallen, power.unreadable),
    )
}
# The scan raises these itself, so they must be there.
BUILT_IN = (
    *("silence", "outage", "power_lost", "others_reporting", "dropouts", "channel_silent"),
    *("signal_was_weak", "signal_was_strong", "battery_was_sound", "error_code", "garbled"),
    *("hole", "other_label", "panel_dark", "oxygen_never_recovers"),
)
# An older copy of the file takes these from the shipped one.
ADDED_SINCE_0_1 = (
    "clock_frozen",
    "battery_unread",
    "signal_was_usual",
    "mains_was_off",
    "mains_was_on",
    *("handheld", "handheld_high", "off_by_amount", "off_by_share", "off_growing", "meter_agreed"),
    *("cleaning_cured", "cleaning_failed", "cleaning_untested", "probe_pair", "odd_probe"),
    *("named_by_third", "named_by_round", "named_by_step"),
)
_FIRST_NOTES = ("unknown_kind", "dead_panel_channel")
_LATER_NOTES = (
    "battery_flat_in_doubt",
    "battery_high_in_doubt",
    "signal_in_doubt",
    "stopped_aerators",
)
BUILT_IN_LIMITS: dict[str, Callable[..., object]] = {
    "silence": gaps.silences,
    "dropouts": gaps.dropouts,
}
BLANKS = (
    *("channel", "Channel", "unit", "kind", "label", "count", "others", "readings", "duration"),
    *("when", "range", "lowest", "highest", "last", "level", "limit", "size", "pace"),
    *("ph", "temperature", "other_kinds", "name", "title", "meter", "share"),
)
_WORDS = ("title", "evidence", "advice", "check_next")
_AT_PLACE = Message("channel.at_place", "{channel} ({place})")


@dataclass(frozen=True)
class Wording:
    """What a check says."""

    title: Message
    evidence: Message
    advice: tuple[Message, ...]
    check_next: Message | None


@dataclass(frozen=True, eq=False)
class Check:
    """One entry of `checks.yaml`, whose header says what each part means."""

    name: str
    test: Test | None
    label: str
    limits: Mapping[str, Limit]
    channels: Mapping[str, Mapping[str, Limit]]
    site_limit: str
    raises: Mapping[str, str]  # Symptom code -> level.
    leaves_open: frozenset[str]  # Symptom codes.
    rules_out: frozenset[str]  # Names of faults.
    needs: Needs
    beside: tuple[str, ...]
    flag: Flag | None
    sets_aside: bool
    urgency: Urgency | None
    wording: Wording
    variants: tuple[tuple[Needs, Wording], ...]

    @property
    def numbers(self) -> dict[str, float]:
        return {name: limit.number for name, limit in self.limits.items()}

    def wording_for(self, equipment: Equipment) -> Wording:
        """The first variant whose needs the equipment is known to meet, or the plain words."""
        for needs, wording in self.variants:
            if all(vars(equipment)[part] in kinds for part, kinds in needs.items()):
                return wording
        return self.wording


@dataclass(frozen=True)
class Catalogue:
    """Every check, in the order in which they run."""

    checks: Mapping[str, Check]
    hazards: Hazards
    same_problem_within: float
    check_next: Message
    water_channels: tuple[str, ...]
    power_channels: tuple[str, ...]
    shared_channels: tuple[str, ...]
    stops_aerators: Mapping[str, str]  # Symptom code -> level.
    kinds: Mapping[str, Kinds]
    notes: Mapping[str, Message]
    names: Mapping[str, Message]  # Of each channel, in a sentence.
    units: Mapping[str, str]

    @property
    def batteries(self) -> list[str]:
        """The kinds of battery that a site file may name."""
        return list(self.kinds["battery"].scales) if "battery" in self.kinds else []

    @cached_property
    def label_checks(self) -> dict[str, Check]:
        """The checks that take the classifier's readings, by their label."""
        return {c.label: c for c in self.checks.values() if c.label and not c.test}

    def check_of_label(self, label: str) -> Check:
        return self.label_checks.get(label, self.checks["other_label"])

    def is_water(self, probe: str) -> bool:
        return kind_of(probe) in self.water_channels

    def is_power(self, probe: str) -> bool:
        return kind_of(probe) in self.power_channels

    def name_of(self, probe: str) -> Message | str:
        """A probe as a sentence names it."""
        kind, place = Probe.named(probe)
        name = self.names.get(kind, kind)
        return _AT_PLACE(channel=name, place=place) if place else name

    def unit_of(self, probe: str) -> str:
        return self.units.get(kind_of(probe), "")


@lru_cache(maxsize=4)
def load_catalogue(kb: KnowledgeBase) -> Catalogue:
    mistakes = Mistakes()
    others = ["water_channels", "power_channels", "shared_channels", "short_names", "check_next"]
    root = kb.read_file("checks.yaml", mistakes).fields(
        required=["version", "same_problem_within", "kinds", "notes", "checks", *others],
        optional=["oxygen", "stops_aerators"],
    )
    entries = root["checks"].mapping()
    notes = dict(root["notes"].fields(required=_FIRST_NOTES, optional=_LATER_NOTES))
    if "stops_aerators" not in root or {*ADDED_SINCE_0_1, *_LATER_NOTES} - {*entries, *notes}:
        shipped = read_yaml(builtin_folder() / "knowledge" / "checks.yaml", mistakes).mapping()
        added = shipped["checks"].mapping()
        entries = {name: added[name] for name in ADDED_SINCE_0_1 if name not in entries} | entries
        notes = shipped["notes"].mapping() | notes
        root.setdefault("stops_aerators", shipped["stops_aerators"])
    for name in set(BUILT_IN) - set(entries):
        root["checks"].complain(
            f"The check {name!r} is missing.", "Copy it from `expert init DIR --whole`."
        )
    channels = kb.vocabulary.channels
    short_names = {name: entry.text() for name, entry in root["short_names"].mapping().items()}
    names = {name: channel.label for name, channel in channels.items()} | short_names
    sentences = Sentences(BLANKS)
    catalogue = Catalogue(
        checks={name: _check(name, entry, kb, sentences) for name, entry in entries.items()},
        hazards=read_hazards(kb, mistakes, root["oxygen"], sentences),
        same_problem_within=read_limit(root["same_problem_within"]).number,
        check_next=sentences.read("checks.check_next", root["check_next"]),
        water_channels=_texts(root["water_channels"]),
        power_channels=_texts(root["power_channels"]),
        shared_channels=_texts(root["shared_channels"]),
        stops_aerators=_raised(root["stops_aerators"], kb),
        kinds={channel: _kinds(entry, kb) for channel, entry in root["kinds"].mapping().items()},
        notes={name: sentences.read(f"notes.{name}", entry) for name, entry in notes.items()},
        names={key: Message.without_blanks(f"channel.{key}", text) for key, text in names.items()},
        units={name: "" if c.unit.name == c.label else c.unit.name for name, c in channels.items()},
    )
    mistakes.raise_any()
    return catalogue


def _check(name: str, entry: Entry, kb: KnowledgeBase, sentences: Sentences) -> Check:
    # `root_cause` is a key of 0.1.0, which is read past.
    marks = ["site_limit", "label", "flag", "sets_aside", "root_cause", "urgency"]
    scope = ["test", "limits", "channels", "raises", "leaves_open", "rules_out"]
    fields = entry.fields(optional=[*scope, "needs", "beside", *marks, *_WORDS, "variants"])
    test = TESTS.get(_one_of(fields["test"], TESTS))
    shared = {key: read_limit(limit) for key, limit in fields["limits"].mapping().items()}
    if name in BUILT_IN_LIMITS:
        _match_limits(entry, shared, BUILT_IN_LIMITS[name])
    elif not test:
        _match_limits(entry, shared, values.labelled_runs)
    channels = {}
    for channel, own in fields["channels"].mapping().items():
        limits = shared | {key: read_limit(limit) for key, limit in own.mapping().items()}
        channels[channel] = {key: _for_channel(limit, channel, kb) for key, limit in limits.items()}
        if test:
            _match_limits(own, channels[channel], test)
    flag = _one_of(fields["flag"], ["suspect", "fail"])
    urgency = _one_of(fields["urgency"], ["soon", "today"])
    if urgency and not fields["title"].text():
        entry.complain(f"The check {name!r} has no title.", "Add a line 'title: ...'.")
    wording = _wording(f"checks.{name}", fields, sentences)
    variants = []
    for number, variant in enumerate(fields["variants"].items(), 1):
        keys = variant.fields(required=["needs"], optional=_WORDS)
        said = vars(_wording(f"checks.{name}.{number}", keys, sentences))
        changed = replace(wording, **{key: said[key] for key in _WORDS if key in keys})
        variants.append((_needs(keys["needs"], kb), changed))
    left_open = (_found(kb.symptom, e.text(), e, kb) for e in fields["leaves_open"].items())
    ruled_out = (_found(kb.fault, e.text(), e, kb) for e in fields["rules_out"].items())
    return Check(
        name=name,
        test=test,
        label=fields["label"].text(),
        limits=shared,
        channels=channels,
        site_limit=_one_of(fields["site_limit"], ["low", "high"]),
        raises=_raised(fields["raises"], kb),
        leaves_open=frozenset(symptom.code for symptom in left_open if symptom),
        rules_out=frozenset(fault.name for fault in ruled_out if fault),
        needs=_needs(fields["needs"], kb),
        beside=_texts(fields["beside"]),
        flag=Flag[flag.upper()] if flag else None,
        sets_aside="sets_aside" in fields and fields["sets_aside"].flag(),
        urgency=Urgency[urgency.upper()] if urgency else None,
        wording=wording,
        variants=tuple(variants),
    )


def _wording(id: str, fields: Fields, sentences: Sentences) -> Wording:
    check_next = sentences.read(f"{id}.check_next", fields["check_next"])
    return Wording(
        title=sentences.read(f"{id}.title", fields["title"]),
        evidence=sentences.read(f"{id}.evidence", fields["evidence"]),
        advice=sentences.steps(f"{id}.advice", fields["advice"]),
        check_next=check_next if check_next.text else None,
    )


def _needs(entry: Entry, kb: KnowledgeBase) -> Needs:
    battery = kb.find_symptom(BATTERY_SYMPTOM)
    return read_needs(entry, battery.scales if battery else ())


def _match_limits(place: Entry, limits: Collection[str], test: Callable[..., object]) -> None:
    parameters = inspect.signature(test).parameters.values()
    taken = {p.name: p.default is p.empty for p in parameters if p.kind is p.KEYWORD_ONLY}
    for key in set(limits) - set(taken):
        place.complain(f"Unknown limit {key!r}.", suggest(key, taken))
    for key in {key for key, needed in taken.items() if needed} - set(limits):
        place.complain(f"The limit {key!r} is missing.", f"Add '{key}: ...'.")


def _for_channel(limit: Limit, channel: str, kb: KnowledgeBase) -> Limit:
    """The limit as a number if it is an end of the channel's possible range, or unset if open."""
    if limit.point not in POSSIBLE_ENDS:
        return limit
    end = _possible(kb).get(channel, (-math.inf, math.inf))[POSSIBLE_ENDS.index(limit.point)]
    return Limit(end) if math.isfinite(end) else Limit()


@lru_cache(maxsize=4)
def _possible(kb: KnowledgeBase) -> Mapping[str, probes.Range]:
    return probes.load_possible(kb.knowledge_file(probes.FILE_NAME))


def _raised(entry: Entry, kb: KnowledgeBase) -> dict[str, str]:
    named = ((_found(kb.symptom, key, level, kb), level) for key, level in entry.mapping().items())
    return {symptom.code: _one_of(level, symptom.levels) for symptom, level in named if symptom}


def _found[T](find: Callable[[str], T], key: str, place: Entry, kb: KnowledgeBase) -> T | None:
    """The shipped checks also serve older bases, and pass over a name that one lacks."""
    try:
        return find(key)
    except ExpertError as error:
        if kb.is_builtin or place.file.parent != builtin_folder() / "knowledge":
            place.complain(error.problem, error.mend)
        return None


def _kinds(entry: Entry, kb: KnowledgeBase) -> Kinds:
    fields = entry.fields(required=["symptom", "guess"], optional=["written_as"])
    symptom = kb.symptoms_by_key.get(_one_of(fields["symptom"], kb.symptoms_by_key))
    spans = fields["guess"].mapping()
    return Kinds(
        {scale.name: scale for scale in symptom.scales} if symptom else {},
        {name: tuple(end.number() for end in span.items()) or (0,) for name, span in spans.items()},
        {unit: kind.text() for unit, kind in fields["written_as"].mapping().items()},
    )


def _one_of(entry: Entry, choices: Collection[str]) -> str:
    word = entry.text().casefold()
    if word and word not in choices:
        entry.complain(f"{word!r} is not allowed here.", suggest(word, choices))
        return ""
    return word


def _texts(entry: Entry) -> tuple[str, ...]:
    return tuple(item.text() for item in entry.items())
