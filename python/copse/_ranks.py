"""The ranks that a call runs on: this process alone, or those of a communicator."""

import contextlib
from collections.abc import Iterator
from typing import Any, ContextManager, Optional

from ._calls import Progress, run
from ._loading import core

_NOTHING_TO_AGREE_ON = contextlib.nullcontext()


class Ranks:
    """A context of the library. With no communicator, it starts at once."""

    def __init__(self, comm: Any = None) -> None:
        self.native = core.Ranks()
        self.comm = comm
        self.rank: int = 0 if comm is None else comm.rank
        self.size: int = 1 if comm is None else comm.size
        if comm is None:
            run(self.native.start_alone, small=True)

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

    def progress_here(self, progress: Progress) -> Progress:
        """All ranks report their progress, and only the first shows it."""
        return progress if self.rank == 0 or not progress else lambda passes: None

    def total(self, mine: Any) -> Any:
        """Collective. The sum over the ranks."""
        return mine if self.size == 1 else self.comm.allreduce(mine)


# Two trees can meet only if they are of one context.
_of_kept_trees: dict[None, Ranks] = {}
_spare: list[Ranks] = []


def ranks_of(comm: Optional[Any]) -> Ranks:
    """Collective, the first time for each communicator."""
    if comm is not None:
        from ._communicators import ranks_on

        return ranks_on(comm)
    return _of_kept_trees.get(None) or _of_kept_trees.setdefault(None, Ranks())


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
