import h5py
import numpy as np
import pytest

from tests.support.command import report_of, results, run
from tests.support.reading import read, refusal_under_a_memory_cap

POINTS = np.random.default_rng(1).normal(size=(300, 3)).astype(np.float32)
MASSES = np.arange(300)


def written(path, datasets, **options):
    with h5py.File(path, "w", userblock_size=options.pop("userblock_size", 0)) as file:
        for name, values in datasets.items():
            file.create_dataset(name, data=values, **options)
    return path


@pytest.mark.parametrize("options", [{}, {"compression": "gzip", "userblock_size": 1024}])
def test_a_snapshot_with_its_masses(tmp_path, options):
    datasets = {"PartType1/Coordinates": POINTS.astype(">f8"), "PartType1/Masses": MASSES}
    file = written(tmp_path / "snap", datasets, **options)
    for name in [file, f"{file}:/PartType1/Coordinates", f"{file}:PartType1/Coordinates"]:
        found = read(tmp_path, name, "--weights", "masses")
        assert (found["points"] == POINTS).all() and (found["weights"] == MASSES).all()
    group = read(tmp_path, f"{file}:/PartType1/", "--columns", "Coordinates")
    assert (group["points"] == POINTS).all()


def test_a_group_of_coordinates_and_a_table_of_records(tmp_path):
    records = np.zeros(300, [("name", "S5"), ("pos", "f4", 3), ("mass", "i2")])
    records["pos"], records["mass"] = POINTS, MASSES
    columns = {f"scan/{axis}": POINTS[:, i] for i, axis in enumerate("XYZ")}
    file = written(tmp_path / "a.h5", {**columns, "scan/odd": [1, 2], "table": records})
    assert (read(tmp_path, f"{file}:/scan")["points"] == POINTS).all()
    found = read(tmp_path, f"{file}:/table", "--columns", "pos", "--weights", "mass")
    assert (found["points"] == POINTS).all() and (found["weights"] == MASSES).all()
    for words, cause in [
        ([file], "It has: /table, /scan"),
        ([f"{file}:/scna"], "Did you mean '/scan'?"),
        ([f"{file}:/scan", "--weights", "odd"], "another number of rows"),
        ([f"{file}:/table", "--columns", "name"], "holds no numbers"),
    ]:
        assert cause in refusal_under_a_memory_cap(*words)


def test_pieces_that_lack_the_dataset_are_empty_unless_all_do(tmp_path):
    for number, datasets in {0: {"b": MASSES}, 2: {"a": POINTS[:9]}, 10: {"a": POINTS[9:]}}.items():
        written(tmp_path / f"snap.{number}.h5", datasets)
    found = read(tmp_path, tmp_path / "snap.*.h5:/a")
    assert (found["points"] == POINTS).all()
    assert "snap.0.h5:/a: this piece lacks" in found["report"]["inputs"]["input"]["notes"][0]
    assert "all 3 files lack" in refusal_under_a_memory_cap(tmp_path / "snap.*.h5:/c")
    written(tmp_path / "snap.0.h5", {"b": POINTS})
    assert "an earlier piece has /b" in refusal_under_a_memory_cap(tmp_path / "snap.*.h5")


def test_a_damaged_file_is_refused(tmp_path):
    file = written(tmp_path / "a.h5", {"a": np.where(MASSES[:, None] == 299, np.nan, POINTS)})
    assert "a.h5:/a: row 299, column 0" in refusal_under_a_memory_cap(file)
    file.write_bytes(file.read_bytes()[:-100])
    assert "cut short" in refusal_under_a_memory_cap(file)
    for rows, cause in [(1000, "never written"), (10**13, "GiB")]:
        with h5py.File(file, "w") as opened:
            opened.create_dataset("a", (rows, 3), chunks=(100, 3))[:300] = POINTS
        assert cause in refusal_under_a_memory_cap(file)


def test_a_virtual_dataset_needs_its_sources(tmp_path):
    layout = h5py.VirtualLayout(POINTS.shape, "f4")
    layout[:] = h5py.VirtualSource("piece.h5", "a", POINTS.shape)
    with h5py.File(tmp_path / "all.h5", "w") as file:
        file.create_virtual_dataset("a", layout)
    assert "missing" in refusal_under_a_memory_cap(tmp_path / "all.h5")
    written(tmp_path / "piece.h5", {"a": POINTS})
    assert (read(tmp_path, tmp_path / "all.h5")["points"] == POINTS).all()


@pytest.mark.parametrize("kernel", ["knn", "range --radius 0", "points"])
def test_results_are_those_of_npy_and_the_same_bytes_on_any_ranks(tmp_path, kernel):
    line = [*kernel.split(), "--generate", "uniform:200"]
    expected = results(tmp_path, *line)
    for ranks in "13":
        run(*line, "--format", "HDF5", "--ranks", ranks, "--output", tmp_path / ranks)
    for name in report_of(tmp_path / "3")["files"]:
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "3" / name).read_bytes()
        with h5py.File(tmp_path / "3" / name) as file:
            np.testing.assert_array_equal(file[name[:-3]], expected[name[:-3]], strict=True)
