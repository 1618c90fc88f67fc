"""Whether a table's several columns of one channel are several ponds, or one node's probes."""

from collections import Counter
from typing import NamedTuple

from expert.base.grouping import grouped
from expert.farm.headings import HeadingReader
from expert.ingest.parsing import ParsedColumn, ParsedTable


class Place(NamedTuple):
    """Where a column was measured: at which of its table's nodes, and by which probe there."""

    node: str = ""
    probe: str = ""


def places_of(
    parsed: ParsedTable, headings: HeadingReader, *, is_nameless: bool = False
) -> dict[ParsedColumn, Place]:
    """`pond 1 DO` and `pond 2 DO` are two nodes, and `DO` and `DO bottom` two probes of one.

    Beside a plain `temperature`, a logger's `shed temperature` is something else, and is passed
    over. A vital channel gets no such benefit of the doubt. A table that `is_nameless` takes the
    name of its only pond.
    """
    by_channel = list(grouped(parsed.columns, lambda own: own.column.quantity).values())
    spots, names = {}, {}
    for own, place in (pair for rivals in by_channel for pair in _told_apart(rivals).items()):
        spots[own], names[own] = headings.position_in(place)
    nodes = {} if parsed.is_of_devices else _nodes(parsed, by_channel, names, headings)
    has_nodes = parsed.is_of_devices or len(parsed.node_names) > 1
    ponds = {names[own].casefold(): names[own] for own in names if own.column.quantity.vital}
    lone = "".join(ponds.values()) if is_nameless and not has_nodes and len(ponds) == 1 else ""
    places = {}
    for rivals in by_channel:
        has_plain = any(not names[own] for own in rivals)
        for own in rivals:
            node = nodes.get(names[own].casefold(), "")
            is_probe = own.column.quantity.vital or has_nodes or not has_plain
            is_named = not node and is_probe and own in _unconverted(rivals, names)
            probe = f"{names[own]} {spots[own]}" if is_named else spots[own]
            places[own] = Place(node or lone, probe.strip() if own.column.quantity.several else "")
    return places


def _nodes(
    parsed: ParsedTable,
    by_channel: list[list[ParsedColumn]],
    names: dict[ParsedColumn, str],
    headings: HeadingReader,
) -> dict[str, str]:
    """The places that are nodes, each under its name in lower case."""
    node_words = headings.vocabulary.roles["node"]
    ponds = {
        name.casefold(): name for name in names.values() if headings.has_word(name, node_words)
    }
    nodes = ponds if len(ponds) > 1 else {}
    if len(parsed.node_names) > 1:  # A column has named the nodes already.
        return nodes
    vital = [rivals for rivals in by_channel if rivals[0].column.quantity.vital]
    for rivals in vital or [rivals for rivals in by_channel if rivals[0].column.quantity.several]:
        named = {names[own].casefold(): names[own] for own in _unconverted(rivals, names)}
        if len(named) > 1 and (vital or "" not in named):
            nodes = named | nodes
    return nodes


def _unconverted(rivals: list[ParsedColumn], names: dict[ParsedColumn, str]) -> list[ParsedColumn]:
    """Beside a plain column of mg/L, any of per cent saturation is the same probe's."""
    in_milligrams = [own for own in rivals if not own.unit.saturation]
    return in_milligrams if any(not names[own] for own in in_milligrams) else rivals


def _told_apart(rivals: list[ParsedColumn]) -> dict[ParsedColumn, str]:
    """Each column's place. Columns whose names do not tell them apart are still separate probes."""
    has_serials = len({own.column.serial_number for own in rivals} - {""}) > 1
    places, seen = {}, Counter[tuple[str, int, str]]()
    for own in rivals:
        place = own.column.place or (own.column.serial_number if has_serials else "")
        key = (place.casefold(), own.column.rank, own.unit.name)
        seen[key] += own.rows is None
        places[own] = f"{place} probe {seen[key]}".strip() if seen[key] > 1 else place
    return places
