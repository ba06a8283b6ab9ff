"""python_peers.py FUNCTION POINTS ARGUMENT... OUTPUT: runs one peer on two threads.

Writes its results to the output folder, and prints the seconds that it took.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

THREADS = 2

Array = NDArray[Any]
# Each peer does what is not timed, and returns the work that is. That may give its own "seconds".
Work = Callable[[], dict[str, Array]]


def numpy_text(points: Array, text: str) -> Work:
    return lambda: {"points": np.loadtxt(text, delimiter=",")}


def sklearn_brute_force(points: Array, k: str) -> Work:
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=int(k), algorithm="brute")
    return lambda: {"distances": search.fit(points).kneighbors()[0]}


def faiss_knn(points: Array, k: str) -> Work:
    import faiss

    floats = points.astype(np.float32)
    return lambda: {"distances": np.sqrt(faiss.knn(floats, floats, int(k) + 1)[0][:, 1:])}


def _by_power(points: Array, metric: str) -> tuple[Array, float]:
    """The trees take no cosine distance, but it is half the squared one between unit vectors."""
    if metric == "cosine":
        return points / np.linalg.norm(points, axis=1, keepdims=True), 2
    named = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}
    return points, named.get(metric) or float(metric.removeprefix("minkowski:"))


def _radius_by_power(radius: str, metric: str) -> float:
    return float(np.sqrt(2 * float(radius))) if metric == "cosine" else float(radius)


def scipy_knn(given: Array, k: str, metric: str) -> Work:
    from scipy.spatial import cKDTree

    def work() -> dict[str, Array]:
        points, power = _by_power(given, metric)
        tree = cKDTree(points, balanced_tree=False)
        found = np.empty((len(points), int(k)))
        found[tree.indices] = tree.query(
            points[tree.indices], int(k) + 1, p=power, workers=THREADS
        )[0][:, 1:]
        return {"distances": found**2 / 2 if metric == "cosine" else found}

    return work


def scipy_range(given: Array, radius: str, metric: str = "euclidean") -> Work:
    from scipy.spatial import cKDTree

    reach = _radius_by_power(radius, metric)

    def work() -> dict[str, Array]:
        points, power = _by_power(given, metric)
        tree = cKDTree(points, leafsize=32, balanced_tree=False)
        counts = np.empty(len(points), dtype=int)
        counts[tree.indices] = tree.query_ball_point(
            points[tree.indices], reach, power, workers=THREADS, return_length=True
        )
        return {"counts": counts - 1}

    return work


def scipy_small_calls(points: Array, file: str, job: str, count: str, workers: str) -> Work:
    """As bench/small_calls.cc. Only the calls are timed."""
    from scipy.spatial import cKDTree

    tree, queries, size, threads = cKDTree(points), np.load(file), int(count), int(workers)
    weights = points[:, 0].copy()
    jobs: dict[str, Callable[[Array], Any]] = {
        "knn": lambda some: tree.query(some, 10, workers=threads)[0],
        "range": lambda some: tree.query_ball_point(
            some, 0.015, workers=threads, return_length=True
        ),
        "sum": lambda some: [
            weights[near].sum() for near in tree.query_ball_point(some, 0.015, workers=threads)
        ],
    }
    call, calls = jobs[job], list(queries.reshape(-1, size, 3))
    call(points[:size])

    def work() -> dict[str, Array]:
        start = time.perf_counter()
        answers = [call(some) for some in calls]
        seconds = (time.perf_counter() - start) / len(calls)
        return {"answer": np.ravel(answers), "seconds": np.array(seconds)}

    return work


def sklearn_range(points: Array, radius: str) -> Work:
    from sklearn.neighbors import NearestNeighbors

    def work() -> dict[str, Array]:
        search = NearestNeighbors(radius=float(radius)).fit(points)
        lists = search.radius_neighbors(return_distance=False)
        return {"counts": np.array([len(near) for near in lists])}

    return work


def sklearn_dbscan(given: Array, eps: str, metric: str = "euclidean") -> Work:
    from sklearn.cluster import DBSCAN

    def work() -> dict[str, Array]:
        points, power = _by_power(given, metric)
        named = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}.get(power)
        chosen: dict[str, Any] = {"metric": named} if named else {"metric": "minkowski", "p": power}
        model = DBSCAN(_radius_by_power(eps, metric), min_samples=5, n_jobs=THREADS, **chosen)
        return {"labels": model.fit_predict(points)}

    return work


def _open3d() -> Any:
    import open3d

    return open3d


def _open3d_cloud(points: Array) -> Any:
    """Its covariances lose their digits far from the origin."""
    offset = np.round(points.mean(axis=0))
    return _open3d().geometry.PointCloud(_open3d().utility.Vector3dVector(points - offset))


def _open3d_normals(points: Array, search: object) -> Work:
    cloud = _open3d_cloud(points)

    def work() -> dict[str, Array]:
        cloud.estimate_normals(search)
        return {"normals": np.asarray(cloud.normals)}

    return work


def open3d_nearest_normals(points: Array, k: str) -> Work:
    """Its neighbours include the point itself."""
    return _open3d_normals(points, _open3d().geometry.KDTreeSearchParamKNN(int(k) + 1))


def open3d_radius_normals(points: Array, radius: str) -> Work:
    return _open3d_normals(points, _open3d().geometry.KDTreeSearchParamRadius(float(radius)))


def open3d_outliers(points: Array, k: str) -> Work:
    cloud = _open3d_cloud(points)

    def work() -> dict[str, Array]:
        start = time.perf_counter()
        kept = cloud.remove_statistical_outlier(int(k) + 1, 2)[1]
        seconds = time.perf_counter() - start
        outlier = np.ones(len(points), dtype=int)
        outlier[kept] = 0
        return {"outlier": outlier, "seconds": np.array(seconds)}

    return work


def sklearn_outlier_factor(points: Array, k: str) -> Work:
    from sklearn.neighbors import LocalOutlierFactor

    model = LocalOutlierFactor(int(k), n_jobs=THREADS)
    return lambda: {"outlier": model.fit_predict(points) < 0}


def corrfunc_pairs(points: Array, bins: str, box: str) -> Work:
    from Corrfunc.theory import DD

    edges = np.loadtxt(bins)
    axes = np.ascontiguousarray(points.T)

    def work() -> dict[str, Array]:
        found = DD(1, THREADS, edges, *axes, periodic=True, boxsize=float(box), isa="fastest")
        return {"counts": found["npairs"] // 2}

    return work


def _corrfunc_edges(bins: str) -> Array:
    """An edge of 0 is refused for a survey, and in a box pairs each point with itself."""
    return np.asarray(np.maximum(np.loadtxt(bins), 1e-6))


def _corrfunc_weighted(found: Array, edges: Array) -> Array:
    return np.asarray(found["npairs"] * found["weightavg"]).reshape(len(edges) - 1, -1)


def _corrfunc_settings(refinement: str) -> dict[str, object]:
    """The refinement is the cells in the reach of the bins, on each axis, such as 2,2,1."""
    factors = zip("xyz", map(int, refinement.split(",")))
    cells = {f"{axis}bin_refine_factor": factor for axis, factor in factors}
    return {"nthreads": THREADS, "isa": "fastest", "max_cells_per_dim": 300, **cells}


def corrfunc_s_mu(
    points: Array, weights_file: str, box: str, bins: str, mu_bins: str, refinement: str
) -> Work:
    from Corrfunc.theory import DDsmu

    edges, weights = _corrfunc_edges(bins), np.load(weights_file)
    x, y, z = np.ascontiguousarray(points.T)

    def work() -> dict[str, Array]:
        found = DDsmu(
            autocorr=1, binfile=edges, mu_max=1, nmu_bins=int(mu_bins), boxsize=float(box),
            X1=x, Y1=y, Z1=z, weights1=weights, weight_type="pair_product",
            **_corrfunc_settings(refinement),
        )
        return {"weighted": _corrfunc_weighted(found, edges) / 2}

    return work


def corrfunc_rp_pi(points: Array, box: str, bins: str, most_pi: str, refinement: str) -> Work:
    """Its bins of pi are always 1 wide."""
    from Corrfunc.theory import DDrppi

    edges = _corrfunc_edges(bins)
    x, y, z = np.ascontiguousarray(points.T)

    def work() -> dict[str, Array]:
        found = DDrppi(
            autocorr=1, binfile=edges, pimax=float(most_pi), boxsize=float(box), X1=x, Y1=y, Z1=z,
            **_corrfunc_settings(refinement),
        )
        return {"counts": found["npairs"].reshape(len(edges) - 1, -1).astype(np.int64) // 2}

    return work


def _corrfunc_survey(
    count: Callable[..., Array],
    points: Array,
    weights: str,
    randoms: str,
    randoms_weights: str,
    bins: str,
) -> Work:
    def on_sky(xyz: Array, weights_file: str) -> dict[str, Array]:
        x, y, z = xyz.T
        return {
            "RA": np.degrees(np.arctan2(y, x)) % 360,
            "DEC": np.degrees(np.arctan2(z, np.hypot(x, y))),
            "CZ": np.linalg.norm(xyz, axis=1),
            "weights": np.load(weights_file),
        }

    edges = _corrfunc_edges(bins)
    d, r = on_sky(points, weights), on_sky(np.load(randoms), randoms_weights)

    def pairs(*sets: dict[str, Array]) -> Array:
        alone = len(sets) == 1
        columns = {f"{key}{n}": each[key] for n, each in enumerate(sets, 1) for key in each}
        # It asks for a cosmology even where it is given distances.
        found = count(
            autocorr=int(alone), binfile=edges, is_comoving_dist=True, cosmology=1,
            weight_type="pair_product", **columns,
        )
        return _corrfunc_weighted(found, edges) / (2 if alone else 1)

    return lambda: {"weighted": pairs(d), "dr": pairs(d, r), "rr": pairs(r)}


def corrfunc_survey_s_mu(points: Array, *arguments: str) -> Work:
    from Corrfunc.mocks import DDsmu_mocks

    *files, mu_bins, refinement = arguments
    count = partial(DDsmu_mocks, mu_max=1, nmu_bins=int(mu_bins), **_corrfunc_settings(refinement))
    return _corrfunc_survey(count, points, *files)


def corrfunc_survey_rp_pi(points: Array, *arguments: str) -> Work:
    from Corrfunc.mocks import DDrppi_mocks

    *files, most_pi, refinement = arguments
    count = partial(DDrppi_mocks, pimax=float(most_pi), **_corrfunc_settings(refinement))
    return _corrfunc_survey(count, points, *files)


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
    print(results.pop("seconds", time.perf_counter() - start))
    for name, values in results.items():
        np.save(Path(output) / name, values)


if __name__ == "__main__":
    main()
