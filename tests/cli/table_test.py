"""--table, --keep, --match and --group-table, checked with each format's usual reader."""

import csv
import io
import os

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table

from tests.support.command import refusal, results, run, saved
from tests.support.tables import loaded, needs, written

RANDOM = np.random.default_rng(1)
POINTS = RANDOM.random((300, 3))
IDS = 5_853_498_713_190_525_696 + np.arange(300)
NAMES = np.resize(["a, b", 'say "hi"', " edge", "#1", "007", "NGC 224"], 300)
FRAME = pd.DataFrame(
    {"name": NAMES, "source_id": IDS, "x": POINTS[:, 0], "y": POINTS[:, 1], "z": POINTS[:, 2]}
)
APART = np.linalg.norm(POINTS[:, None] - POINTS, axis=2) + np.diag(np.full(300, np.inf))
NEAREST = np.argsort(APART, axis=1)[:, :2]


def store(frame, path):
    if path.suffix == ".csv":
        frame.to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC)
    elif path.suffix == ".parquet":
        frame.to_parquet(path, row_group_size=70)
    elif path.suffix == ".npz":
        np.savez_compressed(path, **{name: np.array(frame[name].tolist()) for name in frame})
    elif path.suffix == ".npy":
        np.save(path, Table.from_pandas(frame).as_array())
    else:
        Table.from_pandas(frame).write(path, **({"path": "t"} if path.suffix == ".h5" else {}))
    return path


PAIRS = [("csv", out) for out in ["csv", "tsv", "fits", "h5", "parquet"]]
PAIRS += [(source, "csv") for source in ["fits", "h5", "npy", "npz", "parquet"]]


@pytest.mark.parametrize("source, target", PAIRS)
def test_the_columns_come_through_before_the_results(tmp_path, source, target):
    if "parquet" in [source, target]:
        needs("Parquet")
    file, table = store(FRAME, tmp_path / f"in.{source}"), tmp_path / f"out.{target}"
    written(table, "knn", "--input", file, "--k", 2, "--match", "source_id,NAME")
    found = loaded(table)
    added = [f"{name}_{i}" for name in ["indices", "distances", "source_id", "name"] for i in "01"]
    assert list(found) == [*FRAME, *added]
    for name in FRAME:
        assert found[name].tolist() == FRAME[name].tolist()
    for i in range(2):
        assert found[f"indices_{i}"].tolist() == NEAREST[:, i].tolist()
        assert found[f"source_id_{i}"].tolist() == IDS[NEAREST[:, i]].tolist()
        assert found[f"name_{i}"].tolist() == NAMES[NEAREST[:, i]].tolist()
        np.testing.assert_allclose(found[f"distances_{i}"], np.sort(APART)[:, i], rtol=1e-14)
    again = results(tmp_path, "points", "--input", table)
    assert (again["points"] == POINTS).all()


def typed_table():
    table = Table({"x": POINTS[:4, 0], "y": POINTS[:4, 1].astype("f4")}, units={"x": "km"})
    for kind in "i2 i4 i8 u1 u2 u4 u8".split():
        table[kind] = np.array([np.iinfo(kind).min, np.iinfo(kind).max, 0, 1], kind)
    table["flag"] = [True, False, False, True]
    table["extremes"] = [np.inf, -np.inf, 5e-324, -0.0]
    table["vector"] = np.arange(12, dtype="i2").reshape(4, 3)
    table["it's"] = ["", "a", "it's", "bcd"]
    return table


@pytest.mark.parametrize("middle", ["fits", "h5", "parquet"])
def test_types_units_and_vectors_survive_a_round_trip(tmp_path, middle):
    if middle == "parquet":
        needs("Parquet")
    given = typed_table()
    given.write(tmp_path / "a.fits")
    for source, target in [("a.fits", f"b.{middle}"), (f"b.{middle}", "c.fits")]:
        written(tmp_path / target, "points", "--input", tmp_path / source)
    with fits.open(tmp_path / "c.fits") as file:
        file.verify("exception")
    found = Table.read(tmp_path / "c.fits", mask_invalid=False)
    assert found.colnames == given.colnames and found["x"].unit == "km"
    for name in given.colnames:
        assert found[name].tolist() == given[name].tolist()
        assert name == "it's" or found[name].dtype.name == given[name].dtype.name
    if middle == "h5":
        with h5py.File(tmp_path / "b.h5") as file:
            assert file["table"].attrs["x.unit"] == b"km" and file["table"]["flag"].dtype == bool
            assert (file["table"]["vector"] == given["vector"]).all()


