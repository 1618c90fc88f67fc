"""What a user may say that an unknown column or field holds."""

from functools import lru_cache

from expert.base.messages import Message, Value
from expert.checks.catalogue import load_catalogue
from expert.diagnosis.headings import channel_column
from expert.kb import KnowledgeBase
from expert.kb.channels import IGNORE

_NAMED = Message("page.meaning", "{Channel}")
_IN_UNIT = Message("page.meaning.unit", "{Channel}, {unit}")
_TIME = Message("page.meaning.time", "The date and time")
_NOTHING = Message("page.meaning.ignore", "Nothing that matters")


@lru_cache(maxsize=8)
def meanings(kb: KnowledgeBase, *, with_time: bool = False) -> dict[str, Message]:
    """Words for each, by what `--column` takes. A vital channel is offered with its unit."""
    catalogue, offered = load_catalogue(kb), {}
    for name, channel in kb.vocabulary.channels.items():
        label = catalogue.name_of(name)
        if channel.vital and channel.percent:
            for unit in (channel.unit.name, "%"):
                offered[f"{name} {unit}"] = _IN_UNIT(channel=label, unit=unit)
        else:
            offered[name] = _NAMED(channel=label)
    return offered | ({"time": _TIME} if with_time else {}) | {IGNORE: _NOTHING}


@lru_cache(maxsize=8)
def symptom_meanings(kb: KnowledgeBase) -> dict[str, Message]:
    """Words for each, by the heading that says it. Readings are offered on each of their scales."""
    offered = {}
    for symptom in kb.symptoms:
        units: dict[str, Value] = {scale.unit: scale.unit for scale in symptom.scales}
        if symptom.scales[1:]:
            units = {f"{scale.unit} {scale.name}": scale.message for scale in symptom.scales}
        column = channel_column(kb, symptom.name)
        if units and column and column.quantity.vital and column.quantity.percent:
            units["%"] = "%"
        for unit, words in units.items():
            offered[f"{symptom.name} ({unit})"] = _IN_UNIT(channel=symptom.message, unit=words)
        if not units:
            offered[symptom.name] = _NAMED(channel=symptom.message)
    return offered | {IGNORE: _NOTHING}
