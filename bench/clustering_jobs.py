"""Groups, clusters and spanning trees."""

from collections.abc import Iterator

from bench import agreement
from bench.comparison import Comparison
from bench.contenders import Contender, Peers, copse
from bench.data import SPATIAL, Data


def groups(data: Data, peers: Peers) -> Iterator[Comparison]:
    for name, link in [
        ("galaxies", 0.78),
        ("uniform", 0.007),
        ("clustered", 0.001),
        ("laser scan", 1.0001),
        ("towns", 0.10001),
    ]:
        subject = copse("fof", "--link-length", link, "--input", data[name])
        rivals = [peers.compiled("arborx", data[name], link, 2, way) for way in ["plain", "boxes"]]
        yield Comparison(f"fof, {name}", subject, rivals, agreement.same_groups, 2)


def dense_clusters(data: Data, peers: Peers) -> Iterator[Comparison]:
    for name in SPATIAL:
        spacing = data.spacing(name)
        for spacings, samples in [(1, 5), (3, 20), (10, 100)]:
            eps = spacings * spacing
            subject = copse("dbscan", "--eps", eps, "--min-samples", samples, "--input", data[name])
            rivals = [peers.compiled("dbscan", data[name], eps, samples)]
            if spacings < 10:  # ArborX visits every pair, and falls far behind at a wide radius.
                rivals.append(peers.compiled("arborx", data[name], eps, samples, "plain"))
            title = f"dbscan, {samples} samples, {name}"
            yield Comparison(title, subject, rivals, agreement.nearly_same_cores, 2.5)


def spanning_trees(data: Data, peers: Peers) -> Iterator[Comparison]:
    for title, samples in [("emst", 1), ("emst, 10 samples", 10)]:
        for name in SPATIAL:
            subject = copse("emst", "--min-samples", samples, "--input", data[name])
            rivals = [peers.compiled("quitefastmst", data[name], samples)]
            yield Comparison(f"{title}, {name}", subject, rivals, agreement.same_total_length, 3)


def hierarchies(data: Data, peers: Peers) -> Iterator[Comparison]:
    def hdbscan(name: str) -> Contender:
        return copse("hdbscan", "--min-cluster-size", 10, "--input", data[name])

    for name in ["galaxies", "clustered"]:
        tree_alone = peers.compiled("quitefastmst", data[name], 10)
        yield Comparison(f"hdbscan, {name}", hdbscan(name), [tree_alone], None, 2)
    yield Comparison(
        "hdbscan, galaxies, labels",
        hdbscan("galaxies"),
        [peers.python("fast_hdbscan", "fast_hdbscan_labels", data["galaxies"], 10)],
        agreement.similar_clusters,
        5,
    )


def comparisons(data: Data, peers: Peers) -> Iterator[Comparison]:
    for group in [groups, dense_clusters, spanning_trees, hierarchies]:
        yield from group(data, peers)
