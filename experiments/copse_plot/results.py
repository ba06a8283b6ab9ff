"""The figures of each kernel's result."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from . import correlations, mass_function
from .drawing import Figure, canvas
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
        yield from correlations.of_pairs(folder)
        return
    if folder.kernel == "triples":
        yield from correlations.of_triples(folder)
        return
    if folder.kernel == "fof":
        yield from mass_function.figures(folder)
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
    on_sphere = folder.options.get("sphere")
    names = ["longitude", "latitude"] if on_sphere else [folder.with_unit(name) for name in "xy"]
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
        label = folder.with_unit(meaning) if name == "distances" else meaning
        axes.figure.colorbar(drawn, label=label, extend="both")
    return f"The {meaning} of {shown}."


def _tree(axes: Any, points: Array, edges: Array, folder: Folder) -> str:
    total = len(edges)
    if total > MOST_EDGES:
        middle = np.median(points[:: len(points) // MOST_POINTS + 1], axis=0)
        reach = np.abs(points[edges[:, 0]] - middle).max(axis=1)
        edges = edges[np.argpartition(reach, MOST_EDGES)[:MOST_EDGES]]
    lines = np.stack([_plane(points, edges[:, 0]), _plane(points, edges[:, 1])], axis=1)
    on_sphere = folder.options.get("sphere")
    sides = np.array([360, 0]) if on_sphere else folder.box_sides(points.shape[1])
    wraps = (sides > 0) & (np.abs(points[edges[:, 0]] - points[edges[:, 1]]) > sides / 2)
    lines = lines[~wraps.any(axis=1)]
    axes.add_collection(LineCollection(lines, linewidths=0.5, rasterized=True))
    axes.autoscale()
    return f"The spanning tree: {len(lines)} of {total} edges, along the first two axes."
