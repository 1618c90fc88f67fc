"""Keeps a watched folder's nodes under their names, though only a few files are read at a time."""

import re
from bisect import bisect
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from expert.base.grouping import grouped
from expert.base.names import fold
from expert.farm.site import Site
from expert.ingest import FileAccount, Loggers
from expert.ingest.dated_names import undated
from expert.ingest.nodes import stem_of, without_instalments

type NodesOfFiles = Mapping[Path, Sequence[str]]  # The nodes that each file has named, in order.


def companions(changed: Collection[Path], known: NodesOfFiles) -> set[Path]:
    """The few unchanged files by which the reader can tell these files' nodes and units.

    They are the neighbours by name: among the same node's files, or for a new file among those
    whose names differ only in figures.
    """
    others = sorted(path for path, nodes in known.items() if nodes and path not in changed)
    has_new = any(not known.get(path) for path in changed)
    by_node = grouped(others, lambda path: known[path][0])
    by_letters = grouped(others, _letters) if has_new else {}
    found = set[Path]()
    for path in changed:
        kin = by_node.get(own[0]) if (own := known.get(path)) else by_letters.get(_letters(path))
        place = bisect(kin or [], path)
        found.update((kin or [])[max(place - 1, 0) : place + 1])
    return found


def of_same_ponds(loggers: Loggers, known: NodesOfFiles, site: Site) -> set[Path]:
    """For each pond that a new file names in a column, the latest other file of that pond.

    Only beside these can the reader tell a sheet of rounds from a logger's file.
    """
    if not (new := [f for f in loggers.files if f.node_columns and not known.get(f.path)]):
        return set()
    latest = {node: path for path in sorted(known) for node in known[path]}
    places = site.places(latest)
    named = {fold(name) for file in new for name in file.nodes} & places.keys()
    return {latest[node] for name in named for node in places[name]}


def lasting_names(loggers: Loggers, known: NodesOfFiles, listed: Collection[str]) -> dict[str, str]:
    """For each node that is named after its files, the name that it has had, or will keep.

    A lone `north-2026-05-04.csv` is `north` from the start, as a scan calls it a day later.
    """
    names: dict[str, str] = {}
    named = nodes_of_files(file for file in loggers.files if _names_its_nodes(file))
    for path, nodes in named.items():
        if len(known.get(path, ())) == len(nodes):
            names = dict(zip(nodes, known[path], strict=True)) | names
    times = {node.node: node.time.view(np.int64)[[0, -1]].tolist() for node in loggers.nodes}
    settled = {*names, *listed}
    new = {node: path for path, nodes in named.items() for node in nodes if node not in settled}
    taken = {*times, *(node for nodes in known.values() for node in nodes)}
    alike = grouped(new, lambda node: _without_date(node, new[node], times[node]))
    for plain, nodes in alike.items():
        if len(nodes) == 1 and plain not in taken:
            names[nodes[0]] = plain
    # Files that once seemed one node's may prove to be two ponds'.
    heirs = grouped(times, lambda node: names.get(node, node))
    return {node: name for name, nodes in heirs.items() if len(nodes) == 1 for node in nodes}


def nodes_of_files(files: Iterable[FileAccount]) -> dict[Path, list[str]]:
    by_path = grouped(files, lambda file: file.path)
    return {path: sorted({n for file in own for n in file.nodes}) for path, own in by_path.items()}


def _names_its_nodes(file: FileAccount) -> bool:
    return not (file.site_node or file.node_columns or file.station)


def _without_date(node: str, path: Path, times: list[int]) -> str:
    """A file that is named by its date alone goes by its folder."""
    parts = without_instalments(undated(node, times).split("/"))
    return "/".join(parts or without_instalments(list(path.parent.parts))[-1:]) or node


def _letters(path: Path) -> str:
    return re.sub(r"[\W\d_]+", "", "".join(without_instalments([stem_of(path)]))).casefold()
