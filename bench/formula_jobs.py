"""Formulas against rules that were written by hand. bench/formulas.cc has the jobs."""

from collections.abc import Iterator

from bench.agreement import answers_within
from bench.comparison import Comparison
from bench.contenders import formula
from bench.data import Data


def comparisons(data: Data) -> Iterator[Comparison]:
    points = data["galaxies"]
    for job in ["knn", "range", "pairs", "fof"]:
        rule = [formula("by hand", job, "rule", points)]
        for way, title, target in [("lambda", "as a lambda", 0.8), ("graph", "at run time", 0.4)]:
            subject = formula("Copse", job, way, points)
            yield Comparison(f"formula: {job}, {title}", subject, rule, answers_within(0), target)

    # These read more than the distance, so they run programs, whichever way they are built.
    for job, error in [("weighted", 1e-10), ("cylinders", 0), ("unlike", 0), ("sph", 1e-10)]:
        subject = formula("Copse", job, "graph", points)
        rule = [formula("by hand", job, "rule", points)]
        yield Comparison(f"formula: {job}", subject, rule, answers_within(error), 0.4)
        slow = [formula("interpreted", job, "interpreted", points)]
        yield Comparison(f"formula: {job}, machine code", subject, slow, answers_within(error), 1)

    yield Comparison(
        "formula: Gaussian sum within 1e-3, clustered",
        formula("Copse", "gaussian", "lambda", data["clustered"]),
        [formula("unpruned, predicted from 1%:", "gaussian", "rule", data["clustered"])],
        answers_within(1e-3),
        100,
    )
