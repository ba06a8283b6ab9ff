"""Where the time goes: over the settings of an experiment, or the ranks of one run."""

import textwrap
from collections.abc import Iterator

import numpy as np

from .comparison import Comparison
from .drawing import Figure, add_legend, add_title, canvas
from .folder import Folder, PlotError

# They differ in lightness and hatching too, for black and white.
STYLES = {
    "build": {"facecolor": "#1f5fa0"},
    "in grains": {"facecolor": "#8fd08f"},
    "idle in passes": {"facecolor": "#e8766d", "hatch": "////"},
    "between passes": {"facecolor": "0.95"},
}
OUTLINE = {"edgecolor": "k", "linewidth": 0.4}


def of_settings(comparison: Comparison, title: str) -> Figure:
    rows = [row for series in comparison.series for row in series.rows]
    headings: dict[float, str] = {}
    places: list[float] = []
    for series in comparison.series:
        heading = textwrap.fill(comparison.label(series), 60)
        top = (places[-1] if places else 0) + 1.3 + 0.8 * heading.count("\n")
        headings[top] = heading
        places += [top + 1 + number for number in range(len(series.rows))]
    figure, axes = canvas(height=0.7 + 0.22 * places[-1])
    for top, heading in headings.items():
        axes.text(0.01, top + 0.45, heading, va="bottom", transform=axes.get_yaxis_transform())
    keys = ["build_seconds", "busy_seconds", "idle_seconds"]
    parts = np.array([[row[key] for key in keys] for row in rows])
    rest = np.maximum([row["seconds"] for row in rows] - parts.sum(axis=1), 0)
    weights = [[1 if comparison.weak else row["cores"]] for row in rows]
    parts = np.column_stack([parts, rest]) * weights
    legend = [
        axes.barh(places, part, left=end - part, label=name, **style, **OUTLINE)
        for (name, style), part, end in zip(STYLES.items(), parts.T, parts.cumsum(axis=1).T)
    ]
    names = [
        "oversubscribed, " * row["oversubscribed"] + f"{row['ranks']:,.0f} × {row['threads']:g}"
        for row in rows
    ]
    axes.set_yticks(places, names)
    axes.set(ylabel="ranks × threads")
    axes.set(xlim=(0, 1.03 * parts.sum(axis=1).max()), ylim=(places[-1] + 0.8, 0.5))
    axes.set(xlabel="seconds" if comparison.weak else "seconds × ranks × threads")
    add_title(figure, title)
    add_legend(figure, legend)
    caption = "Time by phase. Ideally the bars of one job are equally long."
    return Figure("phases", caption, figure)


def of_one_run(folder: Folder) -> Iterator[Figure]:
    if "seconds" not in folder.report or "ranks" not in folder.report:
        raise PlotError(f"{folder.path}/report.json is not as Copse wrote it")
    figure, (phases, ranks) = canvas(2, width=9, height=3)
    seconds = folder.report["seconds"]
    phases.barh(list(seconds)[::-1], list(seconds.values())[::-1], color="0.5")
    phases.set(xlabel="seconds, on the slowest rank")
    busy, idle = (
        np.array([rank[key] for rank in folder.report["ranks"]])
        for key in ["busy_seconds", "idle_seconds"]
    )
    edges = np.arange(len(busy) + 1) - 0.5
    legend = [
        ranks.stairs(top, edges, fill=True, label=name, **STYLES[name], **OUTLINE)
        for name, top in [("idle in passes", busy + idle), ("in grains", busy)]
    ]
    ranks.set(xlabel="rank", ylabel="seconds")
    ranks.locator_params(axis="x", integer=True, min_n_ticks=1)
    add_legend(figure, legend[::-1])
    yield Figure("phases", "Time by phase, and each rank's time in the passes.", figure)
