"""Turns what users pass into tables of numbers that the library can read in place."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_DOUBLE = np.dtype(np.float64)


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
        return side_by_side([as_table(f"{name}[{key!r}]", given[key]) for key in names])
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


def side_by_side(parts: list[Array]) -> Array:
    return np.concatenate([part.T for part in parts]).T


def _fields_of(given: Any) -> list[str]:
    """Of a structured array, or a table of Astropy's."""
    return list(getattr(getattr(given, "dtype", None), "names", None) or [])


def names_in(given: Any) -> list[Any]:
    """The names of its columns, if it has any. Arrow's tables and DataFrames differ."""
    return _fields_of(given) or list(getattr(given, "column_names", getattr(given, "columns", [])))


def pieces(values: Any, offsets: Array) -> Iterator[Any]:
    """The slices between the offsets."""
    ends = offsets.tolist()
    return (values[start:end] for start, end in zip(ends, ends[1:]))


@contextlib.contextmanager
def file_in_memory(contents: Any = b"") -> Iterator[str]:
    """Its path, for the library's readers and writers."""
    with open(os.memfd_create("copse"), "wb") as file:
        file.write(contents)
        file.flush()
        yield f"/proc/self/fd/{file.fileno()}"
