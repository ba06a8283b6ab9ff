"""Takes a kernel's call from its Python arguments to its result."""

import contextlib
import difflib
import functools
import itertools
import os
import sys
import traceback
import warnings
from typing import Any, NamedTuple, Optional

import numpy as np

from ._arrays import Array, as_queries, as_table, choose_columns, coordinate_names, file_in_memory
from ._calls import Progress, is_small, run, thread_limit
from ._keywords import Keyword, in_python_terms, keywords_of, text_of
from ._loading import core
from ._ranks import Ranks
from ._result import Result

STORED_RR = "saved_rr"
SEARCHES = ("knn", "range")

# The results by name, and any remarks on them.
Outcome = tuple[dict[str, Any], list[str]]

_PACKAGE = os.path.dirname(__file__) + os.sep
_keywords_of = functools.cache(keywords_of)


class Built(NamedTuple):
    """A tree of the library's, with what Python knows of it."""

    native: Any
    ranks: Ranks
    names: Optional[list[str]]  # Of its coordinates, if they came from a table.

    @property
    def given_dimensions(self) -> int:
        return 2 if self.native.on_sphere else int(self.native.dimensions)


class KernelCall:
    """Making it is collective. It raises on all ranks if any has a bad argument."""

    def __init__(self, kernel: str, ranks: Ranks, points: Any, given: dict[str, Any]) -> None:
        self._kernel = kernel
        self._ranks = ranks
        self._tree: Optional[Built] = points if isinstance(points, Built) else None
        self._settings: dict[str, str] = {}
        self._arrays: dict[str, Array] = {}
        self._stored_rr: Optional[Array] = None
        self._threads = 0
        self._is_lone_search = bool(self._tree) and ranks.size == 1 and kernel in SEARCHES
        self._tree_size = self._tree.native.size if self._tree else 0
        self._tree_dimensions = self._tree.given_dimensions if self._tree else 0
        self.names = self._tree.names if self._tree else None
        with ranks.together():
            self._keywords = _keywords_of(kernel)
            self._given = {self._known(key): v for key, v in given.items() if v is not None}
            self._take_points(points)
            for name, value in self._given.items():
                self._take(name, self._keywords[name], value, points)

    def _known(self, name: str) -> str:
        if name in self._keywords:
            return name
        short = name.removesuffix("_file")
        if short in self._keywords and self._keywords[short].kind in ("weights", "regions"):
            return short
        near = difflib.get_close_matches(name, self._keywords, 1, 0.75)
        hint = f". Did you mean {near[0]!r}?" if near else ""
        raise TypeError(f"{self._kernel}() has no keyword {name!r}{hint}")

    def _take_points(self, points: Any) -> None:
        if self._tree:
            if self._kernel == "points":
                raise ValueError("points() takes an array, and not a Tree")
            self._settings["index"] = "the Tree"
            return
        if points is None:
            if "generate" not in self._given:
                raise TypeError(f"{self._kernel}() needs points")
            return
        columns = self._given.get("columns")
        if columns is None and (type(points) is not np.ndarray or points.dtype.names):
            others = _columns_named(self._given.get("weights"), "*")
            others += _columns_named(self._given.get("velocities"), ",")
            is_on_sky = bool(self._given.get("sphere") or self._given.get("sky"))
            columns = self.names = coordinate_names(points, others, is_on_sky)
        elif columns is not None:
            self.names = _columns_named(columns, ",") or None
        self._add("input", "points", _table_of("points", points, columns))

    def _add(self, option: str, name: str, array: Array) -> None:
        self._settings[option] = name
        self._arrays[name] = array

    def _take(self, name: str, keyword: Keyword, value: Any, points: Any) -> None:
        kind, option = keyword.kind, keyword.option
        if kind == "points":
            self._add(option, name, self._other_set(name, value))
        elif kind == "weights":
            owner = name.removesuffix("weights").rstrip("_")
            table = self._given.get(owner) if owner else points
            self._add(option + "-file", name, _weights_of(name, value, owner or "points", table))
        elif kind == "velocities":
            are_named = _columns_named(value, ",")
            array = choose_columns("points", points, value) if are_named else as_table(name, value)
            self._add(option, name, array)
        elif kind == "regions" and (option != "regions" or np.ndim(value) > 0):
            self._add(option + "-file", name, as_table(name, value))
        elif kind == "edges" and not isinstance(value, str):
            self._add(option, name, _edges_of(name, value))
        elif kind == "rr":
            self._take_rr(value)
        elif kind == "flag":
            if not isinstance(value, (bool, np.bool_, int)):
                raise ValueError(f"{name} takes True or False, not {value!r}")
            if value:
                self._settings[option] = "True"
        elif name == "threads":
            self._threads = thread_limit(value)
        elif kind != "columns":
            self._settings[option] = text_of(name, keyword, value)

    def _other_set(self, name: str, value: Any) -> Array:
        columns = self._given.get(name + "_columns", self._given.get("columns"))
        if columns is not None:
            return choose_columns(name, value, columns)
        points = self._arrays.get("points")
        dimensions = self._tree_dimensions if points is None else points.shape[1]
        return as_queries(name, value, self.names, dimensions)

    def _take_rr(self, value: Any) -> None:
        if isinstance(value, (str, os.PathLike)):
            self._settings["rr"] = os.fspath(value)
        elif isinstance(value, Result) and STORED_RR in vars(value):
            self._stored_rr = vars(value)[STORED_RR]
        else:
            raise ValueError("rr takes the result of a call with save_rr=True, or a file's name")

    def run(self, progress: Progress = False) -> Outcome:
        """Collective. It lets go of the arrays."""
        arrays, self._arrays, self._given = self._arrays, {}, {}
        tree = self._tree and self._tree.native
        if tree and "weights" in arrays:
            del self._settings["weights-file"]
            tree = run(tree.with_column, "weight", arrays.pop("weights"))
        with contextlib.ExitStack() as files:
            if self._stored_rr is not None:
                self._settings["rr"] = files.enter_context(file_in_memory(self._stored_rr))
            self._native = core.Kernel(self._ranks.native, self._kernel, self._settings, tree)
            outcome = self._run(arrays, self._ranks.progress_here(progress))
        return outcome

    def run_again(self, query: Any) -> Outcome:
        """For a search of a tree on one rank, which has gone well once."""
        table = as_queries("query", query, self.names, self._tree_dimensions)
        return self._run({"query": table}, False)

    def _run(self, arrays: dict[str, Array], progress: Progress) -> Outcome:
        query = arrays.get("query") if self._is_lone_search else None
        try:
            results, notes, remarks = run(
                self._native.run,
                arrays,
                small=query is not None and is_small(len(query), self._tree_size, query.shape[1]),
                threads=self._threads,
                progress=progress,
                label=self._kernel,
            )
        except ValueError as error:
            raise ValueError(in_python_terms(str(error))) from None
        for note in notes if self._ranks.rank == 0 else []:
            warnings.warn(in_python_terms(note), stacklevel=_depth_of_caller())
        if "rr.copse" in results:
            results[STORED_RR] = results.pop("rr.copse")
        return results, remarks and [in_python_terms(remark) for remark in remarks]


