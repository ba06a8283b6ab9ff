"""The pair that a formula is written about."""

import operator
from collections.abc import Iterator
from typing import Any, Optional, Union

from ._formula import Formula, components
from ._loading import core

_operations = core.operations


def _axis_among(axis: int, dimensions: int) -> int:
    number = operator.index(axis)
    if -dimensions <= number < dimensions:
        return number % dimensions
    raise ValueError(f"there is no axis {number}: the points have the axes 0 to {dimensions - 1}")


class Point:
    """One side of a pair. `[axis]` is a coordinate, `[:]` has them all, and `["name"]` a column.

    A column with several numbers for each point is an array of formulas.
    """

    def __init__(self, tree: Any, is_query: bool) -> None:
        self._tree = tree
        self._is_query = is_query

    def id(self) -> Formula:
        """The point's row. With `comm`, the rows of lower ranks come first."""
        return Formula(_operations.id(self._is_query), is_never_nan=True)

    def dimensions(self) -> int:
        """On the sphere it is 3, since a formula sees the points as unit vectors."""
        return int(self._tree.dimensions)

    def __len__(self) -> int:
        return self.dimensions()

    def __iter__(self) -> Iterator[Formula]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Union[int, slice, str]) -> Any:
        if isinstance(key, str):
            return self._column(key)
        if isinstance(key, slice):
            return components(self)[key]
        axis = _axis_among(key, len(self))
        return Formula(_operations.coordinate(self._is_query, axis), is_never_nan=True)

    def _column(self, name: str) -> Any:
        widths = self._tree.columns()
        if name not in widths:
            side = "queries" if self._is_query else "references"
            raise ValueError(
                f"the {side} had no column {name!r} when they were given to `over`. "
                f"Their columns are {list(widths)}"
            )
        parts = [Formula(_operations.column(self._is_query, name, i)) for i in range(widths[name])]
        return parts[0] if len(parts) == 1 else components(parts)


class Pair:
    """It stands for every pair at once, and is what a lambda is called with."""

    def __init__(self, queries: Any, references: Any) -> None:
        self.query = Point(queries, is_query=True)
        self.reference = Point(references, is_query=False)
        #: In the trees' metric. On the sphere, it is in degrees.
        self.distance: Any = Formula(_operations.distance(), is_never_nan=True)

    def offset(self, axis: Optional[int] = None) -> Any:
        """The reference's coordinate minus the query's, at the nearest periodic image.

        With no axis, it is an array of them all.
        """
        if axis is None:
            return components(map(self.offset, range(len(self.query))))
        return Formula(_operations.offset(_axis_among(axis, len(self.query))), is_never_nan=True)
