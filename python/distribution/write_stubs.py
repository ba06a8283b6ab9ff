"""Prints copse/_kernels.pyi, from the options that the library declares."""

from typing import Any

from copse import _kernels
from copse._keywords import ANNOTATIONS, Keyword, keywords_of

_HEADING = """\
# Written by python/distribution/write_stubs.py. See CONTRIBUTING.md.

import os
from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from ._result import Result
from ._tree import Tree
"""

_FUNCTION = """
def {name}(
    points: ArrayLike | Tree | None = None,
    *,
{keywords}    comm: Any = None,
    progress: bool | Callable[[float], object] = False,
) -> Result: ...
"""


def _line(name: str, keyword: Keyword) -> str:
    optional = " = False" if keyword.kind == "flag" else " | None = None"
    return f"    {name}: {ANNOTATIONS[keyword.kind]}{optional},\n"


def stubs() -> str:
    members: dict[str, Any] = vars(_kernels)
    functions = []
    for name in (name for name, member in members.items() if hasattr(member, "__signature__")):
        keywords = keywords_of(name)
        lines = "".join(map(_line, keywords, keywords.values()))
        functions.append(_FUNCTION.format(name=name, keywords=lines))
    return _HEADING + "".join(functions)


if __name__ == "__main__":
    print(stubs(), end="")
