"""Small calls, many dimensions, other metrics, and a saved tree."""

from collections.abc import Iterator

from bench import agreement
from bench.comparison import MICROSECONDS, SECONDS, Comparison, Limit
from bench.contenders import Peers, copse, copse_on_index, small_calls
from bench.data import Data


def kept_tree(data: Data, peers: Peers) -> Iterator[Comparison]:
    points, queries = data["uniform"], data["queries"]
    jobs = [("knn", count) for count in [1, 10, 100, 1000]]
    for job, count in [*jobs, ("range", 10), ("range", 1000), ("sum", 10), ("sum", 1000)]:
        yield Comparison(
            f"search: {job}, {count} a call",
            small_calls(points, queries, job, count),
            [
                peers.python("scipy", "scipy_small_calls", points, queries, job, count, workers)
                for workers in [1, 2]
            ],
            agreement.answers_within(1e-12),
            2 if job == "knn" else 1,
            MICROSECONDS,
        )


def many_dimensions(data: Data, peers: Peers) -> Iterator[Comparison]:
    for name, target in [("32-D", 1.5), ("128-D", 1.5), ("784-D", 1.2), ("embeddings", 1.2)]:
        yield Comparison(
            f"search: knn 15, {name}",
            copse("knn", "--input", data[name], "--k", 15),
            [
                peers.python("faiss", "faiss_knn", data[name], 15),
                peers.python("sklearn", "sklearn_brute_force", data[name], 15),
            ],
            agreement.distances_in_single_precision,
            target,
        )
    points, radius = data["embeddings"], 0.9
    for job, function, agree in [
        ("range --count-only --radius", "sklearn_range", agreement.same_counts),
        ("dbscan --min-samples 5 --eps", "sklearn_dbscan", agreement.same_cores),
    ]:
        rival = peers.python("sklearn", function, points, radius)
        subject = copse(*job.split(), radius, "--input", points)
        yield Comparison(f"search: {job.split()[0]}, embeddings", subject, [rival], agree, 1)


def metrics(data: Data, peers: Peers) -> Iterator[Comparison]:
    points = data["galaxies"]
    for metric in ["manhattan", "chebyshev", "minkowski:3", "minkowski:1.5", "cosine"]:
        radius = 1e-6 if metric == "cosine" else 2
        for job, module, function, argument, agree in [
            ("knn --k 10", "scipy", "scipy_knn", 10, agreement.distances_to_rounding),
            (f"range --count-only --radius {radius}", "scipy", "scipy_range", radius,
             agreement.same_counts),
            (f"dbscan --min-samples 5 --eps {radius}", "sklearn", "sklearn_dbscan", radius,
             agreement.same_cores),
        ]:
            yield Comparison(
                f"search: {job.split()[0]}, galaxies, {metric}",
                copse(*job.split(), "--input", points, "--metric", metric),
                [peers.python(module, function, points, argument, metric)],
                agree,
                2,
            )


def comparisons(data: Data, peers: Peers) -> Iterator[Comparison | Limit]:
    for group in [kept_tree, many_dimensions, metrics]:
        yield from group(data, peers)
    first = copse_on_index("uniform:1e8", "knn", "--k", 10, "--query", data["one query"])
    yield Limit("search: the first answer from an index of 100 million", first, SECONDS, 1)
