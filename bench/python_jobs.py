"""The Python package, as it is installed in one of the interpreters."""

from collections.abc import Iterator

from bench import agreement
from bench.comparison import MICROSECONDS, SECONDS, Comparison, Limit
from bench.contenders import Peers, copse
from bench.data import Data


def kernels(data: Data, peers: Peers) -> Iterator[Comparison]:
    jobs: list[tuple[str, str, dict[str, object], float]] = [
        ("knn", "galaxies", {"k": 10}, 0),
        ("range", "galaxies", {"radius": 5, "count_only": True}, 0),
        ("pairs", "galaxies", {"bins": "log:0.1:25:14", "box": 420}, 1e-12),
        ("triples", "galaxies", {"bins": "lin:0:8:4", "box": 420, "max_l": 3}, 1e-9),
        ("kde", "towns", {"bandwidth": 1}, 2e-3),
        ("gravity", "Plummer", {"theta": 0.65}, 1e-6),
        ("fof", "galaxies", {"link_length": 0.78}, 1e-12),
        ("dbscan", "galaxies", {"eps": 2, "min_samples": 5}, 0),
        ("emst", "galaxies", {}, 0),
        ("hdbscan", "galaxies", {"min_cluster_size": 10}, 0),
        ("normals", "galaxies", {"k": 20}, 1e-6),
        ("outliers", "galaxies", {"k": 20}, 0),
    ]
    for name, points, keywords, error in jobs:
        words: list[object] = [name, "--input", data[points]]
        for key, value in keywords.items():
            words += ["--" + key.replace("_", "-"), *([] if value is True else [value])]
        subject = peers.in_python("copse", "kernel", data[points], name, keywords)
        rival, agree = copse(*words, name="C++"), agreement.same_results(error)
        yield Comparison(f"python: {name}", subject, [rival], agree, 1 / 1.1)


def comparisons(data: Data, peers: Peers) -> Iterator[Comparison | Limit]:
    importing = peers.in_python("copse", "importing", data["one query"])
    if not importing.command:
        return
    yield Limit("python: import copse, after NumPy", importing, SECONDS, 0.1)
    yield from kernels(data, peers)
    files = data["uniform"], data["queries"]
    for title, module, job, of_scipy in [
        ("knn, 10 nearest", "copse", "knn", "10 nearest"),
        ("KDTree, the nearest", "copse.spatial", "nearest", "nearest"),
        ("KDTree, 10 nearest", "copse.spatial", "10 nearest", "10 nearest"),
        ("KDTree, a ball", "copse.spatial", "ball", "ball"),
    ]:
        yield Comparison(
            f"python: one query, {title}",
            peers.in_python("copse", "one_query", *files, module, job),
            [peers.in_python("scipy", "one_query", *files, "scipy.spatial", of_scipy)],
            agreement.answers_within(1e-12),
            1,
            MICROSECONDS,
        )
    for half_side in [2, 5]:
        yield Comparison(
            f"python: counts in a cube of side {2 * half_side}",
            peers.in_python("copse", "cube", data["galaxies"], half_side),
            [peers.python("scipy", "scipy_range", data["galaxies"], half_side, "chebyshev")],
            agreement.same_counts,
            4,
        )
