"""Takes a kernel's call from its Python arguments to its result."""

import contextlib
import difflib
import functools
import os
from typing import Any, NamedTuple, Optional

import numpy as np

from ._arrays import Array, as_table, file_in_memory, names_in
from ._calls import Progress, run, thread_limit
from ._coordinates import Layout, choose_columns, coordinates_of, names_given
from ._keywords import Keyword, in_python_terms, keywords_of, text_of
from ._loading import core
from ._notes import warn
from ._ranks import Ranks
from ._result import Result

STORED_RR = "saved_rr"
SEARCHES = ("knn", "range")

# The results by name, and any remarks on them.
Outcome = tuple[dict[str, Any], list[str]]

_keywords_of = functools.cache(keywords_of)


class Built(NamedTuple):
    """A tree of the library's, with what Python knows of it."""

    native: Any
    ranks: Ranks
    layout: Layout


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
        self._searches_a_tree = bool(self._tree) and kernel in SEARCHES
        self.layout = self._tree.layout if self._tree else Layout()
        with ranks.together():
            self._keywords = _keywords_of(kernel)
            self._given = {self._known(key): v for key, v in given.items() if v is not None}
            self._take_points(points)
            for name, value in self._given.items():
                self._take(name, self._keywords[name], value, points)
        if ranks.size > 1:
            self._match_other_ranks()
        # A saved tree keeps them, as the command's does.
        if kernel == "Tree" and self.layout.names and "," not in "".join(self.layout.names):
            self._settings["columns"] = ",".join(self.layout.names)

    def _match_other_ranks(self) -> None:
        given = self._ranks.gather((self.layout.names, sorted(self._arrays)))
        if any(arrays != given[0][1] for _, arrays in given):
            raise ValueError("the ranks have given arrays for different keywords")
        named = [names for names, _ in given if names]
        for names in named:
            if names != named[0]:
                raise ValueError(f"one rank has the columns {named[0]}, and another {names}")
        for name in sorted(self._arrays):
            self._arrays[name] = self._ranks.shaped_alike(self._arrays[name])
        dimensions = self._arrays["points"].shape[1] if "points" in self._arrays else 0
        if dimensions:
            self.layout = Layout(self.layout.angles, named[0] if named else None, dimensions)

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
            if "columns" in self._given and not {"query", "randoms"} & self._given.keys():
                raise ValueError("a Tree has its coordinates already, so columns cannot choose any")
            self._settings["index"] = "the Tree"
            return
        angles = "sphere" if self._given.get("sphere") else self._given.get("sky")
        self.layout = Layout(angles and str(angles).lower())
        if points is None:
            if "generate" not in self._given:
                raise TypeError(f"{self._kernel}() needs points")
            return
        others = names_given(self._given.get("weights"), "*")
        others += names_given(self._given.get("velocities"), ",")
        columns = self._given.get("columns")
        table, self.layout = coordinates_of("points", points, self.layout, columns, others)
        self._add("input", "points", table)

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
            are_named = names_given(value, ",")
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
        columns = self._given.get(name + "_columns")
        # `columns` is for this set too, unless that is a plain array of just the coordinates.
        if columns is None and "columns" in self._given:
            if names_in(value) or np.shape(value)[-1:] not in [(self.layout.dimensions,), (0,)]:
                columns = self._given["columns"]
        others = names_given(self._given.get(name + "_weights"), "*")
        return coordinates_of(name, value, self.layout, columns, others)[0]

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
            outcome = self._run(arrays, progress)
        return outcome

    def run_again(self, query: Any) -> Outcome:
        """For a search of a tree on one rank, which has gone well once."""
        return self._run({"query": coordinates_of("query", query, self.layout)[0]}, False)

    def _run(self, arrays: dict[str, Array], progress: Progress) -> Outcome:
        rows = len(arrays["query"]) if self._searches_a_tree and "query" in arrays else None
        try:
            results, notes, remarks = self._ranks.run(
                self._native.run, (arrays,), rows, self._threads, progress, self._kernel
            )
        except ValueError as error:
            raise ValueError(in_python_terms(str(error))) from None
        for note in notes if self._ranks.rank == 0 else []:
            warn(in_python_terms(note))
        if "rr.copse" in results:
            results[STORED_RR] = results.pop("rr.copse")
        return results, remarks and [in_python_terms(remark) for remark in remarks]


def _weights_of(name: str, value: Any, owner: str, table: Any) -> Array:
    if not isinstance(value, str):
        weights = as_table(name, value)
        if weights.shape[1] != 1:
            raise ValueError(f"{name} has {weights.shape[1]} numbers a row, and needs one")
        return weights
    if table is None or isinstance(table, Built):
        raise ValueError(f"{name} names a column, so {owner} must be a table")
    with contextlib.suppress(ValueError):
        return choose_columns(owner, table, [value])
    factors = choose_columns(owner, table, names_given(value, "*"))
    return as_table(name, functools.reduce(np.multiply, factors.T))


def _edges_of(name: str, value: Any) -> Array:
    if np.ndim(value) != 1:
        raise ValueError(f"{name} takes a flat array of edges, or a text such as 'log:0.1:25:14'")
    return as_table(name, value)
