"""Writes a node's readings into the history's packed pieces, within the caller's transaction."""

import math
from dataclasses import replace
from sqlite3 import Connection

import msgspec
import numpy as np

from expert.base.series import Mask
from expert.farm.readings import OXYGEN, Cell, NodeReadings, kind_of
from expert.ingest.history_file import (
    About,
    Records,
    as_readings,
    blank_records,
    record_type,
    unpack_pieces,
    widened,
)
from expert.ingest.merging import TELLING

PIECE_ROWS = 1_024  # About 45 kB for four channels: little to rewrite, and few to a window.
LOOSE_PIECES = 12  # An hour of five-minute readings is added cheaply before it is packed.
RENAMED = ""  # No source has this name. Its bookmarks lead from old names of nodes to new ones.

_ABSENT = np.uint8(Cell.ABSENT)


def store(
    database: Connection,
    node: NodeReadings,
    source: str,
    *,
    withdrawn: NodeReadings | None = None,
    corrects: bool = False,
) -> NodeReadings | None:
    """Add a node's rows, in place of any that are `withdrawn`, and return those that changed.

    Of two cells for one time, the one that the reader would keep stays: the lower oxygen, and
    else the first. If the new one `corrects` the old, it stays.
    """
    if not (spans := [one.time for one in (node, withdrawn) if one and len(one.time)]):
        return None
    start = min(int(span.view(np.int64)[0]) for span in spans)
    query = "SELECT id, last, loose, about FROM nodes WHERE name = ?"
    found = database.execute(query, (node.node,)).fetchone()
    if found is None:
        insert = "INSERT INTO nodes VALUES (NULL, ?, 0, ?, ?, '', 0, '{}')"
        found = database.execute(insert, (node.node, start, start)).lastrowid, start - 1, 0, "{}"
    number, last, loose, stored = found
    end = max(int(span.view(np.int64)[-1]) for span in spans)
    told, known = About.of(node), About.decode(stored)
    about = told.over(known) if end >= last else known.over(told)
    names, changed = list(node.channels), node
    if start > last:
        gained, loose = _insert(database, number, _packed(node), names), loose + 1
    else:
        names += [name for name in (withdrawn.channels if withdrawn else ()) if name not in names]
        old = _read(database, number, start, end, names)
        new = _revised(old, names, node, withdrawn, corrects)
        is_changed = differing(new, old)
        if len(new) == len(old) and not is_changed.any() and about == known:
            return None
        gained = _replace(database, number, old, new, names)
        changed = as_readings(node.node, new[is_changed], names, about)
    if loose > LOOSE_PIECES:
        _join_end(database, number, loose + 1)
        loose = 0
    _recount(database, number, gained, (source, loose, msgspec.json.encode(about).decode()))
    return changed if len(changed.time) else None


def on_stored_clock(database: Connection, node: NodeReadings) -> NodeReadings | None:
    """The same wall times on the clock that the node has in the history, if that is another."""
    found = database.execute("SELECT about FROM nodes WHERE name = ?", (node.node,)).fetchone()
    if not found or (clock := About.decode(found[0]).clock) == node.clock:
        return None
    return replace(node, clock=replace(node.clock, source="computer")).on_clock(clock)


def rename(database: Connection, old: str, new: str) -> bool:
    """Move a node's readings to a name that is not in use, and return whether they moved."""
    query = "UPDATE OR IGNORE nodes SET name = ? WHERE name = ?"
    if moved := database.execute(query, (new, old)).rowcount:
        database.execute("UPDATE OR IGNORE periods SET node = ? WHERE node = ?", (new, old))
        query = "UPDATE bookmarks SET value = ? WHERE source = ? AND value = ?"
        database.execute(query, (new, RENAMED, old))
        database.execute("REPLACE INTO bookmarks VALUES (?, ?, ?)", (RENAMED, old, new))
    return bool(moved)


def remove_before(database: Connection, node: str, end: float) -> int:
    """Remove a node's rows before an instant, and return how many went.

    Its last row stays, so that a node which fell silent is not forgotten.
    """
    query = "SELECT id, first, min(last, ?) FROM nodes WHERE name = ?"
    number, first, cut = (
        database.execute(query, (math.floor(end * 1000), node)).fetchone() or [0] * 3
    )
    if cut <= first:
        return 0
    names: list[str] = []
    old = _read(database, number, first, cut - 1, names)
    gained = _replace(database, number, old, old[old["time"] >= cut], names)
    _recount(database, number, gained)
    return -gained


def changes(old: NodeReadings, new: NodeReadings) -> tuple[NodeReadings, NodeReadings]:
    """The rows of two readings of the same messages that the other does not have as they are."""
    names = list(old.channels | new.channels)
    before, after = (widened(_packed(one), list(one.channels), names) for one in (old, new))
    return old.take(differing(before, after)), new.take(differing(after, before))


