"""What a column's name says: its channel, its unit, and which probe it belongs to."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from expert.base.messages import Message
from expert.base.names import squash, unaccented
from expert.kb.channels import Quantity, Unit, Vocabulary

UNKNOWN = Message("ignored.unknown", "not a known channel")
_OTHER_UNIT = Message("ignored.other_unit", "{unit} is not a unit of {channel}")
NOT_RAW = Message("ignored.not_raw", "not a raw reading")
_OTHER_THING = Message("ignored.other_thing", "not {channel}")

LONGEST_NAME = 200  # Letters. HOBO's headings, the longest seen, have about 70.
LONGEST_PHRASE = 5  # Words, as in `% air saturation` or `oxidation reduction potential (mV)`.
DOUBTFUL = 1000  # Added to the rank of a name that mentions two channels.
REWORKED = 500  # Added to that of a corrected reading, which may hide what its probe did.
SHORTEST_PART = 4  # Letters. Shorter words turn up by chance inside long ones.

_WORD = re.compile(
    r"\d+\.\d+(?= ?c?m\b)|[A-ZĐ]+(?![a-zđß])|[A-ZĐ]?[a-zđß]+|\d+|%|[^\W\d_A-Za-zĐđß]+"
)
_UNSPACED = re.compile("[\u3040-\u30ff\u4e00-\u9fff]")  # Chinese and Japanese.
_BRACKETS = re.compile(r"[(\[{（【](.*?)[)\]}）】]")  # noqa: RUF001
_SERIAL_NUMBER = re.compile(r"\d{5}|:")
_BARE_SERIAL = re.compile(r"(?:#|\bS/?N\b|\bserial\b)?[\s:#]*(\d{5,}(?:-\d+)?)", re.IGNORECASE)
_DEPTH = re.compile(r"\b\d[\d.]* (?:c?m|ft|米)\b")
_LETTER = re.compile(r"(?<![A-Za-z])[A-Za-z](?![A-Za-z])|(?<=[a-z])[A-Z](?![A-Za-z])")
_PORTUGUESE_OF = re.compile(r"(?<=[^\W\d_][ _])do(?=[ _]([^\W\d_]+))")


@dataclass(frozen=True)
class Column:
    """A column of readings. Of several for one channel and place, the lowest rank is best."""

    name: str
    quantity: Quantity
    rank: int
    unit: Unit | None
    place: str = ""  # The rest of the name, such as `pond 2` or `bottom`.
    is_uncompensated: bool = False  # Conductivity as measured, and not as it would be at 25 °C.
    is_unionised: bool = False  # Only the toxic part of the ammonia, and not the total.
    serial_number: str = ""
    series: str = ""  # In a long table, the name that its rows bear in any unit.

    @cached_property
    def radio(self) -> str | None:
        """The kind of radio that the name of a signal tells of, as `rsrp` does."""
        radios = self.quantity.radios
        said = _phrases(_plain_words(self.name[:LONGEST_NAME]), radios) if radios else ()
        return next((radios[key] for *_, key in said), None)


@dataclass(frozen=True)
class _Alias:
    quantity: Quantity
    rank: int
    unit: Unit | None
    is_initial: bool  # One letter is too little, unless the rest of the name is understood.


class HeadingReader:
    """Reads headings against a vocabulary, and remembers them: a farm's files repeat few."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.aliases: dict[str, _Alias] = {}
        self.units = set(vocabulary.words["other_units"])
        for quantity in vocabulary.channels.values():
            self.units |= set(quantity.units)
            for rank, name in enumerate(quantity.names):
                self.aliases[name] = _Alias(quantity, rank, quantity.units.get(name), len(name) < 2)
                for spelling, unit in quantity.units.items():
                    joined = _Alias(quantity, rank, unit, len(name) < 2)
                    self.aliases.setdefault(name + spelling, joined)
        qualifiers = ("filler", "not_readings", "reworked", "uncompensated")
        self.phrases = self.units.union(*(vocabulary.words[name] for name in qualifiers))
        self._known = self.phrases.union(
            self.aliases,
            *vocabulary.words.values(),
            *vocabulary.roles.values(),
            *(quantity.not_with for quantity in vocabulary.channels.values()),
        )
        self.words = cache(self._words)
        self.column = cache(self._column)
        self.role_rank = cache(self._role_rank)

    def _column(self, name: str, unit_text: str = "") -> Column | Message:
        """The column, or why it is none. `unit_text` is from a row or column of units."""
        if len(name) + len(unit_text) > LONGEST_NAME:
            return UNKNOWN
        bare = _BRACKETS.sub(" ", name)
        serial = _BARE_SERIAL.search(bare)
        outside = self.words(_PORTUGUESE_OF.sub(self._unless_of, _BARE_SERIAL.sub(" ", bare)))
        words = outside + self.words(asides(name))
        found = list(_phrases(outside, self.aliases)) or list(_phrases(words, self.aliases))
        found = [hit for hit in found if not self.aliases[hit[2]].is_initial] or found
        if not found:
            return UNKNOWN
        # "Battery temperature" is a temperature: the last channel named is the one measured.
        quantity = self.aliases[found[-1][2]].quantity
        own = [hit for hit in found if self.aliases[hit[2]].quantity is quantity]
        start, end, key = min(own, key=lambda hit: self.aliases[hit[2]].rank)
        alias = self.aliases[key]
        for first, last, _ in own:  # A second name, such as `DS18B20`, stays one word.
            if first != start:
                words[first:last] = ["".join(words[first:last]), *[""] * (last - first - 1)]
        rest = _OtherWords(self, quantity, alias.unit)
        rest.read(words[:start], follows_name=False)
        rest.read(words[end:], follows_name=True)
        place = " ".join(rest.place)
        rest.read(self.words(unit_text), follows_name=True)
        if rest.objection or (place and alias.is_initial):
            return rest.objection or UNKNOWN
        is_doubtful = len(own) < len(found)
        return Column(
            name,
            quantity,
            alias.rank + DOUBTFUL * is_doubtful + REWORKED * rest.is_reworked,
            rest.unit,
            "" if is_doubtful else place,
            is_uncompensated=self.has_word(name, self.vocabulary.words["uncompensated"]),
            is_unionised=any(_phrases(words, self.vocabulary.words["unionised"])),
            serial_number=serial[1] if serial else "",
        )

    def has_word(self, name: str, known: Container[str]) -> bool:
        return any(word.casefold() in known for word in self.words(name[:LONGEST_NAME]))

    def position_in(self, place: str) -> tuple[str, str]:
        """The words of a place that name a spot, such as `bottom` or `2 m`, and the rest."""
        words = _DEPTH.sub("", place).split()
        spots = _phrases(words, self.vocabulary.words["positions"])
        spots = (hit for hit in spots if not self.names_pond(words[hit[0] :]))
        spot = [word for start, end, _ in spots for word in words[start:end]]
        rest = (word for word in words if word not in spot)
        return " ".join(spot + _DEPTH.findall(place)), " ".join(rest)

    def names_pond(self, words: list[str]) -> bool:
        """Whether these begin with the likes of `upper pond`, which is no spot in one."""
        first, second, *_ = [*map(str.casefold, words[:2]), "", ""]
        return (
            first in self.vocabulary.words["positions"] and second in self.vocabulary.words["ponds"]
        )

    def _unless_of(self, do: re.Match[str]) -> str:
        return "" if squash(do[1]) in self.vocabulary.words["after_of"] else do[0]

    def _words(self, text: str) -> list[str]:
        """Chinese has no spaces and German joins its nouns, so known words are cut out of both."""
        return [part for word in _plain_words(text) for part in self._parts(word)]

    def _parts(self, word: str) -> list[str]:
        if word.casefold() in self._known:
            return [word]
        if _UNSPACED.search(word):
            parts, done = list[str](), 0
            for start, end, key in _phrases(list(word), self._known, longest=len(word)):
                parts, done = [*parts, word[done:start], key], end
            return list(filter(None, [*parts, word[done:]]))
        for cut in range(len(word) - SHORTEST_PART, SHORTEST_PART - 1, -1):
            if word[:cut].casefold() in self._known and word[cut:].casefold() in self._known:
                return [word[:cut], word[cut:]]
        return [word]

    def _role_rank(self, role: str, name: str) -> int | None:
        """Where the name stands among those of a role, if it is one."""
        known = self.vocabulary.roles[role]
        name = name[:LONGEST_NAME]
        if role == "time":
            if self.has_word(name, self.vocabulary.words["not_times"]):
                return None
            phrases = _phrases(self.words(_BRACKETS.sub(" ", name)), known)
            after_local = len(known) * self.has_word(name, ["utc"])
            return min((known.index(key) + after_local for *_, key in phrases), default=None)
        # Nested JSON gives names like `end_device_ids.device_id`.
        words = self.words(_BRACKETS.sub(" ", name).rstrip(". ").rpartition(".")[2])
        filler = self.vocabulary.words["filler"]
        for start, end, key in _phrases(words, known):
            # Most languages put "name of" or "number of" in front.
            lead = self.vocabulary.words["naming"]
            if _is_made_of(words[:start], lead) and _is_made_of(words[end:], filler):
                return known.index(key)
        return None


