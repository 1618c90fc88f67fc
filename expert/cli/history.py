"""`expert history`: export the service's readings, or back up its data folder."""

from pathlib import Path

import click

from expert.cli.options import data_option, kb_option, open_context
lazy from expert.live.export import back_up, exported, exported_rounds
lazy from expert.tables.writing import output_format, write_table
lazy from expert.views.console import printable


@click.group("history")
def command() -> None:
    """Export or back up what `expert serve` has stored. It may be running."""


@command.command("export")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A .csv or .parquet file; by default, CSV goes to standard output.",
)
@click.option("--rounds", is_flag=True, help="Write the handheld rounds, for `scan --handheld`.")
@data_option
@kb_option
def export(output: Path | None, rounds: bool, data_dir: Path, kb_folder: Path | None) -> None:
    """Write every reading as a table, which `expert scan` reads back."""
    if rounds:
        write_table([exported_rounds(data_dir)], output)
        return
    vocabulary = open_context(kb_folder).kb.vocabulary
    as_text = output_format(output) in ("csv", "tsv")
    write_table(exported(data_dir, vocabulary, as_text=as_text), output)


@command.command("backup")
@click.argument("target", type=click.Path(path_type=Path), metavar="NEW_FOLDER")
@data_option
def backup(target: Path, data_dir: Path) -> None:
    """Copy the history, the ledger and the keys. To restore, give the copy to `--data`."""
    files = back_up(data_dir, target)
    click.echo(printable(f"Copied {', '.join(file.name for file in files)} to {target}."))
