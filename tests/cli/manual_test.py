"""The commands of the manual's pages, as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from astropy.table import Table

from tests.support.command import COPSE
from tests.support.surveys import patch


def follow(page, folder):
    (folder / "bin").mkdir()
    (folder / "bin/copse").symlink_to(COPSE)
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
        assert (done.returncode, "note:" in done.stderr) == (0, False), done.stderr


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