class _OtherWords:
    """Sorts the other words of a name into its unit, its place, and reasons to pass it over."""

    def __init__(self, reader: HeadingReader, quantity: Quantity, unit: Unit | None) -> None:
        self.reader, self.quantity, self.unit = reader, quantity, unit
        self.place: list[str] = []
        self.objection: Message | None = None
        self.is_reworked = False

    def read(self, words: list[str], *, follows_name: bool) -> None:
        words = list(filter(None, words))
        phrases = {start: (end, key) for start, end, key in _phrases(words, self.reader.phrases)}
        at = 0
        while at < len(words):
            end, key = phrases.get(at, (at + 1, ""))
            unit = key if key in self.reader.units else ""
            follows_node = at and words[at - 1].casefold() in self.reader.vocabulary.roles["node"]
            if follows_node and end == at + 1 and len(words[at]) == 1 and words[at].isascii():
                self.place.append(words[at])  # The C of "Pond C" is no unit.
            elif unit and (follows_name or len(unit) > 1 or unit == "%"):
                self._unit(unit, "".join(words[at:end]))
            elif self.reader.names_pond(words[at:]):
                self.place.append(words[at])
            elif re.fullmatch(r"[A-Za-z] \d+", " ".join(words[at : at + 2])):
                self.place.append(words[at])  # The P of "P1" is a pond, not a panel.
            else:
                self._word("".join(words[at:end]))
            at = end

    def _unit(self, key: str, typed: str) -> None:
        if unit := self.quantity.units.get(key):
            # "Voltage" means volts only until a unit follows, as in "Battery voltage (mV)".
            if self.unit is None or (self.unit.is_standard and unit.is_plain):
                self.unit = unit
        else:
            self.objection = _OTHER_UNIT(unit=typed, channel=self.quantity.label)

    def _word(self, word: str) -> None:
        key, lists = word.casefold(), self.reader.vocabulary.words
        if key in lists["not_readings"]:
            self.objection = NOT_RAW
        elif key in self.quantity.not_with:
            self.objection = _OTHER_THING(channel=self.quantity.label)
        elif key in lists["reworked"]:
            self.is_reworked = True
        elif key not in lists["filler"] and key not in lists["uncompensated"]:
            self.place.append(word)