def _depth_of_caller() -> int:
    """As `warnings.warn` counts it: that of the first frame outside this package."""
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(1)))
    return 1 + len(list(itertools.takewhile(lambda file: file.startswith(_PACKAGE), files)))


def _columns_named(value: Any, separator: str) -> list[str]:
    """Empty if it is no name, and no list of names."""
    if isinstance(value, str):
        return [name.strip() for name in value.split(separator)]
    is_list = isinstance(value, (list, tuple)) and all(isinstance(name, str) for name in value)
    return list(value) if is_list else []


def _table_of(name: str, given: Any, columns: Any) -> Array:
    return as_table(name, given) if columns is None else choose_columns(name, given, columns)


def _weights_of(name: str, value: Any, owner: str, table: Any) -> Array:
    if not isinstance(value, str):
        return as_table(name, value)
    if table is None or isinstance(table, Built):
        raise ValueError(f"{name} names a column, so {owner} must be a table")
    with contextlib.suppress(ValueError):
        return choose_columns(owner, table, [value])
    factors = choose_columns(owner, table, _columns_named(value, "*"))
    return as_table(name, functools.reduce(np.multiply, factors.T))


def _edges_of(name: str, value: Any) -> Array:
    if np.ndim(value) != 1:
        raise ValueError(f"{name} takes a flat array of edges, or a text such as 'log:0.1:25:14'")
    return as_table(name, value)
