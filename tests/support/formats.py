"""Small PLY, LAS, PCD and PTX files, written from the formats' specifications."""

import struct

import numpy as np

LAS_RECORD_BYTES = [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67]
LAS_SCALES, LAS_OFFSETS = (0.01, 0.001, 0.5), (4.2e6, -7.0, 0.0)


def ply(points, form, faces_first=False):
    """Vertices of a byte, and x, y and z as a double, a float and a double; and two faces."""
    vertex = f"element vertex {len(points)}\nproperty uchar red\nproperty double x\n"
    vertex += "property float32 y\nproperty double z\n"
    face = "element face 2\nproperty list uchar int vertex_indices\n"
    if form == "ascii":
        vertices = "".join("7 {!r} {!r}  {!r}\n".format(*p) for p in points.tolist()).encode()
        faces = b"3 0 1 2\n4 0 1 2 3\n"
    else:
        order = "<" if "little" in form else ">"
        vertices = b"".join(struct.pack(order + "Bdfd", 7, *point) for point in points)
        faces = struct.pack(order + "B3iB4i", 3, 0, 1, 2, 4, 0, 1, 2, 3)
    header = f"ply\nformat {form} 1.0\ncomment end_header comes later\n"
    if faces_first:
        return (header + face + vertex + "end_header\n").encode() + faces + vertices
    return (header + vertex + face + "end_header\n").encode() + vertices + faces


def las(whole_numbers, minor=2, form=0, extra_bytes=0):
    """Point i has intensity i. A gap stands for the records before the points and after."""
    size, count = {2: 227, 3: 235, 4: 375}[minor], len(whole_numbers)
    length = LAS_RECORD_BYTES[form] + extra_bytes
    header = bytearray(size + 54)
    header[:4], header[24:26] = b"LASF", [1, minor]
    legacy_count = count if form < 6 else 0
    struct.pack_into("<HIIBHI", header, 94, size, len(header), 1, form, length, legacy_count)
    struct.pack_into("<6d", header, 131, *LAS_SCALES, *LAS_OFFSETS)
    if minor == 4:
        struct.pack_into("<QIQ", header, 235, len(header) + count * length, 1, count)
    records = (struct.pack("<3iH", *point, i) for i, point in enumerate(whole_numbers))
    points = b"".join(record.ljust(length, b"\0") for record in records)
    return bytes(header) + points + bytes(60 * (minor == 4))


def las_points(whole_numbers):
    return np.asarray(whole_numbers) * LAS_SCALES + LAS_OFFSETS


def pcd(points, is_compressed):
    """A packed colour of (1, 2, 3), then x, y and z, and two integers that count the points."""
    types = [("rgb", "<u4"), ("x", "<f4"), ("y", "<f4"), ("z", "<f8"), ("n", "<i2", 2)]
    rows = np.zeros(len(points), types)
    rows["rgb"], rows["n"] = 0x010203, np.arange(2 * len(points)).reshape(-1, 2)
    rows["x"], rows["y"], rows["z"] = np.transpose(points)
    header = "# .PCD v0.7\nVERSION 0.7\nFIELDS rgb x y z n\nSIZE 4 4 4 8 2\nTYPE F F F F I\n"
    header += f"COUNT 1 1 1 1 2\nWIDTH {len(rows)}\nHEIGHT 1\nPOINTS {len(rows)}\nDATA binary"
    if not is_compressed:
        return f"{header}\n".encode() + rows.tobytes()
    data = b"".join(rows[name].tobytes() for name in rows.dtype.names)
    # LZF that only quotes: each run of up to 32 bytes follows its length less 1.
    runs = (data[at:at + 32] for at in range(0, len(data), 32))
    packed = b"".join(bytes([len(run) - 1]) + run for run in runs)
    return f"{header}_compressed\n".encode() + struct.pack("<II", len(packed), len(data)) + packed


def ptx(points, matrix):
    """One scan, with two rows."""
    lines = [[len(points) // 2], [2], matrix[3][:3], *(row[:3] for row in matrix[:3]), *matrix]
    lines += [[*point, 0.5, 1, 2, 3] for point in np.asarray(points).tolist()]
    return "".join(" ".join(map(str, line)) + "\n" for line in lines).encode()
