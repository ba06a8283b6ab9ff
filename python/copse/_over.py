"""Algorithms from a formula of a pair, and a reduction."""

import copy
import numbers
from collections.abc import Callable
from typing import Any, ContextManager, NamedTuple, Optional, Union

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, as_table
from ._calls import Progress, thread_limit
from ._formula import Formula, FormulaError, as_formula
from ._loading import core
from ._pair import Pair
from ._result import Result
from ._tree import Tree, facts_of

Value = Union[Callable[[Pair], Any], Formula, float]


class Axis(NamedTuple):
    """An axis of a histogram. Bin i has the values from edges[i] to below edges[i + 1]."""

    value: Value
    edges: ArrayLike


def over(
    queries: Union[Tree, ArrayLike],
    references: Union[Tree, ArrayLike, None] = None,
    *,
    self_pairs: bool = False,
    prune: bool = True,
    threads: Optional[int] = None,
    progress: Progress = False,
    comm: Any = None,
) -> "PairSet":
    """All pairs of a query and a reference. Copse derives the pruning from your formulas.

    >>> import copse, numpy as np
    >>> tree = copse.Tree([0, 1, 3], columns={"mass": [1, 2, 4]})
    >>> near = copse.over(tree, tree).where(lambda p: p.distance <= 2)
    >>> near.sum(lambda p: p.reference["mass"] / np.sqrt(p.distance)).round(2).tolist()
    [2.0, 3.83, 1.41]

    Each set is a Tree or an array of points. One given twice, or alone, is one set, in which no
    point is paired with itself unless `self_pairs` is true. With `prune=False` every pair is
    computed, to check an answer. `comm` is needed only if neither set is a Tree.
    """
    if not isinstance(self_pairs, (bool, np.bool_)) or not isinstance(prune, (bool, np.bool_)):
        raise ValueError("self_pairs and prune take True or False")
    references = queries if references is None else references
    if isinstance(references, Tree):
        second = references
    elif isinstance(queries, Tree):
        second = queries._in_same_space(references)
    else:
        second = Tree(references, threads=threads, comm=comm)
    second._built.ranks.require_same(comm)
    first = second if queries is references else _as_queries(queries, second)
    native = core.Pairs(_for_formulas(first), _for_formulas(second), self_pairs, prune, True)
    return PairSet(native, first, second, thread_limit(threads), progress)


def _as_queries(queries: Union[Tree, ArrayLike], references: Tree) -> Tree:
    if not isinstance(queries, Tree):
        return references._in_same_space(queries)
    if queries._built.ranks is not references._built.ranks:
        raise ValueError("the two trees were not built with the same comm")
    return queries


def _for_formulas(tree: Tree) -> Any:
    if "input_rows" in facts_of(tree._built.native):
        raise ValueError("formulas cannot take a tree that was saved with --drop-invalid")
    return tree._built.native