def differing(records: Records, others: Records) -> Mask:
    """Which records are not among the others, which have the same channels."""
    if not len(others):
        return np.ones(len(records), bool)
    twins = others[others["time"].searchsorted(records["time"]).clip(max=len(others) - 1)]
    values_differ = np.abs(twins["values"] - records["values"]) > 0
    cells_differ = (values_differ | (twins["cells"] != records["cells"])).any(axis=1)
    return np.asarray(cells_differ | (twins["time"] != records["time"]))


def _revised(
    old: Records,
    names: list[str],
    node: NodeReadings,
    withdrawn: NodeReadings | None,
    corrects: bool,
) -> Records:
    added = widened(_packed(node), list(node.channels), names)
    if withdrawn:
        old = _without(old, widened(_packed(withdrawn), list(withdrawn.channels), names))
    new = blank_records(np.union1d(old["time"], added["time"]), len(names))
    new[new["time"].searchsorted(old["time"])] = old
    rows = new["time"].searchsorted(added["time"])
    held = new[rows]
    is_oxygen = np.array([kind_of(name) == OXYGEN for name in names], bool)
    wins = TELLING[added["cells"]] < TELLING[held["cells"]]
    wins |= (added["values"] < held["values"]) & is_oxygen
    if corrects:
        wins |= added["cells"] == np.uint8(Cell.VALUE)
    for part in ("values", "cells"):
        chosen = np.where(wins, added[part], held[part])
        new[part][rows] = chosen
    return new


def _without(records: Records, withdrawn: Records) -> Records:
    """Records less some cells, and less the rows that this leaves empty."""
    records = records.copy()
    _, rows, theirs = np.intersect1d(records["time"], withdrawn["time"], True, return_indices=True)
    goes = withdrawn["cells"][theirs] != _ABSENT
    for part, blank in (("values", np.nan), ("cells", _ABSENT)):
        left = np.where(goes, blank, records[part][rows])
        records[part][rows] = left
    return np.delete(records, rows[(records["cells"][rows] == _ABSENT).all(axis=1)])


def _packed(node: NodeReadings) -> Records:
    records = np.empty(len(node.time), record_type(len(node.channels)))
    records["time"], values, cells = node.time.view(np.int64), records["values"], records["cells"]
    for place, channel in enumerate(node.channels.values()):
        values[:, place], cells[:, place] = channel.values, channel.cells
    return records


def _read(database: Connection, node: int, start: int, end: int, names: list[str]) -> Records:
    """The whole pieces that reach into a stretch of time."""
    query = """SELECT channels, data FROM pieces WHERE node = ? AND last >= ? AND first <= ?
        ORDER BY last"""
    return unpack_pieces(database.execute(query, (node, start, end)), names)


def _replace(database: Connection, node: int, old: Records, new: Records, names: list[str]) -> int:
    """Put new records in place of whole pieces, and return the number of rows gained."""
    if len(old):
        span = old["time"][[0, -1]].tolist()
        database.execute(
            "DELETE FROM pieces WHERE node = ? AND last BETWEEN ? AND ?", (node, *span)
        )
    return _insert(database, node, new, names) - len(old)


def _insert(database: Connection, node: int, records: Records, names: list[str]) -> int:
    channels, count = msgspec.json.encode(names).decode(), math.ceil(len(records) / PIECE_ROWS)
    for piece in np.array_split(records, count) if count > 1 else [records] * count:
        times = piece["time"]
        row = (node, int(times[0]), int(times[-1]), channels, piece.tobytes())
        database.execute("INSERT INTO pieces VALUES (?, ?, ?, ?, ?)", row)
    return len(records)


def _join_end(database: Connection, node: int, count: int) -> None:
    """Pack a node's last pieces together."""
    query = "SELECT channels, data FROM pieces WHERE node = ? ORDER BY last DESC LIMIT ?"
    names: list[str] = []
    records = unpack_pieces(database.execute(query, (node, count)).fetchall()[::-1], names)
    _replace(database, node, records, records, names)


def _recount(
    database: Connection, node: int, gained: int, facts: tuple[str, int, str] | None = None
) -> None:
    """Bring a node's row up to date. `facts` are its source, loose pieces and `About`."""
    emptied = "DELETE FROM nodes WHERE id = ? AND rows = ?"
    if gained <= 0 and database.execute(emptied, (node, -gained)).rowcount:
        return
    database.execute(
        """UPDATE nodes SET rows = rows + ?,
            source = ifnull(?, source), loose = ifnull(?, loose), about = ifnull(?, about),
            first = (SELECT first FROM pieces WHERE node = nodes.id ORDER BY last LIMIT 1),
            last = (SELECT max(last) FROM pieces WHERE node = nodes.id)
        WHERE id = ?""",
        (gained, *(facts or [None] * 3), node),
    )
