"""A kernel's keywords, which are made from the options that its command declares."""

import numbers
import re
from typing import Any, NamedTuple

import numpy as np

from ._loading import core

# These deal with files and processes, which a Python program has its own ways to.
_OF_COMMANDS_ONLY = set(
    "input index output format table keep match group-table ranks timeout trace "
    "checkpoint-every resume regions-column".split()
)

# Where the command's help speaks of files or of typed lists.
_HELP = {
    "columns": "A table's coordinate columns, by name or by number from 0 (default: all)",
    "sky": "The columns are RA, Dec and a third, which is a 'redshift' or a 'distance'",
    "generate": "Generate a sample in place of the points, such as 'plummer:1e6'",
    "weights": "Weights or masses: an array, a column's name, or 'A*B' to multiply two columns",
    "velocities": "The starting velocities: an array, or a table's columns (default: at rest)",
    "regions": "Estimate jackknife errors. Give a number of regions, or the region of each row",
    "save-rr": "Keep the pair counts of the randoms in the result, so that they can be reused",
    "rr": "Reuse the pair counts of the randoms, from an earlier result or a saved rr.copse",
    "threads": "The maximum number of threads (default: this rank's share of the cores)",
}


class Keyword(NamedTuple):
    option: str  # Without its dashes.
    kind: str  # A key of ANNOTATIONS.
    help: str
    default: str
    is_required: bool


ANNOTATIONS = {
    "flag": "bool",
    "int": "int",
    "float": "float",
    "str": "str",
    "float or name": "float | str",
    "numbers": "ArrayLike",
    "points": "ArrayLike",
    "columns": "str | Sequence[str | int]",
    "weights": "ArrayLike",
    "velocities": "ArrayLike",
    "edges": "ArrayLike",
    "regions": "ArrayLike",
    "rr": "Result | str | os.PathLike[str]",
}


def _kind_of(option: str, kind: str, value: str) -> str:
    last_word = option.rpartition("-")[2]
    if last_word in ("columns", "weights", "velocities", "regions", "rr") and kind != "flag":
        return last_word
    if kind == "files":
        return "points"
    if value == "FILE|SPEC":
        return "edges"
    return "numbers" if "," in value else kind


def keywords_of(kernel: str) -> dict[str, Keyword]:
    """An option X-file is the keyword X, given an array."""
    keywords: dict[str, Keyword] = {}
    for option, kind, value, text, default, is_required in core.options_of(kernel):
        if option not in _OF_COMMANDS_ONLY:
            option = option.removesuffix("-file")
            text = in_python_terms(_HELP.get(option, text))
            keyword = Keyword(option, _kind_of(option, kind, value), text, default, is_required)
            keywords.setdefault(option.replace("-", "_"), keyword)
    return keywords


def text_of(name: str, keyword: Keyword, value: Any) -> str:
    """As it would be typed. The library checks it."""
    if isinstance(value, (str, int)):
        return str(value)
    if isinstance(value, numbers.Integral):
        return str(int(value))
    try:
        values = np.asarray(value)
        if values.dtype.kind in "iuf" and (keyword.kind == "numbers" or values.size == 1):
            return ",".join(repr(float(number)) for number in values.flat)
    except ValueError:
        pass
    raise ValueError(f"{name} takes {ANNOTATIONS[keyword.kind]}, not {value!r}")


def in_python_terms(message: str) -> str:
    """One of the command's messages, with keywords in place of options."""

    def keyword(match: re.Match[str]) -> str:
        renamed = {"input": "points", "index": "a Tree"}
        return renamed.get(match[1]) or match[1].removesuffix("-file").replace("-", "_")

    message = re.sub(r"( needs --[a-z-]+) [A-Z|]+\b", r"\1", message)
    return re.sub(r"(?<![\w'-])--([a-z][a-z-]*)", keyword, message).replace("the index", "the tree")
