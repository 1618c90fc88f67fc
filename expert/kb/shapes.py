"""The shapes of messages: where each maker puts the device, the time and the readings."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from expert.base.errors import ExpertError, suggest
from expert.base.names import squash
from expert.base.yamlfile import Entry, Mistakes
from expert.kb.channels import Vocabulary
from expert.kb.layers import read_knowledge

type Paths = tuple[str, ...]

ARRIVAL = "arrival"  # Among the paths of a time, it stands for when the message came.
KEYS = ("node", "channel")

_PATHS = ("inside", "has", "device", "node", "time", "readings", "channel", "value", "unit")
_TOPIC_LEVELS = {
    "+": "[^/]+",
    "#": ".*",
    "{node}": "(?P<node>[^/]+)",
    "{node#}": "(?P<node>.+)",
    "{channel}": "(?P<channel>[^/]+)",
}


@dataclass(frozen=True)
class Extra:
    """A reading outside the decoded payload, which is void while one of the flags is set."""

    path: str
    use: str  # As `--column` takes it.
    unless: Paths


@dataclass(frozen=True)
class Gateways:
    """The list of the gateways that heard a message."""

    at: str
    id: Paths
    signal: Paths


@dataclass(frozen=True, eq=False)
class Shape:
    """One kind of message. With a `value`, it holds one reading; else `readings` holds several."""

    name: str
    topics: tuple[re.Pattern[str], ...] = ()
    keys: str = ""  # What the keys name, in an object that holds nothing but lists of messages.
    inside: Paths = ()
    has: Paths = ()
    only: Paths = ()  # If there are any, a message has no other keys.
    device: Paths = ()
    node: Paths = ()
    time: Paths = ()
    readings: Paths = ()
    ignore: Paths = ()
    channel: Paths = ()
    value: Paths = ()
    unit: Paths = ()
    extras: tuple[Extra, ...] = ()
    gateways: Gateways | None = None
    radio: str | None = None

    @property
    def is_read(self) -> bool:
        return bool(self.readings or self.value or self.extras or self.gateways)


@dataclass(frozen=True, eq=False)
class Shapes:
    """All of a `messages.yaml`."""

    shapes: tuple[Shape, ...]
    captured: Mapping[str, Paths]
    greetings: frozenset[str]
    items: Mapping[str, Paths]
    numbered: frozenset[str]

    def is_numbered(self, key: str) -> bool:
        """Whether a key is one of a bridge's channels, such as `4109` or `modbus_chn_1`."""
        name = squash(key.rpartition(".")[2])
        return name[-1:].isdigit() and name.rstrip("0123456789") in {"", *self.numbered}


def load_shapes(path: Path | None, vocabulary: Vocabulary, radios: Collection[str]) -> Shapes:
    """Read a `messages.yaml`, by default the shipped one, and report every mistake in it."""
    mistakes = Mistakes()
    root = read_knowledge("messages.yaml", path, mistakes, own_first=True)
    top = root.fields(
        required=["version", "shapes", "captured", "items"], optional=["greetings", "numbered"]
    )
    shapes = Shapes(
        tuple(_shape(*named, vocabulary, radios) for named in top["shapes"].mapping().items()),
        _named_paths(top["captured"], ["topic", "payload", ARRIVAL, "retained", "node"]),
        frozenset(map(str.casefold, _texts(top["greetings"]))),
        _named_paths(top["items"], ["name", "value", "unit", "time", "node"]),
        frozenset(map(squash, _texts(top["numbered"]))),
    )
    mistakes.raise_any()
    return shapes


def _shape(name: str, entry: Entry, vocabulary: Vocabulary, radios: Collection[str]) -> Shape:
    keys = entry.fields(
        optional=[*_PATHS, "only", "ignore", "topic", "keys", "extras", "gateways", "radio"]
    )
    if "has" not in keys and "topic" not in keys:
        entry.complain("Every message would fit this shape.", "Add 'has' or 'topic'.")
    if "value" in keys and "readings" in keys:
        entry.complain("A shape has either 'value' or 'readings'.", "Keep one of the two.")
    gateways = None
    if "gateways" in keys:
        heard = keys["gateways"].fields(required=["at", "signal"], optional=["id"])
        gateways = Gateways(heard["at"].text(), _texts(heard["id"]), _texts(heard["signal"]))
    return Shape(
        name,
        topics=tuple(map(_topic, keys["topic"].items())),
        keys=_choice(keys["keys"], KEYS),
        extras=tuple(_extra(*placed, vocabulary) for placed in keys["extras"].mapping().items()),
        gateways=gateways,
        radio=_choice(keys["radio"], radios) or None,
        **{key: _texts(keys[key]) for key in (*_PATHS, "only", "ignore")},
    )


def _topic(entry: Entry) -> re.Pattern[str]:
    levels = entry.text().split("/")
    try:
        return re.compile("/".join(_TOPIC_LEVELS.get(level, re.escape(level)) for level in levels))
    except re.PatternError:
        entry.complain("This topic names the node or the channel twice.", "Write + for one.")
        return re.compile("")


def _extra(path: str, entry: Entry, vocabulary: Vocabulary) -> Extra:
    keys = entry.fields(required=["is"], optional=["unless"])
    try:
        vocabulary.use(keys["is"].text())
    except ExpertError as error:
        keys["is"].complain(error.problem, error.mend or "")
    return Extra(path, keys["is"].text(), _texts(keys["unless"]))


def _choice(entry: Entry, choices: Collection[str]) -> str:
    if (text := entry.text()) and text not in choices:
        entry.complain(f"Unknown value {text!r}.", suggest(text, choices))
    return text


def _named_paths(entry: Entry, names: list[str]) -> dict[str, Paths]:
    keys = entry.fields(required=names)
    return {name: _texts(keys[name]) for name in names}


def _texts(entry: Entry) -> Paths:
    return tuple(item.text() for item in entry.items())
