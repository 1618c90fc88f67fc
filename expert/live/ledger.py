"""The ledger: every incident under an id that lasts, while its start, cause or title moves."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from threading import RLock

from expert.base.errors import ExpertError
from expert.checks.grades import Urgency
from expert.checks.hazards import LOW_OXYGEN
from expert.farm.clock import DAY
from expert.incidents.ids import short_name
from expert.incidents.results import Incident
from expert.live.entries import SERVICE, UNWATCHED, Entry, Sighting, Told
from expert.live.ledger_file import LedgerStore
from expert.live.matching import match, pause_of

REVISED = 7 * DAY  # For so long after its end, later readings may still change an incident.
WINDOW = REVISED + 9 * DAY  # The checks look back two weeks for what is usual.


class Ledger:
    """Recent entries are kept in memory, so that alerts go on while the disk is failing."""

    def __init__(self, file: LedgerStore, now: float) -> None:
        self.lock = RLock()
        self._file = file
        self._entries: dict[str, Entry] = {}
        self._open: dict[str, Entry] = {}
        self._at_node: dict[str, set[str]] = {}
        self.unsaved: dict[str, Entry] = {}
        for entry in file.entries_since(now - REVISED - DAY):
            self._keep(entry)

    def get(self, id: str) -> Entry | None:
        """The entry of an id, or the one that it became part of."""
        with self.lock:
            entry = self._entries.get(id) or self._file.entry(id)
            return self.get(entry.merged_into) if entry and entry.merged_into else entry

    def open_entries(self) -> list[Entry]:
        """What is going on, or has not been over for long enough, worst first."""
        with self.lock:
            return sorted(self._open.values(), key=_worst_first)

    def recent(self) -> list[Entry]:
        """What is open, and the problems of the last week, worst first."""
        return [entry for entry in self.every() if entry.stands]

    def every(self) -> list[Entry]:
        """The same, with those that were not borne out."""
        with self.lock:
            return sorted(self._of(None), key=_worst_first)

    def of_nodes(self, nodes: Collection[str], limit: int) -> list[Entry]:
        """The problems of these nodes, newest first."""
        with self.lock:
            stored = {entry.id: entry for entry in self._file.entries_of(nodes, limit)}
            every = stored | {entry.id: entry for entry in self._of(nodes)}
        standing = (entry for entry in every.values() if entry.stands)
        return sorted(standing, key=lambda one: (one.is_open, one.incident.ended))[::-1][:limit]

    def id_of(self, incident: Incident) -> str | None:
        with self.lock:
            entry = match([incident], self._of(incident.nodes)).kept.get(0)
        return entry.id if entry else None

    def enter(
        self,
        sightings: Sequence[Sighting],
        nodes: Collection[str] | None,
        *,
        covers: Callable[[Incident], bool],
        has_recovered: Callable[[Incident], bool],
        now: float,
        since: float,
    ) -> list[Entry]:
        """Bring the entries of these nodes, or of all, up to date, and return those that changed.

        The check saw all that `covers` accepts from `since` on, so what it did not see is gone.
        """
        with self.lock:
            known = [entry for entry in self._of(nodes) if covers(entry.incident)]
            kept, joined, split = match([one.incident for one in sightings], known)
            entries, new_ids = list[Entry](), set[str]()
            for place, sighting in enumerate(sightings):
                if old := kept.get(place):
                    entries.append(_carried_on(old, sighting, now))
                else:
                    told = Told(ever=place in split and not sighting.is_active)
                    new_ids.add(new_id := self._new_id(sighting.incident, new_ids))
                    entries.append(Entry(new_id, sighting, now, told=told))
            carried = {entry.id for entry in kept.values()}
            for old in (entry for entry in known if entry.id not in carried):
                if (heir := joined.get(old.id)) is not None:
                    entries[heir] = _with_share_of(entries[heir], old)
                    self.put(replace(old, is_open=False, merged_into=entries[heir].id))
                elif old.sighting.is_active or (
                    old.incident.ended >= since and _is_in_sight(old, now)
                ):
                    entries.append(_no_longer_seen(old, since))
                else:
                    entries.append(old)
            settled = (_settled(entry, has_recovered, now) for entry in entries)
            changed = [entry for entry in settled if entry is not self._entries.get(entry.id)]
            for entry in changed:
                self.put(entry)
            return changed

    def add(self, sightings: Sequence[Sighting], now: float) -> list[Entry]:
        """Enter these, and leave all other entries as they are."""
        nodes = {node for one in sightings for node in one.incident.nodes}
        with self.lock:
            own = match([one.incident for one in sightings], self._of(nodes)).kept.values()
            return self.enter(
                sightings,
                nodes,
                covers=lambda incident: any(incident is entry.incident for entry in own),
                has_recovered=lambda incident: False,
                now=now,
                since=now,
            )

    def is_alarmed(self, node: str) -> bool:
        """Whether low oxygen is known there already."""
        with self.lock:
            own = (e for e in self._of([node]) if e.is_urgent and e.sighting.is_oxygen)
            return any(entry.incident.problem == LOW_OXYGEN for entry in own)

    def troubled_since(self, node: str) -> float:
        """When the oldest of a node's present equipment troubles began; infinite with none."""
        with self.lock:
            own = (e.incident for e in self._of([node]) if e.is_open)
            return min((one.began for one in own if one.kind == "equipment"), default=math.inf)

    def knows(self, incident: Incident) -> bool:
        """Whether an urgent entry stands for this incident."""
        with self.lock:
            own = (entry for entry in self._of(incident.nodes) if entry.is_urgent)
            return bool(match([incident], own).kept)

    def put(self, entry: Entry) -> None:
        with self.lock:
            self._keep(entry)
            self.unsaved[entry.id] = entry

    def follow(self, renamed: Mapping[str, str]) -> None:
        """Move entries from nodes' old names to their new ones, so that none is told anew."""
        with self.lock:
            for entry in self._of(renamed):
                nodes = tuple(dict.fromkeys(renamed.get(n, n) for n in entry.incident.nodes))
                sighting = replace(entry.sighting, incident=replace(entry.incident, nodes=nodes))
                self.put(replace(entry, sighting=sighting))

    def forget(self, now: float) -> None:
        """Leave to the file what can no longer change."""
        with self.lock:
            for entry in list(self._entries.values()):
                is_old = not entry.is_open and entry.incident.ended < now - REVISED - DAY
                if is_old and entry.id not in self.unsaved:
                    self._drop(entry.id)

    def _of(self, nodes: Iterable[str] | None) -> list[Entry]:
        at_nodes = (self._at_node.get(node, ()) for node in nodes or ())
        ids = self._entries if nodes is None else sorted(set().union(*at_nodes))
        return [self._entries[id] for id in ids if not self._entries[id].merged_into]

    def _keep(self, entry: Entry) -> None:
        self._drop(entry.id)
        self._entries[entry.id] = entry
        if entry.is_open:
            self._open[entry.id] = entry
        for node in entry.incident.nodes:
            self._at_node.setdefault(node, set()).add(entry.id)

    def _drop(self, id: str) -> None:
        self._open.pop(id, None)
        if entry := self._entries.pop(id, None):
            for node in entry.incident.nodes:
                self._at_node[node].discard(id)

    def _new_id(self, incident: Incident, coming: Collection[str]) -> str:
        """The id that a scan gives it, unless that is in use."""
        name = short_name(incident)
        ids = (name if number == 1 else f"{name}-{number}" for number in count(1))
        return next(id for id in ids if id not in coming and not self._is_in_use(id))

    def _is_in_use(self, id: str) -> bool:
        try:
            return id in self._entries or self._file.entry(id) is not None
        except ExpertError:  # A disk that cannot be read must not hold back an alert.
            return False


