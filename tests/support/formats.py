"""Small PLY and LAS files, written from the formats' specifications."""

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
