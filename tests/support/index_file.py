"""Writes a saved tree from the manual's description alone, with no code of Copse."""

import struct

import numpy as np

MASK = 2**64 - 1


def checksum(data):
    total = 0
    for number, (word,) in enumerate(struct.iter_unpack("<Q", data)):
        z = (word + (number + 1) * 0x9E3779B97F4A7C15) & MASK
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & MASK
        z = (z ^ z >> 27) * 0x94D049BB133111EB & MASK
        total += z ^ z >> 31
    return total & MASK


def _text(text):
    return struct.pack("<q", len(text)) + text + bytes(-len(text) % 8)


def index(points, weights, sides=(), ids=None, depths=None, version=1):
    """Each chunk has four points in two leaves, so the rows are a multiple of four."""
    count, dimensions = points.shape
    ids = np.arange(count) if ids is None else np.asarray(ids)
    table = chunks = b""
    for at in range(0, count, 4):
        some = points[at:at + 4]
        chunk = struct.pack("<4i", 3, 0, 1, 9) + some.T.tobytes()
        chunk += ids[at:at + 4].astype("<i8").tobytes() + weights[at:at + 4].tobytes()
        depth = depths[at // 4] if depths else at % 3
        table += struct.pack("<4qQ", 4, 2, depth, ids[at:at + 4].min(), checksum(chunk))
        table += np.c_[some.min(axis=0), some.max(axis=0)].tobytes()
        chunks += chunk
    smallest = np.abs(points[points != 0]).min()
    rest = struct.pack("<2qQqd", count, count // 4, checksum(table), 3, smallest)
    rest += struct.pack(f"<2qdq{len(sides)}d2q", dimensions, 0, 2, len(sides), *sides, 0, 0)
    rest += struct.pack("<q", 1) + _text(b"weight") + struct.pack("<2q", 0, 1) + _text(b"")
    opening = b"COPSEIDX" + struct.pack("<2qQ", version, len(rest), checksum(rest))
    return opening + rest + table + chunks
