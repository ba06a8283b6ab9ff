"""Trees that are kept, saved, pickled and shared between threads."""

import concurrent.futures
import copy
import os
import pickle

import numpy as np
import pytest

import copse
from tests.python.jobs import EDGES, OTHERS, POINTS, SKY, WEIGHTS, assert_alike
from tests.support.command import results, run, saved

SPACES = [
    (POINTS, dict(box=[1, 1, 0], metric="chebyshev")),
    (POINTS, dict(standardize=True, metric="cosine")),
    (SKY[:, :2] - [120, 0], dict(sphere=True)),
    (SKY, dict(sky="redshift", omega_m=0.3)),
]


def saved_and_opened(tree, folder):
    tree.save(folder / "tree.index")
    return copse.Tree.open(folder / "tree.index")


@pytest.mark.parametrize("points, space", SPACES)
@pytest.mark.parametrize(
    "keep",
    [lambda tree, _: tree, saved_and_opened, lambda tree, _: pickle.loads(pickle.dumps(tree))],
)
def test_keeps_its_points_space_and_columns(tmp_path, points, space, keep):
    large = 2**60 + np.arange(len(points))
    tree = keep(copse.Tree(points, weights=WEIGHTS, columns={"large": large}, **space), tmp_path)
    assert (len(tree), tree.dimensions, tree.columns) == (*points.shape, ("large", "weight"))
    queries = points[::9] * 0.99
    expected = copse.knn(points, query=queries, k=2, **space)
    assert_alike(copse.knn(tree, query=queries, k=2).distances, expected.distances)
    nearest = copse.over(queries, tree).smallest(2, lambda p: p.distance)
    assert_alike(nearest.indices, expected.indices)
    groups = copse.fof(points, link_length=0.05, weights=WEIGHTS, **space)
    assert_alike(copse.fof(tree, link_length=0.05).centers, groups.centers)
    earlier = copse.over(tree).where(lambda p: p.reference["large"] < p.query["large"]).count()
    assert earlier.tolist() == list(range(len(points)))


def test_shares_its_files_with_the_command(tmp_path):
    expected = copse.pairs(POINTS, bins=EDGES, box=1, weights=WEIGHTS).weighted
    copse.Tree(POINTS, box=1, weights=WEIGHTS).save(tmp_path / "ours")
    bins = saved(tmp_path / "edges.npy", EDGES)
    found = results(tmp_path, "pairs", "--index", tmp_path / "ours", "--bins", bins, "--ranks", 2)
    assert_alike(found["weighted"], expected)
    points = saved(tmp_path / "points.npy", POINTS)
    run("index", "--input", points, "--box", 1, "--output", tmp_path / "theirs", check=True)
    theirs = copse.Tree.open(tmp_path / "theirs")
    assert_alike(copse.pairs(theirs, bins=EDGES, weights=WEIGHTS).weighted, expected)
    assert theirs.columns == ()


def test_refuses_what_does_not_fit(tmp_path):
    tree = copse.Tree(POINTS, box=1)
    (tmp_path / "notes").write_text("mine")
    for call, cause in [
        (lambda: copse.knn(tree, k=1, box=2), "another box"),
        (lambda: copse.gravity(tree), "gravity cannot honour"),
        (lambda: copse.knn(tree, k=1, query=tree), "query takes an array"),
        (lambda: copse.points(tree), "Tree"),
        (lambda: copse.over(tree, copse.Tree(OTHERS)).count(), "different spaces"),
        (lambda: tree.set_column("mass", WEIGHTS[1:]), "899"),
        (lambda: copse.kde(copse.Tree(POINTS, weights=-WEIGHTS), bandwidth=1), "negative"),
        (lambda: tree.save(tmp_path / "notes"), "not replaced"),
        (lambda: copse.Tree.open(tmp_path / "notes"), "notes"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_column_of_whole_weights_counts():
    tree = copse.Tree([0, 1], columns={"weight": [2, 3]})
    assert copse.pairs(tree, bins=[0, 2]).weighted.tolist() == [6]


def test_a_copy_has_columns_of_its_own():
    tree = copse.Tree([0, 1], columns={"mass": [1, 2]})
    pairs, other = copse.over(tree), copy.deepcopy(tree)
    tree.set_column("mass", [5, 6])
    sets = [pairs, copse.over(other), copse.over(tree)]
    assert [each.sum(lambda p: p.reference["mass"])[0] for each in sets] == [2, 2, 6]


def test_searches_that_are_repeated():
    tree = copse.Tree(POINTS, box=1)
    for query in [OTHERS[0], OTHERS[1:9], OTHERS[9]]:
        for keywords in [dict(k=1), dict(k=2), dict(k=2, max_distance=0.05), dict(k=1, box=[1])]:
            expected = copse.knn(POINTS, query=query, **{**keywords, "box": 1}).indices
            assert_alike(copse.knn(tree, query=query, **keywords).indices, expected)
    with pytest.raises(ValueError, match="query: row 0"):
        copse.knn(tree, query=[0, 0, np.nan], k=1)
    with pytest.warns(UserWarning, match="wrapped"):
        copse.knn(tree, query=[0, 0, 2], k=1)


def test_unpickled_trees_hold_no_files():
    text = pickle.dumps(copse.Tree(POINTS))
    before = len(os.listdir("/proc/self/fd"))
    trees = [pickle.loads(text) for _ in range(20)]
    assert len(os.listdir("/proc/self/fd")) == before and len(trees[-1]) == len(POINTS)


def test_serves_many_threads_at_once():
    tree = copse.Tree(POINTS, columns={"mass": WEIGHTS})
    near = copse.over(tree).where(lambda p: p.distance < 0.1)
    calls = [
        lambda: copse.knn(tree, query=OTHERS[:3], k=4).indices,
        lambda: copse.range(tree, query=OTHERS, radius=0.1).indices,
        lambda: copse.emst(tree).edges,
        lambda: copse.hdbscan(OTHERS, min_cluster_size=5).labels,
        lambda: copse.knn(copse.Tree(OTHERS), k=2, threads=1).indices,
        lambda: near.for_(OTHERS).sum(lambda p: p.reference["mass"]),
        near.link,
    ]
    expected = [call() for call in calls]
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        for found, right in zip(pool.map(lambda call: call(), calls * 30), expected * 30):
            assert_alike(found, right)
