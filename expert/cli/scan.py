"""`expert scan`: from logger files to incidents, causes and a report."""

import sys
from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import click

from expert.base.durations import parse_now, parse_since
from expert.base.errors import ExpertError, suggest
from expert.base.language import ENGLISH, Language
from expert.base.messages import COMMAS, Message, joined
from expert.cli.options import (
    INPUT_FILE,
    OUTPUT_FILE,
    column_option,
    date_order_option,
    encoding_option,
    format_option,
    handheld_option,
    kb_option,
    lang_option,
    model_option,
    open_context,
    open_language,
    output_option,
)
from expert.cli.scan_outputs import Outputs
lazy from expert.base.names import fold
lazy from expert.checks.catalogue import load_catalogue
lazy from expert.context import Context
lazy from expert.incidents.results import Incident, Scan
lazy from expert.ingest import Loggers
lazy from expert.kb.equipment import Equipment
lazy from expert.views.account import account_lines
lazy from expert.views.console import note, progress, show_error
lazy from expert.views.scan_digest import Digest

_FAILS_ON: dict[str, Callable[[Incident], bool]] = {
    "any": lambda incident: True,
    "water": lambda incident: incident.kind == "water",
    "equipment": lambda incident: incident.kind == "equipment",
    "ongoing": lambda incident: incident.ongoing,
    "urgent": lambda incident: incident.urgency.name in ("NOW", "TODAY"),
    "stale": lambda incident: False,
}
_ACCOUNT_LINES = 30

_WROTE = Message("scan.wrote", "Wrote {files}.")
_ADD_REPORT = Message("scan.add_report", "For plots and reasons, add --report report.html")
_ADD_SITE = Message("scan.add_site", "To set names and limits, add --write-site site.yaml")
_ADD_ALL = Message(
    "scan.add_all", "Add --all to see every file, and what was used, ignored and repaired."
)
_NOT_READ = Message("scan.not_read", "Not read: {problem}")
_READING, _SCANNING = Message("scan.reading", "Reading"), Message("scan.scanning", "Scanning")


def _parsed_by(parse: Callable[[str], object]) -> Callable[[object, object, str | None], object]:
    def callback(_: object, __: object, text: str | None) -> object:
        try:
            return None if text is None else parse(text)
        except ExpertError as error:
            raise click.BadParameter(str(error)) from None

    return callback


def _parse_fail_on(_: object, __: object, texts: tuple[str, ...]) -> set[str]:
    choices = list(_FAILS_ON)
    words = {word.strip().casefold() for text in texts for word in text.split(",")}
    for word in words.difference(choices):
        raise click.BadParameter(f"{word!r}. {suggest(word, choices)}")
    return words


