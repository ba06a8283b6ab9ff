"""Tables as LAS and PLY. Where laspy and Open3D are installed, they read them too."""

import struct

import numpy as np
import pytest

from tests.support import formats
from tests.support.command import refusal, results
from tests.support.tables import loaded, needs, written

RANDOM = np.random.default_rng(1)
WHOLE = RANDOM.integers(-(10**6), 10**6, (200, 3))
POINTS = RANDOM.random((200, 3)) * [100, 100, 1] + [5e5, 4e6, 0]
JOB = ["outliers", "--k", 5, "--input"]


def records_of(data):
    (start,), (length,) = struct.unpack_from("<I", data, 96), struct.unpack_from("<H", data, 105)
    return np.frombuffer(data, "u1", 200 * length, start).reshape(200, length)


def filled_las(minor, form, extra_bytes):
    """Every bit of a record after its coordinates is random, but for those that make a NaN."""
    data = bytearray(formats.las(WHOLE, minor, form, extra_bytes))
    size = struct.unpack_from("<H", data, 94)[0]
    data[size + 2:size + 17] = b"LASF_Projection"
    records = records_of(data)
    records[:, 12:] = RANDOM.integers(0, 256, records[:, 12:].shape)
    records[:, 20:] &= 0xBF
    return bytes(data)


@pytest.mark.parametrize("minor, form, extra", [(2, 0, 0), (2, 3, 9), (3, 5, 0), (4, 10, 2)])
def test_las_records_come_through_bit_for_bit(tmp_path, minor, form, extra):
    given = filled_las(minor, form, extra)
    (tmp_path / "a.las").write_bytes(given)
    written(tmp_path / "b.las", *JOB, tmp_path / "a.las")
    data = (tmp_path / "b.las").read_bytes()
    old, new = records_of(given), records_of(data)
    assert (new[:, :-16] == old).all()
    assert data[:94] == given[:94] and data[131:179] == given[131:179]
    assert b"LASF_Projection" in data and (minor < 4 or data.endswith(bytes(60)))
    expected = results(tmp_path, *JOB, tmp_path / "a.las")
    assert (new[:, -16:-8].copy().view("<f8")[:, 0] == expected["scores"]).all()
    again = results(tmp_path, "points", "--input", tmp_path / "b.las", "--weights", "outlier")
    assert (again["weights"] == expected["outlier"]).all()
    points = formats.las_points(WHOLE)
    bounds = np.c_[points.max(axis=0), points.min(axis=0)].ravel().tolist()
    assert list(struct.unpack_from("<6d", data, 179)) == bounds
    returns = np.bincount(old[:, 14] & (7 if form < 6 else 15))[1:6].tolist()
    layout, place = ("<5Q", 255) if form > 5 else ("<5I", 111)
    assert list(struct.unpack_from(layout, data, place)) == returns


def test_vast_undescribed_records_are_read_but_not_copied(tmp_path):
    (tmp_path / "a.las").write_bytes(formats.las(WHOLE, extra_bytes=256))
    assert len(results(tmp_path, *JOB, tmp_path / "a.las")["scores"]) == 200
    assert "vast records" in refusal(*JOB, tmp_path / "a.las", "--table", tmp_path / "b.las")


def test_tiles_join_if_they_share_a_grid(tmp_path):
    first = formats.las(WHOLE[:120])
    (tmp_path / "a1.las").write_bytes(first)
    for shift in [1000.0, 0.004]:
        second = bytearray(formats.las(WHOLE[120:]))
        struct.pack_into("<d", second, 155, formats.LAS_OFFSETS[0] + shift)
        (tmp_path / "a2.las").write_bytes(second)
        command = ["points", "--input", tmp_path / "a*.las"]
        if shift < 1:
            assert "one LAS file cannot hold" in refusal(*command, "--table", tmp_path / "b.las")
            continue
        written(tmp_path / "b.las", *command)
        stored = records_of((tmp_path / "b.las").read_bytes())[:, :12].copy().view("<i4")
        assert (stored[:, 0] == WHOLE[:, 0] + 100_000 * (np.arange(200) >= 120)).all()


def laspy_file(path, form, count=200):
    laspy = pytest.importorskip("laspy")
    header = laspy.LasHeader(point_format=form, version="1.4" if form > 5 else "1.2")
    header.scales, header.offsets = [0.01] * 3, [5e5, 4e6, 0]
    header.add_extra_dim(laspy.ExtraBytesParams("width", "i2", scales=[0.1], offsets=[3]))
    header.add_extra_dim(laspy.ExtraBytesParams("tree_id", "u8"))
    header.vlrs.append(laspy.VLR("LASF_Projection", 2112, "", b'LOCAL_CS["site"]\0'))
    scan = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(count, header=header))
    for dimension in scan.point_format.dimensions:
        scan[dimension.name] = RANDOM.integers(0, 2 ** min(dimension.num_bits, 7), count)
    scan["tree_id"] = scan["tree_id"] + np.uint64(2**63)
    scan.write(path)
    return laspy, scan


