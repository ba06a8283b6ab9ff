"""python_peers.py FUNCTION POINTS ARGUMENT... OUTPUT: runs one peer on two threads.

Writes its results to the output folder, and prints the seconds that it took.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

THREADS = 2

Array = NDArray[Any]
# Each peer does what is not timed, and returns the work that is.
Work = Callable[[], dict[str, Array]]


def numpy_text(points: Array, text: str) -> Work:
    return lambda: {"points": np.loadtxt(text, delimiter=",")}


def sklearn_brute_force(points: Array, k: str) -> Work:
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=int(k), algorithm="brute")
    return lambda: {"distances": search.fit(points).kneighbors()[0]}


def scipy_range(points: Array, radius: str) -> Work:
    from scipy.spatial import cKDTree

    def work() -> dict[str, Array]:
        tree = cKDTree(points, leafsize=32, balanced_tree=False)
        counts = np.empty(len(points), dtype=int)
        counts[tree.indices] = tree.query_ball_point(
            points[tree.indices], float(radius), workers=THREADS, return_length=True
        )
        return {"counts": counts - 1}

    return work


def corrfunc_pairs(points: Array, bins: str, box: str) -> Work:
    from Corrfunc.theory import DD

    edges = np.loadtxt(bins)
    axes = np.ascontiguousarray(points.T)

    def work() -> dict[str, Array]:
        found = DD(1, THREADS, edges, *axes, periodic=True, boxsize=float(box), isa="fastest")
        return {"counts": found["npairs"] // 2}

    return work


def mlpack_kde(points: Array, bandwidth: str) -> Work:
    import mlpack

    def work() -> dict[str, Array]:
        found = mlpack.kde(
            reference=points.copy(), query=points.copy(), bandwidth=float(bandwidth), rel_error=1e-3
        )
        return {"log_density": np.log(found["predictions"])}

    return work


def rebound_gravity(points: Array) -> Work:
    import rebound

    simulation = rebound.Simulation()
    side = 2.01 * np.abs(points).max()
    if hasattr(simulation, "configure_box"):
        simulation.configure_box(side)
    else:
        simulation.root_size = side
    simulation.gravity = "tree"
    simulation.integrator = "leapfrog"
    simulation.opening_angle2 = 0.5**2
    simulation.dt = 1e-30
    for x, y, z in points:
        simulation.add(m=1, x=x, y=y, z=z)

    def work() -> dict[str, Array]:
        simulation.steps(1)
        velocities = np.empty_like(points)
        simulation.serialize_particle_data(vxvyvz=velocities)
        return {"accelerations": velocities / simulation.dt}

    return work


def fast_hdbscan_labels(points: Array, size: str) -> Work:
    import fast_hdbscan

    def cluster(some: Array) -> dict[str, Array]:
        # Its min_samples does not count the point itself.
        model = fast_hdbscan.HDBSCAN(min_cluster_size=int(size), min_samples=int(size) - 1)
        return {"labels": model.fit_predict(some)}

    cluster(points[:5000])  # It compiles itself on first use.
    return lambda: cluster(points)


def main() -> None:
    function, file, *arguments, output = sys.argv[1:]
    work: Work = globals()[function](np.load(file), *arguments)
    start = time.perf_counter()
    results = work()
    print(time.perf_counter() - start)
    for name, values in results.items():
        np.save(Path(output) / name, values)


if __name__ == "__main__":
    main()
