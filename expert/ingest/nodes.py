"""Decides which tracks are one node. Two ponds must never be taken for one."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from expert.base.grouping import grouped
from expert.base.names import fold
from expert.ingest.account import FileAccount
from expert.ingest.dated_names import MONTH, undated
from expert.ingest.stamps import HOUR_MS
from expert.ingest.tracks import Track
from expert.tables.layout import unique_names

_YEAR = r"(?:19|20)\d\d"
# What differs between the files of one node: dates, parts, copies and a card's counter.
_INSTALMENT = re.compile(
    rf"(?<![^_ ])(?:\d\d[-.]){{1,2}}{_YEAR}(?![-.]?\d)|(?<![^_ ])\d\d[-.]\d\d[-.]\d\d(?![-.]?\d)"
    rf"|(?<!\d){_YEAR}(?:[-_. T]?\d\d){{0,5}}Z?(?![^\W_])"
    rf"|(?<![a-z])(?:{MONTH})(?:[-_ ]?\d\d)?(?![^\W_])"
    r"|(?<![a-z])(?:part|week|day|month)[-_ ]?\d+|\(\d+\)|(?<![a-z])copy\b"
    r"|(?<=log)[-_]?\d\d+$|(?<=data)[-_]?\d\d+$",
    re.IGNORECASE,
)


def name_nodes(tracks: list[Track]) -> dict[str, list[Track]]:
    """Each node's tracks, under a name from the site file, a column, a header or the file."""
    nodes: defaultdict[str, list[Track]] = defaultdict(list)
    _use_newest_names(tracks)
    for (label, listed), group in grouped(tracks, _label).items():
        if listed or (label and not _are_several(group)):
            named: Iterable[tuple[str, list[Track]]] = [(label, group)]
        elif all(track.device.id not in ("", label) for track in group):
            named = grouped(group, lambda track: f"{track.device.name} ({track.device.id})").items()
        else:
            named = _by_file_name(group).items()
            named = [(f"{label} ({name})" if label else name, own) for name, own in named]
        for name, own in named:
            for track in own:
                is_named = label or not (track.place.node and track.file.is_received)
                nodes[f"{name if is_named else ''} {track.place.node}".strip()].append(track)
    return nodes


def name_unread(paths: list[tuple[Path, str | None]], files: list[FileAccount]) -> list[str]:
    """The node that each of these files or sheets would have been, beside those that were read."""
    kin = grouped(files, lambda file: _family(file.path, file.sheet))
    families = list(dict.fromkeys(_family(*place) for place in paths))
    every = list(dict.fromkeys([*families, *kin]))
    names = dict(zip(every, _shortest_names(list(map(list, every))), strict=True))
    for family in kin.keys() & families:
        if len(nodes := {node for file in kin[family] for node in file.nodes}) == 1:
            names[family] = nodes.pop()
    return [names[_family(*place)] for place in paths]


def stem_of(path: Path) -> str:
    """A file's name without its format, its packing, or the number of a rotated log.

    >>> [stem_of(Path(name)) for name in ("north.csv.2.gz", "pond.1.csv", "v1.2")]
    ['north', 'pond.1', 'v1']
    """
    return Path(
        re.sub(r"(?i)(\.[a-z]\w*)(?:\.\d+)?(?:\.(?:gz|zip|bz2|xz))?$", r"\1", path.name)
    ).stem


def _use_newest_names(tracks: list[Track]) -> None:
    """A device that was renamed stays one node. Some messages give only its id."""
    known = (track for track in tracks if track.device.id)
    for own in grouped(known, lambda track: fold(track.device.id)).values():
        newest = max(own, key=lambda t: (t.device.name != t.device.id, t.times[-1]))
        for track in own:
            track.device = replace(track.device, name=newest.device.name)


def _label(track: Track) -> tuple[str, bool]:
    if track.file.site_node:
        return track.file.site_node, True
    return track.device.name or track.label or track.file.station, False


