"""PLY, LAS, PCD, PTS and PTX."""

import numpy as np
import pytest

from tests.support import formats
from tests.support.command import refusal, results
from tests.support.reading import read, refusal_under_a_memory_cap

POINTS = np.random.default_rng(1).normal(size=(100, 3)).astype(np.float32).astype(float)
WHOLE = np.random.default_rng(2).integers(-(2**31), 2**31, (100, 3))
TEXT, BINARY = formats.ply(POINTS, "ascii"), formats.ply(POINTS, "binary_little_endian")
LAS = formats.las(WHOLE)
PCD, PACKED_PCD = formats.pcd(POINTS, False), formats.pcd(POINTS, True)
TURNED = [[0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [10, 20, 30, 1]]
PTX = formats.ptx(POINTS[:40], np.eye(4, dtype=int).tolist()) + formats.ptx(POINTS[40:], TURNED)


def written(folder, data):
    (folder / "scan").write_bytes(data)
    return folder / "scan"


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
@pytest.mark.parametrize("faces_first", [False, True])
def test_ply(tmp_path, form, faces_first):
    file = written(tmp_path, formats.ply(POINTS, form, faces_first))
    found = read(tmp_path, file, "--weights", "Red")
    assert (found["points"] == POINTS).all() and (found["weights"] == 7).all()


def test_ply_text_with_other_line_ends_and_empty_rows(tmp_path):
    file = written(tmp_path, TEXT.replace(b"\n7", b" \n\n 7").replace(b"\n", b"\r\n"))
    assert (read(tmp_path, file)["points"] == POINTS).all()


def test_ply_with_spaces_after_each_line(tmp_path):
    file = written(tmp_path, TEXT.replace(b"\n", b"  \n"))
    assert (read(tmp_path, file)["points"] == POINTS).all()


@pytest.mark.parametrize("minor, form", [(2, 0), (2, 3), (3, 5), (4, 1), (4, 6), (4, 10)])
def test_las(tmp_path, minor, form):
    file = written(tmp_path, formats.las(WHOLE, minor, form, extra_bytes=minor - 2))
    found = read(tmp_path, file, "--weights", "intensity")
    assert (found["points"] == formats.las_points(WHOLE)).all()
    assert found["weights"].tolist() == [*range(100)]


def notes_on(found):
    return " ".join(found["report"]["inputs"]["input"]["notes"])


def test_ply_with_truth_values(tmp_path):
    file = written(tmp_path, BINARY.replace(b"uchar red", b"bool red"))
    assert (read(tmp_path, file)["points"] == POINTS).all()


def test_las_1_5(tmp_path):
    data = bytearray(formats.las(WHOLE, 4, 6))
    data[25], data[94:96] = 5, (393).to_bytes(2, "little")
    assert (read(tmp_path, written(tmp_path, data))["points"] == formats.las_points(WHOLE)).all()


@pytest.mark.parametrize("end, note", [(bytes(400), ""), (b"index" * 9, "the 45 bytes after")])
def test_las_with_bytes_after_its_points(tmp_path, end, note):
    found = read(tmp_path, written(tmp_path, LAS + end))
    assert (found["points"] == formats.las_points(WHOLE)).all()
    assert note in notes_on(found) and bool(note) == bool(notes_on(found))


@pytest.mark.parametrize("minor, form, bit", [(2, 0, 0x80), (4, 6, 0x04)])
def test_withheld_points_are_kept_and_counted(tmp_path, minor, form, bit):
    data = bytearray(formats.las(WHOLE, minor, form))
    start = int.from_bytes(data[96:100], "little")
    for row, flags in [(0, bit), (1, 0xFF - bit), (50, 0xFF), (99, bit)]:
        data[start + row * formats.LAS_RECORD_BYTES[form] + 15] = flags
    found = read(tmp_path, written(tmp_path, data))
    assert len(found["points"]) == 100 and "3 points are marked as withheld" in notes_on(found)


@pytest.mark.parametrize(
    "form, flags, values",
    [
        (1, [0b10011010, 0b01100110], [2, 3, 6, 1, 1, 0, 0, 1]),
        (6, [0b11001001, 0b01000101, 200], [9, 12, 200, 1, 0, 1, 1, 0]),
    ],
)
def test_the_classes_returns_and_flags_of_las(tmp_path, form, flags, values):
    data = bytearray(formats.las(WHOLE[:1], 4, form))
    start = int.from_bytes(data[96:100], "little") + 14
    data[start:start + len(flags)] = flags
    names = "return_number,number_of_returns,classification,synthetic,key_point,withheld,"
    names += "scan_direction_flag,edge_of_flight_line"
    found = results(tmp_path, "points", "--input", written(tmp_path, data), "--columns", names)
    assert found["points"].tolist() == [values]


@pytest.mark.parametrize("data", [PCD, PACKED_PCD], ids=["binary", "compressed"])
def test_pcd(tmp_path, data):
    assert (read(tmp_path, written(tmp_path, data))["points"] == POINTS).all()
    found = read(tmp_path, tmp_path / "scan", "--columns", "red,green,blue,n")["points"]
    assert found.tolist() == [[1, 2, 3, 2 * i, 2 * i + 1] for i in range(100)]


@pytest.mark.parametrize("options", [{}, {"write_ascii": True}, {"compressed": True}])
def test_pcd_from_open3d(tmp_path, options):
    open3d = pytest.importorskip("open3d")
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(POINTS))
    cloud.paint_uniform_color([1, 0, 0])
    open3d.io.write_point_cloud(str(tmp_path / "a.pcd"), cloud, **options)
    np.testing.assert_allclose(read(tmp_path, tmp_path / "a.pcd")["points"], POINTS, rtol=1e-9)


