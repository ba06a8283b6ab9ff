"""What all figures share: a canvas, logarithmic axes, and a legend that covers nothing."""

import textwrap
from dataclasses import dataclass
from typing import Any

import matplotlib
import matplotlib.figure
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.ticker import LogLocator

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # A dollar sign in a user's text starts no formula.
        "font.size": 10,
        "hatch.linewidth": 0.6,
        "pdf.fonttype": 42,  # TrueType, as publishers refuse Type 3.
    }
)
LETTERS_AN_INCH = 10


@dataclass
class Figure:
    name: str
    caption: str
    canvas: Any


def canvas(
    columns: int = 1, width: float = 7, height: float = 4.2, rows: int = 1
) -> tuple[Any, Any]:
    figure = matplotlib.figure.Figure(figsize=(width, height), layout="constrained")
    FigureCanvasAgg(figure)
    return figure, figure.subplots(rows, columns)


def cluster_colours(labels: Any) -> Any:
    """The same in every figure. Grey is left for noise."""
    colours = np.array([to_rgb(f"C{i}") for i in [0, 1, 2, 3, 4, 5, 6, 8, 9]])
    return np.r_[colours, (colours + 1) / 2][labels % 18]


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'s' * (number != 1)}"


def label_logarithms(axis: Any) -> None:
    """Call it once the data are drawn. The usual labels are formulas."""
    low, high = sorted(axis.get_view_interval())
    if high < 300 * low:
        steps = (1, 2, 5) if high > 8 * low else (1, 1.5, 2, 3, 5, 7)
        axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def add_title(figure: Any, *lines: str) -> None:
    letters = int(LETTERS_AN_INCH * figure.get_figwidth())
    wrapped = [part for line in lines for part in textwrap.wrap(line, letters)]
    figure.suptitle("\n".join(wrapped), fontsize=11)
    figure.set_figheight(figure.get_figheight() + 0.18 * len(wrapped))


def add_legend(figure: Any, handles: list[Any], **style: Any) -> None:
    """Call it last. The figure grows by a strip at its foot, which holds the legend alone."""
    width, height = figure.get_size_inches()
    labels = [textwrap.fill(handle.get_label(), int(LETTERS_AN_INCH * width)) for handle in handles]
    for rows in range(1, len(handles) + 1):
        columns = -(-len(handles) // rows)
        legend = figure.legend(
            handles, labels, loc="lower center", ncol=columns, frameon=False, **style
        )
        across, up = legend.get_window_extent().size / figure.dpi + 0.15
        if across <= width or columns == 1:
            break
        legend.remove()
    figure.set_size_inches(max(width, across), height + up)
    figure.get_layout_engine().set(rect=(0, up / (height + up), 1, height / (height + up)))
