"""Finds the coordinates among the columns of a table."""

import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple, Optional

import numpy as np

from ._arrays import Array, as_table, names_in, side_by_side
from ._loading import core
from ._notes import warn


class Layout(NamedTuple):
    """What is known of a set's coordinates. Its queries are read by the same."""

    angles: Optional[str] = None  # "sphere", or what follows RA and Dec, such as "redshift".
    names: Optional[list[str]] = None
    dimensions: int = 0  # Or not known yet.


def names_given(value: Any, separator: str) -> list[str]:
    """Empty if it is no text, and no list of texts."""
    if isinstance(value, str):
        return [name.strip() for name in value.split(separator)]
    is_list = isinstance(value, (list, tuple)) and all(isinstance(name, str) for name in value)
    return list(value) if is_list else []


def choose_columns(name: str, given: Any, columns: Any) -> Array:
    """By their names, or else by their numbers from 0."""
    keys = _keys_of(name, given, columns)
    source = given if names_in(given) else as_table(name, given).T
    return side_by_side([as_table(f"{name}[{key!r}]", source[key]) for key in keys])


def _keys_of(name: str, given: Any, columns: Any) -> list[Any]:
    keys = names_given(columns, ",") or (list(columns) if np.iterable(columns) else [columns])
    names = names_in(given) or list(range(as_table(name, given).shape[1]))
    if not keys or any(isinstance(key, (bool, np.bool_)) for key in keys):
        raise ValueError(f"columns are chosen by their names or numbers, not by {columns!r}")
    if all(isinstance(key, str) for key in names):
        by_place: dict[Any, Any] = dict(enumerate(names))
        keys = [by_place.get(key, key) if isinstance(key, numbers.Real) else key for key in keys]
    for key in keys:
        if names.count(key) != 1:
            how_many = "more than one" if key in names else "no"
            raise ValueError(f"{name} has {how_many} column {key!r}. Its columns are {names}")
    return keys


def _table_of_columns(name: str, given: Any, keys: list[Any]) -> Array:
    if keys != names_in(given):
        return choose_columns(name, given, keys)
    try:
        return as_table(name, given)
    except ValueError as error:
        advice = f"All its columns count as coordinates, unless `columns` chooses among {keys}"
        raise ValueError(f"{error}. {advice}") from None


def coordinates_of(
    name: str, given: Any, like: Layout, columns: Any = None, others: Sequence[str] = ()
) -> tuple[Array, Layout]:
    """Without `columns`, it takes those named as in `like`, or all but the `others`."""
    if type(given) is not np.ndarray or given.dtype.names or columns is not None:
        if like.dimensions and hasattr(given, "to_frame") and _are_texts(given.index):
            given = given.to_frame().T  # One row of a DataFrame.
        names = names_in(given)
        if columns is not None:
            keys = _keys_of(name, given, columns)
            _check_order_of_angles(keys, like)
        else:
            keys = _usual_columns(name, [key for key in names if key not in others], like)
        if keys or names:
            table = _table_of_columns(name, given, keys)
            return table, Layout(like.angles, keys if _are_texts(keys) else None, table.shape[1])
    table = as_table(name, given)
    if like.dimensions and len(table) in (0, like.dimensions) and np.ndim(given) == 1:
        table = table.reshape(-1, like.dimensions)  # One point, or none.
    return table, like if like.dimensions else Layout(like.angles, None, table.shape[1])


def _are_texts(keys: Any) -> bool:
    return len(keys) > 0 and all(isinstance(key, str) for key in keys)


def _usual_columns(name: str, names: list[Any], like: Layout) -> list[Any]:
    wanted = like.names or []
    if wanted and all(key in names for key in wanted):
        return wanted
    by_lower_case = {key.lower(): key for key in names if isinstance(key, str)}
    wanted = [key.lower() for key in wanted]
    for keys in [wanted, *(core.names_of_angles if like.angles else [])]:
        if keys and all(key in by_lower_case for key in keys):
            found = [by_lower_case.pop(key) for key in keys]
            needs_third = keys is not wanted and like.angles != "sphere"
            return found + ([_radial_column(name, by_lower_case, like)] if needs_third else [])
    lowered = [str(key).lower() for key in names]
    if any(key in wanted and wanted.index(key) != place for place, key in enumerate(lowered)):
        raise ValueError(f"{name} has the columns {names}, which do not match {like.names}")
    _check_order_of_angles(names, like)
    return names


def _radial_column(name: str, rest: dict[str, str], like: Layout) -> str:
    # Beside an x or a g, a single letter is likely an axis or a magnitude.
    shortest = 2 if "x" in rest or "g" in rest else 1
    usual = [key for key in core.radial_names(like.angles) if len(key) >= shortest]
    for key in rest if len(rest) == 1 else usual:
        if key in rest:
            return rest[key]
    raise ValueError(f"it is not clear which column of {name} has the {like.angles}: give columns")


def _check_order_of_angles(keys: list[Any], like: Layout) -> None:
    first, second = (str(key).lower() for key in [*keys, "", ""][:2])
    if like.angles and any(first == lat or second == lon for lon, lat in core.names_of_angles):
        warn(f"the columns {keys} look swapped: the longitude comes first")
