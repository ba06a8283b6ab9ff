"""Gaussian density estimates."""

from collections.abc import Iterator

from bench import agreement
from bench.comparison import Comparison
from bench.contenders import Peers, copse
from bench.data import Data


def gauss_transforms(data: Data, peers: Peers) -> Iterator[Comparison]:
    """The transform's eps does not bound the relative error where the density is low.

    So each eps here is the loosest, in steps of 1, 2 and 5, at which the error was measured to be
    within Copse's tolerance at every point.
    """
    for name, bandwidth, epsilons in [
        ("towns", 1, [2e-5, 5e-8]),
        ("100,000 clustered", 0.01, [2e-5, 1e-8]),
        ("uniform", 0.1, [2e-4, 5e-7]),
        ("uniform", 0.01, [1e-4, 5e-8]),
    ]:
        job = ["kde", "--input", data[name], "--bandwidth", bandwidth]
        for tolerance, eps in zip(["1e-3", "1e-6"], epsilons):
            yield Comparison(
                f"kde within {tolerance}, {name}, bandwidth {bandwidth}",
                copse(*job, "--tolerance", tolerance),
                [peers.compiled("fgt", data[name], bandwidth, eps)],
                agreement.densities_within(float(tolerance)),
                1,
            )


def comparisons(data: Data, peers: Peers) -> Iterator[Comparison]:
    for name, bandwidth in [("towns", 1), ("100,000 clustered", 0.01)]:
        yield Comparison(
            f"kde, {name}",
            copse("kde", "--input", data[name], "--bandwidth", bandwidth),
            [peers.python("mlpack", "mlpack_kde", data[name], bandwidth)],
            agreement.same_density,
            50,
        )
    yield from gauss_transforms(data, peers)
