"""The `expert` command: finds the subcommand, and turns mistakes into exit code 2."""

import os
import sys
from importlib import import_module
from typing import cast

import click

from expert.errors import ExpertError

# Each lives in `expert.cli.<name>` as `command`, and is imported only when it is used.
COMMANDS = [
    "demo",
    "ask",
    "scan",
    "diagnose",
    "draw",
    "rules",
    "check",
    "init",
    "train",
    "analyze",
    "cases",
    "sensor",
]


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return cast(click.Command, import_module(f"expert.cli.{cmd_name}").command)

    def invoke(self, ctx: click.Context) -> object:
        from expert.views.console import show_error

        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # The reader, such as `head`, has had enough. Python would complain as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        except KeyboardInterrupt:
            click.echo("\nStopped.", err=True)
            ctx.exit(130)
        except ExpertError as error:
            show_error(error)
        except OSError as error:
            show_error(ExpertError(f"{error.strerror or error}.", file=error.filename))
        raise SystemExit(2)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pond-expert")
def cli() -> None:
    """Find out what broke in a pond's sensor node, why, and what to do.

    New here? Run `expert demo`. Standing by the pond? Run `expert ask`.
    """


def main() -> None:
    cli(prog_name="expert")
