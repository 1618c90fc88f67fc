"""A scan as one web page that needs no network and runs no script."""

from expert.views.report.page import report_page

__all__ = ["report_page"]