class PairSet:
    """Some of the pairs of a query and a reference. `over` makes one.

    Where a method takes a lambda, it calls it once, with a `Pair`. It also takes a formula that
    was built from `pair()`. With `comm`, all ranks make the same calls, and a result for each query
    has this rank's rows.
    """

    def __init__(
        self, native: Any, queries: Tree, references: Tree, threads: int, progress: Progress
    ) -> None:
        self._native = native
        self._queries = copy.copy(queries)
        self._references = copy.copy(references)
        self._threads = threads
        self._progress = progress

    def pair(self) -> Pair:
        """The pair, for formulas that are built step by step."""
        return Pair(self._queries._built.native, self._references._built.native)

    def where(self, condition: Value) -> "PairSet":
        """Those of these pairs for which the condition holds."""
        with self._together():
            test = as_formula(self._trace(condition))
            if not test._is_condition:
                raise FormulaError(
                    '`where` takes a condition, such as p.distance <= 2 or p.query["flag"] == 1'
                )
        fewer = copy.copy(self)
        fewer._native = self._native.where(test._native)
        return fewer

    def for_(self, queries: Union[Tree, ArrayLike]) -> "PairSet":
        """The same condition and references, with other queries.

        What a reduction works out about the references is kept, so small calls are quick.

        >>> import copse
        >>> near = copse.over([0, 1, 3]).where(lambda p: p.distance <= 1)
        >>> near.for_([0.5, 2, 9]).count().tolist()
        [2, 2, 0]
        """
        other = copy.copy(self)
        other._queries = copy.copy(_as_queries(queries, self._references))
        other._native = self._native.with_queries(_for_formulas(other._queries))
        return other

    def count(self) -> Array:
        """For each query, the number of its pairs."""
        counts: Array = self._run("count", None)
        return counts

    def list(self, value: Optional[Value] = None) -> Result:
        """Query i's references are `indices[offsets[i]:offsets[i + 1]]`, in rising order.

        `values` has their distances, or else this value.

        >>> import copse
        >>> found = copse.over([0, 1, 3]).where(lambda p: p.offset(0) > 1).list()
        >>> found.offsets.tolist(), found.indices.tolist(), found.values.tolist()
        ([0, 1, 2, 2], [2, 2], [3.0, 2.0])
        """
        with self._together():
            number = self._number(self.pair().distance if value is None else value)
        return Result(dict(zip(["offsets", "indices", "values"], self._run("list", None, number))))

    def link(self) -> Array:
        """For each point of one set, the lowest id that a chain of pairs joins it to.

        >>> import copse
        >>> copse.over([0, 7, 1, 8]).where(lambda p: p.distance <= 1).link().tolist()
        [0, 1, 0, 1]
        """
        lowest: Array = self._run("link")
        return lowest

    def smallest(self, k: int, key: Value) -> Result:
        """The k references with the least keys, as `indices`, and those keys as `distances`.

        Ties go to the lower id. A place that no reference fills has -1 and infinity.

        >>> import copse
        >>> copse.over([0, 1, 3]).smallest(1, lambda p: p.distance).indices.tolist()
        [[1], [0], [1]]
        """
        with self._together():
            if not isinstance(k, numbers.Integral) or abs(int(k)) >= 2**63:
                raise ValueError(f"k must be a whole number from 1 to 1000000, not {k!r}")
            number = self._number(key)
        indices, keys = self._run("smallest", None, int(k), number)
        return Result({"indices": indices, "distances": keys})

    def largest(self, k: int, key: Value) -> Result:
        """As `smallest`, with the greatest keys first."""
        best = self.smallest(k, lambda pair: -as_formula(self._trace(key)))
        np.negative(best.distances, out=best.distances)
        return best

    def sum(self, value: Value, tolerance: float = 0) -> Array:
        """For each query, the sum over its pairs. A value with components gives a row of sums.

        Each sum errs by at most the tolerance times the sum of its terms' absolute values.

        >>> import copse
        >>> copse.over([0, 1, 3]).sum(lambda p: [p.offset(0), 1]).tolist()
        [[4.0, 2.0], [1.0, 2.0], [-5.0, 2.0]]
        """
        with self._together():
            if not isinstance(tolerance, numbers.Real):
                raise ValueError(f"the tolerance must be a number, not {tolerance!r}")
            parts = np.asarray(self._trace(value), dtype=object)
            formulas = [as_formula(part)._native for part in parts.flat]
        sums: Array = self._run("sum", formulas, tolerance)
        return sums.reshape(len(sums), *parts.shape)

    def total_count(self) -> int:
        """`count`, added up over the queries of all ranks."""
        return int(self._queries._built.ranks.total(self.count().sum()))

    def total_sum(self, value: Value, tolerance: float = 0) -> Any:
        """`sum`, added up over the queries of all ranks."""
        return self._queries._built.ranks.total(self.sum(value, tolerance).sum(axis=0))

    def histogram(self, *axes: Union[Axis, Value], weight: Optional[Value] = None) -> Result:
        """Gives `counts` and `weighted`, with one dimension for each axis, the same on all ranks.

        The weight may also follow the axes. With one set, each pair counts once, with the lower
        id as the query.

        >>> import copse
        >>> by_distance = copse.Axis(lambda p: p.distance, [0, 1.5, 4])
        >>> copse.over([0, 1, 3]).histogram(by_distance).counts.tolist()
        [1, 2]
        """
        last = axes[-1] if axes else None
        if weight is None and (callable(last) or isinstance(last, Formula)):
            axes, weight = axes[:-1], last
        with self._together():
            parts = [self._axis(axis) for axis in axes]
            factor = None if weight is None else self._number(weight)
        totals = self._run("histogram", parts, factor)
        shape = [len(edges) - 1 for _, edges in parts]
        return Result({name: t.reshape(shape) for name, t in zip(["counts", "weighted"], totals)})

    def _together(self) -> ContextManager[None]:
        return self._references._built.ranks.together()

    def _axis(self, axis: Any) -> tuple[Any, Any]:
        if not isinstance(axis, tuple) or len(axis) != 2 or np.ndim(axis[1]) != 1:
            raise ValueError("each axis is a copse.Axis(value, edges), with flat edges")
        return self._number(axis[0]), as_table("edges", axis[1]).ravel().tolist()

    def _trace(self, value: Value) -> Any:
        return value(self.pair()) if callable(value) else value

    def _number(self, value: Value) -> Any:
        return as_formula(self._trace(value))._native

    def _run(self, reduction: str, *arguments: object) -> Any:
        call, ranks = getattr(self._native, reduction), self._references._built.ranks
        rows = len(self._queries)
        return ranks.run(call, arguments, rows, self._threads, self._progress, reduction)
