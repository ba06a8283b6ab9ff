"""Turns what users pass into tables of numbers that the library can read in place."""

import contextlib
import numbers
import os
from collections.abc import Iterator, Sequence
from typing import Any, Optional, Union

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = Union[str, Sequence[Union[str, int]]]

_DOUBLE = np.dtype(np.float64)
_LATITUDES = {"lat", "latitude", "dec"}
_LONGITUDES = {"lon", "lng", "long", "longitude", "ra"}


def as_table(name: str, given: Any, keeps_integers: bool = False) -> Array:
    """A flat array becomes one column. Doubles are not copied, and missing values become NaN."""
    is_ready = type(given) is np.ndarray and given.dtype is _DOUBLE
    array: Array = given if is_ready else _as_numbers(name, given, keeps_integers)
    if array.ndim == 1:
        array = array[:, np.newaxis]
    if array.ndim != 2:
        raise ValueError(f"{name} needs a row for each point, but has the shape {array.shape}")
    strides = array.strides
    if not array.flags.aligned or min(strides) < 0 or (strides[0] | strides[1]) % 8:
        array = array.copy()
    return array


def _as_numbers(name: str, given: Any, keeps_integers: bool) -> Array:
    if isinstance(given, (str, bytes, os.PathLike)):
        raise ValueError(f"{name} takes an array, not the name {given!r}")
    if hasattr(given, "_built"):
        raise ValueError(f"{name} takes an array here, and not a Tree")
    if names := _fields_of(given):
        return _side_by_side([as_table(f"{name}[{key!r}]", given[key]) for key in names])
    try:
        array = np.asarray(given)
        if array.dtype == object:
            array = np.asarray(given.fillna(np.nan) if hasattr(given, "fillna") else array, _DOUBLE)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be an array of real numbers, not of {array.dtype}")
    if isinstance(given, np.ma.MaskedArray) and given.mask.any():
        return np.where(given.mask, np.nan, array.astype(_DOUBLE))
    if not keeps_integers or array.dtype.kind == "f":
        return array.astype(_DOUBLE, copy=False)
    if array.dtype.kind == "u" and array.max(initial=0) > np.uint64(2**63 - 1):
        raise ValueError(f"{name} has integers of 2**63 or more")
    return array.astype(np.int64, copy=False)


def _side_by_side(parts: list[Array]) -> Array:
    return np.concatenate([part.T for part in parts]).T


def _fields_of(given: Any) -> list[str]:
    """Of a structured array, or a table of Astropy's."""
    return list(getattr(getattr(given, "dtype", None), "names", None) or [])


def names_in(given: Any) -> list[Any]:
    """The names of its columns, if it has any. Arrow's tables and DataFrames differ."""
    return _fields_of(given) or list(getattr(given, "column_names", getattr(given, "columns", [])))


def choose_columns(name: str, given: Any, columns: Columns) -> Array:
    """By their names, or by their numbers from 0."""
    keys = [key.strip() for key in columns.split(",")] if isinstance(columns, str) else columns
    names = names_in(given)
    if not names:
        given = as_table(name, given).T
        names = list(range(len(given)))
    parts = []
    for key in keys:
        if isinstance(key, numbers.Integral) and 0 <= int(key) < len(names):
            key = names[int(key)]
        if key not in names:
            raise ValueError(f"{name} has no column {key!r}. Its columns are {names}")
        parts.append(as_table(f"{name}[{key!r}]", given[key]))
    if not parts:
        raise ValueError(f"no column of {name} was chosen")
    return _side_by_side(parts)


def coordinate_names(given: Any, others: list[str], is_on_sky: bool) -> Optional[list[str]]:
    """All named columns but the `others`, with longitude before latitude."""
    names = [key for key in names_in(given) if key not in others]
    if not names or not all(isinstance(key, str) for key in names):
        return None
    first, second = (name.lower() for name in (names * 2)[:2])
    if is_on_sky and first in _LATITUDES and second in _LONGITUDES:
        names[:2] = names[1], names[0]
    return names


def as_queries(name: str, given: Any, names: Optional[list[str]], dimensions: int) -> Array:
    """For references of so many coordinates. Columns are matched by name where both have some."""
    if names and set(names) <= set(names_in(given)):
        return choose_columns(name, given, names)
    table = as_table(name, given)
    if table.shape == (dimensions, 1) and np.ndim(given) == 1:
        return table.T
    return table


@contextlib.contextmanager
def file_in_memory(contents: Any = b"") -> Iterator[str]:
    """Its path, for the library's readers and writers."""
    with open(os.memfd_create("copse"), "wb") as file:
        file.write(contents)
        file.flush()
        yield f"/proc/self/fd/{file.fileno()}"
