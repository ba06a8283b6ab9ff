"""Gravity, at errors no larger than the peer's."""

from collections.abc import Iterator

from bench import agreement
from bench.comparison import Comparison
from bench.contenders import Peers, copse
from bench.data import Data


def on_one_thread(data: Data, peers: Peers) -> Iterator[Comparison]:
    bodies, softening = data["a million Plummer"], 1e-3
    # Each tolerance is just under falcON's error. Its leaves of 16 beat its default of 6.
    for theta, tolerance in [(0.4, 0.01), (0.5, 0.016)]:
        options = ["--tolerance", tolerance, "--softening", softening]
        yield Comparison(
            f"gravity within {tolerance}, a million Plummer on 1 thread",
            copse("gravity", "--input", bodies, *options, threads=1),
            [peers.compiled("falcon", bodies, softening, theta, 16)],
            agreement.no_larger_force_tail(bodies, softening),
            2,
        )
    yield Comparison(
        "gravity within 1e-6, a million Plummer on 1 thread",
        copse("gravity", "--input", bodies, "--tolerance", 1e-6, threads=1),
        [peers.compiled("exafmm", bodies, 9, 500)],  # No lower order reaches that error.
        agreement.force_tails_within(bodies, 1e-6),
        1,
    )


def comparisons(data: Data, peers: Peers) -> Iterator[Comparison]:
    for name in ["Plummer", "100,000 clustered"]:
        yield Comparison(
            f"gravity, {name}",
            copse("gravity", "--input", data[name], "--theta", 0.65),
            [peers.python("rebound", "rebound_gravity", data[name])],
            agreement.no_larger_force_error(data[name]),
            20,
        )
    yield from on_one_thread(data, peers)