def test_a_group_of_datasets_with_text(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["g/Coordinates"], file["g/ids"], file["g/chosen"] = POINTS, IDS, IDS % 2 == 0
        file["g/a_name"] = NAMES.astype(object)
        file["g/Coordinates"].attrs["units"] = "kpc"
    written(tmp_path / "b.fits", "points", "--input", f"{tmp_path}/a.h5:/g/Coordinates")
    found = Table.read(tmp_path / "b.fits")
    assert found.colnames == ["x", "y", "z", "ids", "a_name", "chosen"] and found["z"].unit == "kpc"
    assert (found["a_name"] == NAMES).all() and (found["chosen"] == (IDS % 2 == 0)).all()
    assert (found["ids"] == IDS).all()


@pytest.mark.parametrize("target", ["csv", "fits", "h5", "parquet"])
def test_a_cross_match_leaves_blanks_where_there_is_none(tmp_path, target):
    if target == "parquet":
        needs("Parquet")
    stars = Table({"source_id": IDS, "ra": 360 * POINTS[:, 0], "dec": 80 * POINTS[:, 1]})
    stars["visits"] = MaskedColumn(np.arange(300, dtype="i2"), mask=np.arange(300) == 7)
    stars.write(tmp_path / "gaia.fits")
    mine = {"ra": stars["ra"][[7, 8, 299]], "dec": stars["dec"][[7, 8, 299]] + [1e-4, 1e-2, 0]}
    Table(mine).write(tmp_path / "mine.csv")
    table = tmp_path / f"matched.{target}"
    done = written(
        table, "knn", "--input", tmp_path / "gaia.fits", "--query", tmp_path / "mine.csv",
        *"--sphere --unit arcsec --k 1 --max-distance 1 --match source_id,visits".split(),
    )
    assert "2 of 3 rows have a neighbour" in done.stdout and "greatest is 0.36 arc" in done.stdout
    if target == "parquet":
        ids = pytest.importorskip("pyarrow.parquet").read_table(table)["source_id_0"].to_pylist()
    else:
        ids = Table.read(table)["source_id_0"].tolist()
    assert ids == [IDS[7], -1 if target == "h5" else None, IDS[299]]
    assert ("has -1 for them" in done.stderr) == (target == "h5")
    found = loaded(table)
    assert found["visits_0"].isna().tolist() == [True, True, False]
    assert found["indices_0"].tolist() == [7, -1, 299]
    if target == "fits":
        assert Table.read(table)["distances_0"].unit == "arcsec"


def test_text_is_copied_as_it_was_spelled(tmp_path):
    rows = [
        ["", "x [m]", "y", "zip", "huge", "note"],
        ["0", "1.50", "2e0", "00501", "123456789012345678901234", "two\nlines"],
        ["1", "-0", "3", "10001", "1", "Zürich"],
        ["2", "4", "5", "", "NA", "+41:16:09"],
    ]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    (tmp_path / "a.csv").write_text(text.getvalue())
    assert written(tmp_path / "b.csv", "points", "--input", tmp_path / "a.csv").stderr == ""
    assert (tmp_path / "b.csv").read_text() == text.getvalue()
    written(tmp_path / "b.h5", "points", "--input", tmp_path / "a.csv")
    with h5py.File(tmp_path / "b.h5") as file:
        for name in ["zip", "huge", "note"]:
            given = [row[rows[0].index(name)] for row in rows[1:]]
            assert [cell.decode() for cell in file["table"][name]] == given


def test_another_dialect_becomes_plain_csv(tmp_path):
    (tmp_path / "a.csv").write_text("Survey\n\nx;y;place;\r\n1,5;2;a,b;\n;;\n3;4,25;c;\r\n")
    written(tmp_path / "b.csv", "points", "--input", tmp_path / "a.csv")
    assert (tmp_path / "b.csv").read_text() == 'x,y,place\n1.5,2,"a,b"\n3,4.25,c\n'
    (tmp_path / "a.txt").write_text("x y town\n1 2 Oslo\n3 4 Rome\n5 6 New  York\n")
    written(tmp_path / "b.csv", "points", "--input", tmp_path / "a.txt")
    assert loaded(tmp_path / "b.csv")["town"].tolist() == ["Oslo", "Rome", "New  York"]


def test_what_only_looks_like_a_number_stays_text(tmp_path):
    rows = ["x y ids tile country phone", "+1 007 3,4 12d3 NA +4412", "2 3 1,234 7 - +331"]
    (tmp_path / "a.tsv").write_text("\n".join(rows).replace(" ", "\t") + "\n")
    written(tmp_path / "b.tsv", "points", "--input", tmp_path / "a.tsv")
    assert (tmp_path / "b.tsv").read_text() == (tmp_path / "a.tsv").read_text()
    written(tmp_path / "b.fits", "points", "--input", tmp_path / "a.tsv")
    assert loaded(tmp_path / "b.fits").values[0].tolist() == [1, 7, *rows[1].split()[2:]]
    (tmp_path / "a.csv").write_text("x;y;people\n0,5;1,5;1.234\n")
    done = written(tmp_path / "b.csv", "points", "--input", tmp_path / "a.csv")
    assert "'people' was copied as text" in done.stderr


@pytest.mark.parametrize("form", ["ascii.ecsv", "ascii.ipac"])
def test_a_header_declares_units_and_text(tmp_path, form):
    given = Table({"x": [1.5, 2], "y": [3.5, 4], "code": ["1E5", "10115"]})
    given["x"].unit, given["y"].unit, given["y"].meta = "km / s", "deg", {"unit": ["other"]}
    given.write(tmp_path / "a.txt", format=form)
    written(tmp_path / "b.fits", "points", "--input", tmp_path / "a.txt")
    found = Table.read(tmp_path / "b.fits")
    assert (found["x"].unit, found["y"].unit) == ("km / s", "deg")
    assert found["code"].tolist() == ["1E5", "10115"]


def test_no_text_becomes_a_formula(tmp_path):
    risky, safe = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|' /C a'!A0"], ["-5", "-", "-05d23m", "a=b"]
    frame = pd.DataFrame({"x": range(8), "y": 0, "=name": risky + safe})
    file = store(frame, tmp_path / "a.csv")
    assert "before 5 of its texts" in written(tmp_path / "b.csv", "points", "--input", file).stderr
    assert loaded(tmp_path / "b.csv")["'=name"].tolist() == ["'" + text for text in risky] + safe
    written(tmp_path / "b.fits", "points", "--input", file)
    assert loaded(tmp_path / "b.fits")["=name"].tolist() == risky + safe


def test_a_large_file_is_copied_in_pieces(tmp_path):
    count = 250_000
    frame = pd.DataFrame({"x": RANDOM.random(count), "y": np.arange(count), "late": 1})
    frame["note"] = np.resize(["plain", "two\nlines", "1,2\n3,4,5,6"], count)
    frame["late"] = frame["late"].astype(object)
    frame.loc[count - 1, "late"] = 1.5
    file = store(frame, tmp_path / "a.csv")
    for target in ["csv", "h5"]:
        written(tmp_path / f"b.{target}", "range", "--input", file, "--radius", 1.5)
        found = loaded(tmp_path / f"b.{target}")
        assert all(found[name].tolist() == frame[name].tolist() for name in frame)
        assert found["counts"].tolist() == [1] + [2] * (count - 2) + [1]


def test_several_files_make_one_table(tmp_path):
    store(FRAME[:100], tmp_path / "part1.csv")
    store(FRAME[100:][list(FRAME)[::-1]], tmp_path / "part2.fits")
    written(tmp_path / "all.h5", "points", "--input", tmp_path / "part*")
    assert loaded(tmp_path / "all.h5").values.tolist() == FRAME.values.tolist()
    store(FRAME[["x", "y", "z"]], tmp_path / "part3.csv")
    command = ["points", "--input", tmp_path / "part*", "--table", tmp_path / "all.csv"]
    assert "part3.csv: it lacks the column 'name'" in refusal(*command)
    assert run(*command, "--keep", "z,2").returncode == 0
    assert list(loaded(tmp_path / "all.csv")) == ["z", "x"]


def test_points_with_no_names_or_no_file(tmp_path):
    job = ["outliers", "--k", 3]
    written(tmp_path / "a.csv", *job, "--generate", "uniform:50:2")
    made = loaded(tmp_path / "a.csv")
    assert list(made) == ["x", "y", "scores", "outlier"]
    file = saved(tmp_path / "a.npy", np.c_[made["y"], np.arange(50), made["x"]])
    written(tmp_path / "b.ply", *job, "--input", file, "--columns", "2,0")
    found = loaded(tmp_path / "b.ply")
    assert list(found) == ["y", "column_1", "x", "z", "scores", "outlier"]
    assert found[list(made)].values.tolist() == made.values.tolist() and not found["z"].any()
    done = written(tmp_path / "c.csv", *job, "--input", tmp_path / "a.csv")
    assert list(loaded(tmp_path / "c.csv"))[4:] == ["new_scores", "new_outlier"]
    assert "the name 'scores' is taken" in done.stderr


def test_points_keeps_the_names_of_its_columns(tmp_path):
    (tmp_path / "a.csv").write_text("id,East,North\n7,1,2\n")
    flags = ["--columns", "east,north", "--format", "csv", "--output", tmp_path / "out"]
    assert run("points", "--input", tmp_path / "a.csv", *flags).returncode == 0
    assert (tmp_path / "out/points.csv").read_text() == "East,North\n1,2\n"


@pytest.mark.parametrize(
    "job", ["fof --link-length 0.1 --min-size 3", "dbscan --eps 0.1 --min-samples 3"]
)
def test_a_table_of_the_clusters(tmp_path, job):
    flags = [*job.split(), "--input", saved(tmp_path / "a.npy", POINTS)]
    done = written(tmp_path / "rows.csv", *flags, "--group-table", tmp_path / "groups.fits")
    rows, groups = loaded(tmp_path / "rows.csv"), loaded(tmp_path / "groups.fits")
    members = rows[rows["labels"] >= 0].groupby("labels")
    assert groups["labels"].tolist() == list(members.groups) and len(groups) > 10
    assert groups["sizes"].tolist() == members.size().tolist()
    largest = ", ".join(map(str, sorted(groups["sizes"])[:-11:-1]))
    assert f"Sizes, from the largest: {largest} and so on" in done.stdout
    assert f"Points in none: {(rows['labels'] < 0).sum()}." in done.stdout
    if "fof" in job:
        np.testing.assert_allclose(groups["centers_1"], members["y"].mean())


def test_tables_of_bins_and_edges(tmp_path):
    def both(job):
        flags = ["--input", saved(tmp_path / "a.npy", POINTS), "--table", tmp_path / "t.fits"]
        return results(tmp_path, *job.split(), *flags, "--ranks", 2), loaded(tmp_path / "t.fits")

    arrays, table = both("pairs --box 1 --bins lin:0.1:0.4:3 --regions 8")
    assert list(table) == ["r_low", "r_high", "counts", "xi", "xi_error"]
    assert (table["xi"] == arrays["xi"]).all() and (table["counts"] == arrays["counts"]).all()
    assert (table["r_high"] == arrays["bin_edges"][1:]).all()
    arrays, table = both("pairs --box 1 --bins lin:0.1:0.4:3 --mu-bins 2")
    assert (table[["xi_0", "xi_1"]].values == arrays["xi"]).all()
    assert (table["multipole_4"] == arrays["multipoles"][2]).all()
    arrays, table = both("triples --bins lin:0.1:0.3:2 --max-l 1")
    assert table["multipole_1"].tolist() == arrays["multipoles"][1][np.triu_indices(2)].tolist()
    arrays, table = both("emst")
    assert (table.values == np.c_[arrays["edges"], arrays["lengths"]]).all()


@pytest.mark.parametrize(
    "text, flags, cause",
    [
        ("x,y,n\n1,2,a\n", "--table t.ply", "PLY cannot hold text, as in 'n'"),
        ("x,y,n\n1,2,a\n", "--table t.las", "LAS cannot hold text"),
        ("x,y,n\n1,2,9007199254740993\n", "--table t.ply", "'n', whose integers need 64 bits"),
        ("x,y,a b\n1,2,3\n", "--table t.ply", "whose name is not one word"),
        (f"x,y,{'n' * 33}\n1,2,3\n", "--table t.las", "over 32 letters"),
        ("x,y,n\n1,2,Zürich\n", "--table t.fits", "not all printable ASCII"),
        ("x,y,n,n\n1,2,3,4\n", "--table t.h5", "two columns named 'n'"),
        ("x,y\n1,2\n", "--table t.fits --k 500", "more than 999 columns"),
        ("x,y\n1,2\n", "--table t.las --k 171", "more than 341 extra"),
        ("x,y\n1,2\n", "--table t.h5 --k 5000", "so many columns"),
        ("x,y\n1,2\n", "--table t.csv --k 1e6", "would add 2000000 columns"),
        ("x,y\n1,2\n", "--table t.xlsx", "a table's name ends in"),
        ("x,y\n1,2\n", "--table t.csv --keep w", "no column 'w'"),
        ("x,y\n1,2\n", "--table t.csv --match w", "no column 'w'"),
        ("x,y\n1,2\n", "--keep x", "--keep needs --table"),
        ("x,y\n1,2\n", "--table t.csv --row-order any", "not both"),
        ("x,y\n1,2\n", "--table ./a.csv", "is an input"),
        ("x,y\n1,2\n", "--table link.csv", "is an input"),
        ("x,y\n1,2\n", "--table o/indices.csv --output o --format csv", "another output"),
    ],
)
def test_what_cannot_be_written_is_refused_before_the_work(tmp_path, text, flags, cause):
    """The work itself would be refused, as one point has no neighbours."""
    (tmp_path / "a.csv").write_text(text)
    (tmp_path / "link.csv").symlink_to("a.csv")
    k = [] if "--k " in flags else ["--k", 1]
    assert cause in refusal("knn", "--input", "a.csv", *k, *flags.split(), cwd=tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["a.csv", "link.csv"]
    assert (tmp_path / "a.csv").read_text() == text


def test_a_failed_run_leaves_the_earlier_table(tmp_path):
    file, table = store(FRAME, tmp_path / "a.csv"), tmp_path / "t.csv"
    table.write_text("earlier")
    assert "k is 300" in refusal("knn", "--input", file, "--k", 300, "--table", table, "--ranks", 2)
    assert table.read_text() == "earlier" and sorted(os.listdir(tmp_path)) == ["a.csv", "t.csv"]


def test_tables_in_a_batch(tmp_path):
    store(FRAME, tmp_path / "a.csv")
    first = "knn --input a.csv --k 1 --table t1.csv --output one\n"

    def batch(second):
        (tmp_path / "jobs").write_text(first + second)
        return run("batch", "jobs", "--ranks", 2, "--resume", cwd=tmp_path)

    assert "line 1 writes or removes 't1.csv' too" in batch("emst --table t1.csv").stderr
    assert "which line 1 writes" in batch("emst --input 't*.csv'").stderr
    assert "2 done" in batch("emst --input a.csv --table t2.csv").stdout
    assert len(loaded(tmp_path / "t2.csv")) == 299 and "1 skipped" in batch("").stdout
    (tmp_path / "t1.csv").unlink()
    assert "1 done" in batch("").stdout
    assert loaded(tmp_path / "t1.csv")["indices_0"].tolist() == NEAREST[:, 0].tolist()
