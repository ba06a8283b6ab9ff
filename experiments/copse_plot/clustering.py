"""The figures by which to choose the parameters of DBSCAN and HDBSCAN."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .drawing import Figure, canvas, cluster_colours, label_logarithms
from .folder import Array, Folder

MOST_BRANCHES = 300


def k_distance(folder: Folder) -> Iterator[Figure]:
    distances = folder.result("distances")
    k, last = distances.shape[1], np.sort(distances[:, -1])
    last = last[np.isfinite(last)]
    if len(last) == 0:
        return
    places = np.unique(np.linspace(0, len(last) - 1, 4000).astype(int))
    figure, axes = canvas()
    axes.plot(100 * (places + 1) / len(last), last[places])
    axes.set_xlabel("share of the points (%)")
    axes.set_ylabel(folder.with_unit(f"distance to neighbour {k}"))
    axes.grid(alpha=0.3)
    usual = np.median(last)
    if last[-1] > 20 * usual > 0:
        axes.set_yscale("log", nonpositive="mask")
        label_logarithms(axes.yaxis)
    caption = (
        f"The distance to neighbour {k} of {len(last)} points, in rising order. The distance where "
        f"the curve bends upwards is a good --eps for dbscan with --min-samples {k + 1}."
    )
    yield Figure("k_distance", caption, figure)


class _Tree:
    """The clusters of a condensed tree, numbered from the root, 0."""

    def __init__(self, edges: Array, labels: Array) -> None:
        root = edges[:, 0].min()
        self.parents = (edges[:, 0] - root).astype(np.int64)
        self.lambdas, self.weights = edges[:, 2], edges[:, 3]
        count = np.count_nonzero(edges[:, 1] > root) + 1
        self.sizes = np.r_[len(edges) - count + 1, edges[: count - 1, 3]]
        self.births = np.r_[0, edges[: count - 1, 2]]
        self.above = np.r_[-1, self.parents[: count - 1]]
        # A cluster is chosen if it has just the points of one label.
        own = labels[edges[count - 1:, 1].astype(np.int64)]
        least, most = np.full(count, np.inf), np.full(count, -np.inf)
        np.minimum.at(least, self.parents[count - 1:], own)
        np.maximum.at(most, self.parents[count - 1:], own)
        for cluster in range(count - 1, 0, -1):
            parent = self.above[cluster]
            least[parent] = min(least[parent], least[cluster])
            most[parent] = max(most[parent], most[cluster])
        is_pure = (least == most) & (least >= 0)
        is_pure[0] = most[0] == 0  # A lone cluster can only be the root.
        is_top = ~np.r_[False, is_pure[self.above[1:]]]
        self.labels = np.where(is_pure & is_top, most, -1).astype(np.int64)

    def profile(self, cluster: int) -> tuple[Array, Array]:
        """The lambdas at which it loses points, and its size from each on."""
        rows = np.flatnonzero(self.parents == cluster)
        rows = rows[np.argsort(self.lambdas[rows])]
        left = self.sizes[cluster] - np.cumsum(self.weights[rows])
        some = np.unique(np.linspace(0, len(rows) - 1, 200).astype(int))
        lambdas = np.r_[self.births[cluster], self.lambdas[rows][some]]
        return lambdas, np.r_[self.sizes[cluster], left[some]]


def condensed_tree(folder: Folder) -> Iterator[Figure]:
    edges, labels = folder.result("condensed_tree"), folder.result("labels")[:, 0]
    if len(edges) == 0:
        return
    if folder.has("ids"):
        by_id = np.full(int(edges[:, 0].min()), -1)
        by_id[folder.result("ids")[:, 0].astype(np.int64)] = labels
        labels = by_id
    tree = _Tree(edges, labels)
    drawn = np.sort(np.argsort(-tree.sizes, kind="stable")[:MOST_BRANCHES])
    finite = tree.lambdas[np.isfinite(tree.lambdas)]
    # The top is cut off where the root has only lost a few distant points.
    ends = (np.percentile(finite, 1) / 2, finite.max() * 1.5) if len(finite) else (0.5, 2)
    ends = min([ends[0], *tree.births[1:2] / 2]), ends[1]
    figure, axes = canvas(height=5.5)
    # Children share their parent's width, from the left.
    middles = {0: 0.0}
    free: dict[int, float] = {}
    colours: dict[int, Any] = {-1: "0.7"}
    for cluster in drawn:
        size, parent, label = tree.sizes[cluster], tree.above[cluster], tree.labels[cluster]
        lambdas, sizes = tree.profile(cluster)
        lambdas = np.clip(lambdas, *ends)
        if cluster > 0:
            middles[cluster] = free[parent] + size / 2
            free[parent] += size
            axes.plot([middles[parent], middles[cluster]], lambdas[[0, 0]], color="0.3", lw=0.5)
        middle = middles[cluster]
        free[cluster] = middle - tree.sizes[tree.above == cluster].sum() / 2
        colours[cluster] = cluster_colours(label) if label >= 0 else colours[parent]
        sides = middle - sizes / 2, middle + sizes / 2
        axes.fill_betweenx(lambdas, *sides, step="post", color=colours[cluster], lw=0.3)
        if label >= 0 and size > tree.sizes[0] / 50:
            axes.text(middle, lambdas[0], str(label), ha="center", va="top", fontsize=8)
    axes.set(yscale="log", xticks=[], xlabel="a branch is as wide as it has points")
    axes.set_ylabel("λ = 1 / " + folder.with_unit("distance"))
    axes.invert_yaxis()
    label_logarithms(axes.yaxis)
    caption = (
        f"The condensed tree, with the {len(drawn)} largest of its {len(tree.sizes)} branches. "
        "Clusters split and lose points as the distance falls. The chosen ones are in colour."
    )
    yield Figure("condensed_tree", caption, figure)
