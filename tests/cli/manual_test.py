"""The commands of the manual's pages, as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from tests.support import formats
from tests.support.command import COPSE, run
from tests.support.surveys import patch
from tests.support.tables import loaded

ENTRIES = dict(
    re.findall(r"^## (\w+)\n(.*?)(?=^## |\Z)", Path("docs/kernels.md").read_text(), re.M | re.S)
)
# These two approximate, so their last digits may change with the threads. The accelerations in
# the example are some hundreds.
ABSOLUTE_ERRORS = {"kde": 2e-3, "gravity": 0.5}


def follow(page, folder, note=None):
    """Only notes that hold `note` are expected."""
    (folder / "bin").mkdir()
    for name in ["bin/copse", "copse"]:  # Bazel's copse-plot runs the second.
        (folder / name).symlink_to(COPSE)
    (folder / "bin/copse-plot").symlink_to(Path("experiments/plot").resolve())
    for language, text in re.findall(r"```(sh|python)\n(.*?)```", Path(page).read_text(), re.S):
        done = subprocess.run(
            ["bash", "-ec", text] if language == "sh" else [sys.executable, "-c", text],
            cwd=folder,
            env={**os.environ, "PATH": f"{folder}/bin:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
            timeout=120,
        )
        notes = [line for line in done.stderr.splitlines() if "note:" in line]
        assert done.returncode == 0 and all(note and note in line for line in notes), done.stderr


def words_and_numbers(output):
    """Leaves out the number of threads and the timings."""
    output = re.sub(r" of \d+ threads?: read .*", "", output)
    parts = re.split(r"(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)", output)
    return [text.split() for text in parts[::2]], [float(number) for number in parts[1::2]]


def test_every_kernel_has_an_entry():
    commands = set(re.findall(r"^  (\w+)  ", run("--help").stdout, re.M))
    assert set(ENTRIES) == commands - {"index", "scale", "simulate", "batch"}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("kernel", ENTRIES)
def test_a_kernels_example_prints_what_is_shown(kernel, threads):
    [(line, shown)] = re.findall(r"```sh\n(.*)\n```\n\n```text\n([^`]*)```", ENTRIES[kernel])
    assert line.startswith(f"copse {kernel} ")
    done = run(*line.split()[1:], "--threads", threads)
    assert done.returncode == 0 and "note:" not in done.stderr, done.stderr
    words, numbers = words_and_numbers(done.stdout)
    shown_words, shown_numbers = words_and_numbers(shown)
    assert words == shown_words
    # Seven digits are printed, and another processor may round the last one differently.
    assert numbers == pytest.approx(shown_numbers, rel=2e-6, abs=ABSOLUTE_ERRORS.get(kernel, 1e-12))


def test_searches(tmp_path):
    random = np.random.default_rng(2)
    np.save(tmp_path / "embeddings.npy", random.normal(size=(300, 64)).astype("f4"))
    motions = random.normal(size=(300, 3)) * [50, 50, 0.1]
    Table(motions, names=["pmra", "pmdec", "parallax"]).write(tmp_path / "stars.csv")
    # One of the two places lies across the date line.
    fixes = np.repeat([[180, -17], [179, -18]], 100, axis=0) + random.normal(0, 1e-3, (200, 2))
    fixes[fixes[:, 0] > 180, 0] -= 360
    Table(fixes, names=["lon", "lat"]).write(tmp_path / "fixes.csv")
    Table(fixes[::50], names=["lon", "lat"]).write(tmp_path / "visitors.csv")
    follow("docs/search.md", tmp_path)
    for folder in ["places", "stops"]:
        assert np.load(tmp_path / folder / "labels.npy").tolist() == [0] * 100 + [1] * 100
    assert np.load(tmp_path / "nearest/indices.npy")[:, 0].tolist() == [0, 50, 100, 150]


def test_from_fits_files_to_figures(tmp_path):
    (tmp_path / "mocks").mkdir()
    names = "galaxies randoms quasars quasar_randoms mocks/a mocks/b".split()
    for seed, name in enumerate(names):
        ra, dec, distance, weight = patch(seed, 5000 if "randoms" in name else 1000).T
        columns = {"RA": ra, "DEC": dec, "Z": distance / 250 - 0.25, "WEIGHT_FKP": weight}
        Table({**columns, "WEIGHT_SYS": weight[::-1]}).write(tmp_path / f"{name}.fits")
    np.save(tmp_path / "box.npy", np.random.default_rng(1).random((3000, 3)) * 420)
    follow("docs/correlations.md", tmp_path)

    for figure in ["multipoles/multipoles", "projected/wp", "angular/w_theta", "triples/zeta"]:
        assert (tmp_path / (figure.replace("/", "/figures/") + ".pdf")).exists()
    # The points are not clustered, so the multipoles are 0 within their errors.
    errors = np.sqrt(np.diag(np.load(tmp_path / "multipoles/covariance.npy")))
    for folder in ["multipoles", "xi/b"]:
        found = np.load(tmp_path / folder / "multipoles.npy").ravel()
        assert 0.3 < np.sqrt(np.mean((found / errors) ** 2)) < 1.5


def test_from_a_scan_to_an_oriented_cloud(tmp_path):
    """Two level roofs, and five stray points above them."""
    random = np.random.default_rng(3)
    roofs = np.c_[random.random((4000, 2)) * 5, np.repeat([0, 10], 2000)]
    points = np.r_[roofs, np.c_[np.zeros((5, 2)), np.arange(30, 80, 10)]]
    whole = np.rint(points / formats.LAS_SCALES).astype(int)
    (tmp_path / "scan.las").write_bytes(formats.las(whole))
    depth = np.c_[random.random((2000, 2)) / 2, np.ones(2000)]
    depth[::7] = np.nan
    (tmp_path / "depth.pcd").write_bytes(formats.pcd(depth, True))
    follow("docs/scans.md", tmp_path, "286 of 2000 rows have a missing")

    found = loaded(tmp_path / "oriented.ply")
    assert (found[["x", "y", "z"]].values == formats.las_points(whole)).all()
    assert found["intensity"].tolist() == [*range(4005)]
    assert found["outlier"].tolist() == [0] * 4000 + [1] * 5
    assert found["labels"].tolist() == [0] * 2000 + [1] * 2000 + [-1] * 5
    assert (found["nz"][:4000] == 1).all()
    assert loaded(tmp_path / "objects.csv")["sizes"].tolist() == [2000, 2000]
    assert (tmp_path / "spacing/figures/k_distance.png").exists()
    np.testing.assert_equal(loaded(tmp_path / "depth.ply")["nz"].values, -depth[:, 2])


def test_from_a_table_to_a_labelled_table(tmp_path):
    random = np.random.default_rng(4)
    lon, lat = (np.repeat([[10, 50], [-70, 40]], 90, axis=0) + random.normal(size=(180, 2))).T
    towns = pd.DataFrame({"name": "Saint-Étienne, Loire", "lon": lon, "lat": lat, "population": 7})
    towns.loc[5, "lat"] = np.nan
    towns.to_csv(tmp_path / "towns.csv.gz", index=False)
    (tmp_path / "shops.csv").write_text("shop,lon,lat\nA,-70,40\nB,120,-40\n")
    ids = 2**62 + np.arange(180)
    Table({"source_id": ids, "ra": lon % 360, "dec": lat}).write(tmp_path / "gaia.fits")
    Table({"ra": lon[:2], "dec": lat[:2] + [1e-2, 1e-4]}).write(tmp_path / "mine.csv")
    follow("docs/tables.md", tmp_path, "1 of 180 rows has a missing")

    found = loaded(tmp_path / "labelled.csv")
    assert found[list(towns)].equals(towns)
    assert found["labels"].tolist() == [0] * 5 + [-1] + [0] * 84 + [1] * 90
    assert (tmp_path / "clusters/figures/condensed_tree.png").exists()
    assert loaded(tmp_path / "shops_labelled.csv")["query_labels"].tolist() == [1, -1]
    assert Table.read(tmp_path / "matched.fits")["source_id_0"].tolist() == [None, ids[1]]
