import re
from pathlib import Path

import numpy as np
import pytest

from tests.support.command import run, saved

PLOT = str(Path("experiments/plot").resolve())
SMALL = "--generate clustered:2000"


def figures(folder):
    done = run(folder, program=PLOT)
    assert done.returncode == 0, done.stderr
    names = re.findall(r'<img src="figures/(\w+)\.png"', (folder / "index.html").read_text())
    for name in names:
        assert (folder / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert "<svg" in (folder / f"figures/{name}.svg").read_text()
    assert len(list((folder / "figures").iterdir())) == 2 * len(names)
    return " ".join(names)


@pytest.mark.parametrize(
    "line, expected",
    [
        (f"fof {SMALL}:1 --output o --format csv", "result phases"),
        (f"kde {SMALL} --output o --format hdf5 --trace t.json", "result phases timeline domains"),
        (f"pairs {SMALL} --box 1 --output o", "counts xi phases"),
        (f"emst {SMALL}:2 --box 1 --output o", "result phases"),
        (f"gravity {SMALL} --steps 2 --output o", "energy result phases"),
        (f"scale --ranks 1,2 --output o -- knn {SMALL}", "scaling phases timeline domains"),
        (f"simulate --ranks 1,64 --output o -- knn {SMALL}", "scaling phases"),
    ],
)
def test_each_kind_of_folder_gets_its_figures(tmp_path, line, expected):
    assert run(*line.split(), cwd=tmp_path).returncode == 0
    assert figures(tmp_path / "o") == expected
    assert ("predicted" in (tmp_path / "o/index.html").read_text()) == line.startswith("simulate")


def test_names_stay_text_and_a_changed_input_is_not_drawn(tmp_path):
    points = saved(tmp_path / "<b>$x$.npy", np.eye(3))
    assert run("knn", "--input", points, "--k", 1, "--output", tmp_path / "o").returncode == 0
    assert figures(tmp_path / "o") == "result phases"
    saved(points, np.eye(4))
    assert figures(tmp_path / "o") == "phases"
    page = (tmp_path / "o/index.html").read_text()
    assert "<b>" not in page and "&lt;b&gt;$x$.npy has changed" in page


def test_other_folders_and_files_are_refused(tmp_path):
    assert "has no report.json" in run(tmp_path, program=PLOT).stderr
    run("points", "--generate", "grid:8", "--output", tmp_path)
    (tmp_path / "index.html").write_text("mine")
    assert run(tmp_path, program=PLOT).returncode == 2
    assert (tmp_path / "index.html").read_text() == "mine"
