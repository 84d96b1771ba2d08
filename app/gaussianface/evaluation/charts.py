"""Line charts as inline SVG."""

from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777")
LEFT = 62  # This and the next three are the plot's edges, in pixels.
RIGHT = 440
TOP = 12
BOTTOM = 272


class Axis(NamedTuple):
    label: str
    ticks: Sequence[float]
    """Rising; the first and the last bound the axis."""
    warp: Callable[[Floats], Floats] = np.asarray
    """The axis's scale, such as the probit for a DET curve."""

    def place(self, values: Floats | float, start: float, end: float) -> Floats:
        """Where values lie in the picture, if the axis runs from pixel `start` to `end`."""
        ends = np.array([self.ticks[0], self.ticks[-1]])
        return np.asarray(
            np.interp(self.warp(np.clip(values, *ends)), self.warp(ends), [start, end])
        )


def line_chart(title: str, x: Axis, y: Axis, lines: Mapping[str, tuple[Floats, Floats]]) -> str:
    """An HTML figure with one line for each name's (x values, y values)."""
    marks = []
    for tick in x.ticks:
        at = f"{x.place(tick, LEFT, RIGHT):.1f}"
        marks.append(f'<path d="M{at} {TOP}V{BOTTOM}"/><text x="{at}" y="288">{tick:g}</text>')
    for tick in y.ticks:
        at = f"{y.place(tick, BOTTOM, TOP):.1f}"
        marks.append(
            f'<path d="M{LEFT} {at}H{RIGHT}"/><text x="40" y="{at}" dy="4">{tick:g}</text>'
        )
    legend = []
    for (name, (xs, ys)), colour in zip(lines.items(), COLOURS, strict=False):
        places = zip(x.place(xs, LEFT, RIGHT), y.place(ys, BOTTOM, TOP), strict=True)
        points = " ".join(f"{across:.1f},{down:.1f}" for across, down in places)
        marks.append(f'<polyline stroke="{colour}" points="{points}"/>')
        legend.append(f'<span><b style="color:{colour}">━</b> {escape(name)}</span>')
    return (
        f"<figure><figcaption>{escape(title)}</figcaption>"
        f'<svg viewBox="0 0 465 315" role="img" aria-label="{escape(title)}">{"".join(marks)}'
        f'<text x="250" y="308">{escape(x.label)}</text>'
        f'<text transform="translate(11 142) rotate(-90)">{escape(y.label)}</text></svg>'
        f"{' '.join(legend)}</figure>"
    )
