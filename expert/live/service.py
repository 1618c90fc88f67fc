"""The running service: sources, checks, alerts and the heartbeat, started and stopped together."""

import logging
import math
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import monotonic, sleep
from typing import Self
from urllib.parse import urlsplit

from expert.base.errors import ExpertError
from expert.base.language import ENGLISH
from expert.base.messages import Message
from expert.context import Context
from expert.farm.alerting import is_loopback
from expert.farm.clock import MINUTE
from expert.farm.readings import NodeReadings
from expert.farm.rounds import Round
from expert.farm.site import Site
from expert.incidents.ids import IncidentIds
from expert.incidents.results import Scan
from expert.incidents.saved import SavedNode, SavedScan
from expert.live.couriers import Courier
from expert.live.data import sole_server
from expert.live.entries import Entry
from expert.live.history import History
from expert.live.intake import Intake
from expert.live.ledger import REVISED, Ledger
from expert.live.ledger_file import LedgerFile
from expert.live.listening import EVERY_SOURCE, Deafness, Listening
from expert.live.monitor import Monitor
from expert.live.sending import Heartbeat, Messenger
from expert.live.sources import Source, start_sources
from expert.live.state import FarmState
from expert.live.telling import REPEATS_WITHOUT_LINK
from expert.live.troubles import (
    CLOCK_BEHIND,
    GRACE,
    ITSELF,
    NOT_CHECKED,
    NOT_STORED,
    SOURCE_LOST,
    Trouble,
)
from expert.live.waiting import WaterQueue
from expert.live.workers import Worker
from expert.views.alerts import Alert, letter
from expert.views.scan_json import saved_scan

TICK = 1.0  # Seconds between looks at what time has made due.
# The whole farm is checked as often as this share of a core allows, within these bounds.
FARM_SHARE, SOONEST_FARM, LATEST_FARM = 0.03, 2.0, 10 * MINUTE
BEAT = MINUTE
FLOOD, FLOOD_LASTS = 500, 3.0  # Rows in one batch, and the seconds for which that counts.
GIVES_WAY = MINUTE  # The longest that a check of the farm pauses for a flood.
STUCK = 5 * MINUTE  # No check takes this long.
LAST_SENDING = 15.0  # Seconds for which a stop waits, so that an alert on its way is not repeated.

_NOBODY = Message(
    "live.nobody", "No alerts will be sent: the site file names nobody under `alerts`."
)
_NO_LINKS = Message(
    "live.no_links",
    "Alerts will have no link, since the site file has no `url` that a phone can reach. An urgent "
    "one is repeated {count} times at most; `expert alerts ack` stops it sooner.",
)
_NOT_SENT = Message("live.not_sent", "Alerts are not reaching recipient {name}.")
_TROUBLE = Message("live.trouble", "{title}. {problem}")

_log = logging.getLogger(__name__)


