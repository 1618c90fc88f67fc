"""A watched folder, whose files are read as they come, grow or are replaced."""

import copy
import hashlib
import logging
import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event, Thread
from urllib.parse import quote, unquote_to_bytes

import msgspec
from polars.exceptions import PanicException

from expert.base.database import StorageError
from expert.base.errors import ExpertError
from expert.base.grouping import grouped
from expert.base.messages import Message
from expert.farm.headings import UNKNOWN
from expert.farm.site import Site
from expert.ingest import Loggers
from expert.ingest.account import Unread
from expert.ingest.folders import find_files
from expert.ingest.message_streams import Field
from expert.live.accounts import Unreadable, enter
from expert.live.folder_lines import wait_for_last_line, whole_lines
from expert.live.folder_names import (
    NodesOfFiles,
    companions,
    lasting_names,
    nodes_of_files,
    of_same_ponds,
)
from expert.live.inbox import CANNOT_STORE
from expert.live.intake import Intake
from expert.live.streams import too_many_nodes

logger = logging.getLogger(__name__)

LOOK = 0.5  # Seconds between looks, at the least.
REST = 5  # After a look it rests this many times as long, so a large folder cannot take a core.
LONGEST_REST = 60.0
CHANGING = 3.0  # Seconds for which a file that changes at every look is left alone.

_OUT_OF_REACH = Message("folder.out_of_reach", "The folder is missing, or cannot be opened.")
_FAILED = Message("folder.failed", "The folder's files could not be read. See the log.")

type _Stamp = tuple[int, int, int]


class _Mark(msgspec.Struct, array_like=True):
    """How a file was when it was last read, and the nodes that it gave."""

    stamp: _Stamp
    settings: str
    nodes: list[str]
    unended_for: float = 0  # For how long its last line is held back.


