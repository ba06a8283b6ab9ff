import numpy as np
import pytest

from tests.support.command import refusal, report_of, run, saved, scaling_of

KNN = ["--", "knn", "--generate", "clustered:4000"]


def table(folder, command, options, kernel=KNN):
    done = run(command, *options.split(), "--repeat", 2, "--output", folder, *kernel)
    assert done.returncode == 0, done.stderr
    return scaling_of(folder)


def test_strong_scaling_has_a_row_for_each_setting(tmp_path):
    rows = table(tmp_path, "scale", "--ranks 3,1 --threads 1,2 --scheduler static,centroid")
    assert [(row["ranks"], row["threads"]) for row in rows] == [(1, 1), (1, 2), (3, 1), (3, 2)] * 2
    assert [row["scheduler"] for row in rows] == ["centroid"] * 4 + ["static"] * 4
    report = report_of(tmp_path)
    for place, row in enumerate(rows):
        cores = row["ranks"] * row["threads"]
        assert row["speedup"] == pytest.approx(rows[place // 4 * 4]["seconds"] / row["seconds"])
        assert row["efficiency"] == pytest.approx(row["speedup"] / cores)
        assert 0 < row["fastest_seconds"] <= row["seconds"] <= row["slowest_seconds"]
        assert row["oversubscribed"] == (cores > report["hardware"]["cores"])
        assert (row["bytes_fetched"] > 0) == (row["ranks"] > 1)
        assert row["same_answer"] and not row["predicted"] and row["peak_rss_bytes"] > 0
    assert report["command"][-4:] == KNN and report["versions"]["mpi"]


def test_weak_scaling_keeps_the_density_in_a_growing_box(tmp_path):
    kernel = ["--", "fof", "--generate", "uniform:3000:2", "--box", 1, "--link-length", 0.01]
    rows = table(tmp_path, "scale", "--ranks 2,4 --weak", kernel)
    assert [row["points"] for row in rows] == [3000, 6000]
    assert rows[1]["efficiency"] == pytest.approx(rows[0]["seconds"] / rows[1]["seconds"])


@pytest.mark.parametrize("kernel", ["kde", "gravity", "pairs"])
def test_approximate_answers_agree_within_their_tolerance(tmp_path, kernel):
    rows = table(tmp_path, "scale", "--ranks 1,3", ["--", kernel, "--generate", "clustered:5000"])
    assert all(row["same_answer"] for row in rows)


def test_a_setting_with_another_answer_fails_the_run(tmp_path):
    # This launcher gives each setting other points.
    for ranks in [1, 2]:
        (tmp_path / str(ranks)).mkdir()
        saved(tmp_path / f"{ranks}/a.npy", np.arange(50.0) ** ranks)
    launcher = "mpirun -n {ranks} -wdir {ranks}"
    line = "--ranks 1,2 --output out -- knn --input a.npy --k 1".split()
    done = run("scale", "--launcher", launcher, *line, cwd=tmp_path)
    assert done.returncode == 1 and "2 ranks of 1 thread, centroid gave another" in done.stderr
    assert [row["same_answer"] for row in scaling_of(tmp_path / "out")] == [True, False]


def test_a_launcher_that_fails_leaves_nothing(tmp_path):
    done = run("scale", "--launcher", "false", "--output", tmp_path / "out", *KNN)
    assert done.returncode == 1 and "`false -n 1` ended with status 1" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("kernel", ["knn", "emst", "gravity"])
def test_predictions_are_marked_and_cover_every_point(tmp_path, kernel):
    words = ["--", kernel, "--generate", "clustered:4000"]
    rows = table(tmp_path, "simulate", "--ranks 1,5,300 --weak", words)
    assert [row["points"] for row in rows] == [4000, 20000, 1200000]
    assert all(row["predicted"] and row["seconds"] > row["busy_seconds"] > 0 for row in rows)
    assert rows[0]["bytes_fetched"] == 0 < rows[1]["bytes_fetched"] < rows[2]["bytes_fetched"]


@pytest.mark.parametrize("points", [0, 3])
def test_more_ranks_than_points_can_be_simulated(tmp_path, points):
    words = ["--", "range", "--generate", f"grid:{points}"]
    assert table(tmp_path, "simulate", "--ranks 7", words)[0]["points"] == points


@pytest.mark.parametrize(
    "line, cause",
    [
        ("scale --ranks 1,2", "name a kernel after --"),
        ("scale -- knn", "needs --output"),
        ("scale --ranks 1,,2 --output o -- knn", "counts such as"),
        ("scale --output o -- knn --ranks 2", "--ranks is the experiment's"),
        ("scale --weak --output o -- knn --input a.npy --k 1", "--weak needs --generate"),
        ("scale --ranks 2 --output o -- knn --input a.npy --k 1", "a.npy: No such file"),
        ("simulate --ranks 65537 --output o -- knn", "from 1 to 65536"),
        ("simulate --latency -1 --output o -- knn", "--latency must be"),
    ],
)
def test_bad_usage_gets_one_clear_message(tmp_path, line, cause):
    assert cause in refusal(*line.split(), cwd=tmp_path)
