"""The stand-in for SciPy's KDTree, against SciPy's own tests and its own answers."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.spatial

from copse.spatial import KDTree

OF_INTERNAL_NODES = {
    "test_ckdtree_view",
    "test_kdtree_comparisons",
    "test_kdtree_duplicated_inputs",
    "test_kdtree_tree_access",
    "test_kdtree_weights",  # It begins with the weights of the nodes.
    "test_multithreaded_tree_access",
}


def test_scipys_own_tests(tmp_path):
    tests = Path(scipy.spatial.__file__).with_name("tests") / "test_kdtree.py"
    options = ["-q", "--tb=no", "--noconftest", "-p", "no:cacheprovider", "--rootdir", tmp_path]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "-p", "tests.python.swap_kdtree", tests],
        capture_output=True,
        text=True,
        timeout=200,
    )
    failed = set(re.findall(r"^(?:FAILED|ERROR) .*::(\w+)", done.stdout, re.M))
    source = tests.read_text()
    # Later versions of this test demand the very refusal that Copse makes.
    outdated = {"test_kdtree_nan"} if "must be finite" not in source else set()
    expected = OF_INTERNAL_NODES | outdated
    assert failed == {name for name in expected if name in source}, done.stdout + done.stderr
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) > 200


def same(ours, theirs):
    assert type(ours) is type(theirs) or np.isscalar(theirs)
    if isinstance(theirs, np.ndarray):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    if isinstance(theirs, (list, set)) or getattr(theirs, "dtype", None) == object:
        assert np.all(ours == theirs)
    else:
        np.testing.assert_allclose(ours, theirs, rtol=1e-13)


@pytest.mark.parametrize("boxsize", [None, 8, [8, 0, 9]])
@pytest.mark.parametrize("p", [1, 2, 2.5, np.inf])
def test_agrees_on_a_grid_where_many_pairs_lie_on_the_radius(p, boxsize):
    random = np.random.default_rng(7)
    first, second = random.integers(0, 8, (150, 3)), random.integers(0, 8, (110, 3))
    v, w, u = random.uniform(size=150), random.uniform(size=110), random.uniform(size=150)
    # SciPy rounds other powers in its own way, so their radii fall between the distances.
    radii = np.sqrt([0, 1, 2, 3, 4, 6, 9]) + (0.01 if p == 2.5 else 0)

    def answers(Tree):
        one, other = Tree(first, boxsize=boxsize), Tree(second, boxsize=boxsize)
        for r in radii:
            yield one.query(second, k=[1, 5, 200], p=p, distance_upper_bound=r)[0]
            yield one.query(second, k=9, p=p, distance_upper_bound=r)[1] == one.n
            yield one.query_ball_point(second.reshape(10, 11, 3), r, p, return_sorted=True)
            yield one.query_ball_point(second[0], r, p, return_sorted=True)
            yield [sorted(near) for near in one.query_ball_tree(other, r, p)]
            yield one.query_pairs(r, p)
            yield one.count_neighbors(other, r, p)
            for second_tree in [one, other]:
                matrix = one.sparse_distance_matrix(second_tree, r, p, "coo_matrix")
                yield matrix.nnz
                yield matrix.toarray()
        yield one.query_ball_point(second, np.resize(radii, 110), p, return_length=True)
        for cumulative, r in [(True, [*radii[::-1], np.inf, radii[1]]), (False, radii)]:
            for tree, weights in [
                (one, None),
                (one, v),
                (one, (v, u)),
                (one, (None, u)),
                (other, None),
                (other, (v, w)),
                (other, (v, None)),
            ]:
                yield one.count_neighbors(tree, r, p, weights, cumulative)

    for ours, theirs in zip(answers(KDTree), answers(scipy.spatial.KDTree)):
        same(ours, theirs)


def test_shapes_of_single_answers():
    points = np.random.default_rng(1).uniform(size=(30, 2))
    ours, theirs = KDTree(points), scipy.spatial.KDTree(points)
    for x in [points[0] + 0.1, points[:1], points[:0], points.reshape(5, 6, 2)]:
        for k in [1, np.int32(1), [1], 2, 40, (3, 1)]:
            for mine, expected in zip(ours.query(x, k), theirs.query(x, k)):
                assert type(mine) is type(expected)
                same(mine, expected)
    assert sorted(ours.indices) == list(range(30))
    assert ours.count_neighbors(theirs, 0.3) == theirs.count_neighbors(theirs, 0.3)


@pytest.mark.parametrize(
    "call",
    [
        lambda tree: tree.query([0, 0, 0]),
        lambda tree: tree.query([0, 0], k=0),
        lambda tree: tree.query([0, 0], p=0.5),
        lambda tree: tree.query([0, 0], workers=0),
        lambda tree: tree.query([0, 0], eps=-1),
        lambda tree: tree.query_ball_point([[0, 0]] * 3, [1, 2]),
        lambda tree: tree.query_pairs(1, output_type="list"),
        lambda tree: tree.count_neighbors(KDTree([[0]]), 1),
        lambda tree: tree.count_neighbors(tree, 1, weights=[1]),
    ],
)
def test_refuses(call):
    with pytest.raises(ValueError):
        call(KDTree([[0, 0], [1, 1]]))