def _by_file_name(tracks: list[Track]) -> dict[str, list[Track]]:
    """`north-jan` and `north-feb` are `north`, unless they hold different readings for one time."""
    found: list[tuple[list[str], list[Track]]] = []
    families = _families(tracks)
    for family, group in grouped(tracks, lambda track: families[track.file]).items():
        files = grouped(group, lambda track: track.file)
        if len(files) > 1 and not _are_several(group):
            found.append((list(family), group))
        else:
            found += [(_parts(file.path, file.sheet), own) for file, own in files.items()]
    names = _shortest_names([parts for parts, _ in found])
    return {name: group for name, (_, group) in zip(names, found, strict=True)}


def _families(tracks: list[Track]) -> dict[FileAccount, tuple[str, ...]]:
    """What each file shares with the others of its node.

    Figures such as `260616` may be a serial number, so they go only if they are the file's own
    date, and if the files that are then alike do not disagree.
    """
    files = grouped(tracks, lambda track: track.file)
    families = {file: _family(file.path, file.sheet) for file in files}
    if len(set(families.values())) == 1:
        return families

    def without_date(file: FileAccount) -> tuple[str, ...]:
        times = {int(track.times[end]) for track in files[file] for end in (0, -1)}
        return without_instalments(
            undated("\n".join(_parts(file.path, file.sheet)), times).split("\n")
        )

    for family, alike in grouped(files, without_date).items():
        is_wider = family and len({families[file] for file in alike}) > 1
        if is_wider and not _are_several([track for file in alike for track in files[file]]):
            families |= dict.fromkeys(alike, family)
    return families


def _parts(path: Path, sheet: str | None = None) -> list[str]:
    path = path.absolute() if path != Path("-") else Path("input")
    parts = [*path.parent.parts, stem_of(path), *filter(None, [sheet])]
    return [os.fsencode(part).decode(errors="replace") for part in parts]  # Names may not be UTF-8.


def _family(path: Path, sheet: str | None = None) -> tuple[str, ...]:
    return without_instalments(_parts(path, sheet))


def without_instalments(path: list[str]) -> tuple[str, ...]:
    parts = (re.sub(r"([-_. ])[-_. ]+", r"\1", _INSTALMENT.sub("", part)) for part in path)
    return tuple(filter(None, (part.strip("-_. ") for part in parts)))


def _shortest_names(paths: list[list[str]]) -> list[str]:
    """The last part of each path, with as many parts before it as tell it from the others."""
    names = [parts[-1] for parts in paths]
    twins = Counter(map(tuple, paths))
    for depth in range(2, max(map(len, paths), default=0) + 1):
        uses = Counter(names)
        for number, parts in enumerate(paths):
            if uses[names[number]] > 1 and twins[tuple(parts)] < uses[names[number]]:
                names[number] = "/".join(parts[-depth:])
    return unique_names(names)


def _are_several(tracks: list[Track]) -> bool:
    """Whether two files give different readings of one column for the same stretch of time."""
    if len({track.sender for track in tracks}) == 1:
        return False
    for rivals in grouped(tracks, lambda t: (t.place, t.column.quantity, t.preference)).values():
        rivals.sort(key=lambda track: track.times[0])
        longest = rivals[0]
        for track in rivals[1:]:
            if track.sender != longest.sender and _disagree(longest, track):
                return True
            longest = max(longest, track, key=lambda track: track.times[-1])
    return False


def _disagree(one: Track, other: Track) -> bool:
    start, end = other.times[0], min(one.times[-1], other.times[-1])
    shorter = min(one.times[-1] - one.times[0], other.times[-1] - other.times[0])
    if (end - start) * 2 <= shorter and end - start <= 3 * HOUR_MS:
        return False  # A clock that was set back overlaps a little.
    mine = slice(*np.searchsorted(one.times, [start, end + 1]))
    theirs = slice(*np.searchsorted(other.times, [start, end + 1]))
    _, here, there = np.intersect1d(one.times[mine], other.times[theirs], return_indices=True)
    if not len(here):
        return min(len(one.times[mine]), len(other.times[theirs])) > 2
    ours, others = one.cells.values[mine][here], other.cells.values[theirs][there]
    return bool(np.isclose(ours, others, rtol=1e-3, equal_nan=True).mean() < 0.9)
