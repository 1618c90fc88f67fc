"""Read and write tabular files."""

from expert.tables.numbers import to_numbers
from expert.tables.opening import STDIN, open_table, open_tables
from expert.tables.table import NoTable, Table
from expert.tables.writing import output_format, write_table

__all__ = [
    "STDIN",
    "NoTable",
    "Table",
    "open_table",
    "open_tables",
    "output_format",
    "to_numbers",
    "write_table",
]
