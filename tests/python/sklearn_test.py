"""The estimators, against scikit-learn's checks and its own estimators."""

import inspect
import pickle

import numpy as np
import pytest
import sklearn.cluster
import sklearn.neighbors
from sklearn.datasets import make_blobs
from sklearn.manifold import TSNE, trustworthiness
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import copse.sklearn as ours

CENTERS = [[0, 0], [0.5, 0], [0, 0.6]]
POINTS, BLOBS = make_blobs(400, centers=CENTERS, cluster_std=0.1, random_state=1)
QUERIES = np.random.default_rng(1).uniform(-0.3, 0.8, (50, 2))
WEIGHTS = np.random.default_rng(2).uniform(0, 2, len(POINTS))
METRICS = [
    {},
    dict(metric="minkowski", p=3),
    dict(metric="manhattan"),
    dict(metric="chebyshev"),
    dict(metric="haversine"),
]


def theirs(name):
    found = getattr(sklearn.cluster, name, None) or getattr(sklearn.neighbors, name, None)
    return found or pytest.skip(f"this scikit-learn has no {name}")


def both(name, **parameters):
    return getattr(ours, name)(**parameters), theirs(name)(**parameters)


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize(
    "estimator",
    [getattr(ours, name)() for name in ours.__all__] + [ours.LocalOutlierFactor(novelty=True)],
    ids=repr,
)
def test_check_estimator(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize("name", ours.__all__)
def test_has_the_same_parameters_and_attributes(name):
    mine, original = (estimator.fit(POINTS) for estimator in both(name))
    assert list(inspect.signature(type(mine)).parameters) == list(
        inspect.signature(type(original)).parameters
    )
    public = {key for key in vars(original) if not key.startswith("_")}
    assert public <= set(vars(pickle.loads(pickle.dumps(mine))))


@pytest.mark.parametrize("metric", METRICS + [dict(metric="cosine")])
def test_nearest_neighbors(metric):
    mine, original = (e.fit(POINTS + 0.4) for e in both("NearestNeighbors", radius=0.05, **metric))
    assert mine.effective_metric_ == original.effective_metric_
    for queries in [None, QUERIES + 0.4]:
        for found, expected in zip(mine.kneighbors(queries, 4), original.kneighbors(queries, 4)):
            close(found, expected)
        graphs = [e.radius_neighbors_graph(queries, mode="distance") for e in [mine, original]]
        close(graphs[0].toarray(), graphs[1].toarray())
        lists = [e.radius_neighbors(queries, sort_results=True)[1] for e in [mine, original]]
        assert all(map(np.array_equal, *lists))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_dbscan_gives_the_same_labels(metric, weights):
    estimators = both("DBSCAN", eps=0.033, min_samples=7, **metric)
    mine, original = (e.fit(POINTS, sample_weight=weights) for e in estimators)
    assert original.labels_.max() > 3
    for name in ["labels_", "core_sample_indices_", "components_"]:
        np.testing.assert_array_equal(getattr(mine, name), getattr(original, name))


@pytest.mark.parametrize("kernel", "gaussian epanechnikov tophat exponential linear cosine".split())
@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_kernel_density(kernel, weights):
    # In an even number of dimensions, scikit-learn's cosine does not integrate to 1.
    for axes in [[0], [0, 1, 0]] if kernel == "cosine" else [[0], [0, 1], [0, 1, 0]]:
        estimators = both("KernelDensity", kernel=kernel, bandwidth=0.3)
        mine, original = (e.fit(POINTS[:, axes], sample_weight=weights) for e in estimators)
        close(*(np.exp(e.score_samples(QUERIES[:, axes])) for e in [mine, original]))
    if kernel in ["gaussian", "tophat"]:
        close(mine.sample(5, random_state=1), original.sample(5, random_state=1))


def test_the_cosine_kernel_integrates_to_one_in_a_plane():
    grid = np.mgrid[-1:1:0.01, -1:1:0.01].reshape(2, -1).T
    density = np.exp(ours.KernelDensity(kernel="cosine").fit([[0, 0]]).score_samples(grid))
    assert density.sum() * 0.01**2 == pytest.approx(1, abs=1e-4)


def test_kernel_density_far_away_and_by_rule():
    density = ours.KernelDensity(kernel="exponential").fit([[0], [5000]], sample_weight=[1, 0])
    close(density.score_samples([[4000]]), -4000 - np.log(2))
    for rule in ["scott", "silverman"]:
        close(*(e.fit(POINTS).bandwidth_ for e in both("KernelDensity", bandwidth=rule)))


def test_local_outlier_factor():
    mine, original = (e.fit(POINTS) for e in both("LocalOutlierFactor", novelty=True))
    close(mine.negative_outlier_factor_, original.negative_outlier_factor_)
    close(mine.decision_function(QUERIES), original.decision_function(QUERIES))
    close(*(e.fit_predict(POINTS) for e in both("LocalOutlierFactor", contamination=0.1)))


def test_hdbscan_marks_bad_rows_and_finds_centres():
    data = np.concatenate([[[np.inf, 0], [0, np.nan]], POINTS])
    found = ours.HDBSCAN(min_cluster_size=30, store_centers="both").fit(data)
    assert found.labels_[:2].tolist() == [-2, -3] and found.labels_.max() == 2
    assert adjusted_rand_score(found.labels_[2:], BLOBS) > 0.75
    members, strengths = data[found.labels_ == 1], found.probabilities_[found.labels_ == 1]
    close(found.centroids_[1], strengths @ members / strengths.sum())
    sums = np.linalg.norm(members[:, None] - members, axis=2) @ strengths
    close(found.medoids_[1], members[sums.argmin()])
    cores = sklearn.cluster.DBSCAN(eps=0.09, min_samples=30).fit(POINTS)
    cut = found.dbscan_clustering(0.09, min_cluster_size=2)
    assert cut[:2].tolist() == [-2, -3]
    close(np.flatnonzero(cut[2:] >= 0), cores.core_sample_indices_)
    close(cut[2:][cores.core_sample_indices_], cores.labels_[cores.core_sample_indices_])


@pytest.mark.parametrize("method", ["eom", "leaf"])
def test_hdbscan_agrees_where_no_edges_tie(method):
    options = dict(min_cluster_size=15, min_samples=1, cluster_selection_method=method, copy=True)
    mine, original = (e.fit(POINTS) for e in both("HDBSCAN", **options))
    assert adjusted_rand_score(mine.labels_, original.labels_) == 1
    close(mine.probabilities_, original.probabilities_)


def test_in_a_grid_search_with_several_jobs():
    def search(density, jobs):
        grid = {"kerneldensity__bandwidth": [0.03, 0.3, 3]}
        return GridSearchCV(make_pipeline(StandardScaler(), density), grid, n_jobs=jobs).fit(POINTS)

    mine, original = search(ours.KernelDensity(), 2), search(sklearn.neighbors.KernelDensity(), 1)
    assert mine.best_params_ == original.best_params_ == {"kerneldensity__bandwidth": 0.3}
    close(mine.best_score_, original.best_score_)


def test_as_the_graph_of_tsne():
    close(*(e.fit_transform(POINTS).toarray() for e in both("KNeighborsTransformer")))
    tsne = TSNE(metric="precomputed", perplexity=10, init="random", random_state=1)
    drawn = make_pipeline(ours.KNeighborsTransformer(n_neighbors=32), tsne).fit_transform(POINTS)
    assert trustworthiness(POINTS, drawn) > 0.95


@pytest.mark.parametrize(
    "name, parameters",
    [
        ("NearestNeighbors", dict(algorithm="ball_tree")),
        ("NearestNeighbors", dict(metric="mahalanobis")),
        ("NearestNeighbors", dict(metric_params={"w": np.ones(2)})),
        ("KNeighborsTransformer", dict(p=0.5)),
        ("LocalOutlierFactor", dict(metric=lambda a, b: 0)),
        ("DBSCAN", dict(metric="precomputed")),
        ("HDBSCAN", dict(alpha=2.0)),
        ("HDBSCAN", dict(max_cluster_size=50)),
        ("HDBSCAN", dict(store_centers="mode")),
        ("KernelDensity", dict(metric="manhattan")),
        ("KernelDensity", dict(breadth_first=False)),
    ],
)
def test_refuses_what_it_cannot_honour(name, parameters):
    with pytest.raises(ValueError, match=list(parameters)[0]):
        getattr(ours, name)(**parameters).fit(POINTS)
