"""What a reading of logger files used, ignored and repaired, as lines for a person."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from expert.base.grouping import grouped
from expert.base.language import ENGLISH, Language
from expert.base.messages import COMMAS, PARTED, Message, Value, joined
from expert.checks.catalogue import load_catalogue
from expert.farm.headings import UNKNOWN
from expert.ingest import FileAccount, Loggers
from expert.ingest.account import UsedColumn
from expert.kb import KnowledgeBase, load_kb

# How many of each are named before the rest are only counted.
_FILES_TOLD, _USED_TOLD, _IGNORED_TOLD, _NOTES_TOLD = 3, 14, 8, 10

_READ = Message("account.read", "Read {what}: {rows}, {whose}.")
_READ_ROUNDS = Message("account.read_rounds", "Read {name} as handheld rounds: {rows}.")
_FILES_LIKE = Message("account.files_like", "{count} files like {name}")
_OF_SHAPE = Message("account.of_shape", "{name} ({shape})")
_ROWS = Message("account.rows", "{count} row", "{count} rows")
_NODE = Message("account.node", "node {name}")
_NODES = Message("account.nodes", "{count} nodes")
_USED = Message("account.used", "Used {columns}.")
_AS_TIME = Message("account.as_time", "{column} as time")
_AS_NODE = Message("account.as_node", "{column} as node")
_AS_CHANNEL = Message("account.as_channel", "{column} as {channel}")
_FROM_UNIT = Message("account.from_unit", "{column} as {channel} (from {unit})")
_FROM_GUESS = Message("account.from_guess", "{column} as {channel} (seemingly from {unit})")
_IGNORED = Message("account.ignored", "Ignored {columns}: {why}.")
_NO_OXYGEN = Message(
    "account.no_oxygen", 'No column is known as oxygen. If one holds it, add --column "NAME=do".'
)
_NOTE_OF_SOME = Message("account.note_of_some", "{files}: {note}")
_MORE_NOTES = Message("account.more_notes", "More such notes: {count}.")
_REPEATS = Message("account.repeats", "Readings left out for repeating a time: {count}. {kept}")
_KEPT = Message(
    "account.kept", "Where they differed ({count}), the first was kept, or the lowest oxygen."
)
_SKIPPED = Message("account.skipped", "Skipped {files}: {why}.")
_AND_MORE = Message("account.and_more", "{names} and {count} more")


def account_lines(
    loggers: Loggers, language: Language = ENGLISH, kb: KnowledgeBase | None = None
) -> list[str]:
    """The account of every file, with its details indented. Like files are told of together."""
    lines, channels = [], _channel_names(kb or load_kb(), language)
    for files in [*grouped(loggers.files, _columns).values(), *([s] for s in loggers.sheets)]:
        lines.append(language.say(_opening(files, is_sheet=files[0] in loggers.sheets)))
        details = [*_column_lines(files[0], channels), *_repair_lines(files)]
        lines += [f"  {language.say(detail)}" for detail in details]
    skipped = _by_message((path.name, why) for path, why in loggers.skipped.items())
    for why, names in skipped.items():
        lines.append(language.say(_SKIPPED(files=_some(names, _FILES_TOLD), why=why)))
    return lines


def _channel_names(kb: KnowledgeBase, language: Language) -> dict[str, str]:
    """What a worker calls each channel, by its id and by its English label."""
    catalogue = load_catalogue(kb)
    return {
        key: language.say(catalogue.name_of(name))
        for name, channel in kb.vocabulary.channels.items()
        for key in (channel.label, name)
    }


def _columns(file: FileAccount) -> tuple[object, ...]:
    return (*file.time_columns, *file.used.items(), *file.ignored.items())


def _opening(files: list[FileAccount], *, is_sheet: bool) -> Message:
    nodes, first = list({node: None for file in files for node in file.nodes}), files[0]
    name = _OF_SHAPE(name=first.name, shape=first.shape) if first.shape else first.name
    if is_sheet:
        return _READ_ROUNDS(name=name, rows=_ROWS(count=first.rows))
    return _READ(
        what=name if len(files) == 1 else _FILES_LIKE(count=len(files), name=name),
        rows=_ROWS(count=sum(file.rows for file in files)),
        whose=_NODE(name=nodes[0]) if len(nodes) == 1 else _NODES(count=len(nodes)),
    )


def _column_lines(file: FileAccount, channels: Mapping[str, str]) -> Iterator[Message]:
    roles = [(_AS_TIME, file.time_columns), (_AS_NODE, file.node_columns)]
    used: list[Message | str] = [role(column=" + ".join(names)) for role, names in roles if names]
    used += [
        _use(name, use, channels.get(use.channel, use.channel)) for name, use in file.used.items()
    ]
    yield _USED(columns=_some(used, _USED_TOLD, PARTED))
    for why, columns in _by_message(file.ignored.items()).items():
        channel = channels.get(str(why.values.get("channel")))
        named = why(channel=channel) if channel else why
        yield _IGNORED(columns=_some(columns, _IGNORED_TOLD), why=named)
    if UNKNOWN in file.ignored.values() and not any(use.is_vital for use in file.used.values()):
        yield _NO_OXYGEN


def _use(column: str, use: UsedColumn, channel: str) -> Message | str:
    if use.unit != use.standard_unit:
        converted = _FROM_GUESS if use.unit_is_guess else _FROM_UNIT
        return converted(column=column, channel=channel, unit=use.unit)
    return column if column == channel else _AS_CHANNEL(column=column, channel=channel)


def _repair_lines(files: list[FileAccount]) -> Iterator[Message]:
    notes = _by_message((file.name, note) for file in files for note in file.notes)
    for note, names in list(notes.items())[:_NOTES_TOLD]:
        is_of_all = len(names) == len(files)
        yield note if is_of_all else _NOTE_OF_SOME(files=_some(names, _FILES_TOLD), note=note)
    if len(notes) > _NOTES_TOLD:
        yield _MORE_NOTES(count=len(notes) - _NOTES_TOLD)
    if repeats := sum(file.repeats for file in files):
        conflicts = sum(file.conflicts for file in files)
        yield _REPEATS(count=repeats, kept=_KEPT(count=conflicts) if conflicts else "")


def _by_message(pairs: Iterable[tuple[str, Message]]) -> dict[Message, list[str]]:
    groups = grouped(pairs, lambda pair: pair[1])
    return {message: [name for name, _ in own] for message, own in groups.items()}


def _some(names: Sequence[Value], most: int, pair: Message = COMMAS) -> Value:
    """Names with no "and" between them, which could pass for a part of a heading."""
    if len(names) <= most + 1:
        return joined(names, pair)
    return _AND_MORE(names=joined(names[:most], pair), count=len(names) - most)
