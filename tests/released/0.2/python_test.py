"""The Python package of Copse 0.2, and the pickles that it stored."""

import inspect
import pickle

import brute_force as brute
import numpy as np
import pytest
import sklearn
from brute_force import EDGES, KINDS, POINTS, QUERIES, RANDOMS, SET_WEIGHTS, SETS, SIZE, WEIGHTS
from brute_force import STORED, STORED_MASSES, STORED_POINTS
from brute_force import assert_close, assert_nearest, distances

import copse
import copse.sklearn
from copse.spatial import KDTree, cKDTree

APART = distances(POINTS)
CLOSE = APART <= 0.3
COMMON = (
    "generate seed columns sky omega_m drop_invalid threads scheduler granularity leaf_size "
    "cache_mib comm progress"
)
SPACE = "box sphere unit metric standardize"
QUERY = "query query_columns row_order"
KEYWORDS = {
    "knn": f"k max_distance {QUERY} {SPACE}",
    "range": f"radius count_only {QUERY} {SPACE}",
    "pairs": "bins pi_bins mu_bins line_of_sight mean_separation save_rr rr regions weights "
    "query query_columns query_weights query_regions "
    "randoms randoms_columns randoms_weights randoms_regions "
    f"query_randoms query_randoms_columns query_randoms_weights query_randoms_regions {SPACE}",
    "triples": "bins max_l weights randoms randoms_columns randoms_weights box",
    "kde": "bandwidth kernel_function tolerance leave_one_out weights box sphere unit standardize "
    + QUERY,
    "gravity": "softening tolerance theta steps dt velocities weights row_order",
    "fof": f"link_length link_fraction min_size weights row_order {SPACE}",
    "dbscan": f"eps min_samples {QUERY} {SPACE}",
    "emst": f"min_samples {SPACE}",
    "hdbscan": "min_cluster_size min_samples selection selection_epsilon allow_single_cluster "
    f"{QUERY} {SPACE}",
    "normals": "k radius viewpoint box row_order",
    "outliers": f"k method threshold row_order {SPACE}",
    "points": "weights box sphere unit",
}


def unpickled(name):
    return pickle.loads((STORED / f"{name}.pickle").read_bytes())


@pytest.fixture
def pairs():
    tree = copse.Tree(POINTS, columns={"mass": WEIGHTS, "kind": KINDS, "spin": QUERIES})
    return copse.over(tree, tree)


@pytest.mark.parametrize("kernel", KEYWORDS)
def test_a_kernel_has_its_keywords(kernel):
    parameters = inspect.signature(getattr(copse, kernel)).parameters
    assert {"points", *f"{KEYWORDS[kernel]} {COMMON}".split()} <= set(parameters)


def test_the_package_describes_itself():
    assert copse.__version__[0].isdigit() and isinstance(copse.instruction_set, str)


def test_knn():
    passes = []
    tuning = dict(threads=2, scheduler="static", granularity=2, leaf_size=4, cache_mib=1)
    found = copse.knn(POINTS.tolist(), k=3, progress=passes.append, **tuning)
    assert isinstance(found, copse.Result) and {"indices", "distances"} <= set(vars(found))
    assert_nearest(found, APART, 3)
    assert passes and passes == sorted(passes)
    found = copse.knn(POINTS, query=QUERIES, k=2, box=[1, 1, 1], metric="manhattan")
    assert_nearest(found, distances(QUERIES, POINTS, box=1, p=1), 2)
    found = copse.knn(POINTS, k=2, standardize=True, row_order="any")
    assert_nearest(found, distances(brute.standardized(POINTS, POINTS))[found.ids], 2)
    found = copse.knn(POINTS[:, :2], k=2, sphere=True, unit="rad")
    assert_nearest(found, brute.radians_apart(POINTS), 2)
    found = copse.knn([0, np.nan, 1, 9], k=1, max_distance=2, drop_invalid=True)
    assert_close(found.indices[:, 0], [2, -1, 0, -1])


def test_range():
    found = copse.range(POINTS, radius=0.3)
    assert_close(found.offsets, np.r_[0, CLOSE.sum(axis=1).cumsum()])
    assert_close(found.indices, CLOSE.nonzero()[1])
    assert_close(found.distances, APART[CLOSE])
    assert_close(copse.range(POINTS, radius=0.3, count_only=True).counts, CLOSE.sum(axis=1))