def test_ptx_is_read_in_the_frame_of_the_site(tmp_path):
    found = read(tmp_path, written(tmp_path, PTX.replace(b"\n", b"\r\n")), "--weights", "scan")
    x, y, z = POINTS[40:].T
    assert (found["points"] == np.r_[POINTS[:40], np.c_[10 - y, 20 + x, 30 + z]]).all()
    assert found["weights"].tolist() == [0] * 40 + [1] * 60
    file = written(tmp_path, formats.ptx([[0, 0, 0], [1, 2, 3]], TURNED))
    assert "line 11, column 'x': the scanner got no point" in refusal("points", "--input", file)
    found = read(tmp_path, file, "--drop-invalid")
    np.testing.assert_equal(found["points"], [[np.nan] * 3, [8, 21, 33]])


def test_pts_with_several_scans(tmp_path):
    lines = ["{!r} {!r} {!r} -2047 1 2 3".format(*point) for point in POINTS.tolist()]
    file = tmp_path / "a.PTS"
    file.write_text("\ufeff" + "\n".join(["30", *lines[:30], "0", "", "70", *lines[30:]]))
    found = read(tmp_path, file, "--weights", "scan")
    assert (found["points"] == POINTS).all() and found["weights"].tolist() == [0] * 30 + [2] * 70
    file.write_text("\n".join(["30", *lines[:30], "70", *lines[30:90]]))
    assert "line 32: its scan counts 70 points, but has 60" in refusal("points", "--input", file)
    file.write_text("\n".join(["5000", *lines]))
    found = read(tmp_path, file, "--columns", "0,1,2")
    assert (found["points"] == POINTS).all() and "counts 5000 points" in notes_on(found)


def test_formats_mix_in_one_set(tmp_path):
    for name, data in [("a2", LAS), ("a10", TEXT), ("a5", formats.las([]))]:
        (tmp_path / name).write_bytes(data)
    found = results(tmp_path, "points", "--input", tmp_path / "a*", "--ranks", 2)["points"]
    assert (found == np.vstack([formats.las_points(WHOLE), POINTS])).all()


@pytest.mark.parametrize(
    "data, cause",
    [
        (TEXT[:40], "header is cut short"),
        (TEXT[:2000], "cut short: its header counts 100"),
        (TEXT.replace(b"vertex 100", b"vertex 102"), "line 113: it has 5"),
        (TEXT.replace(b"\n7 ", b"\n7 nan 0 0\n7 ", 1), "line 12, column 'x': 'nan'"),
        (TEXT.replace(b"double z", b"real z"), "line 8: 'property real z'"),
        (BINARY[:2000], "cut short"),
        (BINARY.replace(b"vertex 100", b"vertex 9000000000000"), "cut short"),
        (LAS[:100], "cut short in its LAS header"),
        (LAS[:-1], "counts 100 points, but it holds 99"),
        (LAS[:107] + b"\xff" * 4 + LAS[111:], "counts 4294967295 points"),
        (LAS[:107] + bytes(4) + LAS[111:], "counts 0 points, but it holds 100"),
        (LAS[:107] + b"\x09" + LAS[108:], "counts 9 points, but it holds 100"),
        (LAS[:104] + b"\x80" + LAS[105:], "LASzip"),
        (LAS[:104] + b"\x03" + LAS[105:], "no point format 3 of 20 bytes"),
        (PCD[:-1], "cut short: its 100 rows need"),
        (PCD.replace(b"8 2\n", b"8\n"), "the 'size' line of its header"),
        (PACKED_PCD[:-1], "it is cut short"),
        (PACKED_PCD.replace(b"POINTS 100", b"POINTS 99"), "the 'points' line"),
        (PACKED_PCD[:-33] + b"\xff" + PACKED_PCD[-32:], "compressed points are damaged"),
        (PTX[: PTX.rindex(b"\n", 0, -1)], "line 51: its scan counts 60 points, but has 59"),
        (PTX + b"2\n2\n0 0 0\n", "cut short in the header of a scan"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_refused(tmp_path, data, cause):
    assert cause in refusal_under_a_memory_cap(written(tmp_path, data))
