"""Exact kernels write the same bytes, however they are run."""

import pytest

from tests.support.command import results

SAMPLE = "--generate clustered:30000 --box 1"

KERNELS = [
    "knn --k 7",
    "range --radius 0.004",
    "pairs --bins lin:0:0.05:7",
    "dbscan --eps 0.01 --min-samples 6",
    "emst --min-samples 3",
    "hdbscan --min-cluster-size 20",
    "normals --k 20",
    "normals --radius 0.01",
    "outliers --k 8",
]

SETTINGS = [
    "--threads 2 --leaf-size 5",
    "--ranks 2 --threads 2 --scheduler static",
    "--ranks 3 --scheduler simple --granularity 3",
    "--ranks 7 --cache-mib 0",
]


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_same_bytes_in_every_setting(tmp_path, kernel):
    def arrays(setting):
        written = results(tmp_path, *f"{kernel} {SAMPLE} {setting}".split())
        del written["report"]
        return {name: array.tobytes() for name, array in written.items()}

    expected = arrays("--threads 1")
    assert all(expected.values())
    for setting in SETTINGS:
        assert arrays(setting) == expected, setting
