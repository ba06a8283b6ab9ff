"""--row-order any, and what the report says of traffic and serial time."""

import numpy as np
import pytest

from tests.support.command import refusal, results

SAMPLE = "--generate clustered:3000"


@pytest.mark.parametrize(
    "kernel, by_row",
    [
        ("knn --k 4", "indices distances"),
        ("range --radius 0.02 --count-only", "counts"),
        ("kde --bandwidth 0.05 --tolerance 0 --leave-one-out", "log_density"),
        ("gravity --theta 0", "accelerations potentials"),
        ("gravity --theta 0 --steps 3", "accelerations potentials positions velocities"),
        ("fof --link-length 0.01", "labels"),
        ("dbscan --eps 0.02 --min-samples 4", "labels core"),
        ("hdbscan --min-cluster-size 9", "labels probabilities outlier_scores"),
        ("normals --k 9 --viewpoint 0,0,0", "normals eigenvalues curvature"),
        ("outliers --k 9 --method lof", "scores outlier"),
    ],
)
def test_ids_say_which_point_each_row_is(tmp_path, kernel, by_row):
    given = results(tmp_path, *f"{kernel} {SAMPLE}".split())
    found = results(tmp_path, *f"{kernel} {SAMPLE} --ranks 3 --row-order ANY".split())
    ids = found.pop("ids")
    assert sorted(ids) == list(range(3000)) != list(ids)
    assert found.keys() == given.keys()
    for name in given.keys() - {"report"}:
        expected = given[name][ids] if name in by_row.split() else given[name]
        np.testing.assert_allclose(found[name], expected, rtol=1e-8, err_msg=name)


def test_with_two_sets_the_rows_and_lists_are_the_queries(tmp_path):
    np.save(tmp_path / "q.npy", np.random.default_rng(1).random((200, 3)))
    job = [*f"range --radius 0.1 {SAMPLE} --query".split(), tmp_path / "q.npy"]
    given = results(tmp_path, *job, "--row-order", "given")
    found = results(tmp_path, *job, "--ranks", 2, "--row-order", "any")
    assert "ids" not in given and sorted(found["ids"]) == list(range(200))
    lists = np.split(given["indices"], given["offsets"][1:-1])
    assert np.array_equal(found["indices"], np.concatenate([lists[i] for i in found["ids"]]))
    assert np.array_equal(np.diff(found["offsets"]), given["counts"][found["ids"]])


def test_it_is_refused_where_it_has_no_meaning():
    assert "cannot honour --row-order" in refusal("emst", "--row-order", "any")
    assert "given" in refusal("knn", "--row-order", "sorted")


def test_the_report_counts_what_each_rank_sends(tmp_path):
    def report(options):
        job = f"knn --k 10 --generate uniform:40000 --scheduler static {options}"
        return results(tmp_path, *job.split())["report"]

    alone = report("--ranks 1")
    assert (alone["ranks"][0]["bytes_sent"], alone["ranks"][0]["messages_sent"]) == (0, 0)
    back, staying = report("--ranks 2"), report("--ranks 2 --row-order any")
    for one, other in zip(back["ranks"], staying["ranks"]):
        # Half of a rank's rows are the other's, each with a header of 16 bytes.
        assert one["bytes_sent"] - other["bytes_sent"] == pytest.approx(10000 * 176, rel=0.05)
        assert one["messages_sent"] > other["messages_sent"] > 0
    assert back["serial_seconds"] == max(rank["serial_seconds"] for rank in back["ranks"])
    assert 0 < back["serial_seconds"] < back["seconds"]["build"] + back["seconds"]["compute"]