def test_points():
    table = np.rec.fromarrays([WEIGHTS, *POINTS.T], names="mass,a,b,c")
    found = copse.points(table, columns=list("abc"), weights="mass", sky="redshift", omega_m=0.3)
    assert_close(found.points, brute.from_redshifts(POINTS, 0.3), 1e-7)
    assert_close(found.weights, WEIGHTS)
    one, two = (copse.points(generate="uniform:5:2", seed=seed).points for seed in (1, 2))
    assert one.shape == (5, 2) and (one != two).all()


def test_pairs_in_a_box():
    found = copse.pairs(POINTS, bins=EDGES, box=1, mu_bins=2, weights=WEIGHTS)
    sums, total = brute.pair_sums(POINTS, POINTS, WEIGHTS, WEIGHTS, box=1, sight=2, mu_bins=2)
    volumes = 2 * np.pi / 3 * np.diff(EDGES**3)[:, None]
    assert_close(found.weighted, sums)
    assert_close(found.multipoles, brute.multipoles(sums / total / volumes - 1))
    found = copse.pairs(POINTS, bins="lin:0.1:0.5:2", pi_bins=[0, 0.2], line_of_sight="x")
    assert_close(found.counts, brute.pair_sums(POINTS, POINTS, sight=0, pi_edges=[0, 0.2])[0])
    assert_close(found.bin_edges, EDGES)


