"""--drop-invalid gives the clean file's results, in the places of the rows."""

import numpy as np
import pandas as pd
import pytest
from astropy.table import MaskedColumn, Table

from tests.support.command import refusal, results, run, saved
from tests.support.tables import loaded, written

RANDOM = np.random.default_rng(1)
CLEAN = np.c_[RANDOM.normal(size=(150, 3)) + 6 * (np.arange(150) % 2)[:, None], RANDOM.random(150)]
# On three ranks, the second has no valid row.
IDS = np.r_[1:10, 12:78, 220:295]
DIRTY = np.ones((300, 4))
DIRTY[np.arange(300), np.arange(300) % 3] = np.resize([np.nan, np.inf, -np.inf, np.nan], 300)
DIRTY[IDS] = CLEAN
BY_ROW = """indices distances counts labels core probabilities outlier_scores log_density scores
    outlier normals eigenvalues curvature accelerations potentials positions velocities points
    weights regions query_labels query_probabilities""".split()


def in_place(values):
    whole = np.full((300, *values.shape[1:]), -1 if values.dtype.kind == "i" else np.nan)
    whole[IDS] = values
    return whole


@pytest.mark.parametrize(
    "job",
    [
        "points --weights 3",
        "knn --k 3 --max-distance 0.6",
        "knn --k 2 --query FILE",
        "range --radius 0.8",
        "kde --bandwidth scott --tolerance 0 --weights 3",
        "gravity --theta 0 --steps 2 --dt 0.01 --velocities FILE",
        "fof --link-length 0.6 --weights-file FILE --weights 3",
        "dbscan --eps 1 --min-samples 4 --query FILE",
        "emst",
        "hdbscan --min-cluster-size 5 --query FILE",
        "normals --k 6",
        "outliers --k 6 --method lof",
        "pairs --box 20 --bins lin:0:3:3 --regions 4",
    ],
)
def test_each_kernel(tmp_path, job):
    def found(rows, *flags):
        file = saved(tmp_path / "a.npy", rows[:, :3] if "gravity" in job else rows)
        words = [file if word == "FILE" else word for word in job.split()]
        return results(tmp_path, *words, "--input", file, "--columns", "0,1,2", *flags)

    clean, dirty = found(CLEAN), found(DIRTY, "--drop-invalid", "--ranks", 3)
    assert "150 of 300 rows have a missing" in dirty["report"]["inputs"]["input"]["notes"][0]
    for name, values in clean.items():
        if name in ["indices", "edges"]:
            values = np.where(values < 0, -1, IDS[values])
        if name == "condensed_tree":
            numbers = np.r_[IDS, 300 + np.arange(150)]
            values[:, :2] = numbers[values[:, :2].astype(int)]
        if name == "offsets":
            values = np.r_[0, np.cumsum(np.maximum(dirty["counts"], 0))]
        has_lists = "range" in job and name != "counts"
        if name in BY_ROW and not has_lists and (name != "counts" or "range" in job):
            values = in_place(values)
        if name != "report":
            np.testing.assert_allclose(dirty[name], values, rtol=1e-10, err_msg=name)


def test_an_index_and_rows_in_any_order_keep_the_ids(tmp_path):
    source = ["--input", saved(tmp_path / "a.npy", DIRTY[:, :3]), "--drop-invalid"]
    expected = results(tmp_path, "knn", "--k", 2, *source)["indices"]
    assert run("index", *source, "--output", tmp_path / "i", "--ranks", 2).returncode == 0
    for ranks in [1, 3]:
        found = results(tmp_path, "knn", "--k", 2, "--index", tmp_path / "i", "--ranks", ranks)
        assert (found["indices"] == expected).all()
    found = results(tmp_path, "knn", "--k", 2, *source, "--row-order", "any", "--ranks", 3)
    assert sorted(found["ids"]) == IDS.tolist()
    assert (found["indices"] == expected[found["ids"]]).all()


@pytest.mark.parametrize("blank", ["", "NA", "nan", "NULL", "#N/A", "-", "--", "inf", "<NA>"])
def test_the_ways_to_write_a_blank(tmp_path, blank):
    rows = ["x,y,name", f"{blank},{blank},a", "1,2,b", f"3,{blank},c", ",,", "1,5,d"]
    file = tmp_path / "a.csv"
    file.write_text("\n".join(rows) + "\n")
    job = ["knn", "--k", 1, "--input", file]
    assert "line 2, column 'x'" in refusal(*job) and "give --drop-invalid" in refusal(*job)
    done = written(tmp_path / "b.csv", *job, "--drop-invalid", "--match", "name")
    assert "3 of 5 rows" in done.stderr
    ends = ["indices_0,distances_0,name_0", "-1,nan,", "4,3.0,d", "-1,nan,", "-1,nan,", "1,3.0,b"]
    assert (tmp_path / "b.csv").read_text().split() == [f"{a},{b}" for a, b in zip(rows, ends)]


def test_a_word_is_no_blank(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,2\n3,4\n5,six\n")
    assert "drop-invalid" not in refusal("points", "--input", tmp_path / "a.csv")
    assert "'six' is not" in refusal("points", "--input", tmp_path / "a.csv", "--drop-invalid")


def test_blanks_in_other_formats(tmp_path):
    Table({"x": MaskedColumn([1, 2, 3], mask=[0, 1, 0]), "y": [4, 5, 6]}).write(tmp_path / "a.fits")
    header = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
    (tmp_path / "a.ply").write_text(header + "end_header\n1 4\nnan 5\n3 6\n")
    (tmp_path / "a.pcd").write_text("FIELDS x y\nDATA ascii\n1 4\nnan nan\n3 6\n")
    pd.DataFrame({"x": [1, None, 3], "y": [4, None, 6]}).to_csv(tmp_path / "a.csv", index=False)
    for file in sorted(tmp_path.glob("a.*")):
        assert "give --drop-invalid" in run("points", "--input", file).stderr
        written(tmp_path / "b.h5", "knn", "--k", 1, "--input", file, "--drop-invalid")
        assert loaded(tmp_path / "b.h5")["indices_0"].tolist() == [2, -1, 0]


def test_a_blank_weight_drops_its_row_and_every_row_may_go(tmp_path):
    weights = saved(tmp_path / "w.npy", np.r_[np.nan, np.ones(149)])
    job = ["fof", "--link-length", 99, "--input", saved(tmp_path / "a.npy", CLEAN)]
    assert "give --drop-invalid" in refusal(*job, "--weights-file", weights)
    assert results(tmp_path, *job, "--weights-file", weights, "--drop-invalid")["sizes"] == [149]
    saved(tmp_path / "a.npy", CLEAN * np.nan)
    assert (results(tmp_path, *job, "--drop-invalid", "--ranks", 2)["labels"] == -1).all()
