"""The figures of each kernel's result."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from .drawing import Figure, canvas, label_logarithms
from .folder import Array, Folder

MOST_POINTS = 150_000
MOST_EDGES = 20_000
# The result that colours a kernel's map: its last column.
MAPPED = {
    "knn": ("distances", "distance to the last neighbour"),
    "range": ("counts", "neighbours"),
    "kde": ("log_density", "log density"),
    "gravity": ("potentials", "potential"),
}


def figures(folder: Folder) -> Iterator[Figure]:
    if folder.kernel == "pairs":
        yield from _pairs(folder)
        return
    if folder.has("energy"):
        figure, axes = canvas()
        axes.plot(folder.result("energy"))
        axes.set(xlabel="step", ylabel="total energy")
        yield Figure("energy", "The energy after each step.", figure)
    points = folder.points()
    if points is None or len(points) == 0:
        return
    figure, axes = canvas(height=5.5)
    if folder.kernel == "emst":
        caption = _tree(axes, points, folder.result("edges").astype(np.int64), folder)
    else:
        caption = _map(axes, points, folder)
    names = ["longitude", "latitude"] if folder.options.get("sphere") else ["x", "y"]
    axes.set(xlabel=names[0], ylabel=names[1] if points.shape[1] > 1 else "row")
    axes.set_aspect("equal" if points.shape[1] > 1 else "auto", adjustable="datalim")
    yield Figure("result", caption, figure)


def _plane(points: Array, rows: Array) -> Array:
    return points[rows, :2] if points.shape[1] > 1 else np.column_stack([points[rows], rows])


def _map(axes: Any, points: Array, folder: Folder) -> str:
    rows = np.arange(0, len(points), len(points) // MOST_POINTS + 1)
    x, y = _plane(points, rows).T
    dots = {"s": float(np.clip(4e4 / len(rows), 0.6, 16)), "linewidths": 0, "rasterized": True}
    shown = f"{len(rows)} of {len(points)} points, along the first two axes"
    if folder.has("labels"):
        labels = folder.result("labels")[:, 0].astype(np.int64)
        sizes = np.bincount(labels + 1)
        sizes[0] = 0
        alone = sizes[labels[rows] + 1] < 2
        axes.scatter(x[alone], y[alone], color="0.8", **dots)
        axes.scatter(x[~alone], y[~alone], c=labels[rows][~alone] % 20, cmap="tab20", **dots)
        return f"The {len(sizes) - 1} clusters, with noise and lone points in grey: {shown}."
    if folder.kernel not in MAPPED:
        axes.scatter(x, y, **dots)
        return f"{shown}."
    name, meaning = MAPPED[folder.kernel]
    values = folder.result(name)[rows, -1]
    finite = np.isfinite(values)
    axes.scatter(x[~finite], y[~finite], color="0.8", **dots)
    if finite.any():
        low, high = np.percentile(values[finite], [1, 99])
        drawn = axes.scatter(x[finite], y[finite], c=values[finite], vmin=low, vmax=high, **dots)
        axes.figure.colorbar(drawn, label=meaning, extend="both")
    return f"The {meaning} of {shown}."


def _tree(axes: Any, points: Array, edges: Array, folder: Folder) -> str:
    total = len(edges)
    if total > MOST_EDGES:
        middle = np.median(points[:: len(points) // MOST_POINTS + 1], axis=0)
        reach = np.abs(points[edges[:, 0]] - middle).max(axis=1)
        edges = edges[np.argpartition(reach, MOST_EDGES)[:MOST_EDGES]]
    lines = np.stack([_plane(points, edges[:, 0]), _plane(points, edges[:, 1])], axis=1)
    if box := folder.options.get("box"):
        sides = np.resize([float(side) or np.inf for side in box.split(",")], points.shape[1])
        lines = lines[(np.abs(points[edges[:, 0]] - points[edges[:, 1]]) <= sides / 2).all(axis=1)]
    axes.add_collection(LineCollection(lines, linewidths=0.5, rasterized=True))
    axes.autoscale()
    return f"The spanning tree: {len(lines)} of {total} edges, along the first two axes."


def _pairs(folder: Folder) -> Iterator[Figure]:
    edges = folder.result("bin_edges")[:, 0]
    logarithmic = edges[0] > 0 and edges[-1] > 10 * edges[0]
    middles = np.sqrt(edges[:-1] * edges[1:]) if logarithmic else (edges[:-1] + edges[1:]) / 2
    for name, label in [("counts", "pairs"), ("xi", "ξ(r)")]:
        if not folder.has(name):
            continue
        values = folder.result(name)[:, 0]
        figure, axes = canvas()
        axes.plot(middles, values, "o-")
        axes.set(xlabel="r (degrees)" if folder.options.get("sphere") else "r", ylabel=label)
        if logarithmic:
            axes.set_xscale("log")
            label_logarithms(axes.xaxis)
        if (values > 0).all() and values.max() > 30 * values.min():
            axes.set_yscale("log")
            label_logarithms(axes.yaxis)
        yield Figure(name, f"The {label} in each bin of distance.", figure)
