"""What the notebooks share: their size, and the look of their tables and plots."""

import os

import matplotlib as mpl
import polars as pl
from IPython.display import Markdown

QUICK = bool(os.environ.get("EXPERT_QUICK_NOTEBOOKS"))
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#8a939b"

mpl.rcParams.update(
    {
        "axes.prop_cycle": mpl.cycler(
            color=[BLUE, ORANGE, "#009e73", "#cc79a7", "#e6ab02", "#56b4e9", "#222222"]
        ),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlelocation": "left",
        "axes.titlesize": 11,
        "date.converter": "concise",
        "figure.constrained_layout.use": True,
        "figure.dpi": 80,
        "figure.figsize": (9, 3.2),
        "legend.frameon": False,
    }
)


def table(rows, decimals=2):
    """A frame, or a list of dicts, in full and as Markdown."""
    frame = pl.DataFrame(rows)

    def text(cell):
        return "" if cell is None else f"{cell:.{decimals}f}" if type(cell) is float else str(cell)

    rule = ["--:" if kind.is_numeric() else ":--" for kind in frame.dtypes]
    lines = [frame.columns, rule, *(map(text, row) for row in frame.rows())]
    return Markdown("\n".join(f"| {' | '.join(line)} |" for line in lines))
