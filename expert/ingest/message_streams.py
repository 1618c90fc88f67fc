"""Reads many senders' rows at once, each as if its rows were a file of their own.

It also says how it judged each, so that a few new rows can be held against many earlier ones.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from expert.base.errors import ExpertError
from expert.base.grouping import grouped
from expert.base.series import Span
from expert.farm.headings import UNKNOWN, HeadingReader
from expert.farm.readings import NodeReadings, kind_of
from expert.farm.site import Site
from expert.ingest.account import RECEIVED, FileAccount
from expert.ingest.meanings import ColumnMeanings
from expert.ingest.merging import merge_node
from expert.ingest.message_rows import Row, frame_of
from expert.ingest.message_tables import MessageTable
from expert.ingest.messages import PLAIN, table_of
from expert.ingest.nodes import name_nodes
from expert.ingest.parsing import ParsedTable, parse_table
from expert.ingest.refusals import EXAMPLE_TIME, require_times
from expert.ingest.stamps import NEVER, Milliseconds
from expert.ingest.tracks import Track, cut_tracks
from expert.kb.shapes import Shapes

SAMPLE_LENGTH = 60
# How often a table is halved to part a sender with bad times from the rest. Noise from thousands
# of senders must not take minutes.
MOST_HALVINGS = 40

_UNTIMED = ExpertError(
    "The message has no usable time.",
    mend=f"Set the device's clock, write it like {EXAMPLE_TIME}, or leave it out.",
)

type Judgement = frozenset[str]  # For each node and channel: its columns, their units, its probes.
type _Placed = tuple[int, int, Row]  # A stream, a place in it, and the row there.


@dataclass(frozen=True)
class Field:
    """A key or a column that a source has sent. With no `channel`, nothing says what it is."""

    name: str
    sample: str = ""
    node: str = ""  # One that sent it.
    channel: str | None = None
    unit: str = ""  # As written, or as judged.


@dataclass
class Outcome:
    """What one stream's rows gave."""

    nodes: dict[str, NodeReadings] = field(default_factory=dict)
    judgement: Judgement = frozenset()
    is_whole: bool = False  # Each row is a whole round, and none was changed by another.
    in_percent: frozenset[str] = frozenset()  # Bare columns of oxygen, judged to be saturation.
    lost: dict[int, ExpertError] = field(default_factory=dict)  # By the row's place.


