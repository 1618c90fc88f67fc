from pathlib import Path

import click

from expert.cli.options import format_option, is_for_people, kb_option, open_kb, output_option


@click.command("rules")
@kb_option
@output_option
@format_option
def command(kb_folder: Path | None, output: Path | None, format_name: str | None) -> None:
    """Show the IF-THEN rules and the membership tables.

    As CSV or JSON, there is a row for each rule, with the membership that it asks of each symptom.
    """
    from expert.views.console import show
    from expert.views.knowledge import rule_records, rules_view

    kb = open_kb(kb_folder, learning=False)
    if is_for_people(output, format_name):
        show(rules_view(kb), output)
        return
    import polars as pl

    from expert.tables import write_table

    write_table(
        pl.DataFrame(rule_records(kb), infer_schema_length=None), output, format_name=format_name
    )
