"""DBSCAN and HDBSCAN."""

from typing import Any, Optional

import numpy as np
import sklearn.cluster
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from .. import _kernels
from .._arrays import Array
from .._over import over
from ._estimator import OnCopse, checked_weights

_NOISE, _INFINITE, _MISSING = -1, -2, -3


def _numbered_as_met(groups: Array) -> Array:
    """From 0, in the order of their first members."""
    first = np.full(groups.max(initial=-1) + 1, len(groups))
    first[groups[::-1]] = np.arange(len(groups))[::-1]
    return np.asarray(first.argsort().argsort()[groups])


class DBSCAN(OnCopse, sklearn.cluster.DBSCAN):
    """As `sklearn.cluster.DBSCAN`, with the same labels. It stores no lists of neighbours.

    >>> from copse.sklearn import DBSCAN
    >>> DBSCAN(eps=1, min_samples=3).fit([[0], [1], [2], [9]]).core_sample_indices_.tolist()
    [1]
    """

    _honoured = ("eps", "min_samples", "p")

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "DBSCAN":
        """Finds the clusters."""
        self._check_parameters()
        metric, threads = self._chosen_metric(), self._threads()
        data = self._checked(X, reset=True)
        tree, eps = self._tree_of(metric, data), metric.length(self.eps)
        if sample_weight is None:
            found = _kernels.dbscan(tree, eps=eps, min_samples=self.min_samples, threads=threads)
            is_core = found.core == 1
            groups, may_border = found.labels[is_core], (found.labels != _NOISE) & ~is_core
        else:
            tree.set_column("mass", checked_weights(sample_weight, len(data)))
            near = over(tree, self_pairs=True, threads=threads).where(lambda p: p.distance <= eps)
            is_core = near.sum(lambda p: p.reference["mass"]) >= self.min_samples
            cores = self._tree_of(metric, data[is_core])
            groups = _kernels.fof(cores, link_length=eps, threads=threads).labels
            may_border = ~is_core
        labels = np.full(len(data), _NOISE)
        labels[is_core] = _numbered_as_met(groups)

        # scikit-learn gives a border point to the first cluster that reaches it, not the nearest.
        tree.set_column("label", np.where(is_core, labels, np.nan))
        borders = over(metric.points(data[may_border]), tree, threads=threads)
        reached = borders.where(lambda p: p.distance <= eps)
        first = reached.smallest(1, lambda p: p.reference["label"]).indices[:, 0]
        labels[may_border] = np.where(first < 0, _NOISE, labels[first])

        self.labels_ = labels
        self.core_sample_indices_ = np.flatnonzero(is_core)
        self.components_ = data[is_core]
        return self


