"""From stored readings to alerts in the outbox. The service and a replay both drive this."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count

from expert.base.errors import ExpertError
from expert.base.names import fold
from expert.base.series import Span
from expert.checks.catalogue import load_catalogue
from expert.context import Context
from expert.farm.clock import HOUR, Clock
from expert.farm.site import Site
from expert.incidents.aeration import is_farm_wide
from expert.incidents.nights import MOST_PONDS
from expert.incidents.results import Blind, Incident, Scan
from expert.live.checking import Checker, Known, Record
from expert.live.entries import SERVICE, SETTLED, UNWATCHED, Entry, Sighting
from expert.live.ledger import REVISED, Ledger
from expert.live.ledger_file import LedgerStore
from expert.live.listening import Listening
from expert.live.outbox import Outbox, Parcel
from expert.live.phrasing import Phrasing
from expert.live.sightings import Sightings
from expert.live.state import FarmState
from expert.live.telling import Teller, Telling
from expert.live.troubles import RECOVERY, Trouble, notice
from expert.views.alerts import Alert

NEWCOMER = HOUR  # A node's first messages may bring only its battery, or come before its probes.

_log = logging.getLogger(__name__)


class Monitor:
    """Any thread may call it. Scans run outside the lock, so a farm's delays no pond's."""

    def __init__(
        self,
        context: Context,
        record: Record,
        file: LedgerStore,
        listening: Listening,
        *,
        has_links: bool,
        on_alert: Callable[[Alert, Entry | None], None],
    ) -> None:
        self._context, self._record, self._file = context, record, file
        self._listening, self._on_alert = listening, on_alert
        self._catalogue, self._has_links = load_catalogue(context.kb), has_links
        self.ledger = Ledger(file, listening.now())
        self.checker = Checker(context, record, self.ledger, listening.deaf_to)
        self._outbox = Outbox(file.parcels(), len(self._site.alerting.recipients))
        self._last_digest = file.recalled("digest") or listening.now()
        self._turns = count()
        self._water_checked: dict[str, int] = {}  # The turn in which each node's last was.
        self._stop_found: dict[str, int] = {}  # And that in which its aerators were seen to stop.
        self.state = FarmState()
        self.last_scan: Scan | None = None
        self.is_clock_behind = False
        self.disk_error: ExpertError | None = None

    @property
    def _site(self) -> Site:
        return self.checker.site

    @property
    def _teller(self) -> Teller:
        return Teller(self._site, self._catalogue, has_links=self._has_links)

    def check_water(self, places: Collection[str], looking_back: float = 2 * SETTLED) -> Scan:
        """Judge the water of these nodes or ponds, and whether their aerators have stopped."""
        now, turn = self._listening.now(), next(self._turns)
        # Mains that is lost at one node stops the aerators of every pond.
        stopped = (e.incident for e in self.ledger.open_entries() if e.sighting.stops_aerators)
        stops = [one.node for one in stopped if is_farm_wide(one, self._catalogue)]
        if self.is_clock_behind:  # Their readings would be set aside as lying in the future.
            now = max([now, *(one.last for one in self._record.nodes().values())])
        scan = self.checker.scan(now, now - looking_back, {*places, *stops})
        seen = Sightings(scan, self._site, self._catalogue)
        water = seen.of_water()
        nodes = {*scan.nodes, *(one.incident.node for one in water)}
        with self.ledger.lock:
            # A check that a page asked for may have been overtaken by one of newer readings.
            nodes = {name for name in nodes if self._water_checked.get(name, -1) < turn}
            water = [one for one in water if one.incident.node in nodes]
            self._water_checked |= dict.fromkeys(nodes, turn)
            changed = self._enter(seen, scan, water, nodes, lambda one: one.kind == "water")
            # Only a scan of the whole farm can tell more of these, or end them.
            new = [one for one in seen.of_aerators() if not self.ledger.knows(one.incident)]
            changed += self.ledger.add(new, now)
            self._stop_found |= {one.incident.node: turn for one in new}
            self.state = self.state.but_for(nodes & scan.nodes.keys(), FarmState.of(scan))
            self._tell(self._at_once(changed))
        return scan

    def check_farm(self, give_way: Callable[[], None] = lambda: None) -> None:
        """Run every check on every node, and call `give_way` after each node."""
        now, turn = self._listening.now(), next(self._turns)
        scan = self.checker.scan(now, now - REVISED, after_each=give_way)
        ahead = sum(blind.code == "clock_ahead" for blind in scan.blind)
        is_most = ahead > max(len(scan.nodes) / 2, 1)
        self.is_clock_behind = is_most or (ahead > 0 and now < self._listening.set_back_from)
        seen = Sightings(scan, self._site, self._catalogue)
        found = [*seen.of_water(), *seen.of_equipment(self._blameless(now))]
        unchecked = {blind.node for blind in scan.blind if blind.code == "unreadable"}
        unchecked -= scan.nodes.keys()

        def covers(one: Incident) -> bool:
            turns = self._water_checked if one.kind == "water" else self._stop_found
            if turns.get(one.node, -1) > turn:
                return False  # Newer readings were judged while this scan ran.
            return one.problem == UNWATCHED or (
                one.problem != SERVICE and one.node not in unchecked
            )

        state = FarmState.of(scan)
        with self.ledger.lock:
            found = [one for one in found if covers(one.incident)]
            changed = self._enter(seen, scan, found, None, covers)
            newer = {name for name, last in self._water_checked.items() if last > turn}
            self.state, self.last_scan = state.but_for(newer, self.state), scan
            self._tell(self._at_once(changed))
            self.ledger.forget(now)

    def note_troubles(self, troubles: Mapping[str, Trouble]) -> None:
        """Enter what is wrong with the service itself, by where it is wrong."""
        now = self._listening.now()
        clock = self._site.clock or Clock.of_computer()
        found = [trouble.sighting(where, now, clock) for where, trouble in troubles.items()]
        with self.ledger.lock:
            known = [e for e in self.ledger.open_entries() if e.incident.problem == SERVICE]
            changed = self.ledger.enter(
                found,
                {*troubles, *(entry.incident.node for entry in known)},
                covers=lambda one: one.problem == SERVICE,
                has_recovered=lambda one: now - one.ended >= RECOVERY,
                now=now,
                since=now - SETTLED,
            )
            self._tell(self._at_once(changed))

    def tick(self) -> None:
        """Send what the passing of time has made due."""
        now = self._listening.now()
        with self.ledger.lock:
            for message in self._listening.notices():
                self._post(notice(message), None, self._teller.first, now)
            self._tell(self._at_once(self.ledger.open_entries()))
            if self._last_digest > now + HOUR:  # The clock has been set back.
                self._last_digest = now
            if now >= self.next_digest:
                self._last_digest = now
                self._tell(self._teller.in_the_morning(self.ledger.every(), now), is_digest=True)

    @property
    def next_digest(self) -> float:
        clock = self.last_scan.clock if self.last_scan else self._site.clock or Clock.of_computer()
        day = clock.shown(self._last_digest).date()
        days = (day, day + timedelta(days=1))
        times = (clock.instant(datetime.combine(d, self._site.alerting.digest)) for d in days)
        return next(time for time in times if time > self._last_digest)

    def acknowledge(self, id: str, by: str) -> Entry | None:
        """Say who is on it, which stops its repeats. The first to say so stands.

        That goes for the same danger as other probes of its pond have told it, too.
        """
        with self.ledger.lock:
            if not (entry := self.ledger.get(id)) or entry.taken_at:
                return entry
            dangers, now = self._dangers(entry), self._listening.now()
            told = (e for e in self.ledger.open_entries() if e.told.alarm_since and not e.taken_at)
            alike = [e for e in told if entry.is_open and e.danger and self._dangers(e) <= dangers]
            for one in (entry, *alike):
                self.ledger.put(replace(one, taken_by=by, taken_at=now))
                self._outbox.drop_reminders(one.id)
            self.save()
            return self.ledger.get(id)

    def waiting_for(self, recipient: int) -> list[Parcel]:
        with self.ledger.lock:
            return self._outbox.waiting_for(recipient)

    def delivered(self, parcels: Iterable[Parcel]) -> None:
        with self.ledger.lock:
            self._outbox.remove(parcels)
            self.save()

    def save(self, **remembered: object) -> None:
        """One transaction holds what was told and its alerts. If it fails, it is tried again."""
        ledger, outbox = self.ledger, self._outbox
        with ledger.lock:
            if not (ledger.unsaved or outbox.added or outbox.removed or remembered):
                return
            try:
                self._file.write(
                    ledger.unsaved.values(),
                    outbox.added.values(),
                    outbox.removed,
                    {"digest": self._last_digest, **remembered},
                )
            except ExpertError as error:
                if not self.disk_error:
                    _log.error("%s", error)
                self.disk_error = error
            else:
                self.disk_error = None
                for unsaved in (ledger.unsaved, outbox.added, outbox.removed):
                    unsaved.clear()

    def _enter(
        self,
        seen: Sightings,
        scan: Scan,
        found: list[Sighting],
        nodes: Collection[str] | None,
        covers: Callable[[Incident], bool],
    ) -> list[Entry]:
        return self.ledger.enter(
            found,
            nodes,
            covers=covers,
            has_recovered=seen.show_recovery,
            now=scan.present,
            since=scan.cutoff or 0,
        )

    def _blameless(self, now: float) -> Callable[[Blind], bool]:
        known, entries = self._record.nodes(), self.ledger.open_entries()
        unwatched = {n for entry in entries if entry.sighting.blinds for n in entry.incident.nodes}

        def is_blameless(blind: Blind) -> bool:
            node = known.get(blind.node)
            if blind.code in ("overdue", "ended", "unheard"):
                deaf = self._listening.deaf_to(node.source if node else None)
                return blind.node not in unwatched and _has_had_no_chance(node, deaf, now)
            if blind.code == "clock_ahead":
                return self.is_clock_behind
            return blind.lacks_only_oxygen and node is not None and now - node.first < NEWCOMER

        return is_blameless

    def _at_once(self, entries: Iterable[Entry]) -> list[Telling]:
        now, teller = self._listening.now(), self._teller
        return [telling for entry in entries if (telling := teller.at_once(entry, now))]

    def _tell(self, tellings: Iterable[Telling], *, is_digest: bool = False) -> None:
        tellings, now = list(tellings), self._listening.now()
        is_weather = bool(tellings) and self._are_most_ponds_low()
        has_ends = any(telling.occasion == "ended" for telling in tellings)
        lasting = self._lasting_dangers() if has_ends else set()
        phrasing = Phrasing(self._site, self._catalogue)
        for telling in tellings:
            self.ledger.put(entry := telling.entry)
            nodes, occasion = entry.incident.nodes, telling.occasion
            if occasion == "ended":  # It is not over at a pond where another entry says the same.
                nodes = tuple(n for n in nodes if (entry.danger, self._pond(n)) not in lasting)
            if occasion and nodes:
                alert = phrasing.alert(
                    entry, occasion, nodes, is_digest=is_digest, is_weather=is_weather
                )
                self._post(alert, entry, telling.recipients, now)
        self.save()

    def _lasting_dangers(self) -> set[tuple[str | None, str]]:
        """Those that hold now, and bad water whose own end is yet to be told."""
        return {
            danger
            for entry in self.ledger.open_entries()
            if entry.is_urgent or (entry.incident.kind == "water" and entry.told.alarm_since)
            for danger in self._dangers(entry)
        }

    def _dangers(self, entry: Entry) -> set[tuple[str | None, str]]:
        """An entry's danger, with each pond that it is to."""
        return {(entry.danger, self._pond(node)) for node in entry.incident.nodes if entry.danger}

    def _pond(self, node: str) -> str:
        return fold(self._site.pond_of(node))

    def _post(self, alert: Alert, entry: Entry | None, to: Iterable[int], now: float) -> None:
        self._outbox.add(alert, to, now)
        self._on_alert(alert, entry)

    def _are_most_ponds_low(self) -> bool:
        entries = self.ledger.open_entries()
        low = [e.incident.node for e in entries if e.is_urgent and e.sighting.is_oxygen]
        count = len(self._site.ponds(low))
        return count > 1 and count - 1 >= MOST_PONDS * (
            len(self._site.ponds(self.state.latest)) - 1
        )


def _has_had_no_chance(node: Known | None, deaf: Sequence[Span], now: float) -> bool:
    """Whether the service was deaf of late, and has listened too little since it heard a node."""
    if not any(end > now - SETTLED for _, end in deaf):
        return False
    since = node.last if node else deaf[0][0]
    missed = sum(max(min(end, now) - max(start, since), 0) for start, end in deaf)
    return now - since - missed < SETTLED
