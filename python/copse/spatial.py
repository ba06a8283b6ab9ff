"""SciPy's KDTree, on Copse's engine. Change the import, and keep the rest.

>>> from copse.spatial import KDTree
>>> distances, indices = KDTree([[0, 0], [3, 4], [9, 9]]).query([[3, 3]], k=2)
>>> indices.tolist()
[[1, 0]]

SciPy's conventions hold here: a point is its own neighbour, and a missing neighbour has the index
n. Answers are always exact, whatever `eps` allows.
"""

import copy
import functools
import importlib.util
import math
import operator
import os
from typing import Any, NoReturn, Optional

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, as_table, pieces
from ._calls import run, run_small
from ._formula import Formula
from ._loading import core
from ._over import Axis, PairSet, over
from ._tree import Tree

__all__ = ["KDTree", "cKDTree"]

_DISTANCE = core.operations.distance()
_SQUARED_DISTANCE = core.operations.squared(_DISTANCE)
_DOUBLE = np.dtype(np.float64)
_MOST_METRICS_KEPT = 4
_PAIR_RECORD = np.dtype([("i", np.intp), ("j", np.intp), ("v", np.float64)], align=True)


def _real_array(name: str, given: ArrayLike) -> Array:
    array = np.asarray(given)
    if array.dtype.kind == "c":
        raise TypeError(f"KDTree does not work with complex data, and {name} is complex")
    return array.astype(_DOUBLE, copy=False)


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


@functools.cache
def _scipy_gives_data_itself() -> bool:
    """Before 1.18 it did, and then came a view that cannot be written. Programs rely on either."""
    if not importlib.util.find_spec("scipy"):
        return False
    version = importlib.import_module("scipy").__version__
    return [int(part) for part in version.split(".")[:2]] < [1, 18]


def _require_finite(name: str, array: Array) -> None:
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, and has NaN or an infinity") from None


def _threads_for(workers: Optional[int]) -> int:
    workers = 1 if workers is None else operator.index(workers)
    if workers == -1 and os.cpu_count() is None:
        raise NotImplementedError("Cannot determine the number of cores, for workers=-1")
    if workers < 1 and workers != -1:
        raise ValueError(f"workers must be -1 or more than 0, not {workers}")
    return max(0, min(workers, int(core.most_threads)))


def _check_eps(eps: float) -> None:
    if not eps >= 0:
        raise ValueError(f"eps must be 0 or more, not {eps}")


def _widened(radius: Any, eps: float) -> Any:
    """An `eps` forgives a radius that rounding has left just too short, and no more."""
    _check_eps(eps)
    return radius * (1 + min(eps, 1e-14)) if eps else radius


def _limit(radius: Any, p: float) -> Any:
    """For p = 2, SciPy compares the squares, which can round the other way."""
    return radius * abs(radius) if p == 2 else radius


def _length(p: float) -> Any:
    """What is compared with a `_limit`."""
    return _SQUARED_DISTANCE if p == 2 else _DISTANCE


def _at_most(limit: float, p: float) -> Any:
    return core.operations.less_equal(_length(p), core.operations.real(limit))


def _query_of_each(offsets: Array) -> Array:
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


