"""`copse index` and --index."""

import resource
import signal
from pathlib import Path

import numpy as np
import pytest

from tests.support import index_file
from tests.support.command import refusal, results, run, saved

RANDOM = np.random.default_rng(4)
POINTS = RANDOM.uniform(-40, 40, (400, 3))
VERSION_1 = Path("tests/cli/index_1")


def made(path, *arguments):
    done = run("index", *arguments, "--output", path)
    assert done.returncode == 0, done.stderr
    return path


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name in expected.keys() - {"report"}:
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-9, err_msg=name)


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "points.csv"
    rows = np.c_[POINTS, RANDOM.uniform(0.1, 1, len(POINTS))]
    np.savetxt(path, rows, delimiter=",", header="a,b,c,mass", comments="")
    return path


@pytest.mark.parametrize(
    "space, job",
    [
        ("--columns a,b,c --metric cosine", "knn --k 3 --query TABLE"),
        ("--columns c,a --standardize --metric l1", "range --radius 0.3 --query TABLE"),
        ("--columns a,b --sphere --weights mass", "fof --link-length 300 --unit km"),
        ("--columns a,b,c --box 80 --weights mass", "pairs --bins lin:1:20:3 --regions 4"),
        ("--columns a,b,mass --sky redshift --omega-m 0.3", "knn --k 2 --query TABLE"),
        ("--columns a,b,c --weights mass", "gravity --theta 0"),
        ("--columns a,b,c", "hdbscan --min-cluster-size 5"),
    ],
)
def test_an_index_stands_for_its_input_and_options(tmp_path, table, space, job):
    job = [table if word == "TABLE" else word for word in job.split()]
    expected = results(tmp_path, *job, "--input", table, *space.split())
    for writers, readers in [(3, 1), (1, 2)]:
        index = made(tmp_path / "index", "--input", table, *space.split(), "--ranks", writers)
        assert_same(results(tmp_path, *job, "--index", index, "--ranks", readers), expected)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_file_of_version_1_opens(tmp_path, ranks):
    job = ["pairs", "--bins", "lin:0:0.5:5", "--ranks", ranks]
    space = ["--weights", "mass", "--box", 1, "--metric", "manhattan"]
    assert_same(
        results(tmp_path, *job, "--index", VERSION_1 / "points.index"),
        results(tmp_path, *job, "--input", VERSION_1 / "points.csv", *space),
    )


def test_the_format_is_as_the_manual_says(tmp_path):
    weights = RANDOM.random(len(POINTS))
    index = tmp_path / "index"
    index.write_bytes(index_file.index(POINTS, weights, depths=[i % 7 for i in range(100)]))
    given = ["--input", saved(tmp_path / "p.npy", POINTS)]
    given += ["--weights-file", saved(tmp_path / "w.npy", weights)]
    job = ["fof", "--link-length", 8]
    assert_same(results(tmp_path, *job, "--index", index), results(tmp_path, *job, *given))


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"version": 2}, "version 2"),
        ({"ids": [0, *range(399)]}, "ids repeat"),
        ({"ids": range(1, 401)}, "make no sense"),
        ({"sides": (9, 9, 9)}, "makes no sense"),
        ({"depths": list(range(100))}, "too deep"),
    ],
)
def test_a_file_with_true_checksums_may_still_be_refused(tmp_path, changes, cause):
    index = tmp_path / "index"
    index.write_bytes(index_file.index(POINTS, np.ones(400), **changes))
    assert cause in refusal("knn", "--k", 1, "--index", index)


def test_options_must_fit_the_index(tmp_path, table):
    index = made(tmp_path / "index", "--input", table, "--columns", "a,b", "--metric", "chebyshev")
    knn = ["knn", "--k", 1, "--index", index]
    assert run(*knn, "--metric", "Chebyshev").returncode == 0
    assert "another --metric" in refusal(*knn, "--metric", "cosine")
    assert "no --sphere" in refusal(*knn, "--sphere")
    assert "not both" in refusal(*knn, "--input", table)
    assert "kde cannot honour" in refusal("kde", "--bandwidth", 1, "--index", index)
    assert "no index of Copse" in refusal("knn", "--k", 1, "--index", table)
    assert "--index" in refusal("knn", "--k", 1, "--input", index)
    assert "another --columns" in refusal(*knn, "--columns", "b,c")
    assert "cannot be a job" in refusal("scale", "--ranks", 1, "--output", tmp_path, "--", "index")
    on_sphere = ["--input", table, "--columns", "a,b", "--sphere", "--output", index]
    assert "keeps no --unit" in refusal("index", *on_sphere, "--unit", "km")
    assert "needs --output" in refusal("index", "--input", table)


def test_no_other_file_is_replaced(tmp_path, table):
    before = table.read_bytes()
    job = ["index", "--input", table, "--columns", "a,b"]
    assert "not replaced" in refusal(*job, "--output", table)
    assert "folder" in refusal(*job, "--output", tmp_path)
    assert table.read_bytes() == before


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20 << 20, 20 << 20))

    index = made(tmp_path / "index", "--generate", "uniform:100")
    before = index.read_bytes()
    done = run("index", "--generate", "uniform:1e6", "--output", index, preexec_fn=limit_file_size)
    assert done.returncode == 1 and "cannot write" in done.stderr
    assert index.read_bytes() == before
    assert list(tmp_path.iterdir()) == [index]
