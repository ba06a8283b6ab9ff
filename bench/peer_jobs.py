"""Copse against the specialists, and the ratio that each comparison should reach."""

from collections.abc import Iterator

from bench import agreement
from bench.comparison import Comparison
from bench.contenders import Contender, Peers, copse, nanoflann
from bench.data import SPATIAL, Data


def neighbours(data: Data, peers: Peers) -> Iterator[Comparison]:
    def knn(name: str, k: int) -> Contender:
        return copse("knn", "--input", data[name], "--k", k)

    for name in ["galaxies", "laser scan"]:
        build = knn(name, 1).timing_only("build")
        yield Comparison(f"tree build, {name}", build, nanoflann(data[name], 0), None, 4)
    jobs = [(name, 10, 4) for name in SPATIAL]
    for name, k, target in [*jobs, ("galaxies", 1, 2), ("galaxies", 64, 2)]:
        rivals = nanoflann(data[name], k)
        rivals += [peers.compiled("pico_tree", data[name], k, leaf) for leaf in [12, 24]]
        yield Comparison(f"knn {k}, {name}", knn(name, k), rivals, agreement.same_distances, target)
    for name in ["shuttle", "16-D"]:
        brute_force = peers.python("sklearn", "sklearn_brute_force", data[name], 10)
        rivals = [*nanoflann(data[name], 10), brute_force]
        yield Comparison(f"knn 10, {name}", knn(name, 10), rivals, agreement.close_distances, 2)


def sums(data: Data, peers: Peers) -> Iterator[Comparison]:
    for name, radius in [("galaxies", 5), ("uniform", 0.02), ("laser scan", 3.0001)]:
        yield Comparison(
            f"range counts, {name}",
            copse("range", "--input", data[name], "--radius", radius, "--count-only"),
            [peers.python("scipy", "scipy_range", data[name], radius)],
            agreement.same_counts,
            10,
        )
    for name, box in [("galaxies", 420), ("uniform", 1)]:
        bins = data.galaxy_bins(box)
        yield Comparison(
            f"pair counts, {name}",
            copse("pairs", "--input", data[name], "--bins", bins, "--box", box),
            [peers.python("Corrfunc", "corrfunc_pairs", data[name], bins, box)],
            agreement.same_counts,
            1.5,
        )


def survey_pairs(data: Data, peers: Peers) -> Iterator[Comparison]:
    points, weights = data["galaxies"], data.weights("galaxies")
    for title, bins, weighted in [
        ("14 logarithmic bins", data.galaxy_bins(), False),
        ("40 bins", data.linear_bins(40, 40), False),
        ("40 bins, weighted", data.linear_bins(40, 40), True),
        ("200 bins", data.linear_bins(40, 200), False),
        ("200 bins, weighted", data.linear_bins(40, 200), True),
    ]:
        weighing = ["--weights-file", weights] if weighted else []
        options = ["--box", 420, "--bins", bins, *(["--weighted"] if weighted else [])]
        yield Comparison(
            f"pair counts, galaxies, {title}",
            copse("pairs", "--input", points, "--bins", bins, "--box", 420, *weighing),
            [peers.fcfc(points, weights, *options)],
            agreement.same_pairs("weighted" if weighted else "counts"),
            1.5,
        )


def reading(data: Data, peers: Peers) -> Iterator[Comparison]:
    text = data.as_text("uniform")
    yield Comparison(
        f"reading {text.stat().st_size / 1e6:.0f} MB of CSV on 1 thread",
        copse("points", "--input", text, threads=1).timing_only("read"),
        [peers.python("numpy", "numpy_text", data["uniform"], text)],
        agreement.same_points,
        1,
    )


def comparisons(data: Data, peers: Peers) -> Iterator[Comparison]:
    for group in [neighbours, sums, survey_pairs, reading]:
        yield from group(data, peers)