class cKDTree:
    """As `scipy.spatial.cKDTree`, whose documentation applies. It has no nodes to inspect.

    `leafsize`, `compact_nodes` and `balanced_tree` change no answer, and Copse makes its own
    choices. The first search with each `p` builds a tree for that metric.
    """

    _single_index: Any = int

    def __init__(
        self,
        data: ArrayLike,
        leafsize: int = 16,
        compact_nodes: bool = True,
        copy_data: bool = False,
        balanced_tree: bool = True,
        boxsize: Optional[ArrayLike] = None,
    ) -> None:
        points = _real_array("data", data)
        if points.ndim != 2:
            raise ValueError(f"data must have the shape (n, m), not {points.shape}")
        if leafsize < 1:
            raise ValueError(f"leafsize must be 1 or more, not {leafsize}")
        self._data: Array = points.copy() if copy_data else np.ascontiguousarray(points)
        self._n, self._m = points.shape
        self._leafsize = int(leafsize)
        self._sides: Optional[Array] = None
        if boxsize is not None:
            self._sides = sides = np.broadcast_to(_real_array("boxsize", boxsize), self._m).copy()
            if self._n > 0 and ((sides > 0) & ((self.mins < 0) | (self.maxes >= sides))).any():
                raise ValueError("data must lie in the periodic box, from 0 to below boxsize")
        self._start()

    def _start(self) -> None:
        self._by_metric: dict[float, tuple[Tree, Any]] = {}
        self._last_within: tuple[Any, Any] = None, None
        try:
            self._searcher(2)
        except ValueError:
            _require_finite("data", self._data)
            raise

    def __getstate__(self) -> dict[str, Any]:
        built = ("_by_metric", "_last_within")
        return {key: value for key, value in vars(self).items() if key not in built}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start()

    @property
    def data(self) -> Array:
        return self._data if _scipy_gives_data_itself() else _read_only(self._data)

    @property
    def n(self) -> int:
        return self._n

    @property
    def m(self) -> int:
        return self._m

    @property
    def leafsize(self) -> int:
        return self._leafsize

    @property
    def boxsize(self) -> Optional[Array]:
        return None if self._sides is None else _read_only(self._sides)

    @property
    def mins(self) -> Array:
        return _read_only(self._data.min(axis=0) if self._n else np.zeros(self._m))

    @property
    def maxes(self) -> Array:
        return _read_only(self._data.max(axis=0) if self._n else np.zeros(self._m))

    @property
    def indices(self) -> Array:
        """The points in the order of the tree, where near points lie together."""
        return _read_only(run(self._searcher(2)[0]._built.native.ids_in_tree_order))

    @property
    def size(self) -> int:
        """The number of nodes."""
        return int(self._searcher(2)[0]._built.native.nodes)

    @property
    def tree(self) -> NoReturn:
        raise AttributeError("Copse's KDTree has no nodes to inspect")

    def _build(self, points: Array, p: float, threads: int = 0) -> Tree:
        if not p >= 1:
            raise ValueError(f"p must be from 1 to infinity, not {p}")
        metric = "chebyshev" if p == math.inf else f"minkowski:{float(p)!r}"
        return Tree(points, box=self._sides, metric=metric, threads=threads or None)

    def _searcher(self, p: float, threads: int = 0) -> tuple[Tree, Any]:
        """The tree for this metric, and the library's set of all its pairs."""
        found = self._by_metric.get(p)
        if found is None:
            tree = self._build(self._data, p, threads)
            found = tree, core.Pairs(tree._built.native, tree._built.native, False, True, False)
            # The dictionary is replaced whole, as other threads may be reading it.
            kept = list(self._by_metric.items())[1 - _MOST_METRICS_KEPT:]
            self._by_metric = dict([*kept, (p, found)])
        return found

    def _queries(self, x: ArrayLike) -> tuple[Array, tuple[int, ...]]:
        points = x if type(x) is np.ndarray and x.dtype is _DOUBLE else _real_array("x", x)
        shape = points.shape or (1,)
        if shape[-1] != self._m:
            raise ValueError(f"x must have vectors of length {self._m}, not the shape {shape}")
        if points.strides == (8,) and points.flags.aligned:
            return points[np.newaxis], ()
        return as_table("x", points.reshape(-1, self._m)), shape[:-1]

    def _within(self, radius: float, p: float, eps: float, threads: int, strictly: bool) -> Any:
        """The library's set of the pairs within the radius. The last is kept, for small calls."""
        key, pairs = self._last_within
        if key != (radius, p, eps, strictly):
            limit = _limit(_widened(float(radius), eps), p)
            limit = math.nextafter(limit, -math.inf) if strictly else limit
            pairs = self._searcher(p, threads)[1].where(_at_most(limit, p))
            self._last_within = (radius, p, eps, strictly), pairs
        return pairs

    def _search(self, reduction: Any, threads: int, *arguments: Any) -> Any:
        """The first argument is the queries."""
        try:
            return run_small(reduction, len(arguments[0]), threads, arguments)
        except ValueError:
            _require_finite("x", arguments[0])
            raise

    def query(
        self,
        x: ArrayLike,
        k: Any = 1,
        eps: float = 0.0,
        p: float = 2.0,
        distance_upper_bound: float = math.inf,
        workers: int = 1,
    ) -> tuple[Any, Any]:
        """Gives the distances and the indices of the k nearest points. k may be a list of ranks."""
        places = None if type(k) is int else _places_in(k)
        depth = k if places is None else int(places.max())
        if depth < 1:
            raise ValueError(f"k must be 1 or more, not {k}")
        _check_eps(eps)
        points, shape = self._queries(x)
        threads = 1 if workers == 1 else _threads_for(workers)
        is_bounded = distance_upper_bound != math.inf
        if is_bounded:
            pairs = self._within(distance_upper_bound, p, 0, threads, True)
        else:
            pairs = self._searcher(p, threads)[1]
        found = min(depth, self._n) or 1
        indices, distances = self._search(pairs.smallest, threads, points, found, _DISTANCE)
        if is_bounded or depth > self._n:
            indices[indices < 0] = self._n
        if places is not None or found < depth:
            wanted = np.arange(depth) if places is None else places - 1
            held = np.minimum(wanted, found - 1)
            indices = np.where(wanted < found, indices[:, held], self._n)
            distances = np.where(wanted < found, distances[:, held], np.inf)
        if depth > 1 or (places is not None and np.ndim(k) > 0):
            shape += indices.shape[1:]
        elif not shape:
            return distances.item(), self._single_index(indices.item())
        return distances.reshape(shape), indices.reshape(shape)

    def query_ball_point(
        self,
        x: ArrayLike,
        r: ArrayLike,
        p: float = 2.0,
        eps: float = 0.0,
        workers: int = 1,
        return_sorted: Optional[bool] = None,
        return_length: bool = False,
    ) -> Any:
        """Gives the indices within r of each point, always sorted, or only their number."""
        points, shape = self._queries(x)
        threads = 1 if workers == 1 else _threads_for(workers)
        if isinstance(r, (int, float)):
            pairs = self._within(r, p, eps, threads, False)
            if return_length:
                found = self._search(pairs.count, threads, points)
            elif shape:
                found = self._search(pairs.list, threads, points, _DISTANCE)
            else:
                return self._search(pairs.list_indices, threads, points, _DISTANCE)
        else:
            _require_finite("x", points)
            tree = self._searcher(p, threads)[0]
            radii = np.broadcast_to(_real_array("r", r), shape).ravel()
            near = _within_own_radii(tree, points, _limit(_widened(radii, eps), p), p, threads)
            if return_length:
                found = near.count()
            else:
                lists = near.list()
                found = lists.offsets, lists.indices
        if return_length:
            return found.reshape(shape)[()]
        if not shape:
            return found[1].tolist()
        return np.fromiter(pieces(found[1].tolist(), found[0]), object, len(points)).reshape(shape)

    def _trees_with(self, other: "cKDTree", p: float) -> tuple[Tree, Tree]:
        """Both are in this tree's box. The other may also be one of SciPy's."""
        if other.m != self._m:
            raise ValueError(f"the trees have {self._m} and {other.m} dimensions")
        mine = self._searcher(p)[0]
        if isinstance(other, cKDTree) and np.array_equal(_sides(self), _sides(other)):
            return mine, other._searcher(p)[0]
        return mine, self._build(other.data, p)

    def _near(self, other: "cKDTree", r: float, p: float, eps: float = 0) -> PairSet:
        within = Formula(_at_most(_limit(_widened(float(r), eps), p), p), is_condition=True)
        return over(*self._trees_with(other, p), self_pairs=True).where(within)

    def query_ball_tree(
        self, other: "cKDTree", r: float, p: float = 2.0, eps: float = 0.0
    ) -> list[list[int]]:
        """For each point of this tree, the indices of the other's that are within r."""
        found = self._near(other, r, p, eps).list()
        return list(pieces(found.indices.tolist(), found.offsets))

    def query_pairs(
        self, r: float, p: float = 2.0, eps: float = 0.0, output_type: str = "set"
    ) -> Any:
        """All pairs i < j that are within r, as a "set" or an "ndarray"."""
        if output_type not in ("set", "ndarray"):
            raise ValueError(f"output_type must be 'set' or 'ndarray', not {output_type!r}")
        # To list both orders and drop one is quicker than to test the ids of each pair.
        found = self._near(self, r, p, eps).list()
        queries = _query_of_each(found.offsets)
        is_in_order = queries < found.indices
        first, second = queries[is_in_order], found.indices[is_in_order]
        if output_type == "set":
            return set(zip(first.tolist(), second.tolist()))
        return np.stack([first, second], axis=1)

    def count_neighbors(
        self,
        other: "cKDTree",
        r: ArrayLike,
        p: float = 2.0,
        weights: Any = None,
        cumulative: bool = True,
    ) -> Any:
        """The number or the weight of the pairs within each r, or between each r and the last."""
        radii = _real_array("r", r)
        if radii.ndim > 1 or np.isnan(radii).any():
            raise ValueError("r must be a number, or a flat array of numbers")
        if not cumulative and (radii.ravel()[1:] < radii.ravel()[:-1]).any():
            raise ValueError("r must not fall, unless the counts are cumulative")
        if weights is not None and not isinstance(weights, tuple):
            if other is not self:
                raise ValueError("two trees need a tuple of two arrays of weights")
            weights = weights, weights
        limits, places = np.unique(_limit(radii.ravel(), p), return_inverse=True)
        totals = _totals_by_bin(*self._trees_with(other, p), limits, p, *(weights or (None, None)))
        if cumulative:
            totals = totals.cumsum()[places]
        else:
            totals = totals[places] * (np.diff(places, prepend=-1) > 0)
        return totals if radii.ndim else totals.item()

    def sparse_distance_matrix(
        self, other: "cKDTree", max_distance: float, p: float = 2.0, output_type: str = "dok_matrix"
    ) -> Any:
        """The distances up to a limit, as a "dok_matrix", "coo_matrix", "dict" or "ndarray"."""
        if output_type not in "dok_matrix coo_matrix dok_array coo_array dict ndarray".split():
            raise ValueError(f"there is no output_type {output_type!r}")
        found = self._near(other, max_distance, p).list()
        rows, columns, values = _query_of_each(found.offsets), found.indices, found.values
        if output_type == "dict":
            return dict(zip(zip(rows.tolist(), columns.tolist()), values.tolist()))
        if output_type == "ndarray":
            records = np.empty(len(rows), _PAIR_RECORD)
            records["i"], records["j"], records["v"] = rows, columns, values
            return records
        import scipy.sparse

        layout, _, container = output_type.partition("_")
        make = getattr(scipy.sparse, f"coo_{container}")
        return make((values, (rows, columns)), shape=(self._n, other.n)).asformat(layout)