@click.command("scan")
@click.argument(
    "paths",
    nargs=-1,
    type=click.Path(readable=False, allow_dash=True, path_type=Path),
    metavar="PATH...",
)
@handheld_option
@click.option(
    "--since",
    callback=_parsed_by(parse_since),
    metavar="WHEN",
    help="Report only what was going on in the last 24h, 7d..., or since a date.",
)
@click.option(
    "--now",
    callback=_parsed_by(parse_now),
    metavar="TIME",
    help="Take this time as now, or `latest` for the newest reading of an archive.",
)
@click.option(
    "--fail-on",
    multiple=True,
    callback=_parse_fail_on,
    metavar="WHAT",
    help=f"Exit with 1 if a pond is not being watched, and on: {', '.join(_FAILS_ON)}.",
)
@output_option
@format_option
@click.option(
    "--report",
    type=click.Path(path_type=Path),
    metavar="OUT.html",
    help="Write a report with plots.",
)
@click.option("--flags", type=OUTPUT_FILE, metavar="OUT.csv", help="Write a flag for each reading.")
@click.option("--all", "everything", is_flag=True, help="Leave nothing out of the summary.")
@click.option("--site", "site_file", type=INPUT_FILE, metavar="FILE", help="The farm's site file.")
@click.option(
    "--write-site", type=OUTPUT_FILE, metavar="FILE", help="Write a first site file from the data."
)
@column_option
@date_order_option
@encoding_option
@click.option(
    "--battery", metavar="TYPE", help="Such as lead_acid_12v; by default, by its voltage."
)
@model_option
@lang_option
@kb_option
def command(
    paths: tuple[Path, ...],
    handheld: tuple[Path, ...],
    since: timedelta | datetime | None,
    now: datetime | str | None,
    fail_on: set[str],
    output: Path | None,
    format_name: str | None,
    report: Path | None,
    flags: Path | None,
    everything: bool,
    site_file: Path | None,
    write_site: Path | None,
    columns: dict[str, str],
    date_order: str | None,
    encoding: str | None,
    battery: str | None,
    model_path: Path | None,
    lang: str | None,
    kb_folder: Path | None,
) -> None:
    """Find problems in logger files, and their causes.

    PATH is a logger's file, or a folder of them. Dangerous water and ponds that are not being
    watched are told first, then equipment problems.

    \b
      expert scan logs/ --report report.html
      expert scan logs/ --since 24h --fail-on urgent
      expert scan logs/ --handheld rounds.csv
    """
    if not paths and not handheld:
        raise click.UsageError("Missing argument 'PATH...'.")
    outputs = Outputs(
        None if output == Path("-") else output, format_name, report, flags, write_site
    )
    outputs.check()
    context = open_context(kb_folder, site_file, model_path)
    language = open_language(lang, context.kb, context.site.language)
    if battery is not None:
        _assume_battery(context, battery)
    loggers = read(
        context,
        paths,
        language,
        columns=columns,
        date_order=date_order,
        encoding=encoding,
        handheld=handheld or None,
    )
    outputs.spare([*loggers.paths, site_file, model_path])
    _tell_what_was_read(loggers, account_lines(loggers, language, context.kb), everything, language)
    digest = examine(context, loggers, language, since=since, now=now)
    unwritten = outputs.write(digest, loggers, everything=everything)
    if written := [str(path) for path in outputs.paths if path not in unwritten]:
        note(language.say(_WROTE(files=joined(written, COMMAS))))
    elif not outputs.paths and outputs.is_summary and not (fail_on or since):
        note(f"\n{language.say(_ADD_REPORT)}")
        if not site_file:
            note(language.say(_ADD_SITE))
    for error in unwritten.values():
        show_error(error)
    if _fails(digest.scan, fail_on):  # The alarm goes before a mistake in the outputs.
        sys.exit(1)
    if unwritten:
        sys.exit(2)


def read(
    context: Context, paths: Sequence[Path], language: Language = ENGLISH, **options: Any
) -> Loggers:
    with progress(language.say(_READING)) as advance:
        return context.read(paths, progress=advance, **options)


def examine(context: Context, loggers: Loggers, language: Language, **options: Any) -> Digest:
    with progress(language.say(_SCANNING)) as advance:
        return Digest(context.scan(loggers, progress=advance, **options), context.kb, language)


def _assume_battery(context: Context, typed: str) -> None:
    """`--battery` is for the nodes to which the site file gives no type."""
    if (kind := fold(typed)) not in (kinds := load_catalogue(context.kb).batteries):
        raise ExpertError(f"Unknown battery type {typed!r}.", mend=suggest(typed, kinds))
    context.site = context.site.assuming(Equipment(battery=kind))


def _tell_what_was_read(
    loggers: Loggers, lines: list[str], everything: bool, language: Language
) -> None:
    if len(lines) > _ACCOUNT_LINES and not everything:
        # The lines of detail are indented under those that name the files.
        lines = [line for line in lines if not line.startswith(" ")][:_ACCOUNT_LINES]
        lines.append(language.say(_ADD_ALL))
    lines += (language.say(_NOT_READ(problem=one.error.message)) for one in loggers.unread)
    note("\n".join([*lines, ""]))


def _fails(scan: Scan, fail_on: Collection[str]) -> bool:
    """A pond that is not watched may hide anything, so it fails whatever was asked for."""
    needs_oxygen = set(fail_on) != {"equipment"}
    if fail_on and any(needs_oxygen or not blind.lacks_only_oxygen for blind in scan.blind):
        return True
    return any(_FAILS_ON[word](incident) for word in fail_on for incident in scan.incidents)
