"""What the benchmark compares, and the ratio that each comparison should reach."""

from collections.abc import Iterator
from pathlib import Path

from bench import agreement
from bench.comparison import FETCHED, PEAK_MEMORY, Comparison
from bench.contenders import Contender, Peers, copse, copse_on_two_hosts, nanoflann
from bench.data import Data


def neighbours(data: Data, peers: Peers) -> Iterator[Comparison]:
    def against_nanoflann(name: str, k: int, target: float) -> Comparison:
        points: Path = data[name]
        subject = copse("knn", "--input", points, "--k", k)
        rivals = nanoflann(points, k)
        return Comparison(f"knn {k}, {name}", subject, rivals, agreement.same_distances, target)

    for name, target in [("galaxies", 2), ("uniform", 2), ("shuttle", 1), ("towns", 1)]:
        yield against_nanoflann(name, 10, target)


def sums(data: Data, peers: Peers) -> Iterator[Comparison]:
    galaxies, bins = data["galaxies"], data.galaxy_bins()
    yield Comparison(
        "range counts, galaxies",
        copse("range", "--input", galaxies, "--radius", 5, "--count-only"),
        [peers.python("scipy", "scipy_range", galaxies, 5)],
        agreement.same_counts,
        5,
    )
    yield Comparison(
        "pair counts, galaxies",
        copse("pairs", "--input", galaxies, "--bins", bins, "--box", 420),
        [peers.python("Corrfunc", "corrfunc_pairs", galaxies, bins, 420)],
        agreement.same_counts,
        1,
    )
    yield Comparison(
        "kde, towns",
        copse("kde", "--input", data["towns"], "--bandwidth", 1),
        [peers.python("mlpack", "mlpack_kde", data["towns"], 1)],
        agreement.same_density,
        20,
    )
    yield Comparison(
        "gravity, Plummer",
        copse("gravity", "--input", data["Plummer"], "--theta", 0.65),
        [peers.python("rebound", "rebound_gravity", data["Plummer"])],
        agreement.no_larger_force_error(data["Plummer"]),
        10,
    )
    skewed = ["pairs", "--input", data.half_in_a_clump(), "--bins", "log:0.0005:0.01:10"]
    yield Comparison(
        "pair counts, half in a clump, on 2 ranks",
        copse(*skewed, ranks=2),
        [copse(*skewed, "--scheduler", "static", name="static", ranks=2)],
        agreement.same_bytes,
        1.5,
    )


def clustering(data: Data, peers: Peers) -> Iterator[Comparison]:
    galaxies = data["galaxies"]

    def arborx_dbscan(eps: float, samples: int) -> list[Contender]:
        return [peers.arborx(galaxies, "dbscan", eps, samples, way) for way in ["plain", "boxes"]]

    fast_hdbscan = peers.python("fast_hdbscan", "fast_hdbscan_labels", galaxies, 10)
    for job, rivals, agree, target in [
        ("fof --link-length 0.78", arborx_dbscan(0.78, 2), agreement.same_groups, 1 / 1.5),
        ("dbscan --eps 2 --min-samples 5", arborx_dbscan(2, 5), agreement.same_core_clusters, 1),
        ("emst", [peers.arborx(galaxies, "emst", 1)], agreement.same_total_length, 1.5),
        ("hdbscan --min-cluster-size 10", [fast_hdbscan], agreement.similar_clusters, 5),
    ]:
        words: list[object] = [*job.split(), "--input", galaxies]
        yield Comparison(f"{words[0]}, galaxies", copse(*words), rivals, agree, target)
        yield Comparison(
            f"{words[0]} on 2 ranks",
            copse(*words, ranks=2),
            [copse(*words, name="2 threads")],
            agreement.same_bytes if words[0] != "fof" else agreement.same_labels,
            1 / 1.4,
        )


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


def network(data: Data, peers: Peers) -> Iterator[Comparison]:
    pairs = ["pairs", "--bins", data.galaxy_bins(), "--box", 420]
    for job in [["knn", "--k", 10], pairs]:
        words = [*job, "--input", data["galaxies"]]
        near, far = (copse_on_two_hosts(*words, delay=delay) for delay in [0, 1e-3])
        title = f"{job[0]} on 2 hosts, 1 ms of delay each way"
        yield Comparison(title, far, [near], agreement.same_bytes, 1 / 1.3)


GROUPS = [neighbours, sums, clustering, scaling, network]