class KDTree(cKDTree):
    """As `scipy.spatial.KDTree`. See `cKDTree`, from which it differs as little as SciPy's does."""

    _single_index = np.intp

    def __init__(
        self,
        data: ArrayLike,
        leafsize: int = 10,
        compact_nodes: bool = True,
        copy_data: bool = False,
        balanced_tree: bool = True,
        boxsize: Optional[ArrayLike] = None,
    ) -> None:
        super().__init__(data, leafsize, compact_nodes, copy_data, balanced_tree, boxsize)


def _places_in(k: Any) -> Array:
    places = np.asarray(k)
    if places.dtype.kind not in "iuf" or places.ndim > 1 or places.size == 0 or (places % 1).any():
        raise ValueError(f"k must be an integer or a list of integers, not {k!r}")
    if places.min() < 1:
        raise ValueError(f"k must be 1 or more, not {k}")
    return places.astype(np.intp) if places.ndim else np.arange(1, int(places) + 1)


def _sides(tree: cKDTree) -> Array:
    return np.zeros(tree.m) if tree.boxsize is None else tree.boxsize


def _within_own_radii(tree: Tree, points: Array, limits: Array, p: float, threads: int) -> PairSet:
    queries = tree._in_same_space(points)
    queries.set_column("limit", limits)
    longest = Formula(_at_most(float(np.fmax.reduce(limits, initial=0)), p), is_condition=True)
    pairs = over(queries, tree, threads=threads or None).where(longest)
    return pairs.where(lambda pair: Formula(_length(p)) <= pair.query["limit"])


