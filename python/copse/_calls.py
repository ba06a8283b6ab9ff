"""Runs a call into the library so that Ctrl-C can stop it, and shows its progress."""

import atexit
import contextlib
import math
import numbers
import threading
from collections.abc import Callable, Iterator
from typing import Any, Optional, Union

from ._loading import core

Progress = Union[bool, Callable[[float], object]]

_SECONDS_BETWEEN_LOOKS = 0.05
# A call that takes longer to stop is left to do so in the background.
_SECONDS_TO_STOP = 0.4
_MOST_ROWS_OF_SMALL_CALL = 256

_exiting = threading.Event()


@atexit.register
def _exit() -> None:
    _exiting.set()
    core.end_all_calls()


def thread_limit(threads: Optional[int]) -> int:
    """As `run` takes it."""
    if threads is None:
        return 0
    if not isinstance(threads, numbers.Integral) or threads < 1:
        raise ValueError(f"threads must be a whole number of 1 or more, not {threads!r}")
    return min(int(threads), int(core.most_threads))


def run_small(call: Callable[..., Any], rows: int, threads: int, arguments: tuple[Any, ...]) -> Any:
    """As `run`, on one rank. A call with few rows is first tried without a thread of its own."""
    if rows <= _MOST_ROWS_OF_SMALL_CALL:
        try:
            return call(core.Control(threads, False, False), *arguments)
        except core.NotQuick:
            pass
    return run(call, *arguments, threads=threads)


def run(
    call: Callable[..., Any],
    *arguments: object,
    threads: int = 0,
    progress: Progress = False,
    label: str = "",
) -> Any:
    """Gives `call(control, *arguments)`, on at most so many threads unless that is 0.

    Python handles signals only between its own steps. So the call gets a thread of its own, and
    this one waits.
    """
    if _exiting.is_set():
        return call(core.Control(threads, True, False), *arguments)
    control = core.Control(threads, True, bool(progress))
    results: list[Any] = []
    errors: list[BaseException] = []
    running = threading.Lock()
    running.acquire()

    def work() -> None:
        try:
            results.append(call(control, *arguments))
        except BaseException as error:
            errors.append(error)
        running.release()

    with _display(progress, label) as show:
        try:
            threading.Thread(target=work, name="copse", daemon=True).start()
            while not running.acquire(timeout=_SECONDS_BETWEEN_LOOKS):
                show(control.progress)
        except BaseException:
            control.stop()
            running.acquire(timeout=_SECONDS_TO_STOP)
            errors.clear()
            raise
        show(control.progress)
    if errors:
        raise errors.pop()
    return results.pop()


@contextlib.contextmanager
def _display(progress: Progress, label: str) -> Iterator[Callable[[float], object]]:
    """Gives a function that takes the number of passes done so far, such as 2.5."""
    if not progress or callable(progress):
        yield progress if callable(progress) else lambda passes: None
        return
    from tqdm.auto import tqdm

    with tqdm(total=1, desc=label, bar_format="{l_bar}{bar}| {elapsed}") as bar:

        def show(passes: float) -> None:
            earlier = max(math.ceil(passes) - 1, 0)
            bar.n = passes - earlier
            bar.set_description(f"{label}, pass {earlier + 1}" if earlier else label)

        yield show
        bar.n = 1
