"""`expert scan`: from logger files to incidents, causes and a report."""

import json
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from expert.cli.options import (
    INPUT_FILE,
    OUTPUT_FILE,
    format_option,
    is_for_people,
    kb_option,
    open_kb,
    output_option,
)
from expert.errors import ExpertError, suggest

if TYPE_CHECKING:
    from expert.kb import KnowledgeBase
    from expert.sensors.model import SensorModel
    from expert.telemetry.loggers import Loggers
    from expert.telemetry.results import Incident
    from expert.telemetry.site import Site
    from expert.views.scan_digest import Digest

_FAILS_ON: dict[str, Callable[["Incident"], bool]] = {
    "any": lambda incident: True,
    "water": lambda incident: incident.kind == "water",
    "equipment": lambda incident: incident.kind == "equipment",
    "ongoing": lambda incident: incident.ongoing,
    "urgent": lambda incident: incident.urgency.name in ("NOW", "TODAY"),
}
_STALE = "stale"
_PAGES = (".html", ".htm")
_ACCOUNT_LINES = 24


def _parse_since(_: object, __: object, text: str | None) -> timedelta | datetime | None:
    if text is None:
        return None
    from expert.telemetry.durations import parse_duration

    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        pass
    try:
        return parse_duration(text)
    except ExpertError:
        raise click.BadParameter(f"{text!r}. Write 24h, 7d, or a date like 2025-12-31.") from None


def _parse_fail_on(_: object, __: object, texts: tuple[str, ...]) -> set[str]:
    choices = [*_FAILS_ON, _STALE]
    words = {word.strip().casefold() for text in texts for word in text.split(",")}
    for word in words.difference(choices):
        raise click.BadParameter(f"{word!r}. {suggest(word, choices)}")
    return words


def _parse_columns(_: object, __: object, texts: tuple[str, ...]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise click.BadParameter(f"{text!r}. Write it like field1=ph.")
    return {name.strip(): use.strip() for name, _, use in (t.rpartition("=") for t in texts)}


@click.command("scan")
@click.argument(
    "paths",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, allow_dash=True, path_type=Path),
    metavar="PATH...",
)
@click.option(
    "--since",
    callback=_parse_since,
    metavar="WHEN",
    help="Report only what was going on in the last 24h, 7d..., or since a date.",
)
@click.option(
    "--fail-on",
    multiple=True,
    callback=_parse_fail_on,
    metavar="WHAT",
    help=f"Exit with 1 on: {', '.join(_FAILS_ON)} (incidents), or {_STALE} (readings).",
)
@output_option
@format_option
@click.option("--report", type=OUTPUT_FILE, metavar="OUT.html", help="Write a report with plots.")
@click.option("--flags", type=OUTPUT_FILE, metavar="OUT.csv", help="Write a flag for each reading.")
@click.option("--all", "everything", is_flag=True, help="Leave nothing out of the summary.")
@click.option("--site", "site_file", type=INPUT_FILE, metavar="FILE", help="The farm's site file.")
@click.option(
    "--write-site", type=OUTPUT_FILE, metavar="FILE", help="Write a first site file from the data."
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    callback=_parse_columns,
    metavar="NAME=CHANNEL",
    help="What a column holds, such as `field1=ph`. Give it once for each.",
)
@click.option("--date-order", metavar="ORDER", help="day-first, month-first or year-first.")
@click.option(
    "--battery", metavar="TYPE", help="Such as lead_acid_12v; by default, by its voltage."
)
@click.option("--model", type=INPUT_FILE, metavar="FILE", help="One from `expert sensor train`.")
@kb_option
def command(
    paths: tuple[Path, ...],
    since: timedelta | datetime | None,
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
    battery: str | None,
    model: Path | None,
    kb_folder: Path | None,
) -> None:
    """Find problems in logger files, and their causes.

    PATH is a logger's file, or a folder of them. Low oxygen is told first, then equipment
    problems that are still going on, then those that have ended.

    \b
      expert scan logs/ --report report.html
      expert scan logs/ --since 24h --fail-on urgent,stale
    """
    from expert.files import refuse_overwriting, write_text
    from expert.sensors.store import load_model
    from expert.telemetry.loggers import draft_site
    from expert.telemetry.scanning import battery_types
    from expert.views.console import note

    output = None if output == Path("-") else output
    _check_outputs(output, format_name, report, flags, write_site)
    kb = open_kb(kb_folder)
    site, classifier = _site(site_file, battery, kb), load_model(model)
    loggers = read(paths, site, kb, columns, date_order)
    for target in (output, report, flags):
        refuse_overwriting(target, [*loggers.paths, site_file, model])
    _tell_what_was_read(loggers, everything)
    digest = examine(loggers, site, kb, since, classifier)

    # Files first: a reader of standard output, such as `head`, may end the run early.
    if write_site:
        write_text(write_site, draft_site(loggers, batteries=battery_types(kb)))
    if flags:
        _write_flags(digest, flags)
    if report:
        write_report(digest, loggers, report)
    _write_result(digest, loggers, output, format_name, everything)
    if written := [str(path) for path in (output, report, flags, write_site) if path]:
        note(f"Wrote {', '.join(written)}.")
    elif is_for_people(output, format_name) and not fail_on:
        note("\nFor plots and reasons, add --report report.html")
        if not site_file:
            note("For your own limits and names, start with --write-site site.yaml")
    if _fails(digest, fail_on):
        sys.exit(1)


