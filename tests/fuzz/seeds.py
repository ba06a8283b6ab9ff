"""seeds.py DIR: writes a few sound files for each parser to start from."""

import io
import sys
from pathlib import Path

import numpy as np

from tests.support import formats, index_file


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


POINTS = np.arange(12.0).reshape(4, 3)


def described_las():
    """With an extra dimension, which has a scale and a value for no data."""
    data = bytearray(formats.las(POINTS.astype(int), 2, 1, extra_bytes=3))
    data[96:100] = (473).to_bytes(4, "little")
    data[229:238], data[245], data[247] = b"LASF_Spec", 4, 192
    return data[:281] + b"\0\0\4\x09width".ljust(192, b"\0") + data[281:]


SEEDS = {
    "batch": [b"# jobs\nknn --input 'a b' \\\n --output \"c\\\"\" # d\r\n"],
    "index": [
        index_file.index(np.arange(24.0).reshape(12, 2), np.ones(12), sides)
        for sides in [(), (30, 0)]
    ],
    "las": [formats.las(POINTS.astype(int), 4, 7), described_las()],
    "npy": [npy(POINTS), npy(POINTS.T), npy(np.zeros(2, [("pos", ">f4", 3), ("id", "u2")]))],
    "pcd": [formats.pcd(POINTS, is_compressed) for is_compressed in [False, True]],
    "ptx": [2 * formats.ptx(POINTS + 1, np.eye(4, dtype=int)), b"1\n1 2 3\n2\n1 2 3\n5 6 7\n"],
    "ply": [
        formats.ply(POINTS, form, faces_first)
        for form in ["ascii", "binary_big_endian"]
        for faces_first in [False, True]
    ],
    "text": [
        b'Title\nx;y;name\n1,5;2;"a\nb"\n3;4e1;c\n',
        b"# x y\r\n1 2.5\r\n\r\n3 4 # c\r\n",
        b"ra\tdec\ndeg\tdeg\n--\t--\n1\t2\n\t\n#3\t4\n5\t6\n",
        b"\\a = 1\n| ra|dec|\n|int|int|\n|deg|   |\n| -9| -9|\n   1   2\n   3   4\n",
        b"# 1 A [m]\n# 3 B\n# Columns: x (m), y(2)\n1 2 3\n",
        b"FIELDS x n\nCOUNT 1 2\nDATA ascii\n1 2 3\n",
        b",0,1\n0,1.5,2\n",
    ],
}

for parser, seeds in SEEDS.items():
    folder = Path(sys.argv[1]) / parser
    folder.mkdir(parents=True)
    for number, seed in enumerate(seeds):
        (folder / str(number)).write_bytes(seed)
