"""The commands of the manual's page on correlation functions, as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from astropy.table import Table

from tests.support.command import COPSE
from tests.support.surveys import patch


def test_from_fits_files_to_figures(tmp_path):
    (tmp_path / "mocks").mkdir()
    names = "galaxies randoms quasars quasar_randoms mocks/a mocks/b".split()
    for seed, name in enumerate(names):
        ra, dec, distance, weight = patch(seed, 5000 if "randoms" in name else 1000).T
        columns = {"RA": ra, "DEC": dec, "Z": distance / 250 - 0.25, "WEIGHT_FKP": weight}
        Table({**columns, "WEIGHT_SYS": weight[::-1]}).write(tmp_path / f"{name}.fits")
    np.save(tmp_path / "box.npy", np.random.default_rng(1).random((3000, 3)) * 420)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/copse").symlink_to(COPSE)
    (tmp_path / "bin/copse-plot").symlink_to(Path("experiments/plot").resolve())

    blocks = re.findall(r"```(sh|python)\n(.*?)```", Path("docs/correlations.md").read_text(), re.S)
    for language, text in blocks:
        done = subprocess.run(
            ["bash", "-ec", text] if language == "sh" else [sys.executable, "-c", text],
            cwd=tmp_path,
            env={**os.environ, "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert (done.returncode, "note:" in done.stderr) == (0, False), done.stderr

    for figure in ["multipoles/multipoles", "projected/wp", "angular/w_theta", "triples/zeta"]:
        assert (tmp_path / (figure.replace("/", "/figures/") + ".pdf")).exists()
    # The points are not clustered, so the multipoles are 0 within their errors.
    errors = np.sqrt(np.diag(np.load(tmp_path / "multipoles/covariance.npy")))
    for folder in ["multipoles", "xi/b"]:
        found = np.load(tmp_path / folder / "multipoles.npy").ravel()
        assert 0.3 < np.sqrt(np.mean((found / errors) ** 2)) < 1.5
