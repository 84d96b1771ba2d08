"""Line charts as inline SVG."""

import io
import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

from matplotlib import rc_context
from matplotlib.figure import Figure
from scipy.special import ndtr, ndtri

from gaussianface.arrays import Floats


class Axis(NamedTuple):
    label: str
    ticks: Sequence[float]
    """Rising; the first and the last bound the axis."""
    probit: bool = False


def line_chart(title: str, x: Axis, y: Axis, lines: Mapping[str, tuple[Floats, Floats]]) -> str:
    """An HTML figure with one line for each name's (x values, y values)."""
    figure = Figure(figsize=(4.8, 3.3), layout="constrained")
    axes = figure.subplots()
    for name, axis in {"x": x, "y": y}.items():
        if axis.probit:
            getattr(axes, f"set_{name}scale")("function", functions=(ndtri, ndtr))
        axes.set(**{f"{name}label": axis.label, f"{name}lim": (axis.ticks[0], axis.ticks[-1])})
        getattr(axes, f"set_{name}ticks")(axis.ticks, [f"{tick:g}" for tick in axis.ticks])
    for name, (xs, ys) in lines.items():
        inside = xs.clip(x.ticks[0], x.ticks[-1]), ys.clip(y.ticks[0], y.ticks[-1])
        axes.plot(*inside, label=name, clip_on=False, zorder=3)  # Visible along the frame too.
    axes.grid()
    axes.legend()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": title}):
        figure.savefig(svg := io.StringIO(), format="svg")
    # Inline SVG needs no prologue, namespaces or metadata, which hold web addresses.
    inline = re.sub(r'(?s)^.*?(?=<svg)| xmlns\S*"|<metadata>.*</metadata>', "", svg.getvalue())
    return f"<figure><figcaption>{escape(title)}</figcaption>{inline}</figure>"