def read(
    paths: Sequence[Path],
    site: "Site",
    kb: "KnowledgeBase",
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
) -> "Loggers":
    from expert.telemetry.loggers import read_loggers
    from expert.views.console import progress

    with progress("Reading") as advance:
        return read_loggers(
            paths,
            site=site,
            columns=columns,
            date_order=date_order,
            channels_file=kb.knowledge_file("channels.yaml"),
            progress=advance,
        )


def examine(
    loggers: "Loggers",
    site: "Site",
    kb: "KnowledgeBase",
    since: timedelta | datetime | None = None,
    model: "SensorModel | None" = None,
) -> "Digest":
    from expert.telemetry.scanning import scan
    from expert.views.console import progress
    from expert.views.scan_digest import Digest

    with progress("Scanning") as advance:
        found = scan(loggers.nodes, site=site, since=since, kb=kb, model=model, progress=advance)
    return Digest(found, kb, loggers.failures, datetime.now())


def write_report(digest: "Digest", loggers: "Loggers", path: Path) -> None:
    from expert.files import write_text
    from expert.views.report import report_page

    write_text(path, report_page(digest, loggers.account()))


def write_scan(digest: "Digest", path: Path | None) -> None:
    from expert.files import write_text
    from expert.telemetry.saved import scan_record

    text = json.dumps(scan_record(digest.scan, digest.unread), indent=2) + "\n"
    if path:
        write_text(path, text)
    else:
        click.echo(text, nl=False)


def _check_outputs(
    output: Path | None,
    format_name: str | None,
    report: Path | None,
    flags: Path | None,
    write_site: Path | None,
) -> None:
    """Refuse before the long work, not after it."""
    from expert.tables import output_format

    named = [path.resolve() for path in (output, report, flags, write_site) if path]
    for path in named:
        if named.count(path) > 1:
            raise ExpertError("Two outputs have this name.", mend="Rename one.", file=path)
    if write_site and write_site.exists():
        mend = "Use it with --site, or choose another name."
        raise ExpertError("This file exists, and was left as it is.", mend=mend, file=write_site)
    if report and report.suffix.lower() not in _PAGES:
        mend = "End its name with .html. For a PDF, print it from a browser."
        raise ExpertError("The report is a web page.", mend=mend, file=report)
    if flags == Path("-"):
        raise ExpertError("The flags need a file of their own.", mend="Write --flags flags.csv.")
    output_format(flags)
    if not _is_page(output, format_name):
        output_format(output, format_name)


def _is_page(output: Path | None, format_name: str | None) -> bool:
    return bool(output and not format_name and output.suffix.lower() in _PAGES)


def _site(path: Path | None, battery: str | None, kb: "KnowledgeBase") -> "Site":
    """`--battery` is for the nodes to which the site file gives no type."""
    from dataclasses import replace

    from expert.kb.model import fold
    from expert.telemetry.scanning import battery_types, read_site
    from expert.telemetry.site import NodeSettings, Site

    site = read_site(path, kb) if path else Site()
    if battery is None:
        return site
    if (kind := fold(battery)) not in (kinds := battery_types(kb)):
        raise ExpertError(f"Unknown battery type {battery!r}.", mend=suggest(battery, kinds))

    def with_battery(node: NodeSettings) -> NodeSettings:
        return replace(node, battery=node.battery or kind)

    nodes = {name: with_battery(node) for name, node in site.nodes.items()}
    return replace(site, defaults=with_battery(site.defaults), nodes=nodes)


def _tell_what_was_read(loggers: "Loggers", everything: bool) -> None:
    from expert.views.console import note

    lines = loggers.account()
    if len(lines) > _ACCOUNT_LINES and not everything:
        # The lines of detail are indented under those that name the files.
        lines = [line for line in lines if not line.startswith(" ")][:_ACCOUNT_LINES]
        lines.append("Add --all to see every file, and what was used, ignored and repaired.")
    note("\n".join([*lines, *(f"Not read: {failure}" for failure in loggers.failures), ""]))


def _write_flags(digest: "Digest", path: Path) -> None:
    from expert.tables import write_table
    from expert.views.console import progress
    from expert.views.scan_tables import flag_batches

    with progress("Writing flags") as advance:
        write_table(flag_batches(digest.scan, advance), path, trusted=["channel"])


def _write_result(
    digest: "Digest",
    loggers: "Loggers",
    output: Path | None,
    format_name: str | None,
    everything: bool,
) -> None:
    from expert.tables import output_format, write_table
    from expert.views.console import note, show
    from expert.views.scan import summary_view
    from expert.views.scan_tables import incident_table

    if is_for_people(output, format_name):
        show(summary_view(digest, everything=everything), output)
        return
    if output and _is_page(output, format_name):
        write_report(digest, loggers, output)
    elif output_format(output, format_name) != "json":
        write_table(incident_table(digest.scan), output, format_name=format_name)
    else:
        write_scan(digest, output)
    note("\n".join([digest.headline, *(f"Warning: {warning}" for warning in digest.warnings)]))


def _fails(digest: "Digest", fail_on: Collection[str]) -> bool:
    """A file that could not be read may hide anything, so it fails whatever was asked for."""
    if fail_on and digest.unread:
        return True
    if _STALE in fail_on and (digest.is_stale or digest.scan.unheard):
        return True
    tests = [test for word, test in _FAILS_ON.items() if word in fail_on]
    return any(test(incident) for test in tests for incident in digest.scan.incidents)
