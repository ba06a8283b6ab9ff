"""--metric, --standardize and the sphere, against SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.metrics.pairwise import haversine_distances
from sklearn.neighbors import KernelDensity
from sklearn.preprocessing import StandardScaler

from tests.support.command import refusal, results, saved

RANDOM = np.random.default_rng(6)
POINTS = RANDOM.normal([5, -300, 0, 1], [1, 200, 0.01, 3], (300, 4))
QUERIES = RANDOM.normal([5, -300, 0, 1], [2, 100, 0.01, 3], (40, 4))
EARTH_KM = 6371.0088


@pytest.mark.parametrize(
    "name, scipy_metric",
    [
        ("manhattan", {"metric": "cityblock"}),
        ("chebyshev", {"metric": "chebyshev"}),
        ("minkowski:2.5", {"metric": "minkowski", "p": 2.5}),
        ("cosine", {"metric": "cosine"}),
    ],
)
def test_standardized_columns_with_each_metric(tmp_path, name, scipy_metric):
    scaler = StandardScaler().fit(POINTS)
    points, queries = scaler.transform(POINTS), scaler.transform(QUERIES)
    given = ["--input", saved(tmp_path / "p.npy", POINTS), "--metric", name, "--standardize"]
    given += ["--ranks", 2]

    query_file = saved(tmp_path / "q.npy", QUERIES)
    found = results(tmp_path, "knn", "--k", 5, "--query", query_file, *given)
    apart = cdist(queries, points, **scipy_metric)
    np.testing.assert_array_equal(found["indices"], apart.argsort()[:, :5])
    np.testing.assert_allclose(found["distances"], np.sort(apart)[:, :5], rtol=1e-10)

    apart = cdist(points, points, **scipy_metric)
    np.fill_diagonal(apart, 0)
    lengths = results(tmp_path, "emst", *given)["lengths"]
    assert lengths.sum() == pytest.approx(minimum_spanning_tree(apart).sum(), rel=1e-10)
    eps = np.median(np.sort(apart)[:, 4]) * 1.0001
    core = results(tmp_path, "dbscan", "--eps", eps, "--min-samples", 5, *given)["core"]
    model = DBSCAN(eps=eps, min_samples=5, metric="precomputed").fit(apart)
    np.testing.assert_array_equal(core.nonzero()[0], model.core_sample_indices_)


def test_gps_fixes_in_kilometres(tmp_path):
    towns = np.repeat([[179.999, 10], [-3, 50], [0, 89.9995]], 60, axis=0)
    fixes = towns + RANDOM.uniform(-4e-4, 4e-4, towns.shape) * [5, 1]
    given = ["--input", saved(tmp_path / "p.npy", fixes), "--sphere", "--unit", "km"]
    radians = np.radians(fixes[:, ::-1])

    lengths = results(tmp_path, "emst", *given)["lengths"]
    apart = haversine_distances(radians) * EARTH_KM
    assert lengths[:-2].sum() == pytest.approx(
        np.sort(minimum_spanning_tree(apart).data)[:-2].sum(), rel=1e-6
    )
    labels = results(tmp_path, "hdbscan", "--min-cluster-size", 35, *given)["labels"]
    np.testing.assert_array_equal(labels, np.repeat([0, 1, 2], 60))
    model = KernelDensity(bandwidth=0.05 / EARTH_KM, metric="haversine").fit(radians)
    np.testing.assert_allclose(
        results(tmp_path, "kde", "--bandwidth", 0.05, *given)["log_density"],
        model.score_samples(radians) - 2 * np.log(EARTH_KM),
        atol=1.001e-3,
    )


def test_what_has_no_meaning_is_refused(tmp_path):
    zero = saved(tmp_path / "zero.npy", np.array([[1.0, 2], [0, 0]]))
    message = refusal("knn", "--k", 1, "--input", zero, "--metric", "cosine")
    assert "zero.npy: row 1 is a zero vector" in message
    assert "must be euclidean" in refusal("knn", "--metric", "hamming")
    assert "not both" in refusal("knn", "--metric", "manhattan", "--sphere")
    assert "not both" in refusal("knn", "--standardize", "--box", 1)
    assert "line of sight" in refusal("pairs", "--standardize", "--mu-bins", 3)
    assert "cannot honour --metric" in refusal("gravity", "--metric", "manhattan")
    assert "Euclidean" in refusal("pairs", "--metric", "manhattan", "--mu-bins", 3)
