"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from expert.kb import KnowledgeBase

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT_FILE_OR_STDIN = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)

kb_option = click.option(
    "--kb",
    "kb_folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Use this knowledge base, made by `expert init`.",
)
output_option = click.option(
    "-o",
    "--output",
    type=OUTPUT_FILE,
    metavar="PATH",
    help="Write here; the extension sets the format.",
)
format_option = click.option(
    "--format",
    "format_name",
    type=click.Choice(["table", "csv", "json"], case_sensitive=False),
    help="Output format, whatever the extension.",
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    show_default=True,
    help="The same seed gives the same result.",
)
symptom_option = click.option(
    "-s",
    "--symptom",
    "symptom_arguments",
    multiple=True,
    metavar="NAME[=LEVEL]",
    help="Something seen, such as `-s offline` or `-s X3=low`. Give it once for each.",
)


def open_kb(folder: Path | None, *, learning: bool = True) -> "KnowledgeBase":
    """The base that `--kb` chose, with the priors that the user's cases teach.

    Gaps in it, and cases that cannot be read, are pointed out but do not stop the work.
    """
    from expert.cases import CaseBook, learn
    from expert.cases.learning import RECENT
    from expert.errors import ExpertError
    from expert.kb import load_kb
    from expert.views.console import note

    kb = load_kb(folder)
    for gap in kb.gaps:
        note(str(gap))
    try:
        return learn(kb, CaseBook(kb, patience=2).cases(RECENT)) if learning else kb
    except (ExpertError, OSError) as error:
        note(f"Going on without the confirmed cases. {error}")
        return kb


def is_for_people(output: Path | None, format_name: str | None) -> bool:
    """Whether to lay the result out for reading, rather than write it as data."""
    if format_name:
        return format_name == "table"
    return output is None or output.suffix.lower() == ".txt"
