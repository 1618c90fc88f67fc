"""What was read, what was ignored and what was repaired."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from expert.base.errors import ExpertError
from expert.base.messages import Message
from expert.farm.headings import Column
from expert.farm.readings import NodeReadings
from expert.farm.rounds import Round
from expert.farm.site import Period
from expert.kb.channels import Unit

RECEIVED = "messages"  # What messages from a live source go by, as a file does by its name.


@dataclass(frozen=True)
class UsedColumn:
    """What a column was read as."""

    channel: str
    unit: str  # As written in the file.
    standard_unit: str
    unit_is_guess: bool  # The file names none, so it was told from the size of the readings.
    is_vital: bool
    unit_in_doubt: bool


@dataclass(eq=False)
class FileAccount:
    """One file, or one sheet of a workbook that has several with readings."""

    path: Path  # A frame in memory has a made-up one: `table`, or `table 2`.
    sheet: str | None = None
    is_stored: bool = True  # Unlike a frame, or standard input.
    rows: int = 0
    nodes: dict[str, None] = field(default_factory=dict)  # An ordered set.
    station: str = ""  # The logger's name in a Campbell TOA5 header.
    serial_number: str = ""  # From the same header.
    shape: str = ""  # Of its messages, as `messages.yaml` names it.
    site_node: str | None = None  # The node under which the site file lists it.
    time_columns: tuple[str, ...] = ()
    node_columns: list[str] = field(default_factory=list)
    date_order: str | None = None  # Where it makes a difference.
    offset: int | None = None  # Minutes east of UTC, where the file says.
    used: dict[str, UsedColumn] = field(default_factory=dict)
    ignored: dict[str, Message] = field(default_factory=dict)  # Column -> why.
    repeats: int = 0  # Cells left out because their channel had one for that time.
    conflicts: int = 0  # Those of them that held a different value.
    notes: list[Message] = field(default_factory=list)
    has_coarse_times: bool = False  # They go no finer than the day or the hour.

    @property
    def name(self) -> str:
        return f"{self.path.name} [{self.sheet}]" if self.sheet else self.path.name

    @property
    def is_received(self) -> bool:
        return not self.is_stored and self.path.name == RECEIVED

    def note(self, message: Message) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def record(self, column: Column, unit: Unit, *, is_guess: bool, in_doubt: bool) -> None:
        """Enter a column as used."""
        quantity = column.quantity
        self.used[column.name] = UsedColumn(
            quantity.name, unit.name, quantity.unit.name, is_guess, quantity.vital, in_doubt
        )


@dataclass(frozen=True)
class Unread:
    """A logger's file or folder that was not read, or not to its end: its pond goes unwatched."""

    path: Path
    node: str  # The node that it is of, or would have been.
    reason: Literal["empty", "unreadable", "untimed"]
    error: ExpertError


@dataclass(frozen=True)
class Loggers:
    """The nodes that were read, and the account of every file."""

    nodes: list[NodeReadings]
    files: list[FileAccount]
    skipped: dict[Path, Message]  # Files in a folder that hold no readings -> why.
    unread: list[Unread]
    paths: list[Path]  # Every logger file, read or failed.
    rounds: Sequence[Round] = ()  # With a handheld meter, in any order.
    periods: Sequence[tuple[str, Period]] = ()  # By node, as marked on the service's pages.
    sheets: Sequence[FileAccount] = ()  # The tables that rounds came from.

    def joined_by(self, more: Loggers) -> Loggers:
        """All that two readings found."""
        return Loggers(
            self.nodes + more.nodes,
            self.files + more.files,
            self.skipped | more.skipped,
            self.unread + more.unread,
            self.paths + more.paths,
            [*self.rounds, *more.rounds],
            [*self.periods, *more.periods],
            [*self.sheets, *more.sheets],
        )