def _carried_on(entry: Entry, sighting: Sighting, now: float) -> Entry:
    old, new = entry.incident, sighting.incident
    # The readings no longer reach back to its start, or never showed one.
    if old.began < new.began and (not _is_in_sight(entry, now) or new.problem == UNWATCHED):
        sighting = replace(sighting, incident=replace(new, began=old.began))
    if _gist(sighting) == _gist(entry.sighting) and not entry.is_withdrawn:
        return entry
    return replace(entry, sighting=sighting, is_withdrawn=False)


def _is_in_sight(entry: Entry, now: float) -> bool:
    """Whether every check reaches back to its start."""
    return entry.incident.began >= now - WINDOW + DAY


def _gist(sighting: Sighting) -> tuple[object, ...]:
    one = sighting.incident
    said = [evidence.message for evidence in one.evidence]
    state = sighting.blinds, sighting.stops_aerators, sighting.has_company, sighting.latest
    return (
        one.nodes,
        one.began,
        one.ended,
        one.urgency,
        one.title_message,
        one.symptoms,
        said,
        state,
    )


def _with_share_of(heir: Entry, joined: Entry) -> Entry:
    """Whoever was told of a part, or took it on, is owed the whole's end."""
    if joined.is_open and joined.taken_at and not heir.taken_at:
        heir = replace(heir, taken_by=joined.taken_by, taken_at=joined.taken_at)
    if joined.told.ever and not heir.told.ever:
        return replace(heir, told=joined.told)
    recipients = heir.told.recipients | joined.told.recipients
    return replace(heir, told=replace(heir.told, recipients=recipients))


def _no_longer_seen(entry: Entry, since: float) -> Entry:
    """What no check raised, or looked back to, has simply ended. The rest was not borne out."""
    incident = entry.incident
    is_withdrawn = incident.problem not in (UNWATCHED, SERVICE) and incident.ended >= since
    if entry.is_withdrawn == is_withdrawn and not entry.incident.ongoing:
        return entry
    over = replace(entry.incident, ongoing=False, urgency=Urgency.NOTE)
    return replace(entry, sighting=Sighting(over), is_withdrawn=is_withdrawn)


def _settled(entry: Entry, has_recovered: Callable[[Incident], bool], now: float) -> Entry:
    """An entry closes when readings show its end, or else quietly after a day with no sign."""
    if entry.sighting.is_active:
        state = True, False
    elif not entry.is_open:
        return entry
    else:
        is_over = has_recovered(
            replace(entry.incident, ended=entry.incident.ended + pause_of(entry))
        )
        state = not is_over and now - entry.incident.ended < DAY, is_over
    if state == (entry.is_open, entry.has_recovered):
        return entry
    return replace(entry, is_open=state[0], has_recovered=state[1])


def _worst_first(entry: Entry) -> tuple[object, ...]:
    one = entry.incident
    return not entry.is_urgent, not entry.is_open, one.kind != "water", -one.urgency, -one.ended
