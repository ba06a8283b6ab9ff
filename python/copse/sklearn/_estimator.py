"""What the estimators share: checking parameters and data, and the meaning of a metric."""

import inspect
import math
from typing import Any, NamedTuple, Optional

import joblib
import numpy as np
from sklearn.utils import check_array, validation

from .._arrays import Array
from .._tree import Tree

_MOST_POINTS_IN_A_LEAF = 2**16
_METRICS = {
    **dict.fromkeys(["euclidean", "l2"], "euclidean"),
    **dict.fromkeys(["manhattan", "cityblock", "l1"], "manhattan"),
    **dict.fromkeys(["chebyshev", "infinity"], "chebyshev"),
    "cosine": "cosine",
    "haversine": "haversine",
}


class Metric(NamedTuple):
    """scikit-learn's haversine has latitude first, in radians. Copse's sphere is in degrees."""

    name: str

    def points(self, given: Array) -> Array:
        if self.name != "haversine":
            return given
        if given.shape[1] != 2 or (abs(given[:, 0]) > np.float32(math.pi / 2)).any():
            raise ValueError("the haversine metric takes latitude and longitude, in radians")
        return np.stack([np.degrees(given[:, 1]), np.degrees(given[:, 0]).clip(-90, 90)], axis=1)

    def length(self, given: float) -> float:
        return math.degrees(given) if self.name == "haversine" else given

    def reported(self, distances: Array) -> Array:
        return np.radians(distances) if self.name == "haversine" else distances

    def space(self) -> dict[str, Any]:
        return {"sphere": True} if self.name == "haversine" else {"metric": self.name}


class OnCopse:
    """It comes before scikit-learn's classes among an estimator's bases."""

    # Any other parameter must keep its default, even one that scikit-learn adds in future.
    _honoured: tuple[str, ...] = ()

    def _refuse(self, name: str, advice: str = "") -> ValueError:
        given = f"{name}={getattr(self, name)!r}"
        return ValueError(f"Copse's {type(self).__name__} does not support {given}{advice}")

    def _check_parameters(self: Any) -> None:
        if hasattr(self, "_parameter_constraints"):
            self._validate_params()
        if self.algorithm not in ("auto", "kd_tree"):
            raise self._refuse("algorithm", ": it takes 'auto' or 'kd_tree'")
        honoured = {"algorithm", "leaf_size", "metric", "metric_params", "n_jobs", *self._honoured}
        for name, parameter in inspect.signature(type(self)).parameters.items():
            if name not in honoured and getattr(self, name) != parameter.default:
                raise self._refuse(name)

    def _chosen_metric(self: Any) -> Metric:
        extras = dict(self.metric_params or {})
        if self.metric in ("minkowski", "p"):
            power = extras.pop("p", getattr(self, "p", None))
            power = 2.0 if power is None else float(power)
            if not power >= 1:
                raise ValueError(f"Copse does not support p={power}: it takes 1 or more")
            named = {1: "manhattan", 2: "euclidean", math.inf: "chebyshev"}
            name = named.get(power, f"minkowski:{power!r}")
        elif isinstance(self.metric, str) and self.metric in _METRICS:
            name = _METRICS[self.metric]
        else:
            raise self._refuse("metric", f": it takes minkowski, {', '.join(_METRICS)}")
        if any(value is not None for value in extras.values()):
            raise self._refuse("metric_params")
        return Metric(name)

    def _threads(self: Any) -> Optional[int]:
        return int(joblib.effective_n_jobs(self.n_jobs)) if hasattr(self, "n_jobs") else None

    def _tree_of(self: Any, metric: Metric, data: Array, **more: Any) -> Tree:
        leaf_size = min(self.leaf_size, _MOST_POINTS_IN_A_LEAF)
        options = {"leaf_size": leaf_size, "threads": self._threads(), **metric.space(), **more}
        return Tree(metric.points(data), **options)

    def _checked(self: Any, data: Any, reset: bool, must_be_finite: bool = True) -> Array:
        """Also records or compares the number and the names of the features."""
        options = {"reset": reset, "dtype": [np.float64, np.float32]}
        if hasattr(validation, "validate_data"):  # From scikit-learn 1.6 on.
            data = validation.validate_data(self, data, ensure_all_finite=must_be_finite, **options)
        else:
            data = self._validate_data(data, force_all_finite=must_be_finite, **options)
        return np.asarray(data)

    def __sklearn_tags__(self) -> Any:
        tags = getattr(super(), "__sklearn_tags__")()
        tags.input_tags.sparse = False
        return tags


def checked_weights(given: Any, samples: int) -> Array:
    weights = np.full(samples, given) if np.isscalar(given) else given
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (samples,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, and needs {(samples,)}")
    if not weights.any():
        raise ValueError("sample_weight must have a weight that is not zero")
    return np.asarray(weights)
