"""Nodes, edges and outlines at fixed places, written as DOT. Lengths are points; y runs down."""

import json
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from expert.views.diagram.graphviz import run_graphviz

Point = tuple[float, float]
Size = tuple[float, float]

INK = "#22303c"
FONT = "Helvetica"
_UNSEEN = "shape=point, style=invis, width=0"


class Words(NamedTuple):
    """Text that is already broken into lines."""

    text: str
    size: float = 10.5
    is_bold: bool = False
    is_flush_left: bool = False


class Pen(NamedTuple):
    fill: str
    line: str = INK
    width: float = 1.0
    text: str = INK
    is_dashed: bool = False


NO_PEN = Pen("transparent", "transparent", 0)


class Canvas:
    """Graphviz has no gate shapes, so outlines go into the graph's `_background`, as xdot."""

    def __init__(self) -> None:
        self._statements: list[str] = []
        self._background: list[str] = []

    def node(
        self, shape: str, centre: Point, size: Size, words: Words, pen: Pen = NO_PEN, **more: object
    ) -> str:
        name = f"n{len(self._statements)}"
        style = "filled,dashed" if pen.is_dashed else "filled"
        attributes = {
            **_lettering(words),
            "shape": shape,
            "pos": _points([centre]),
            "width": f"{size[0] / 72:.4f}",
            "height": f"{size[1] / 72:.4f}",
            "fontcolor": pen.text,
        }
        if pen.width:
            attributes.update(style=style, fillcolor=pen.fill, color=pen.line, penwidth=pen.width)
        self._statements.append(f"{name} [{_listed(attributes | more)}]")
        return name

    def edge(self, tail: str, head: str, corners: Sequence[Point]) -> None:
        self._statements.append(f'{tail} -> {head} [pos="{_points(straight(corners))}"]')

    def outline(self, curve: Sequence[Point], pen: Pen) -> None:
        """A Bézier curve, behind every node and edge."""
        self._background.append(_xdot(curve, pen))

    def highlight(self, curve: Sequence[Point], pen: Pen) -> None:
        """A Bézier curve, behind even the outlines."""
        self._background.insert(0, _xdot(curve, pen))

    def dot(self, size: Size, **more: object) -> str:
        graph = {
            "layout": "nop2",
            "notranslate": "true",
            "pad": 0,
            "margin": 0,
            "outputorder": "edgesfirst",
            **more,
        }
        # Older releases of Graphviz read only short strings, and join them at a plus sign.
        background = '\n    + "'.join(f'{operation} "' for operation in self._background) or '"'
        return "\n  ".join(
            [
                "digraph tree {",
                f"graph [{_listed(graph)}]",
                f'graph [_background="{background}]',
                "node [fixedsize=shape, margin=0]",
                f'edge [dir=none, color="{INK}", penwidth=0.9]',
                # Graphviz crops to the nodes, so two unseen ones hold the margins open.
                f'top_left [{_UNSEEN}, pos="0,0"]',
                f'bottom_right [{_UNSEEN}, pos="{_points([size])}"]',
                "\n  ".join(self._statements) + "\n}\n",
            ]
        )


def straight(corners: Sequence[Point]) -> list[Point]:
    """A line through the corners, as a Bézier curve."""
    return [corners[0], *(point for start, end in pairwise(corners) for point in (start, end, end))]


def measure(texts: Iterable[Words]) -> dict[Words, Size]:
    """The room that each text takes in the fonts that will draw it."""
    distinct = list(dict.fromkeys(texts))
    nodes = (f"n{number} [{_listed(_lettering(words))}]" for number, words in enumerate(distinct))
    source = f'graph {{ node [shape=plain, pos="0,0"] {" ".join(nodes)} }}'
    boxes = json.loads(run_graphviz(source, "json0"))["objects"]
    sizes = ((72 * float(box["width"]), 72 * float(box["height"])) for box in boxes)
    return dict(zip(distinct, sizes, strict=True))


def _xdot(curve: Sequence[Point], pen: Pen) -> str:
    is_filled = pen.fill != NO_PEN.fill
    style = "dashed" if pen.is_dashed else "solid"
    settings = [("S", f"{style},setlinewidth({pen.width})"), ("c", pen.line)]
    settings += [("C", pen.fill)] * is_filled
    tools = " ".join(f"{operation} {len(value)} -{value}" for operation, value in settings)
    return f"{tools} {'b' if is_filled else 'B'} {len(curve)} {_points(curve, ' ')}"


def _lettering(words: Words) -> dict[str, object]:
    # In a label, Graphviz reads both backslash escapes and HTML entities.
    literal = words.text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    ending = "\\l" if words.is_flush_left else "\\n"
    return {
        "label": "".join(line + ending for line in literal.splitlines()),
        "fontname": f"{FONT}-Bold" if words.is_bold else FONT,
        "fontsize": words.size,
    }


def _listed(attributes: dict[str, object]) -> str:
    return ", ".join(f'{name}="{value}"' for name, value in attributes.items())


def _points(points: Iterable[Point], separator: str = ",") -> str:
    return " ".join(f"{x:.1f}{separator}{-y:.1f}" for x, y in points)
