import click

from expert.cli.cases import editing, suggesting, transfer


@click.group("cases")
def command() -> None:
    """Record what faults turned out to be, and learn from them.

    `ask`, `diagnose` and `scan` use the cases to put likelier faults and questions first.
    """


for subcommand in (
    editing.add,
    editing.list_cases,
    editing.correct,
    editing.remove,
    editing.rename,
    transfer.export,
    transfer.import_cases,
    suggesting.suggest,
):
    command.add_command(subcommand)
