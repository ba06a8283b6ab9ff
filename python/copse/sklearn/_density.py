"""Kernel density."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Optional

import numpy as np
import sklearn.neighbors
from scipy.special import roots_legendre
from sklearn.utils.validation import check_is_fitted

from .. import _kernels
from .._arrays import Array
from .._over import over
from ._estimator import OnCopse, checked_weights

# The library has the other two. These are functions of the distance in bandwidths, below 1.
_COMPACT_KERNELS: dict[str, Callable[[Any], Any]] = {
    "tophat": lambda r: 1,
    "linear": lambda r: 1 - r,
    "cosine": lambda r: np.cos(math.pi / 2 * r),
}


class _Samples(NamedTuple):
    """What scikit-learn's `sample` reads of its tree."""

    data: Array
    sample_weight: Optional[Array]


class KernelDensity(OnCopse, sklearn.neighbors.KernelDensity):
    """As `sklearn.neighbors.KernelDensity`, with the Euclidean metric. It uses all cores.

    Each density is within `rtol` of the true one, which meets any `atol` as well.

    >>> import numpy as np
    >>> from copse.sklearn import KernelDensity
    >>> np.exp(KernelDensity(bandwidth=1).fit([[0]]).score_samples([[0], [1]])).round(3).tolist()
    [0.399, 0.242]
    """

    _honoured = ("bandwidth", "kernel", "atol", "rtol")

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "KernelDensity":
        """Keeps the samples."""
        self._check_parameters()
        metric = self._chosen_metric()
        if metric.name != "euclidean":
            raise self._refuse("metric", ": it takes 'euclidean'")
        data = self._checked(X, reset=True).astype(np.float64, copy=False)
        count, dimensions = data.shape
        weights = None if sample_weight is None else checked_weights(sample_weight, count)
        if weights is not None and weights.min() < 0:
            raise ValueError("Negative values in data passed to `sample_weight`")
        self.bandwidth_ = self.bandwidth
        if isinstance(self.bandwidth, str):
            scale = 1 if self.bandwidth == "scott" else (dimensions + 2) / 4
            self.bandwidth_ = (count * scale) ** (-1 / (dimensions + 4))
        self._copse_tree = self._tree_of(metric, data, weights=weights)
        self.tree_ = _Samples(data, weights)
        return self

    def score_samples(self, X: Any) -> Array:
        """The logarithm of the density at each row."""
        check_is_fitted(self)
        queries, tolerance = self._checked(X, reset=False), min(self.rtol, 0.5)
        if self.kernel in ("gaussian", "epanechnikov"):
            return _kernels.kde(
                self._copse_tree,
                query=queries,
                bandwidth=self.bandwidth_,
                kernel_function=self.kernel,
                tolerance=tolerance,
            ).log_density
        data, weights = self.tree_
        total = len(data) if weights is None else weights.sum()
        with np.errstate(divide="ignore"):
            sums = self._log_sums(queries, tolerance)
        return np.asarray(sums - math.log(total) - self._log_volume(data.shape[1]))

    def _log_sums(self, queries: Array, tolerance: float) -> Any:
        tree, width = self._copse_tree, self.bandwidth_
        placed = tree._in_same_space(queries)
        pairs = over(placed, tree)
        weight = 1 if self.tree_.sample_weight is None else pairs.pair().reference["weight"]
        r = pairs.pair().distance / width
        if self.kernel in _COMPACT_KERNELS:
            near = pairs.where(lambda p: p.distance < width)
            return np.log(near.sum(weight * _COMPACT_KERNELS[self.kernel](r), tolerance))
        # The nearest term is taken out, so that a far tail does not underflow.
        nearest = pairs.where(weight > 0).smallest(1, lambda p: p.distance).distances[:, 0] / width
        placed.set_column("nearest", nearest)
        pairs = over(placed, tree).where(weight > 0)
        sums = pairs.sum(lambda p: weight * np.exp(p.query["nearest"] - r), tolerance)
        return np.log(sums) - nearest

    def _log_volume(self, dimensions: int) -> float:
        """Of the kernel's integral over all space."""
        half = dimensions / 2
        ball = half * math.log(math.pi * self.bandwidth_**2) - math.lgamma(half + 1)
        if self.kernel not in _COMPACT_KERNELS:
            return ball + math.lgamma(dimensions + 1)
        nodes, shares = roots_legendre(dimensions // 2 + 16)
        r = (nodes + 1) / 2
        mean = shares / 2 @ (dimensions * r ** (dimensions - 1) * _COMPACT_KERNELS[self.kernel](r))
        return ball + math.log(mean)
