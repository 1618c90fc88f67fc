"""Fault trees as pictures and as text."""

from expert.views.diagram.outline import Outline, file_outline, overview_outline, tree_outline
from expert.views.diagram.render import inline_svg, render
from expert.views.diagram.text import text_view

__all__ = [
    "Outline",
    "file_outline",
    "inline_svg",
    "overview_outline",
    "render",
    "text_view",
    "tree_outline",
]
