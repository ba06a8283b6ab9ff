"""in_python.py FUNCTION POINTS ARGUMENT... OUTPUT: times the installed Python package, or SciPy.

Writes the results to the output folder, and prints the seconds.
"""

import ast
import importlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

THREADS = 2

Array = NDArray[Any]
Timed = tuple[float, dict[str, Array]]


def kernel(points: Array, name: str, keywords: str) -> Timed:
    """The command's time leaves out the start of its context too."""
    copse = importlib.import_module("copse")
    function = getattr(copse, name)
    copse.points(points[:1])
    time.sleep(0.2)  # The threads of NumPy's BLAS spin for a while after it is imported.
    start = time.perf_counter()
    found = function(points, threads=THREADS, **ast.literal_eval(keywords))
    return time.perf_counter() - start, vars(found)


def importing(points: Array) -> Timed:
    start = time.perf_counter()
    importlib.import_module("copse")
    return time.perf_counter() - start, {}


def cube(points: Array, half_side: str) -> Timed:
    over, reach = importlib.import_module("copse").over, float(half_side)
    start = time.perf_counter()
    counts = over(points, threads=THREADS).where(lambda p: np.all(abs(p.offset()) <= reach)).count()
    return time.perf_counter() - start, {"counts": counts}


def one_query(points: Array, file: str, module: str, job: str) -> Timed:
    """The seconds of one call, on a tree that is built already."""
    library, queries = importlib.import_module(module), np.load(file)
    tree = library.Tree(points) if module == "copse" else library.KDTree(points)
    calls: dict[str, Callable[[Array], Any]] = {
        "knn": lambda x: library.knn(tree, query=x, k=10).distances,
        "nearest": lambda x: tree.query(x)[0],
        "10 nearest": lambda x: tree.query(x, 10)[0],
        "ball": lambda x: sum(tree.query_ball_point(x, 0.015)),
    }
    call = calls[job]
    call(points[0])
    start = time.perf_counter()
    answers = [call(x) for x in queries]
    seconds = time.perf_counter() - start
    return seconds / len(queries), {"answer": np.ravel(answers).astype(float)}


def main() -> None:
    function, file, *arguments, output = sys.argv[1:]
    seconds, results = globals()[function](np.load(file), *arguments)
    print(seconds)
    for name, values in results.items():
        np.save(Path(output) / name, values)


if __name__ == "__main__":
    main()