class FolderSource:
    """Reads only the files that have changed, with a neighbour or two to judge them by."""

    def __init__(self, name: str, folder: Path, intake: Intake) -> None:
        self.name, self._folder, self._intake, self._history = name, folder, intake, intake.history
        self.lost_since: float | None = None
        self.problem: Message | None = None
        self._marks = {
            folder / os.fsdecode(unquote_to_bytes(key)): msgspec.json.decode(text, type=_Mark)
            for key, text in self._history.bookmarks(name).items()
        }
        self._seen: dict[Path, tuple[_Stamp, float]] = {}  # And since when it has been so.
        self._due_since: dict[Path, float] = {}
        self._stopping = Event()
        self._thread = Thread(target=self._run, name="folder", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(
                10 * LOOK
            )  # A long reading is lost, and done again at the next start.

    def look(self, now: float) -> None:
        """Read what has changed. `now` is in seconds on any steady clock."""
        site = self._history.site(self._intake.context.site)
        settings, before, self._seen = _digest(site), self._seen, {}

        def is_due(path: Path) -> bool:
            if not (stamp := _stamp(path)):
                return False
            is_still = path in before and before[path][0] == stamp
            self._seen[path] = before[path] if is_still else (stamp, now)
            mark = self._marks.get(path)
            if mark and (mark.stamp, mark.settings) == (stamp, settings):
                return 0 < mark.unended_for <= now - self._seen[path][1]
            return now - self._due_since.setdefault(path, now) >= CHANGING or is_still

        found = find_files([self._folder], is_due)
        if self._folder in found.unreachable or not self._folder.is_dir():
            self._note(_OUT_OF_REACH)
            return
        others = [*found.skipped, *found.closed]
        self._save(
            dict.fromkeys(others, ()), settings, _failures(found.closed.values(), self._folder)
        )
        waits = {path: wait_for_last_line(path) for path in found.to_read}
        unended = {path: wait for path, wait in waits.items() if now - self._seen[path][1] < wait}
        self._read([path for path in waits if path not in unended], {}, site)
        self._read(list(unended), unended, site)
        # A file in a folder that is out of reach for now has not gone.
        for path in [] if found.unreachable else self._marks.keys() - self._seen.keys():
            self._history.bookmark(self.name, self._key(path), None)
            self._history.failing.clear(path)
            del self._marks[path]
        self._due_since = {p: since for p, since in self._due_since.items() if p in self._seen}
        self._note(None)

    def _run(self) -> None:
        rest = 0.0
        while not self._stopping.wait(rest):
            began = time.monotonic()
            try:
                self.look(began)
            except StorageError:
                self._note(CANNOT_STORE)
            except Exception, PanicException:
                if self.problem != _FAILED:
                    logger.exception("%s: the folder could not be read.", self.name)
                self._note(_FAILED)
            rest = min(max(LOOK, REST * (time.monotonic() - began)), LONGEST_REST)

    def _read(self, changed: list[Path], unended: Mapping[Path, float], site: Site) -> None:
        if not changed:
            return
        known = {path: mark.nodes for path, mark in self._marks.items() if path in self._seen}
        beside = companions(set(changed), known)
        loggers, errors = self._loggers(changed, beside, unended, site)
        if more := of_same_ponds(loggers, known, site) - beside - set(changed):
            loggers, errors = self._loggers(changed, beside | more, unended, site)
        names, gave = lasting_names(loggers, known, site.nodes), nodes_of_files(loggers.files)
        nodes = [replace(node, node=names.get(node.node, node.node)) for node in loggers.nodes]
        stored = self._history.nodes()
        new = [node.node for node in nodes if node.node not in stored]
        if refused := set(new[max(self._intake.limits.nodes - len(stored), 0) :]):
            errors.append(too_many_nodes(self._intake.limits))
        nodes = [node for node in nodes if node.node not in refused]
        # Times with no offset of their own move when the site's zone is mended.
        settings = _digest(site)
        stale = {path for path, mark in self._marks.items() if mark.settings != settings}
        moving = (file for file in loggers.files if file.offset is None and file.path in stale)
        unzoned = {names.get(node, node) for file in moving for node in file.nodes}
        self._intake.tell(self._history.add(nodes, self.name, corrects=True, unzoned=unzoned))
        for visit in filter(self._history.add_round, loggers.rounds):
            self._intake.on_round(visit)
        # A file that is being replaced keeps its nodes through a moment of emptiness.
        named = {p: [names.get(n, n) for n in gave.get(p, ())] or known.get(p, []) for p in changed}
        self._note_unread(
            named, errors, [replace(u, node=names.get(u.node, u.node)) for u in loggers.unread]
        )
        failures = _failures(errors, self._folder)
        self._save(named, settings, failures, list(_fields(loggers)), unended)

    def _loggers(
        self, changed: list[Path], beside: set[Path], unended: Collection[Path], site: Site
    ) -> tuple[Loggers, list[ExpertError]]:
        """What these files and those `beside` them give, and the errors of the changed ones."""
        context = copy.copy(self._intake.context)
        context.site = site
        cut = {*unended, *(path for path in beside if self._marks[path].unended_for)}
        with whole_lines([*changed, *beside], cut) as real:
            try:
                loggers = context.read(list(real))
                errors = [unread.error for unread in loggers.unread]
            except ExpertError as error:
                loggers, errors = Loggers([], [], {}, [], []), [*getattr(error, "errors", [error])]
        for file in loggers.files:
            file.path = real[file.path]
        for one in errors:
            one.file = str(real.get(Path(one.file or ""), one.file or changed[0]))
        return loggers, [one for one in errors if Path(one.file or "") not in beside]

    def _note_unread(
        self, nodes: NodesOfFiles, errors: Sequence[ExpertError], told: Sequence[Unread]
    ) -> None:
        """Tell the checks why these files' nodes may have newer readings than were stored."""
        known = {id(one.error): one for one in told}
        failed = grouped(errors, lambda error: Path(error.file or ""))
        for path, own in nodes.items():
            unread = []
            for error in failed.get(path, ()):
                one = known.get(id(error)) or Unread(path, "", "unreadable", error)
                hit = [one.node] if one.node in own else own
                unread += [replace(one, node=node) for node in hit if one.reason != "empty"]
            if unread:
                self._history.failing.note(path, self._seen[path][0][1] / 1e9, unread)
            else:
                self._history.failing.clear(path)

    def _save(
        self,
        nodes: Mapping[Path, Sequence[str]],
        settings: str,
        failures: Sequence[Unreadable],
        fields: Sequence[Field] | None = None,
        unended: Mapping[Path, float] | None = None,
    ) -> None:
        """Note files as read. With no `fields`, they were only passed over."""
        marks = {
            path: _Mark(self._seen[path][0], settings, list(own), (unended or {}).get(path, 0))
            for path, own in nodes.items()
        }
        if not marks:
            return
        with self._history.database.writing() as database:
            for path, mark in marks.items():
                # With no settings it is read again after a restart, which finds its error anew.
                kept = copy.replace(mark, settings="") if path in self._history.failing else mark
                self._history.bookmark(
                    self.name, self._key(path), msgspec.json.encode(kept).decode()
                )
            count, now = (0, None) if fields is None else (len(marks), time.time())
            enter(
                database,
                self.name,
                time=now,
                messages=count,
                fields=fields or (),
                unreadable=failures,
            )
        self._marks |= marks
        for path in marks:
            self._due_since.pop(path, None)

    def _key(self, path: Path) -> str:
        return quote(os.fsencode(path.relative_to(self._folder)))

    def _note(self, problem: Message | None) -> None:
        if problem and problem != self.problem:
            logger.warning("%s: %s", self.name, problem)
        self.problem = problem
        self.lost_since = (self.lost_since or time.time()) if problem else None


def _stamp(path: Path) -> _Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest(site: Site) -> str:
    """It changes with any setting by which files are read."""
    nodes = {"": site.defaults, **site.nodes}.items()
    usual = (site.defaults.columns, site.defaults.date_order, (), None)
    own = ((name, (one.columns, one.date_order, one.files, one.clock)) for name, one in nodes)
    told = [site.clock, site.altitude, usual, [pair for pair in own if pair[1] != usual]]
    return hashlib.sha256(ascii(told).encode()).hexdigest()[:16]


def _failures(errors: Iterable[ExpertError], folder: Path) -> list[Unreadable]:
    return [
        Unreadable(
            time.time(),
            f"{error.problem} {error.mend}".strip(),
            topic=":".join(
                filter(None, [os.path.relpath(error.file or folder, folder), str(error.line or "")])
            ),
        )
        for error in errors
    ]


def _fields(loggers: Loggers) -> Iterator[Field]:
    for file in loggers.files:
        node = next(iter(file.nodes), "")
        yield from (Field(name, "", node, use.channel, use.unit) for name, use in file.used.items())
        yield from (Field(name, "", node) for name, why in file.ignored.items() if why == UNKNOWN)
