"""What a kernel or a reduction gives."""

from collections.abc import Mapping, Sequence

from ._arrays import Array


class Result:
    """Named NumPy arrays, as attributes. `vars(result)` is a dictionary of them.

    >>> import copse
    >>> copse.knn([[0, 0], [0, 1], [3, 1]], k=2)
    Result(indices: int64 3 x 2, distances: float64 3 x 2)
    """

    __slots__ = ("_remarks", "__dict__")

    def __init__(self, arrays: Mapping[str, Array], remarks: Sequence[str] = ()) -> None:
        self._remarks = remarks
        self.__dict__.update(arrays)

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        absent = f"there is no result {name!r}, but only {', '.join(vars(self))}."
        raise AttributeError(" ".join([absent, *self._remarks]))

    def __repr__(self) -> str:
        arrays = (
            f"{name}: {array.dtype} {' x '.join(map(str, array.shape))}"
            for name, array in vars(self).items()
        )
        return f"Result({', '.join(arrays)})"