def test_pairs_with_randoms_and_regions():
    regions = [(np.arange(SIZE) // (i + 1)) % 3 for i in range(4)]
    given = dict(bins=EDGES, weights=WEIGHTS, regions=regions[0])
    for i, name in enumerate(["randoms", "query", "query_randoms"], 1):
        given |= {name: SETS[i], f"{name}_weights": SET_WEIGHTS[i], f"{name}_regions": regions[i]}
    first = copse.pairs(POINTS, save_rr=True, **given)
    samples = brute.xi_jackknife(list(SETS), SET_WEIGHTS, regions)
    for found in [first, copse.pairs(POINTS, rr=first, **given)]:
        assert_close(found.xi, brute.xi(list(SETS), SET_WEIGHTS))
        assert_close(found.xi_jackknife, samples)
        assert_close(found.covariance, brute.covariance(samples))


def test_triples():
    found = copse.triples(POINTS, bins=EDGES, max_l=2, weights=WEIGHTS, randoms=RANDOMS)
    assert_close(found.multipoles, brute.triples(POINTS, WEIGHTS, 2))
    assert_close(found.rrr, brute.triples(RANDOMS, np.full(SIZE, WEIGHTS.mean()), 2))


def test_kde():
    found = copse.kde(POINTS, query=QUERIES, bandwidth="scott", tolerance=0)
    width = brute.scott(POINTS)
    assert_close(found.bandwidth.item(), width)
    assert_close(found.log_density, brute.log_density(distances(QUERIES, POINTS), width))


def test_gravity():
    found = copse.gravity(
        POINTS, weights=WEIGHTS, softening=0.05, theta=0, steps=2, dt=0.001, velocities=QUERIES
    )
    positions, velocities = brute.orbits(POINTS, WEIGHTS, 0.05, 2, 0.001, QUERIES)
    assert_close(found.positions, positions)
    assert_close(found.velocities, velocities)
    assert_close(found.potentials, -(WEIGHTS / np.hypot(distances(positions), 0.05)).sum(axis=1))
    assert found.energy.shape == (3,)


def test_the_tolerance_of_gravity():
    found = copse.gravity(POINTS, tolerance=1e-4, leaf_size=2)
    brute.assert_forces_within(found.accelerations, brute.accelerations(POINTS, 1, 0), 1e-4)


def test_clusters():
    found = copse.fof(brute.CLUMPS, link_length=1, min_size=2, weights=WEIGHTS)
    assert_close(found.labels, KINDS)
    assert_close(found.sizes, np.bincount(KINDS))
    assert_close(found.masses, np.bincount(KINDS, WEIGHTS))
    assert_close(found.centers[0], np.average(POINTS[::3], axis=0, weights=WEIGHTS[::3]))
    found = copse.dbscan(brute.CLUMPS, eps=1, min_samples=3, query=brute.NEW_POINTS)
    assert_close(found.labels, KINDS)
    assert found.core.all() and found.query_labels.tolist() == [2, -1]
    found = copse.emst([0, 3, 1])
    assert found.edges.tolist() == [[0, 2], [1, 2]] and found.lengths.tolist() == [1, 2]
    brute.assert_clumps_found(
        copse.hdbscan(brute.CLUMPS, min_cluster_size=15, min_samples=3, query=brute.NEW_POINTS)
    )


def test_normals_and_outliers():
    found = copse.normals(POINTS, k=6, viewpoint=[5, 1, 2])
    brute.assert_normals(found, POINTS, brute.among_nearest(APART, 6), [5, 1, 2])
    found = copse.outliers(POINTS, k=4, method="lof", threshold=1.1)
    assert_close(found.scores, brute.outlier_factors(APART, 4), 1e-6)
    assert_close(found.outlier, found.scores > 1.1)


def test_errors_and_notes(pairs):
    with pytest.raises(ValueError):
        copse.knn([0, np.nan], k=1)
    with pytest.raises(TypeError):
        copse.knn(POINTS, k=1, no_such_keyword=1)
    with pytest.raises(copse.FormulaError) as caught:
        pairs.sum(lambda p: 1 if p.distance < 1 else 0)
    assert isinstance(caught.value, TypeError) and isinstance(caught.value, ValueError)
    with pytest.warns(UserWarning):
        copse.knn(POINTS + 5, k=1, box=1)


def test_a_tree_is_saved_and_pickled(tmp_path):
    tree = copse.Tree(POINTS, box=1, metric="chebyshev", weights=WEIGHTS, leaf_size=4, threads=1)
    tree.set_column("kind", KINDS)
    tree.save(tmp_path / "a.index")
    for same in [tree, copse.Tree.open(tmp_path / "a.index"), pickle.loads(pickle.dumps(tree))]:
        assert (len(same), same.dimensions, set(same.columns)) == (SIZE, 3, {"kind", "weight"})
        found = copse.knn(same, query=QUERIES, k=2)
        assert_nearest(found, distances(QUERIES, POINTS, box=1, p=np.inf), 2)


def test_the_other_spaces_of_a_tree():
    for tree, apart in [
        (copse.Tree(POINTS[:, :2], sphere=True), np.degrees(brute.radians_apart(POINTS))),
        (copse.Tree(POINTS, standardize=True), distances(brute.standardized(POINTS, POINTS))),
        (copse.Tree(POINTS, sky="redshift", omega_m=1), distances(brute.from_redshifts(POINTS, 1))),
    ]:
        assert_nearest(copse.knn(tree, k=1), apart, 1, 1e-6)


def test_counts_sums_and_lists(pairs):
    close = pairs.where(lambda p: p.distance <= 0.3)
    assert isinstance(close, copse.PairSet)
    assert_close(close.count(), CLOSE.sum(axis=1))
    assert close.total_count() == CLOSE.sum()
    assert_close(close.sum(lambda p: p.reference["mass"]), CLOSE @ WEIGHTS)
    assert_close(close.total_sum(lambda p: p.reference["spin"]), (CLOSE @ QUERIES).sum(axis=0))
    rough = pairs.sum(lambda p: np.exp(-10 * p.distance**2), tolerance=1e-3)
    assert_close(rough, np.exp(-10 * APART**2).sum(axis=1), 1.01e-3)
    found = close.list()
    assert_close(np.diff(found.offsets), CLOSE.sum(axis=1))
    assert_close(found.indices, CLOSE.nonzero()[1])
    assert_close(found.values, APART[CLOSE])
    assert_close(close.list(lambda p: p.query.id()).values, CLOSE.nonzero()[0])
    assert_close(close.for_(QUERIES).count(), (distances(QUERIES, POINTS) <= 0.3).sum(axis=1))


def test_links_and_the_best(pairs):
    assert_close(pairs.where(lambda p: p.query["kind"] == p.reference["kind"]).link(), KINDS)
    assert_nearest(pairs.smallest(3, lambda p: p.distance), APART, 3)
    found = pairs.largest(1, lambda p: p.distance)
    assert_close(found.indices[:, 0], distances(POINTS, POINTS).argmax(axis=1))
    assert_close(found.distances[:, 0], distances(POINTS, POINTS).max(axis=1))


def test_a_histogram_of_formulas_that_are_built_step_by_step(pairs):
    p = pairs.pair()
    assert isinstance(p, copse.Pair) and isinstance(p.distance, copse.Formula)
    axes = copse.Axis(p.distance, EDGES), copse.Axis(value=p.offset(2), edges=[-1, 0, 1])
    found = pairs.histogram(*axes, weight=p.reference["mass"])
    i, j = np.triu_indices(SIZE, 1)
    binned = APART[i, j], POINTS[j, 2] - POINTS[i, 2], [EDGES, [-1, 0, 1]]
    assert_close(found.counts, np.histogram2d(*binned)[0])
    assert_close(found.weighted, np.histogram2d(*binned, weights=WEIGHTS[j])[0])


@pytest.mark.parametrize(
    "formula",
    [
        lambda a, b: np.where((a[0] < b[0]) & ~(a[1] >= b[1]) | (a[2] > 0.5), a[0], -b[1] / 2),
        lambda a, b: np.minimum(a[0], b[0]) * np.maximum(a[1], b[1]) + abs(a[2] - b[2]) ** 1.5,
        lambda a, b: np.sqrt(a[0]) + np.log(b[0]) + np.log10(b[1]) + np.log1p(a[1]),
        lambda a, b: np.sin(a[0]) + np.cos(b[0]) + np.tan(a[1]) + np.arctan2(a[2], b[2]),
        lambda a, b: np.arcsin(a[0]) + np.arccos(b[0]) + np.arctan(a[1]),
        lambda a, b: np.expm1(a[0]) + np.sinh(b[0]) + np.tanh(a[1]) + np.hypot(a[2], b[2]),
        lambda a, b: np.clip(a[0], 0.2, 0.7) * np.sign(b[0] - 0.5) + np.polyval([1, 2, 3], b[1]),
        lambda a, b: np.select([np.isnan(a[0]), np.all(a < b)], [a[0], b[0]], 2),
        lambda a, b: a @ b + np.sum(np.cross(a, b)) + np.max(a - b) + np.linalg.norm(b - a),
        lambda a, b: np.stack([a[0], b[1]]) * 2,
    ],
)
def test_numpy_in_a_formula(formula):
    found = copse.over(QUERIES[:5], POINTS[:9]).sum(lambda p: formula(p.query[:], p.reference[:]))
    assert_close(found, [sum(formula(a, b) for b in POINTS[:9]) for a in QUERIES[:5]])


def test_the_options_of_over():
    pairs = copse.over(POINTS, self_pairs=True, prune=False, threads=1, progress=False, comm=None)
    found = pairs.where(lambda p: np.all(abs(p.offset()) <= 0.2)).count()
    assert_close(found, (distances(POINTS, POINTS, p=np.inf) <= 0.2).sum(axis=1))


@pytest.mark.parametrize("kind", [KDTree, cKDTree])
def test_in_place_of_scipy(kind):
    tree, other = kind(POINTS, leafsize=8, boxsize=1), kind(QUERIES, boxsize=1)
    assert (tree.n, tree.m) == (SIZE, 3)
    assert_close([tree.mins, tree.maxes], [tree.data.min(axis=0), POINTS.max(axis=0)])
    lengths, indices = tree.query(QUERIES, k=2, p=1, workers=-1)
    apart = distances(QUERIES, POINTS, box=1, p=1)
    assert_close(indices, apart.argsort(axis=1)[:, :2])
    assert_close(lengths, np.sort(apart, axis=1)[:, :2])
    assert tree.query(QUERIES[0], distance_upper_bound=1e-9) == (np.inf, SIZE)
    apart = distances(QUERIES, POINTS, box=1)
    lists = [np.flatnonzero(row <= 0.3).tolist() for row in apart]
    assert list(tree.query_ball_point(QUERIES, 0.3)) == other.query_ball_tree(tree, 0.3) == lists
    assert other.count_neighbors(tree, 0.3) == (apart <= 0.3).sum()
    assert_close(other.sparse_distance_matrix(tree, 0.3).toarray(), apart * (apart <= 0.3))
    assert tree.query_pairs(0.3) == set(zip(*np.triu(distances(POINTS, box=1) <= 0.3).nonzero()))


def fitted_to(points):
    estimators = {
        "DBSCAN": copse.sklearn.DBSCAN(eps=0.3, min_samples=3),
        "HDBSCAN": copse.sklearn.HDBSCAN(min_cluster_size=3),
        "KernelDensity": copse.sklearn.KernelDensity(bandwidth=0.2),
        "KNeighborsTransformer": copse.sklearn.KNeighborsTransformer(n_neighbors=2),
        "LocalOutlierFactor": copse.sklearn.LocalOutlierFactor(n_neighbors=3, novelty=True),
        "NearestNeighbors": copse.sklearn.NearestNeighbors(n_neighbors=2),
    }
    return {name: estimator.fit(points) for name, estimator in estimators.items()}


@pytest.mark.parametrize("are_stored", [False, True])
def test_in_place_of_scikit_learn(are_stored):
    if are_stored and not sklearn.__version__.startswith("1.2."):
        pytest.skip("scikit-learn promises to read only the pickles of its own version")
    points = STORED_POINTS[:20]
    fitted = unpickled("sklearn") if are_stored else fitted_to(points)
    among, apart = distances(points), distances(QUERIES, points)

    lengths, indices = fitted["NearestNeighbors"].kneighbors(QUERIES)
    assert_close(indices, apart.argsort(axis=1)[:, :2])
    assert_close(lengths, np.sort(apart, axis=1)[:, :2])
    lists = fitted["NearestNeighbors"].radius_neighbors(QUERIES, 0.3, return_distance=False)
    assert_close(np.concatenate(lists), (apart <= 0.3).nonzero()[1])
    graph = fitted["KNeighborsTransformer"].transform(QUERIES)
    assert_close(graph.toarray(), apart * brute.among_nearest(apart, 3))
    assert_close(fitted["KernelDensity"].score_samples(QUERIES), brute.log_density(apart, 0.2))
    factors = fitted["LocalOutlierFactor"]
    assert_close(-factors.negative_outlier_factor_, brute.outlier_factors(among, 3), 1e-6)
    assert factors.predict([[9, 9, 9]]).tolist() == [-1]

    cores = np.flatnonzero((among <= 0.3).sum(axis=1) >= 2)
    assert_close(fitted["DBSCAN"].core_sample_indices_, cores)
    assert_close(fitted["DBSCAN"].labels_[cores], brute.group_labels(among[cores][:, cores] <= 0.3))
    hierarchy = fitted["HDBSCAN"]
    assert_close(hierarchy.labels_, copse.hdbscan(points, min_cluster_size=3).labels)
    assert_close(hierarchy.dbscan_clustering(2), np.zeros(20))


def test_the_centres_of_hdbscan():
    model = copse.sklearn.HDBSCAN(15, min_samples=3, store_centers="both", n_jobs=-1)
    assert_close(model.fit_predict(brute.CLUMPS), KINDS)
    assert_close(model.centroids_[0], np.average(POINTS[::3], 0, model.probabilities_[::3]))
    assert model.medoids_[0].tolist() in POINTS[::3].tolist()


def test_stored_trees_open():
    apart = distances(STORED_POINTS, box=1)
    with_columns = copse.Tree.open(STORED / "columns.index")
    for tree, column in [
        (unpickled("tree"), "mass"),
        (with_columns, "mass"),
        (copse.Tree.open(STORED / "points.index"), "weight"),
    ]:
        assert_nearest(copse.knn(tree, k=2), apart, 2)
        close = copse.over(tree).where(lambda p: p.distance <= 0.3)
        assert_close(close.sum(lambda p: p.reference[column]), (apart <= 0.3) @ STORED_MASSES)
    own = copse.over(with_columns, self_pairs=True).where(
        lambda p: p.query.id() == p.reference["row"]
    )
    assert_close(own.sum(lambda p: p.reference["place"]), STORED_POINTS)


def test_other_stored_pickles_open():
    assert_nearest(unpickled("result"), distances(STORED_POINTS), 1)
    for tree, box in zip(unpickled("spatial"), [1, None]):
        assert_close(tree.query(QUERIES)[0], distances(QUERIES, STORED_POINTS, box).min(axis=1))
