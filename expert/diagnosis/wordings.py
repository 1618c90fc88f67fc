"""What people type, in every language that has a catalogue, whichever one is being shown."""

import re
import unicodedata
from functools import lru_cache

from expert.base.catalogues import Translations, catalogue_paths, translations_in
from expert.base.messages import Message
from expert.base.names import squash, unaccented
from expert.kb import KnowledgeBase

# Each reply that the questionnaire knows in English. A translation lists the words for it, parted
# by commas, and the first is the one that is shown.
REPLIES = {
    "yes": Message("typed.yes", "yes"),
    "no": Message("typed.no", "no"),
    "?": Message("typed.unknown", "?"),
    "low": Message("typed.low", "low"),
    "normal": Message("typed.normal", "normal"),
    "high": Message("typed.high", "high"),
    "all": Message("typed.all", "all"),
    "none": Message("typed.none", "none"),
    "back": Message("typed.back", "back"),
    "why": Message("typed.why", "why"),
    "why not": Message("typed.why_not", "why not"),
    "help": Message("typed.help", "help"),
    "result": Message("typed.result", "result"),
    "more": Message("typed.more", "more"),
    "save": Message("typed.save", "save"),
    "quit": Message("typed.quit", "quit"),
}
_WITH_MORE = ("why not", "save")  # A fault or a file's name follows these.
_FIGURES = re.compile(r"-?\d[ -~]*")
_TWO_LETTERS = re.compile("[A-Za-z]{2}")
_COMMAS = re.compile("[,\N{FULLWIDTH COMMA}\N{IDEOGRAPHIC COMMA}]")


def wordings(kb: KnowledgeBase, message: Message) -> list[str]:
    """Every translation of a message, even of an older English text: none of them is shown."""
    return [text for catalogue in _catalogues(kb) for text in catalogue.by_id.get(message.id, ())]


def listed_in(translation: str) -> list[str]:
    return [part.strip() for part in _COMMAS.split(translation) if part.strip()]


def in_english(kb: KnowledgeBase, reply: str) -> str:
    """The English reply that another language's stands for; any other reply as it is.

    >>> from expert.kb import load_kb
    >>> [in_english(load_kb(), reply) for reply in ("Sí", "no se", "是", "kembali", "12 V")]
    ['yes', '?', 'yes', 'back', '12 V']
    """
    plain = unicodedata.normalize("NFKC", reply).replace("\N{IDEOGRAPHIC COMMA}", ",")
    if plain.casefold() in REPLIES or _FIGURES.fullmatch(plain):
        return plain  # No catalogue need be read for it.
    known = _replies(kb)
    if whole := known.get(squash(plain)):
        return whole
    for end in range(min(len(reply), 20), 0, -1):
        is_in_a_word = _TWO_LETTERS.fullmatch(unaccented(reply[end - 1 : end + 1]))
        if not is_in_a_word and (command := known.get(squash(reply[:end]))) in _WITH_MORE:
            return f"{command} {reply[end:].strip()}"
    return reply


def cell_in_english(kb: KnowledgeBase, cell: str) -> str:
    """The same for a table's cell. With no question before it, only a plain yes is one.

    >>> from expert.kb import load_kb
    >>> [cell_in_english(load_kb(), cell) for cell in ("si", "baja", "correcto", "好")]
    ['yes', 'low', 'correcto', '好']
    """
    english = in_english(kb, cell)
    plain = (squash(word) for one in wordings(kb, REPLIES["yes"]) for word in listed_in(one)[:1])
    return cell if english == "yes" and squash(cell) not in plain else english


@lru_cache(maxsize=4)
def _catalogues(kb: KnowledgeBase) -> list[Translations]:
    return list(map(translations_in, catalogue_paths(kb.folder)))


@lru_cache(maxsize=4)
def _replies(kb: KnowledgeBase) -> dict[str, str]:
    return {
        squash(word): english
        for english, message in REPLIES.items()
        for translation in wordings(kb, message)
        for word in listed_in(translation)
        if squash(word)
    }
