"""A tree that is kept from call to call."""

import json
import os
from collections.abc import Mapping
from typing import Any, Optional, Union

from numpy.typing import ArrayLike

from ._arrays import as_table, file_in_memory
from ._calls import Progress, run
from ._coordinates import Layout, coordinates_of
from ._kernel_call import SEARCHES, Built, KernelCall, Outcome
from ._loading import core
from ._ranks import Ranks, ranks_of

Path = Union[str, "os.PathLike[str]"]

_MOST_SEARCHES = 8


class Tree:
    """A kd-tree, with its own copy of the points. Any kernel takes it in place of them.

    >>> import copse
    >>> tree = copse.Tree([[1, 1], [2, 1], [9, 1]], box=10, columns={"mass": [3, 4, 5]})
    >>> copse.knn(tree, query=[0, 1], k=2).indices.tolist()
    [[0, 2]]
    >>> copse.over(tree, tree).sum(lambda p: p.reference["mass"]).tolist()
    [9.0, 8.0, 7.0]

    `columns` are values of each point, for formulas to read: see `set_column`. `weights` become
    the column "weight", which kernels use. The other keywords mean what they do in a kernel. With
    `comm`, each rank gives its share of the points, and all ranks make every call on the tree.
    """

    _searches: Mapping[tuple[Any, ...], KernelCall] = {}  # It is replaced, and never changed.

    def __init__(
        self,
        points: ArrayLike,
        *,
        columns: Optional[Mapping[str, ArrayLike]] = None,
        weights: Optional[ArrayLike] = None,
        box: Optional[ArrayLike] = None,
        sphere: bool = False,
        metric: Optional[str] = None,
        standardize: bool = False,
        sky: Optional[str] = None,
        omega_m: Optional[float] = None,
        leaf_size: Optional[int] = None,
        threads: Optional[int] = None,
        comm: Any = None,
    ) -> None:
        if columns is not None and not hasattr(columns, "keys"):
            raise ValueError("a Tree's columns are a dictionary of values, such as {'mass': mass}")
        ranks = ranks_of(comm)
        space = dict(box=box, sphere=sphere, metric=metric, standardize=standardize, sky=sky)
        others = dict(omega_m=omega_m, weights=weights, leaf_size=leaf_size, threads=threads)
        call = KernelCall("Tree", ranks, points, {**space, **others})
        self._built = Built(call.run()[0]["tree"], ranks, call.layout)
        if columns is not None:
            for name in columns.keys():
                self.set_column(name, columns[name])

    @classmethod
    def open(cls, path: Path, *, comm: Any = None) -> "Tree":
        """The tree that `save` or `copse index` has written, on any number of ranks.

        Each rank counts as having given an even share of the points. A single rank reads each
        part of the file when a search first needs it.
        """
        return cls._of(_opened(ranks_of(comm), path, keeps_file=True))

    @classmethod
    def _of(cls, built: Built) -> "Tree":
        tree = cls.__new__(cls)
        tree._built = built
        return tree

    def save(self, path: Path) -> None:
        """Writes the points, their space and their columns. It replaces only another saved tree."""
        run(self._built.native.save, _name_of(path), False)

    def set_column(self, name: str, values: ArrayLike) -> None:
        """Gives each point a number, or a row of numbers. Integers stay exact.

        A PairSet that was made before keeps the columns that it had.
        """
        built = self._built
        with built.ranks.together():
            if not isinstance(name, str):
                raise ValueError(f"a column's name must be a string, not {name!r}")
            table = as_table(f"the column {name!r}", values, keeps_integers=name != "weight")
        table = built.ranks.shaped_alike(table)
        self._built = built._replace(native=run(built.native.with_column, name, table))
        self._searches = {}

    @property
    def columns(self) -> tuple[str, ...]:
        """Their names."""
        return tuple(self._built.native.columns())

    @property
    def dimensions(self) -> int:
        """How many coordinates a point was given with."""
        return self._built.layout.dimensions

    def __len__(self) -> int:
        """The number of points on all ranks together."""
        return int(self._built.native.size)

    def __repr__(self) -> str:
        return f"Tree({len(self)} points in {self.dimensions} dimensions, columns={self.columns})"

    def __copy__(self) -> "Tree":
        return self._of(self._built)

    def __deepcopy__(self, memo: object) -> "Tree":
        return self._of(self._built)  # Nothing in it ever changes.

    def __getstate__(self) -> dict[str, Any]:
        if self._built.ranks.size > 1:
            raise TypeError("a Tree on several ranks cannot be pickled: use its `save`")
        with file_in_memory() as path:
            run(self._built.native.save, path, True)
            with open(path, "rb") as file:
                return {"index": file.read(), "names": self._built.layout.names}

    def __setstate__(self, state: dict[str, Any]) -> None:
        with file_in_memory(state["index"]) as path:
            built = _opened(ranks_of(None), path, keeps_file=False)
        self._built = built._replace(layout=built.layout._replace(names=state["names"]))

    def _run(self, kernel: str, given: dict[str, Any], progress: Progress) -> Outcome:
        """A search that differs from a recent one only in its queries is not prepared again."""
        built, query = self._built, given.get("query")
        if query is None or progress or kernel not in SEARCHES or built.ranks.size > 1:
            return KernelCall(kernel, built.ranks, built, given).run(progress)
        key = (kernel, *{**given, "query": None}.items())
        try:
            recent = self._searches.get(key)
        except TypeError:  # A keyword has a list or an array.
            return KernelCall(kernel, built.ranks, built, given).run()
        if recent:
            return recent.run_again(query)
        call = KernelCall(kernel, built.ranks, built, given)
        outcome = call.run()
        if "columns" not in given and "query_columns" not in given:
            self._searches = dict([*list(self._searches.items())[-_MOST_SEARCHES:], (key, call)])
        return outcome

    def _in_same_space(self, points: ArrayLike) -> "Tree":
        """A tree of other points, which are taken as this one's were."""
        native, ranks, layout = self._built
        with ranks.together():
            table = coordinates_of("the queries", points, layout)[0]
        if layout.angles not in (None, "sphere"):
            sky = {"sky": layout.angles, "omega_m": facts_of(native).get("omega_m")}
            table = KernelCall("points", ranks, table, sky).run()[0]["points"]
        queries = ranks.run(native.queries, (table,), len(table))
        return self._of(Built(queries, ranks, layout))


def facts_of(native: Any) -> dict[str, Any]:
    """How its points were read. See cli/index_facts.cc."""
    return dict(json.loads(native.note or "{}"))


def _name_of(path: Path) -> bytes:
    if b"\0" in os.fsencode(path):
        raise ValueError(f"{path!r} is no file's name")
    return os.fsencode(path)


def _opened(ranks: Ranks, path: Path, keeps_file: bool) -> Built:
    native = run(core.Tree.open, ranks.native, _name_of(path), keeps_file)
    facts = facts_of(native)
    names = [name.strip() for name in facts.get("columns", "").split(",")]
    has_names = all(name and not name.isdigit() for name in names)
    angles = "sphere" if native.on_sphere else facts.get("sky")
    dimensions = 2 if native.on_sphere else native.dimensions
    return Built(native, ranks, Layout(angles, names if has_names else None, dimensions))
