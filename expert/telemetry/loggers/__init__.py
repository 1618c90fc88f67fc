"""Logger files, as farms have them, turned into each node's readings."""

from expert.telemetry.loggers.account import FileAccount, Loggers
from expert.telemetry.loggers.draft import draft_site
from expert.telemetry.loggers.reading import read_loggers
from expert.telemetry.loggers.rows import Rows, read_rows

__all__ = ["FileAccount", "Loggers", "Rows", "draft_site", "read_loggers", "read_rows"]