class StreamReader:
    """`fields` gathers what its readings have met."""

    def __init__(self, headings: HeadingReader, shapes: Shapes, site: Site) -> None:
        self.headings, self.shapes, self.site = headings, shapes, site
        self.fields: list[Field] = []
        self._by_name = {shape.name: shape for shape in reversed(shapes.shapes)}
        farms = site.defaults.columns
        self._explained = {name for name, node in site.nodes.items() if node.columns != farms}
        self._halvings = 0
        self._believable: Mapping[int, Span] = {}

    def read(
        self,
        streams: Mapping[int, Sequence[Row]],
        in_percent: Mapping[int, Collection[str]],
        believable: Mapping[int, Span],
    ) -> dict[int, Outcome]:
        """Each stream's outcome, given what longer knowledge has settled.

        That is which of its columns are `in_percent`, and between which times it is `believable`.
        """
        outcomes = {stream: Outcome() for stream in streams}
        tracks: dict[int, list[Track]] = {stream: [] for stream in streams}
        tables: dict[tuple[str, str, str], list[_Placed]] = {}
        for stream, rows in streams.items():
            for place, row in enumerate(rows):
                node = row.name if row.name in self._explained else ""
                tables.setdefault((row.shape, row.kind, node), []).append((stream, place, row))
        self._halvings, self._believable = MOST_HALVINGS, believable
        for (_, _, node), placed in tables.items():
            for stream, track in self._tracks(placed, node, outcomes):
                tracks[stream].append(track)
        for stream, own in tracks.items():
            self._merge(own, outcomes[stream], in_percent.get(stream, ()))
        return outcomes

    def dated(self, row: Row, instant: float) -> Row:
        """A row with this time in place of its own."""
        named = self.site.node(row.name or RECEIVED).columns

        def is_time(key: str) -> bool:
            return named.get(key) == "time" or self.headings.role_rank("time", key) is not None

        cells = {key: value for key, value in row.cells.items() if not is_time(key)}
        return Row(row.shape, f"{row.kind} dated", row.device, row.name, cells | {"time": instant})

    def _tracks(
        self, placed: list[_Placed], node: str, outcomes: dict[int, Outcome]
    ) -> Iterator[tuple[int, Track]]:
        parsed, error = None, _UNTIMED
        try:
            table, parsed = self._parse([row for _, _, row in placed], node)
            lost = self._without_true_time(parsed.timeline.times, placed)
        except ExpertError as refusal:
            lost, error = list(range(len(placed))), refusal.with_traceback(None)
        if lost and self._halvings and placed[0][0] != placed[-1][0]:
            self._halvings -= 1
            streams = list(grouped(placed, lambda one: one[0]).values())
            for half in (streams[: len(streams) // 2], streams[len(streams) // 2 :]):
                yield from self._tracks([one for own in half for one in own], node, outcomes)
            return
        for row in lost:
            outcomes[placed[row][0]].lost[placed[row][1]] = error
        if parsed is None or len(lost) == len(placed):
            return
        file = FileAccount(Path(RECEIVED), is_stored=False, shape=table.shape)
        file.offset, file.has_coarse_times = parsed.timeline.offset, parsed.plan.time.is_coarse
        firsts = [0] if parsed.nodes is None else np.unique(parsed.nodes, True)[1].tolist()
        stream_of = {
            label: placed[row][0] for label, row in zip(parsed.node_names, firsts, strict=True)
        }
        self.fields += _fields(table, parsed)
        for track in cut_tracks(parsed, file, self.headings):
            track.device = table.device(track.label)
            yield stream_of[track.label], track

    def _without_true_time(self, times: Milliseconds, placed: list[_Placed]) -> list[int]:
        """Take the time from the rows where it cannot be true, and list those that have none."""
        earliest, latest = np.array([self._believable[stream] for stream, _, _ in placed]).T
        times[lost := np.flatnonzero((times < earliest) | (times > latest))] = NEVER
        return lost.tolist()

    def _parse(self, rows: list[Row], node: str) -> tuple[MessageTable, ParsedTable]:
        table = table_of(self._by_name.get(rows[0].shape, PLAIN), [frame_of(rows)], RECEIVED)
        settings = self.site.node(node or RECEIVED)
        meanings = ColumnMeanings(self.headings, table.uses_with(settings.columns), set())
        check = partial(require_times, table, meanings=meanings)
        order, clock = settings.date_order, self.site.clock
        return table, parse_table(table, meanings, order, clock=clock, check=check)

    def _merge(self, tracks: list[Track], outcome: Outcome, in_percent: Collection[str]) -> None:
        for track in tracks if in_percent else ():
            if track.unit_is_guess and track.column.name in in_percent:
                track.unit = track.column.quantity.percent or track.unit
        judged, outcome.is_whole = set[str](), bool(tracks)
        for name, own in name_nodes(tracks).items():
            rows = len(own[0].times)
            outcome.is_whole &= all(len(t.times) == rows and t.file is own[0].file for t in own)
            node = merge_node(name, own, self.site)
            if node.channels or own[0].label:  # Noise from no sender is not a node.
                outcome.nodes[name] = node
                judged.update(_judged(node, own))
            oxygen = [track for track in own if track.column.quantity.vital]
            is_converted = bool(oxygen) and all(track.unit.saturation for track in oxygen)
            is_in_doubt = any(channel.unit_in_doubt for channel in node.channels.values())
            outcome.is_whole &= not is_converted and not is_in_doubt
            bare = (t.column.name for t in oxygen if t.unit_is_guess and t.unit.saturation)
            outcome.in_percent = outcome.in_percent.union(bare)
        outcome.judgement = frozenset(judged)


def _judged(node: NodeReadings, tracks: list[Track]) -> Iterator[str]:
    by_channel = grouped(tracks, lambda track: track.column.quantity.name)
    probes = grouped(node.channels, kind_of)
    for channel, own in by_channel.items():
        facts = {f"{track.column.name}={track.unit.name}" for track in own}
        facts.update(f"{n}:{node.channels[n].unit_in_doubt:d}" for n in probes.get(channel, ()))
        if own[0].unit.saturation:  # It becomes mg/L by way of the node's other channels.
            facts.update(by_channel)
        yield "|".join([node.node, *sorted(facts)])


def _fields(table: MessageTable, parsed: ParsedTable) -> Iterator[Field]:
    plan, [frame] = parsed.plan, table.frames

    def last_sent(name: str, channel: str | None = None, unit: str = "") -> Field:
        if name in table.columns or not (plan.channel_column and plan.value_column):
            cells = frame.get_column(name, default=frame[:, -1])
            rows = cells.is_not_null().arg_true()
        else:
            cells = frame[plan.value_column]
            rows = (frame[plan.channel_column].cast(pl.String) == name).arg_true()
        if not len(rows):
            return Field(name[: 4 * SAMPLE_LENGTH], channel=channel, unit=unit)
        node = parsed.node_names[0 if parsed.nodes is None else parsed.nodes[rows[-1]]]
        sample, node = str(cells[rows[-1]])[:SAMPLE_LENGTH], table.device(node).name or node
        return Field(name[: 4 * SAMPLE_LENGTH], sample, node, channel, unit)

    for own in parsed.columns:
        column = own.column
        yield last_sent(column.series or column.name, column.quantity.name, own.unit.name)
    yield from (last_sent(name) for name, why in plan.ignored.items() if why == UNKNOWN)
