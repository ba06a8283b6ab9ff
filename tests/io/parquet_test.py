"""Parquet, where it is built in."""

import datetime
import decimal

import numpy as np
import pytest

from tests.support.command import refusal, run
from tests.support.reading import read
from tests.support.tables import needs, written

POINTS = np.random.default_rng(1).random((1000, 3))


@pytest.fixture
def arrow():
    needs("Parquet")
    pytest.importorskip("pyarrow.parquet")
    return pytest.importorskip("pyarrow")


def test_a_build_without_a_format_says_how_to_get_it(tmp_path):
    if "Parquet" in run("--version").stdout:
        pytest.skip("this build has it")
    (tmp_path / "a").write_bytes(b"PAR1\x15\x04\x15\0")
    assert "conda environment" in refusal("points", "--input", tmp_path / "a")
    assert "conda environment" in refusal("points", "--table", tmp_path / "a.parquet")


def test_columns_and_lists(tmp_path, arrow):
    columns = {"nested": [{"a": 1, "b": 2}] * 1000, "vector": POINTS.tolist()}
    columns.update(x=POINTS[:, 0], y=POINTS[:, 1], z=POINTS[:, 2])
    arrow.parquet.write_table(arrow.table(columns), tmp_path / "a", row_group_size=77)
    assert (read(tmp_path, tmp_path / "a")["points"] == POINTS).all()
    assert (read(tmp_path, tmp_path / "a", "--columns", "vector")["points"] == POINTS).all()
    message = refusal("points", "--input", tmp_path / "a", "--table", tmp_path / "b.csv")
    assert "'nested' holds neither plain numbers nor text" in message


def test_nulls_times_and_categories_come_through(tmp_path, arrow):
    noon = datetime.datetime(2020, 2, 29, 12)
    given = arrow.table(
        {
            "x": [1.0, None, 3.0],
            "y": arrow.array([1, 2, 3], "int8"),
            "id": [2**62 + 1, None, -5],
            "text": ["", None, "é"],
            "seen": arrow.array([noon, None, noon], arrow.timestamp("ns", "UTC")),
            "day": [noon.date()] * 3,
            "flag": [True, None, False],
            "kind": arrow.array(["a", "b", "a"]).dictionary_encode(),
            "price": [decimal.Decimal("1.50")] * 3,
        }
    )
    arrow.parquet.write_table(given, tmp_path / "a")
    job = ["points", "--input", tmp_path / "a"]
    assert "row 1, column 'x'" in refusal(*job)
    written(tmp_path / "b.parquet", *job, "--drop-invalid")
    found = arrow.parquet.read_table(tmp_path / "b.parquet")
    assert found.select(range(7)).equals(given.select(range(7)))
    assert found.select([7, 8]).to_pydict() == {"kind": ["a", "b", "a"], "price": [1.5] * 3}
    written(tmp_path / "b.csv", *job, "--drop-invalid", "--keep", "day,price,id")
    assert (tmp_path / "b.csv").read_text().split()[2] == "2020-02-29,1.50,"


def test_what_is_refused(tmp_path, arrow):
    arrow.parquet.write_table(arrow.table({"v": [[1, 2], [3]]}), tmp_path / "a")
    assert "its list has 1 values" in refusal("points", "--input", tmp_path / "a", "--columns", "v")
    (tmp_path / "a").write_bytes((tmp_path / "a").read_bytes()[:-9])
    assert "damaged or cut short" in refusal("points", "--input", tmp_path / "a")
