"""Options that the sensor commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from expert.cli.options import column_option, date_order_option, kb_option

Command = TypeVar("Command", bound=Callable[..., Any])


def comma_separated(_: object, __: object, texts: tuple[str, ...]) -> tuple[str, ...]:
    """`--fault bias,drift` is `--fault bias --fault drift`."""
    words = (word.strip().casefold().replace("-", "_") for t in texts for word in t.split(","))
    return tuple(dict.fromkeys(filter(None, words)))


def reading_options(command: Command) -> Command:
    """How to read a logger file. They arrive as keywords that `Logfile.read` takes."""
    return column_option(date_order_option(kb_option(command)))


device_option = click.option(
    "--device",
    type=click.Choice(["cpu", "cuda", "torch-cpu"], case_sensitive=False),
    default="cpu",
    show_default=True,
    help="Where to compute. All but `cpu` need torch.",
)
