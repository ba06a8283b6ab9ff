"""The estimators that search for neighbours. scikit-learn builds its graphs and scores on these."""

import numbers
from typing import Any, Optional

import numpy as np
import sklearn.neighbors
from sklearn.utils.validation import check_is_fitted

from .. import _kernels
from .._arrays import Array, pieces
from ._estimator import OnCopse


class _Searching(OnCopse):
    n_neighbors: int

    def _fit(self, X: Any, y: Any = None) -> Any:
        self._check_parameters()
        self._metric = self._chosen_metric()
        # scikit-learn also takes an estimator or a tree that has been fitted, for its points.
        is_tree = isinstance(X, (sklearn.neighbors.KDTree, sklearn.neighbors.BallTree))
        data = np.asarray(X.data) if is_tree else getattr(X, "_fit_X", X)
        self._fit_X = self._checked(data, reset=True)
        self._tree, self._fit_method = None, "brute"  # For one of its own that is fitted to this.
        self._copse_tree = self._tree_of(self._metric, self._fit_X)
        self.n_samples_fit_ = len(self._fit_X)
        name, _, power = self._metric.name.partition(":")
        asked = getattr(self, "metric")
        self.effective_metric_ = name if asked in ("minkowski", "p") else asked
        self.effective_metric_params_ = {"p": float(power), "w": None} if power else {}
        return self

    def _queries(self, X: Any) -> Optional[Array]:
        return None if X is None else self._metric.points(self._checked(X, reset=False))

    def kneighbors(
        self, X: Any = None, n_neighbors: Optional[int] = None, return_distance: bool = True
    ) -> Any:
        """The distances and indices of the nearest. With no X, those of the fitted points."""
        check_is_fitted(self)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if not isinstance(k, numbers.Integral):
            raise TypeError(f"n_neighbors must be an integer, not {k!r}")
        queries = self._queries(X)
        if not 0 < k <= self.n_samples_fit_ - (X is None):
            raise ValueError(
                f"Expected 0 < n_neighbors {'<' if X is None else '<='} n_samples_fit, but "
                f"n_neighbors = {k}, n_samples = {self.n_samples_fit_}"
            )
        found = _kernels.knn(self._copse_tree, query=queries, k=k, threads=self._threads())
        if not return_distance:
            return found.indices
        return self._metric.reported(found.distances), found.indices


class NearestNeighbors(_Searching, sklearn.neighbors.NearestNeighbors):
    """As `sklearn.neighbors.NearestNeighbors`.

    >>> from copse.sklearn import NearestNeighbors
    >>> search = NearestNeighbors(n_neighbors=2).fit([[0], [1], [5]])
    >>> search.kneighbors([[4]], return_distance=False).tolist()
    [[2, 1]]
    """

    _honoured = ("n_neighbors", "radius", "p")

    def radius_neighbors(
        self,
        X: Any = None,
        radius: Optional[float] = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """For each query, an array of distances and one of indices."""
        check_is_fitted(self)
        if sort_results and not return_distance:
            raise ValueError("sort_results needs return_distance")
        found = _kernels.range(
            self._copse_tree,
            query=self._queries(X),
            radius=self._metric.length(self.radius if radius is None else radius),
            threads=self._threads(),
        )
        order: Any = slice(None)
        if sort_results:
            queries = np.repeat(np.arange(len(found.counts)), found.counts)
            order = np.lexsort([found.distances, queries])
        indices = _split(found.indices[order], found.offsets)
        if not return_distance:
            return indices
        return _split(self._metric.reported(found.distances)[order], found.offsets), indices


def _split(values: Array, offsets: Array) -> Array:
    return np.fromiter(pieces(values, offsets), object, len(offsets) - 1)


class KNeighborsTransformer(_Searching, sklearn.neighbors.KNeighborsTransformer):
    """As `sklearn.neighbors.KNeighborsTransformer`.

    >>> from copse.sklearn import KNeighborsTransformer
    >>> KNeighborsTransformer(n_neighbors=1).fit_transform([[0], [1], [5]]).toarray().tolist()
    [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 4.0, 0.0]]
    """

    _honoured = ("mode", "n_neighbors", "p")


class LocalOutlierFactor(_Searching, sklearn.neighbors.LocalOutlierFactor):
    """As `sklearn.neighbors.LocalOutlierFactor`.

    >>> from copse.sklearn import LocalOutlierFactor
    >>> LocalOutlierFactor(n_neighbors=2).fit_predict([[0], [1], [2], [3], [40]]).tolist()
    [1, 1, 1, 1, -1]
    """

    _honoured = ("n_neighbors", "p", "contamination", "novelty")