class HDBSCAN(OnCopse, ClusterMixin, BaseEstimator):
    """As `sklearn.cluster.HDBSCAN`. It also works with a scikit-learn that has none.

    Edges of equal length merge at once, so a few points at the edges of clusters may differ. X is
    never changed, whatever `copy` is.

    >>> from copse.sklearn import HDBSCAN
    >>> HDBSCAN(min_cluster_size=3).fit_predict([[0], [1], [2], [20], [22], [24], [99]]).tolist()
    [0, 0, 0, 1, 1, 1, -1]
    """

    _honoured = (
        "min_cluster_size",
        "min_samples",
        "cluster_selection_epsilon",
        "cluster_selection_method",
        "allow_single_cluster",
        "store_centers",
        "copy",
    )

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: Optional[int] = None,
        cluster_selection_epsilon: float = 0.0,
        max_cluster_size: Optional[int] = None,
        metric: str = "euclidean",
        metric_params: Optional[dict[str, Any]] = None,
        alpha: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 40,
        n_jobs: Optional[int] = None,
        cluster_selection_method: str = "eom",
        allow_single_cluster: bool = False,
        store_centers: Optional[str] = None,
        copy: bool = False,
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.cluster_selection_epsilon = cluster_selection_epsilon
        self.max_cluster_size = max_cluster_size
        self.metric = metric
        self.metric_params = metric_params
        self.alpha = alpha
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.n_jobs = n_jobs
        self.cluster_selection_method = cluster_selection_method
        self.allow_single_cluster = allow_single_cluster
        self.store_centers = store_centers
        self.copy = copy

    def fit(self, X: Any, y: Any = None) -> "HDBSCAN":
        """Finds the clusters. A row with an infinity gets the label -2, and one with NaN -3."""
        self._check_parameters()
        if self.store_centers not in (None, "centroid", "medoid", "both"):
            raise self._refuse("store_centers", ": it takes 'centroid', 'medoid' or 'both'")
        self._metric = self._chosen_metric()
        given = self._checked(X, reset=True, must_be_finite=False)
        is_finite = np.isfinite(given).all(axis=1)
        data = given if is_finite.all() else given[is_finite]
        self._samples = self.min_cluster_size if self.min_samples is None else self.min_samples
        if len(data) < max(self._samples, 2):
            raise ValueError(
                f"n_samples={len(data)}, but HDBSCAN needs 2, and min_samples={self._samples}"
            )
        self._copse_tree = self._tree_of(self._metric, data)
        found = _kernels.hdbscan(
            self._copse_tree,
            min_cluster_size=self.min_cluster_size,
            min_samples=self._samples,
            selection=self.cluster_selection_method,
            selection_epsilon=self._metric.length(self.cluster_selection_epsilon),
            allow_single_cluster=self.allow_single_cluster,
            threads=self._threads(),
        )
        is_missing = np.isnan(given).any(axis=1)
        self.labels_ = np.where(is_missing, _MISSING, _INFINITE)
        self.probabilities_ = np.where(is_missing, np.nan, 0.0)
        self.labels_[is_finite], self.probabilities_[is_finite] = found.labels, found.probabilities
        if self.store_centers:
            self._store_centers(given)
        return self

    def _store_centers(self, data: Array) -> None:
        order = np.argsort(self.labels_, kind="stable")
        starts = np.searchsorted(self.labels_[order], np.arange(self.labels_.max() + 1))
        members = np.split(order, starts)[1:]
        clusters = [(data[rows], self.probabilities_[rows]) for rows in members]
        if self.store_centers != "medoid":
            means = [np.average(points, 0, strengths) for points, strengths in clusters]
            self.centroids_ = np.reshape(means, (-1, data.shape[1]))
        if self.store_centers != "centroid":
            medoids = [self._medoid(*cluster) for cluster in clusters]
            self.medoids_ = np.reshape(medoids, (-1, data.shape[1]))

    def _medoid(self, points: Array, strengths: Array) -> Array:
        tree = self._tree_of(self._metric, points, columns={"strength": strengths})
        pairs = over(tree, threads=self._threads())
        sums = pairs.sum(lambda p: p.distance * p.reference["strength"])
        return np.asarray(points[sums.argmin()])

    def dbscan_clustering(self, cut_distance: float, min_cluster_size: int = 5) -> Array:
        """The labels that DBSCAN would give at this distance, without its border points."""
        check_is_fitted(self)
        tree = self._copse_tree
        found = _kernels.emst(tree, min_samples=self._samples, threads=self._threads())
        edges = found.edges[self._metric.reported(found.lengths) < cut_distance]
        graph = coo_matrix((np.ones(len(edges)), tuple(edges.T)), shape=(len(tree), len(tree)))
        groups = connected_components(graph, directed=False)[1]
        is_member = np.bincount(groups)[groups] >= min_cluster_size
        labels = np.minimum(self.labels_, _NOISE)
        labels[np.flatnonzero(labels == _NOISE)[is_member]] = _numbered_as_met(groups[is_member])
        return np.asarray(labels)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _more_tags(self) -> dict[str, bool]:
        """The same, before scikit-learn 1.6."""
        return {"allow_nan": True}
