"""Seconds, speed-up and efficiency against cores."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from . import phases
from .comparison import Comparison, Series
from .drawing import Figure, add_legend, add_title, canvas, counted, label_logarithms
from .folder import Folder

MARKERS = "os^Dv<>p*P"
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#aa4499", "#332288", "#b8860b", "#555555"]
IDEAL = {"linestyle": ":", "color": "0.4", "linewidth": 1.2}
CROWDED = {"linestyle": "", "color": "k", "marker": "x", "markersize": 12, "markeredgewidth": 0.8}
DIGITS_AN_AXIS = 38


def figures(*folders: Folder) -> Iterator[Figure]:
    comparison = Comparison(list(folders))
    kind = f"{'weak' if comparison.weak else 'strong'} scaling"
    title = ", ".join(
        [*comparison.shared("kernel"), kind, *comparison.shared("how", "points", "fixed")]
    )
    hows = " and ".join(sorted({series.traits["how"] for series in comparison.series}))
    spread = " Bars run from the slowest repeat to the fastest." * ("measured" in hows)
    baseline = _baseline(comparison)
    caption = f"Speed-up and efficiency, {hows}. {baseline}.{spread}"
    yield Figure("scaling", caption, _speedups(comparison, title, baseline))
    caption = f"Seconds to build and compute, {hows}.{spread}"
    yield Figure("seconds", caption, _seconds(comparison, title))
    yield phases.of_settings(comparison, title)


def _baseline(comparison: Comparison) -> str:
    cores = dict.fromkeys(counted(row["cores"], "core") for row in comparison.baselines)
    if len(comparison.baselines) > 1:
        return f"Baselines differ: each job has its own, on {' or '.join(cores)}"
    series = next(s for s in comparison.series if s.rows[0] is s.baseline)
    return f"Baseline: {comparison.label(series)}, on {next(iter(cores))}"


def _speedups(comparison: Comparison, *title: str) -> Any:
    figure, (speedup, efficiency) = canvas(2, width=9, height=3.4)
    for _, cores in _ideal_spans(comparison):
        speedup.plot(cores, cores / cores[0], **IDEAL)
    efficiency.axhline(100, **IDEAL)
    legend = _draw(speedup, comparison, "speedup")
    _draw(efficiency, comparison, "efficiency")
    speedup.set(yscale="log", ylabel="scaled speed-up" if comparison.weak else "speed-up")
    label_logarithms(speedup.yaxis)
    efficiency.set(ylabel="efficiency (%)", ylim=(0, max(110, efficiency.get_ylim()[1])))
    add_title(figure, *title)
    add_legend(figure, legend, handlelength=3.5)
    return figure


def _seconds(comparison: Comparison, title: str) -> Any:
    figure, axes = canvas(height=3.8)
    for seconds, cores in _ideal_spans(comparison):
        axes.plot(cores, [seconds] * 2 if comparison.weak else seconds * cores[0] / cores, **IDEAL)
    legend = _draw(axes, comparison, "seconds")
    axes.set(ylabel="seconds")
    low, high = axes.dataLim.intervaly
    if comparison.weak and high < 20 * low:
        axes.set_ylim(0, 1.08 * high)
    else:
        axes.set_yscale("log")
        label_logarithms(axes.yaxis)
    add_title(figure, title)
    add_legend(figure, legend, handlelength=3.5)
    return figure


def _ideal_spans(comparison: Comparison) -> Iterator[tuple[float, Any]]:
    """Each baseline's seconds, with its cores and the most that are held against it."""
    for row in comparison.baselines:
        most = max(s.rows[-1]["cores"] for s in comparison.series if s.baseline is row)
        yield row["seconds"], np.array([row["cores"], most])


def _draw(axes: Any, comparison: Comparison, key: str) -> list[Any]:
    """Gives the entries of the legend."""
    legend = []
    for series, style in zip(comparison.series, _styles(comparison)):
        cores, values, seconds, fastest, slowest, crowded = (
            np.array([row[name] for row in series.rows])
            for name in ["cores", key, "seconds", "fastest_seconds", "slowest_seconds"]
            + ["oversubscribed"]
        )
        ends = [fastest, slowest] if key == "seconds" else values * seconds / [slowest, fastest]
        bars = None if series.sweep.predicted else np.abs(ends - values)
        axes.errorbar(cores, values, bars, capsize=2, elinewidth=0.8, **style)
        axes.plot(cores[crowded], values[crowded], **CROWDED)
        legend.append(Line2D([], [], label=comparison.label(series), **style))
    rows = [row for series in comparison.series for row in series.rows]
    axes.set(xscale="log", xlabel="cores (ranks × threads)")
    ticks = _spaced(sorted({row["cores"] for row in rows}))
    axes.set_xticks(ticks, [f"{tick:,.0f}" for tick in ticks])
    axes.set_xticks([], minor=True)
    axes.grid(color="0.92")
    legend.append(Line2D([], [], label="ideal", **IDEAL))
    if any(row["oversubscribed"] for row in rows):
        legend.append(Line2D([], [], label="oversubscribed", **CROWDED))
    return legend


def _spaced(cores: list[float]) -> list[float]:
    """Leaves out those whose labels would run together."""
    share = (len(f"{cores[-1]:,.0f}") + 1) / DIGITS_AN_AXIS
    least_step = (cores[-1] / cores[0]) ** share
    kept = cores[-1:]
    for count in reversed(cores[:-1]):
        if count * least_step < kept[-1]:
            kept.append(count)
    return kept[::-1]


def _styles(comparison: Comparison) -> Iterator[dict[str, Any]]:
    """A prediction has the shape of its measurement, but open, and so large that both show."""

    def name(series: Series) -> str:
        return comparison.label(series, without="how")

    names = list(dict.fromkeys(map(name, comparison.series)))
    for series in comparison.series:
        number = names.index(name(series))
        style = {"color": COLOURS[number % len(COLOURS)], "linewidth": 1.2, "markersize": 5}
        style["zorder"] = 3 - number / len(names)  # A square would hide the disc before it.
        if series.sweep.predicted:
            style.update(linestyle="--", markerfacecolor="none", markersize=8)
        if number < len(MARKERS):
            yield {**style, "marker": MARKERS[number]}
        else:
            digits = TextPath((0, 0), str(number + 1 - len(MARKERS)))
            middle = digits.get_extents().get_points().mean(axis=0)
            centred = digits.transformed(Affine2D().translate(*-middle))
            yield {**style, "marker": centred, "markersize": 10, "markeredgewidth": 0.5}
