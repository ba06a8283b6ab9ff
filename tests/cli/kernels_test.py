"""What the kernels' subcommands add to the library: options, files and layouts."""

import numpy as np
import pytest

from tests.support.command import refusal, results, run, saved

KERNELS = ["range", "pairs", "triples", "kde", "gravity", "fof", "dbscan", "emst", "hdbscan"]


def written(path, text):
    path.write_text(text)
    return path


@pytest.mark.parametrize("kernel", KERNELS)
def test_it_runs_on_a_sample_and_its_help_fits_a_screen(tmp_path, kernel):
    found = results(tmp_path, kernel)
    assert found.pop("report")["kernel"] == kernel
    assert all(array.size > 0 and array.dtype in (np.int64, float) for array in found.values())
    lines = run(kernel, "--help").stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert lines[-1].startswith(f"  copse {kernel} --")


@pytest.mark.parametrize("ranks", [1, 4])
def test_range_offsets_run_on_over_the_ranks(tmp_path, ranks):
    points = saved(tmp_path / "x.npy", [[0.0], [5], [1]])
    found = results(tmp_path, "range", "--input", points, "--radius", 4, "--ranks", ranks)
    assert found["counts"].tolist() == [1, 1, 2]
    assert found["offsets"].tolist() == [0, 1, 2, 4]
    assert found["indices"].tolist() == [2, 2, 0, 1]
    assert found["distances"].tolist() == [1, 4, 1, 4]


@pytest.mark.parametrize(
    "text",
    [
        "0\n1.5\n4\n",
        "# bins\n0 1.5\n1.5 4\n",
        "lo;hi\r\n0;1,5\r\n1,5;4",
        "high,low\n1.5,0\n4,1.5\n",
        "0 1.5 4\n",
    ],
)
def test_a_file_of_bins(tmp_path, text):
    points = saved(tmp_path / "x.npy", [[0.0], [4], [1]])
    found = results(tmp_path, "pairs", "--input", points, "--bins", written(tmp_path / "b", text))
    assert found["bin_edges"].tolist() == [0, 1.5, 4]
    assert found["counts"].tolist() == [1, 1]
    assert "xi" not in found and "weighted" not in found


def test_spaced_bins_end_exactly(tmp_path):
    job = ["pairs", "--generate", "uniform:20000", "--box", 1, "--bins"]
    found = results(tmp_path, *job, "log:0.03:0.11:3")
    assert found["bin_edges"][[0, -1]].tolist() == [0.03, 0.11]
    assert np.allclose(found["bin_edges"], np.geomspace(0.03, 0.11, 4), rtol=1e-15)
    assert np.abs(found["xi"]).max() < 0.02
    assert "0 < LO < HI" in refusal(*job, "log:0:1:5")
    assert "ends at 1" in refusal(*job, written(tmp_path / "gap", "0 1\n2 3\n"))


def test_randoms_with_weights(tmp_path):
    data = written(tmp_path / "d.csv", "x,y,w\n0,0,1\n1,0,2\n5,0,3\n")
    randoms = written(tmp_path / "r.csv", "x,y,w\n0.5,0,1\n2,0,1\n9,0,2\n")
    job = ["pairs", "--input", data, "--randoms", randoms, "--bins", "lin:0:2:1", "--ranks", 2]
    found = results(tmp_path, *job, "--weights", "w", "--randoms-weights", "w")
    assert [found[name][0] for name in ["counts", "weighted", "dr", "rr"]] == [1, 2, 5, 1]
    assert found["xi"][0] == pytest.approx((2 / 11 - 10 / 24 + 0.2) / 0.2)
    assert results(tmp_path, *job)["dr"].dtype == np.int64


@pytest.mark.parametrize("role", ["randoms", "query"])
def test_pairs_says_which_sets_have_weights(tmp_path, role):
    data = written(tmp_path / "d.csv", "x,y,w\n0,0,1\n1,0,2\n")
    weights = written(tmp_path / "w.txt", "1\n2\n")
    job = ["pairs", "--input", data, f"--{role}", data, "--bins", "lin:0:2:1", "--weights", "w"]
    done = run(*job)
    assert "have no weights" in done.stderr and f"give --{role}-weights" in done.stderr
    first, second = done.stdout.splitlines()[:2]
    assert first.endswith("; weights from column w") and second.endswith("; no weights")
    done = run(*job, f"--{role}-weights-file", weights)
    assert done.stderr == "" and f"; weights from {weights}" in done.stdout


def test_kde_names_the_file_with_a_negative_weight(tmp_path):
    points = written(tmp_path / "p.csv", "x,y,w\n0,0,1\n1,0,-2\n")
    message = refusal("kde", "--input", points, "--weights", "w", "--bandwidth", 1)
    assert "p.csv" in message and "row 1" in message and "negative" in message


def test_velocities_come_from_columns_or_a_file(tmp_path):
    bodies = written(tmp_path / "b.csv", "x,y,vx,vy,m\n1,0,0,1,4\n-1,0,0,-1,4\n")
    job = ["gravity", "--input", bodies, "--weights", "m", "--steps", 50, "--dt", np.pi / 50]
    for velocities in ["vx,vy", bodies, saved(tmp_path / "v.npy", [[0.0, 1], [0, -1]])]:
        found = results(tmp_path, *job, "--velocities", velocities, "--ranks", 2)
        assert np.allclose(found["positions"], [[-1, 0], [1, 0]], atol=0.01)
        assert np.allclose(found["energy"], np.full(51, -4), rtol=1e-4)
    assert "--dt" in refusal(*job[:-2])


def test_centres_keep_the_inputs_way_with_longitudes(tmp_path):
    for west in [-100, 260]:
        places = written(tmp_path / "p.csv", f"lon,lat\n{west},1\n{west},-1\n")
        found = results(tmp_path, "fof", "--input", places, "--sphere", "--link-length", 3)
        assert np.allclose(found["centers"], [[west, 0]])


@pytest.mark.parametrize(
    "words",
    ["gravity --sphere", "gravity --box 1", "kde --metric l1", "points --index i", "fof --query q"],
)
def test_a_kernel_refuses_what_it_cannot_honour(words):
    assert "cannot honour" in refusal(*words.split())
