"""The ranks that a call runs on: this process alone, or those of a communicator."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, ContextManager, Optional

import numpy as np

from ._arrays import Array
from ._calls import Progress, run, run_small
from ._loading import core

_NOTHING_TO_AGREE_ON = contextlib.nullcontext()


def _ignore(passes: float) -> None:
    pass


class Ranks:
    """A context of the library. With no communicator, it starts at once."""

    def __init__(self, comm: Any = None) -> None:
        self.native = core.Ranks()
        self.comm = comm
        self.rank: int = 0 if comm is None else comm.rank
        self.size: int = 1 if comm is None else comm.size
        if comm is None:
            run_small(self.native.start_alone, 0, 0, ())

    def together(self) -> ContextManager[None]:
        """Collective. If the block raises on any rank, it raises on all, so that none waits."""
        return _NOTHING_TO_AGREE_ON if self.size == 1 else self._agreeing()

    @contextlib.contextmanager
    def _agreeing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            with contextlib.suppress(ValueError):
                run(self.native.agree, f"rank {self.rank}: {error}")
            raise
        run(self.native.agree, "")

    def gather(self, mine: Any) -> list[Any]:
        """Collective. For small things that must agree."""
        return [mine] if self.size == 1 else list(self.comm.allgather(mine))

    def shaped_alike(self, array: Array) -> Array:
        """Collective. A share with no rows, such as [], takes the others' width and type."""
        for rows, width, kind in self.gather((*array.shape, array.dtype)):
            if rows > 0 and len(array) == 0:
                return np.empty((0, width), kind)
        return array

    def run(
        self,
        call: Callable[..., Any],
        arguments: tuple[Any, ...],
        rows: Optional[int] = None,
        threads: int = 0,
        progress: Progress = False,
        label: str = "",
    ) -> Any:
        """Collective. `rows` are given where the call's cost grows with them alone."""
        if rows is not None and self.size == 1 and not progress:
            return run_small(call, rows, threads, arguments)
        if progress and self.rank > 0:  # All ranks report their progress, and the first shows it.
            progress = _ignore
        return run(call, *arguments, threads=threads, progress=progress, label=label)

    def require_same(self, comm: Optional[Any]) -> None:
        if comm is not None and ranks_of(comm) is not self:
            raise ValueError("the Tree was not built with this comm")

    def total(self, mine: Any) -> Any:
        """Collective. The sum over the ranks."""
        return mine if self.size == 1 else self.comm.allreduce(mine)


# Two trees can meet only if they are of one context.
_of_kept_trees: list[Ranks] = []
_spare: list[Ranks] = []


def ranks_of(comm: Optional[Any]) -> Ranks:
    """Collective, the first time for each communicator."""
    if comm is not None:
        from ._communicators import ranks_on

        return ranks_on(comm)
    if not _of_kept_trees:
        _of_kept_trees.append(Ranks())  # If two threads race, the first wins.
    return _of_kept_trees[0]


@contextlib.contextmanager
def spare_ranks() -> Iterator[Ranks]:
    """For a call that keeps no tree. It then waits for no other thread's call."""
    try:
        ranks = _spare.pop()
    except IndexError:
        ranks = Ranks()
    try:
        yield ranks
    finally:
        _spare.append(ranks)