@pytest.mark.parametrize("name, form", [("a.las", 3), ("a.las", 8), ("a.laz", 1), ("a.laz", 8)])
def test_laspy_reads_what_it_wrote_with_the_results(tmp_path, name, form):
    if name == "a.laz":
        needs("LAZ")
    laspy, given = laspy_file(tmp_path / name, form, 120_000)
    for table in ["b.las", "b.h5"]:
        written(tmp_path / table, *JOB, tmp_path / name)
    found, table = laspy.read(tmp_path / "b.las"), loaded(tmp_path / "b.h5")
    for dimension in given.point_format.dimension_names:
        assert np.array_equal(found[dimension], given[dimension])
        assert np.array_equal(table[dimension.lower()], given[dimension.lower()])
    assert np.array_equal(found["scores"], table["scores"]) and found["scores"].all()
    assert found.header.vlrs[0].string == 'LOCAL_CS["site"]'
    returns = np.bincount(given["return_number"])[1:6]
    assert (found.header.number_of_points_by_return[:5] == returns).all()
    written(tmp_path / "c.las", *JOB, tmp_path / name, "--keep", "width")
    thinned = laspy.read(tmp_path / "c.las")
    assert list(thinned.point_format.extra_dimension_names) == ["width", "scores", "outlier"]
    assert np.array_equal(thinned["classification"], given["classification"])


def test_las_from_another_format(tmp_path):
    rows = np.c_[POINTS, np.arange(200) % 7, np.arange(200) - 5]
    rows[3, 0] = np.nan
    header = "X,Y,Z,Classification,intensity"
    np.savetxt(tmp_path / "a.csv", rows, "%.17e", ",", header=header, comments="")
    done = written(tmp_path / "b.las", *JOB, tmp_path / "a.csv", "--drop-invalid")
    assert "steps of 1e-07" in done.stderr and "kept as 'input_intensity'" in done.stderr
    written(tmp_path / "c.csv", "points", "--input", tmp_path / "b.las")
    found, valid = loaded(tmp_path / "c.csv"), np.arange(200) != 3
    assert np.abs(found[["x", "y", "z"]].values - POINTS)[valid].max() < 6e-8
    assert (found[["classification", "input_intensity"]].values == rows[:, 3:]).all()
    assert (found["withheld"] == ~valid).all() and found["outlier"][3] == -1
    scan = pytest.importorskip("laspy").read(tmp_path / "b.las")
    assert np.array_equal(scan.x, found["x"]) and np.array_equal(scan.outlier, found["outlier"])


def test_a_viewer_finds_the_normals_in_ply(tmp_path):
    (tmp_path / "a.ply").write_bytes(formats.ply(POINTS.astype("f4").astype(float), "ascii"))
    job = ["normals", "--k", 10, "--input"]
    done = written(tmp_path / "b.ply", *job, tmp_path / "a.ply")
    assert "the element 'face'" in done.stderr
    found = loaded(tmp_path / "b.ply")
    normals = results(tmp_path, *job, tmp_path / "a.ply")["normals"]
    assert found["red"].dtype == "u1" and (found["red"] == 7).all()
    assert (found[["normals_0", "normals_1", "normals_2"]].values == normals).all()
    assert (found[["nx", "ny", "nz"]].values == normals.astype("f4")).all()
    assert "still the input's" in written(tmp_path / "c.ply", *job, tmp_path / "b.ply").stderr
    cloud = pytest.importorskip("open3d").io.read_point_cloud(str(tmp_path / "b.ply"))
    assert (np.asarray(cloud.normals) == normals.astype("f4")).all()
    assert (np.asarray(cloud.points) == found[["x", "y", "z"]].values).all()


def test_colours_and_normals_of_other_formats(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,red,normal_x,normal_y,normal_z\n1,2,65535,0,1,0\n")
    done = written(tmp_path / "b.ply", "points", "--input", tmp_path / "a.csv")
    assert "'red' keeps its values" in done.stderr
    assert loaded(tmp_path / "b.ply")[["red", "ny"]].values.tolist() == [[65535, 1]]
    (tmp_path / "a.pcd").write_bytes(formats.pcd(POINTS, False))
    done = written(tmp_path / "b.las", "points", "--input", tmp_path / "a.pcd")
    assert "up to 255" in done.stderr


def test_only_points_go_into_a_scan(tmp_path):
    assert "PLY is for the points" in refusal("emst", "--table", tmp_path / "a.ply")