class Service:
    """A context manager. `link` gives the path, under the site's `url`, of an incident's page."""

    def __init__(self, context: Context, data_dir: Path, link: Callable[[str], str]) -> None:
        self.context, self.data_dir, self._path_of = context, data_dir, link
        site = context.site
        is_reachable = site.url and not is_loopback(urlsplit(site.url).hostname or "")
        self._url = site.url if is_reachable else None
        recipients, heartbeat = site.alerting.recipients, site.alerting.heartbeat
        self._messengers = [Messenger(one, site, context.kb) for one in recipients]
        self._heartbeat = Heartbeat(heartbeat) if heartbeat else None
        self.warnings = [] if self._url else [_NO_LINKS(count=REPEATS_WITHOUT_LINK)]
        self.warnings = self.warnings if recipients else [_NOBODY]
        self._sources: list[Source] = []
        self._troubles: dict[str, Trouble] = {}
        self._has_news, self._farm_due, self._farm_checked = True, -math.inf, -math.inf
        self._saved_at = self._flooded_at = -math.inf

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(sole_server(self.data_dir))
            self.history = History(self.data_dir)
            stack.callback(self.history.close)
            self._file = file = LedgerFile(self.data_dir, self.context.kb)
            stack.callback(file.close)
            deafness = (Deafness(*one) for one in file.recalled("deafness") or ())
            self._listening = Listening(deafness, file.recalled("alive"))
            self._monitor = Monitor(
                self.context,
                self.history,
                file,
                self._listening,
                has_links=bool(self._url),
                on_alert=self._on_alert,
            )
            self._queue = WaterQueue(self.ledger.is_alarmed)
            self._start_workers()
            stack.callback(self._stop_workers)
            self.intake = Intake(
                self.history,
                self.context,
                self._on_readings,
                on_round=self._on_round,
                trusts_clock=lambda: self._listening.now() >= self._listening.set_back_from,
            )
            self.intake.start()
            stack.callback(self.intake.stop)
            self._sources = start_sources(self.context.site, self.intake, self.history)
            for source in self._sources:
                stack.callback(source.stop)
            self._ticker.start()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def site(self) -> Site:
        """The site, with what has been marked and named on the pages."""
        return self.history.site(self.context.site)

    @property
    def ledger(self) -> Ledger:
        return self._monitor.ledger

    @property
    def state(self) -> FarmState:
        return self._monitor.state

    def acknowledge(self, id: str, by: str) -> Entry | None:
        """Say who is on an incident. None means that there is no such id."""
        return self._monitor.acknowledge(id, by)

    def check_now(self, place: str) -> Scan:
        """A fresh scan of a pond or a node. What it shows of the water is told at once."""
        self._has_news = True
        self._follow_names()
        return self._monitor.check_water([place], looking_back=REVISED)

    def saved_scan(self) -> SavedScan:
        """The ledger's open incidents and its last week, in the form of a scan's JSON."""
        now, entries = self._listening.now(), self.ledger.recent()
        scan = self._monitor.last_scan or self._monitor.checker.scan(now, now - REVISED, ())
        scan = replace(scan, incidents=tuple(e.incident for e in entries), blind=self.state.blind)
        known = {id(entry.incident): entry.id for entry in entries}
        ids = IncidentIds(scan, lambda one: known.get(id(one)) or self.ledger.id_of(one))
        saved = saved_scan(replace(scan, present=now), ids)
        checked = {one.node: one for one in saved.nodes}
        saved.nodes = [
            SavedNode(
                name,
                list(self.state.latest.get(name, ())),
                node.rows,
                scan.clock.shown(node.first).isoformat(),
                scan.clock.shown(node.last).isoformat(),
                checked[name].notes if name in checked else (),
            )
            for name, node in self.history.nodes().items()
        ]
        return saved

    def troubles(self) -> list[Message]:
        """What is wrong with the service itself. With none, it is watching and can tell."""
        own = [_TROUBLE(title=t.title, problem=t.problem or "") for t in self._troubles.values()]
        return own + [_NOT_SENT(name=one.name) for one in self._couriers if one.is_failing]

    def source_problems(self) -> list[Message]:
        """What is wrong with sources that are in reach all the same, such as a refused topic."""
        reached = (one for one in self._sources if one.lost_since is None)
        return [_TROUBLE(title=one.name, problem=said) for one in reached if (said := one.problem)]

    def _start_workers(self) -> None:
        self._couriers = [
            Courier(place, messenger, self._monitor, self._link)
            for place, messenger in enumerate(self._messengers)
        ]
        self._water = Worker("check of the water", self._check_water)
        self._farm = Worker("check of the farm", self._check_farm)
        self._ticker = Worker("look at the time", self._tick)
        self._workers = [self._water, self._farm, *(one.worker for one in self._couriers)]
        self._workers += [Worker("heartbeat", self._beat)] * bool(self._heartbeat)
        for worker in self._workers:
            worker.start()

    def _stop_workers(self) -> None:
        workers, end = [self._ticker, *self._workers], monotonic() + LAST_SENDING
        for worker in workers:
            worker.stop()
        for worker in workers:
            worker.join(max(end - monotonic(), 0))
        self._remember()

    def _on_readings(self, nodes: list[NodeReadings]) -> None:
        if sum(len(node.time) for node in nodes) >= FLOOD:
            self._flooded_at = monotonic()
        self._queue.add(nodes)
        self._has_news = True
        self._water.wake()

    def _on_round(self, round: Round) -> None:
        self._queue.put(round.place, monotonic())
        self._has_news = True
        self._water.wake()

    @property
    def _is_flooded(self) -> bool:
        """Whether readings are pouring in, so that checking each batch would slow their storing."""
        return monotonic() - self._flooded_at < FLOOD_LASTS

    def _wait_out_flood(self, latest: float) -> None:
        while self._is_flooded and monotonic() < latest:
            sleep(TICK / 10)

    def _on_alert(self, alert: Alert, entry: Entry | None) -> None:
        # A link opens its incident, so it is kept out of the log.
        text = str(letter([replace(alert, is_digest=False)], ENGLISH, lambda id: None))
        _log.warning("Alert %s: %s", alert.id or "-", text.replace("\n", " | "))
        for courier in self._couriers:
            courier.worker.wake()

    def _link(self, id: str) -> str | None:
        return self._url and self._url + self._path_of(id)

    def _follow_names(self) -> None:
        self.ledger.follow(self.history.renamed())

    def _check_water(self) -> float:
        if not (due := self._queue.take(is_flooded=self._is_flooded)):
            return TICK
        try:
            self._follow_names()
            self._monitor.check_water(due)
        except Exception:
            for node, since in due.items():
                self._queue.put(node, since)
            raise
        return 0

    def _check_farm(self) -> float:
        began = monotonic()
        waited = began - self._farm_checked
        is_due = waited >= LATEST_FARM if self._is_flooded else self._has_news or waited >= MINUTE
        if is_due and began >= self._farm_due:
            self._has_news = False
            self._follow_names()
            self._monitor.check_farm(partial(self._wait_out_flood, began + GIVES_WAY))
            self._farm_checked = monotonic()
            rest = (self._farm_checked - began) / FARM_SHARE
            self._farm_due = began + min(max(rest, SOONEST_FARM), LATEST_FARM)
        return TICK

    def _tick(self) -> float:
        now, before = self._listening.now(), self._troubles
        lost = {one.name: one for one in self._sources if one.lost_since is not None}
        found = {
            name: SOURCE_LOST(source.lost_since or now, source.problem)
            for name, source in lost.items()
        }
        deaf = {name: trouble.since for name, trouble in found.items()}
        if own := self._own_trouble():
            found[ITSELF] = own(before[ITSELF].since if ITSELF in before else now)
        if self.intake.trouble():
            deaf[EVERY_SOURCE] = now
        self._listening.note_lost(deaf, now)
        self._troubles = found
        self._monitor.note_troubles({at: t for at, t in found.items() if now - t.since >= GRACE})
        with suppress(ExpertError):  # Repeats must go on while the disk fails; saving reports it.
            for id, name in self._file.answers().items():
                self._monitor.acknowledge(id, name)
                self._file.remove_answer(id)
        self._monitor.tick()
        if monotonic() - self._saved_at >= MINUTE:
            self._remember()
        return TICK

    def _own_trouble(self) -> Trouble | None:
        if problem := self.intake.trouble():
            return NOT_STORED(0, problem)
        if max(self._water.stuck_for, self._farm.stuck_for) > STUCK:
            return NOT_CHECKED
        if self._monitor.disk_error:
            return NOT_STORED
        return CLOCK_BEHIND if self._monitor.is_clock_behind else None

    def _remember(self) -> None:
        self._saved_at, now = monotonic(), self._listening.now()
        deafness = [one._replace(end=min(one.end, now)) for one in self._listening.deafness]
        self._monitor.save(alive=now, deafness=deafness)

    def _beat(self) -> float:
        is_well = self.state.checked_at and not self.troubles() and self._ticker.stuck_for < MINUTE
        if not is_well or not self._heartbeat:
            return TICK
        if not self._heartbeat.beat():
            _log.warning("The heartbeat was not answered.")
        return BEAT
