"""Kernels against the packages that define them. Open3D and hdbscan are used if installed."""

import numpy as np
import pytest
from scipy.stats import gaussian_kde
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import LocalOutlierFactor

from tests.support.command import refusal, results, run, saved

RANDOM = np.random.default_rng(1)
GROUND = RANDOM.random((3000, 2))
SURFACE = np.c_[GROUND, np.sin(5 * GROUND).prod(axis=1) / 5 + RANDOM.laplace(0, 0.004, 3000)]
CENTRES = np.array([[0, 0], [1.2, 0], [6, 0], [6, 1.4], [0, 7], [3, 12]])
BLOBS = CENTRES[np.arange(1200) % 6] + RANDOM.normal(0, 0.3, (1200, 2))


def on(points, scratch, job, *flags):
    file = saved(scratch / "points.npy", points)
    return results(scratch, *job.split(), "--input", file, "--ranks", 2, *flags)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_the_local_outlier_factor(tmp_path, metric):
    points = np.r_[SURFACE, np.full((15, 3), 9), RANDOM.random((20, 3))]
    found = on(points, tmp_path, f"outliers --k 10 --method lof --metric {metric}")
    model = LocalOutlierFactor(n_neighbors=10, metric=metric)
    assert (found["outlier"] == (model.fit_predict(points) < 0)).all() and found["outlier"].any()
    np.testing.assert_allclose(found["scores"], -model.negative_outlier_factor_, rtol=1e-12)


def test_normals_and_statistical_outliers_are_open3d_s(tmp_path):
    open3d = pytest.importorskip("open3d")
    geometry = open3d.geometry
    cloud = geometry.PointCloud(open3d.utility.Vector3dVector(SURFACE))
    # Its neighbours include the point itself.
    kept = cloud.remove_statistical_outlier(13, 1.5)[1]
    found = on(SURFACE, tmp_path, "outliers --k 12 --threshold 1.5")
    assert np.flatnonzero(found["outlier"] == 0).tolist() == kept
    for flag, search in [
        ("--k 20", geometry.KDTreeSearchParamKNN(21)),
        ("--radius 0.1", geometry.KDTreeSearchParamRadius(0.1)),
    ]:
        cloud.estimate_covariances(search)
        cloud.estimate_normals(search)
        cloud.orient_normals_towards_camera_location([0.5, 0.5, -0.1])
        found = on(SURFACE, tmp_path, f"normals {flag} --viewpoint 0.5,0.5,-0.1")
        np.testing.assert_allclose(found["normals"], cloud.normals, atol=1e-8)
        spreads = np.linalg.eigvalsh(cloud.covariances)
        np.testing.assert_allclose(found["eigenvalues"], spreads, atol=1e-14)


@pytest.mark.parametrize(
    "flags, options",
    [
        ("", {}),
        ("--selection leaf", {"cluster_selection_method": "leaf"}),
        ("--selection-epsilon 2.5", {"cluster_selection_epsilon": 2.5}),
        ("--selection leaf --selection-epsilon 0.1",
         {"cluster_selection_method": "leaf", "cluster_selection_epsilon": 0.1}),
        ("--allow-single-cluster --selection-epsilon 9",
         {"allow_single_cluster": True, "cluster_selection_epsilon": 9.0}),
    ],
)
def test_hdbscan_is_the_package_s(tmp_path, flags, options):
    """With two samples, which the package calls one, ties hardly matter."""
    hdbscan = pytest.importorskip("hdbscan")
    queries = BLOBS[::4] + RANDOM.normal(0, 0.3, (300, 2))
    job = f"hdbscan --min-cluster-size 15 --min-samples 2 {flags}"
    found = on(BLOBS, tmp_path, job, "--query", saved(tmp_path / "q.npy", queries))
    model = hdbscan.HDBSCAN(
        15, 1, prediction_data=True, approx_min_span_tree=False, algorithm="generic", **options
    ).fit(BLOBS)
    labels, probabilities = hdbscan.approximate_predict(model, queries)
    if "single" in flags:  # The package takes one of the root's children for the cluster.
        labels, probabilities = np.zeros(300), np.ones(300)
    both = np.r_[found["labels"], found["query_labels"]], np.r_[model.labels_, labels]
    assert adjusted_rand_score(*both) == 1 and ((both[0] < 0) == (both[1] < 0)).all()
    np.testing.assert_allclose(found["probabilities"], model.probabilities_)
    np.testing.assert_allclose(found["query_probabilities"], probabilities)
    np.testing.assert_allclose(found["outlier_scores"], model.outlier_scores_, atol=1e-12)
    tree = model.condensed_tree_.to_numpy()
    for place, name in [(2, "lambda_val"), (3, "child_size")]:
        np.testing.assert_allclose(np.sort(found["condensed_tree"][:, place]), np.sort(tree[name]))


def test_what_to_try_when_all_is_noise(tmp_path):
    job = ["hdbscan", "--min-cluster-size", 100, "--input", saved(tmp_path / "a.npy", BLOBS[::6])]
    assert "Every point is noise. Try a smaller" in run(*job).stdout
    assert "Clusters: 1." in run(*job, "--allow-single-cluster").stdout


@pytest.mark.parametrize("rule", ["scott", "silverman"])
def test_a_rule_for_the_bandwidth_is_scipy_s(tmp_path, rule):
    line, weights = BLOBS[:, 0], RANDOM.random(1200)
    flags = ["--weights-file", saved(tmp_path / "w.npy", weights)]
    found = on(line, tmp_path, f"kde --bandwidth {rule} --tolerance 0", *flags)
    model = gaussian_kde(line, rule, weights)
    np.testing.assert_allclose(found["bandwidth"], np.sqrt(model.covariance[0]))
    np.testing.assert_allclose(found["log_density"], model.logpdf(line))
    wider = on(line, tmp_path, f"kde --bandwidth {rule} --kernel-function epanechnikov", *flags)
    assert wider["bandwidth"] / found["bandwidth"] == pytest.approx(2.2138, abs=1e-4)


@pytest.mark.parametrize("function", ["gaussian", "epanechnikov"])
def test_cross_validation_finds_the_likeliest_bandwidth(tmp_path, function):
    squares = ((BLOBS[:400, None] - BLOBS[:400]) ** 2).sum(axis=2) + np.diag([np.inf] * 400)

    def likelihood(width):
        ratios = squares / width**2
        terms = np.exp(-ratios / 2) if function == "gaussian" else np.maximum(1 - ratios, 0)
        return np.log(terms.sum(axis=1) / width**2 + 1e-300).sum()

    found = on(BLOBS[:400], tmp_path, f"kde --bandwidth CV --kernel-function {function}")
    assert found["bandwidth"] == pytest.approx(max(2 ** (np.arange(-40, 24) / 8), key=likelihood))


def test_points_that_give_no_bandwidth(tmp_path):
    job = ["kde", "--input", saved(tmp_path / "a.npy", np.repeat([1, 2], 2)), "--bandwidth"]
    assert "every point has a duplicate" in refusal(*job, "cv")
    assert "takes a number, scott, silverman or cv" in refusal(*job, "auto")
    saved(tmp_path / "a.npy", np.full(7, 0.1))
    assert "all points lie in one place" in refusal(*job, "scott")