def _totals_by_bin(
    first: Tree, second: Tree, limits: Array, p: float, first_weights: Any, second_weights: Any
) -> Array:
    """Of all ordered pairs. Each bin ends at its limit, which it includes."""
    is_weighted = first_weights is not None or second_weights is not None
    if limits.size == 0:
        return np.zeros(0, float if is_weighted else np.intp)
    is_one_set = first is second
    axis = Axis(Formula(_length(p)), np.r_[0, np.maximum(np.nextafter(limits, np.inf), 0)])
    own_bin = np.arange(len(limits)) == np.searchsorted(limits, 0)
    if not is_weighted:
        counts = over(first, second).histogram(axis).counts
        return np.asarray(2 * counts + len(first) * own_bin if is_one_set else counts)

    first = copy.copy(first)
    second = first if is_one_set else copy.copy(second)
    v = np.ones(len(first)) if first_weights is None else _real_array("weights", first_weights)
    w = np.ones(len(second)) if second_weights is None else _real_array("weights", second_weights)
    if v.shape != (len(first),) or w.shape != (len(second),):
        raise ValueError("weights must have one number for each point")
    first.set_column("v", v)
    second.set_column("w", w)
    pairs = over(first, second)
    query, reference = pairs.pair().query, pairs.pair().reference
    if not is_one_set:
        return pairs.histogram(axis, weight=query["v"] * reference["w"]).weighted
    # One set's pairs are visited once each, and no point with itself.
    if first_weights is second_weights:
        sums = 2 * pairs.histogram(axis, weight=query["v"] * reference["v"]).weighted
    else:
        both_ways = query["v"] * reference["w"] + query["w"] * reference["v"]
        sums = pairs.histogram(axis, weight=both_ways).weighted
    return np.asarray(sums + np.where(own_bin, v @ w, 0))
