"""The figures of each kernel's result."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from . import clustering, correlations, mass_function
from .drawing import Figure, canvas, cluster_colours
from .folder import Array, Folder
from .projection import Projection

MOST_POINTS = 150_000
MOST_EDGES = 20_000
# The result that colours a kernel's map: its last column.
MAPPED = {
    "knn": ("distances", "distance to the last neighbour"),
    "range": ("counts", "neighbours"),
    "kde": ("log_density", "log density"),
    "gravity": ("potentials", "potential"),
    "normals": ("curvature", "curvature"),
    "outliers": ("scores", "outlier score"),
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
    if folder.kernel == "knn":
        yield from clustering.k_distance(folder)
    if folder.has("condensed_tree"):
        yield from clustering.condensed_tree(folder)
    if folder.has("energy"):
        figure, axes = canvas()
        axes.plot(folder.result("energy"))
        axes.set(xlabel="step", ylabel="total energy")
        yield Figure("energy", "The energy after each step.", figure)
    points = folder.points()
    if points is None:
        return
    rows = np.arange(0, len(points), len(points) // MOST_POINTS + 1)
    rows = rows[np.isfinite(points[rows]).all(axis=1)]
    if len(rows) == 0:
        return
    view = Projection(points, rows, folder)
    figure, axes = canvas(height=5.5)
    if folder.kernel == "emst":
        caption = _tree(axes, view, folder.result("edges").astype(np.int64), folder)
    else:
        caption = _map(axes, view, rows, folder)
    yield Figure("result", caption + view.frame(axes), figure)


def _map(axes: Any, view: Projection, rows: Array, folder: Folder) -> str:
    x, y = view.of(rows).T
    dots = {"s": float(np.clip(4e4 / len(rows), 0.6, 16)), "linewidths": 0, "rasterized": True}
    shown = f"{len(rows)} of {len(view.points)} points, {view.along}"
    if folder.has("labels"):
        name = "query_labels" if folder.has("query_labels") else "labels"
        labels = folder.result(name)[:, 0].astype(np.int64)
        sizes = np.bincount(folder.result("labels")[:, 0].astype(np.int64) + 1, minlength=1)
        sizes[0] = 0
        alone = sizes[labels[rows] + 1] < 2
        axes.scatter(x[alone], y[alone], color="0.8", **dots)
        axes.scatter(x[~alone], y[~alone], c=cluster_colours(labels[rows][~alone]), **dots)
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
    if folder.has("outlier"):
        flagged = folder.result("outlier")[rows, 0] == 1
        axes.scatter(x[flagged], y[flagged], color="tab:red", **dots)
        shown += ". Outliers are red"
    return f"The {meaning} of {shown}."


def _tree(axes: Any, view: Projection, edges: Array, folder: Folder) -> str:
    points, total = view.points, len(edges)
    if total > MOST_EDGES:
        middle = np.nanmedian(points[:: len(points) // MOST_POINTS + 1], axis=0)
        reach = np.abs(points[edges[:, 0]] - middle).max(axis=1)
        edges = edges[np.argpartition(reach, MOST_EDGES)[:MOST_EDGES]]
    lines = np.stack([view.of(edges[:, 0]), view.of(edges[:, 1])], axis=1)
    on_sphere = folder.options.get("sphere")
    sides = np.array([360, 0]) if on_sphere else folder.box_sides(points.shape[1])
    wraps = (sides > 0) & (np.abs(points[edges[:, 0]] - points[edges[:, 1]]) > sides / 2)
    lines = lines[~wraps.any(axis=1)]
    axes.add_collection(LineCollection(lines, linewidths=0.5, rasterized=True))
    axes.autoscale()
    return f"The spanning tree: {len(lines)} of {total} edges, {view.along}."