def lettered(names: Sequence[str]) -> dict[str, dict[str, str]]:
    """The names that differ by one lone letter, under what they share and then by that letter.

    >>> lettered(["DO_B", "DO_C", "Temp_C"])
    {'DO_ ': {'B': 'DO_B', 'C': 'DO_C'}}
    """
    found: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        for letter in _LETTER.finditer(name[:LONGEST_NAME]):
            found[f"{name[: letter.start()]} {name[letter.end() :]}"][letter[0]] = name
    return {stem: own for stem, own in found.items() if len(own) > 1}


def asides(name: str) -> str:
    """What stands in brackets, other than serial numbers."""
    return " ".join(text for text in _BRACKETS.findall(name) if not _SERIAL_NUMBER.search(text))


def _plain_words(text: str) -> list[str]:
    return _WORD.findall(unaccented(text))


def _is_made_of(words: list[str], known: Container[str]) -> bool:
    return sum(end - start for start, end, _ in _phrases(words, known)) == len(words)


def _phrases(
    words: list[str], known: Container[str], longest: int = LONGEST_PHRASE
) -> Iterator[tuple[int, int, str]]:
    """The longest runs of words that are known when joined, from left to right."""
    start = 0
    while start < len(words):
        for end in range(min(start + longest, len(words)), start, -1):
            if (key := "".join(words[start:end]).casefold()) in known:
                yield start, end, key
                start = end
                break
        else:
            start += 1
