"""What the benchmark compares, and the ratio that each comparison should reach."""

from collections.abc import Iterator
from pathlib import Path

from bench import agreement
from bench.comparison import FETCHED, PEAK_MEMORY, Comparison
from bench.contenders import Peers, copse, nanoflann
from bench.data import Data


def neighbours(data: Data, peers: Peers) -> Iterator[Comparison]:
    def against_nanoflann(name: str, k: int, target: float) -> Comparison:
        points: Path = data[name]
        subject = copse("knn", "--input", points, "--k", k)
        rivals = nanoflann(points, k)
        return Comparison(f"knn {k}, {name}", subject, rivals, agreement.same_distances, target)

    for name, target in [("galaxies", 2), ("uniform", 2), ("shuttle", 1), ("towns", 1)]:
        yield against_nanoflann(name, 10, target)


def scaling(data: Data, peers: Peers) -> Iterator[Comparison]:
    job = ["knn", "--input", data["galaxies"], "--k", 10]
    same = agreement.same_bytes
    two_threads = copse(*job, name="2 threads")
    one_thread = copse(*job, name="1 thread", threads=1)
    yield Comparison("knn 10 on 2 threads", two_threads, [one_thread], same, 1.7)
    yield Comparison("knn 10 on 2 ranks", copse(*job, ranks=2), [two_threads], same, 1 / 1.25)
    yield Comparison(
        "knn 10 on 8 ranks: bytes fetched",
        copse(*job, ranks=8),
        [copse(*job, "--scheduler", "simple", name="simple", ranks=8)],
        same,
        3,
        FETCHED,
    )
    large = ["knn", "--k", 1, "--generate", "uniform:16e6"]
    yield Comparison(
        "knn 1, 16 million points on 8 ranks: largest rank",
        copse(*large, ranks=8),
        [copse(*large, name="1 rank")],
        same,
        4,
        PEAK_MEMORY,
    )
    tenth = copse("knn", "--k", 1, "--generate", "uniform:1.6e6", name="a tenth of them")
    yield Comparison(
        "knn 1, 16 million points", copse(*large), [tenth], agreement.same_first_points, 1 / 14
    )


GROUPS = [neighbours, scaling]
