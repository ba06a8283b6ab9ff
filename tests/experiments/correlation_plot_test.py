import re
from pathlib import Path

import numpy as np
import pytest

from experiments.copse_plot import results
from experiments.copse_plot.folder import Folder
from tests.support.command import COPSE, run, saved

PLOT = str(Path("experiments/plot").resolve())
BOX = "--generate clustered:2000 --box 1"
RELEASED = Path("tests/released/0.1/stored")

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


@pytest.fixture(autouse=True)
def program(monkeypatch):
    monkeypatch.setenv("COPSE_PROGRAM", COPSE)


def folder_of(scratch, line, output="o"):
    done = run(*line.split(), "--output", output, cwd=scratch)
    assert done.returncode == 0, done.stderr
    return Folder(scratch / output)


def drawn(folder):
    """The first axes of each figure, by its name."""
    figures = list(results.figures(folder))
    for figure in figures:
        figure.canvas.draw_without_rendering()
    return {figure.name: figure.canvas.axes[0] for figure in figures}


def curve_of(axes, number=0):
    return axes.containers[number].lines[0].get_xydata().T


def errors_of(axes, number=0):
    (bars,) = axes.containers[number].lines[2]
    return np.array([(top - bottom) / 2 for (_, bottom), (_, top) in bars.get_segments()])


def cells_of(axes):
    """With x along the first axis."""
    (mesh,) = axes.collections
    shape = np.subtract(mesh.get_coordinates().shape[:2], 1)
    return np.ma.filled(mesh.get_array(), np.nan).reshape(shape).T


def labels_of(axes):
    return axes.get_xlabel(), axes.get_ylabel()


def survey(scratch, columns):
    """Writes data.npy and randoms.npy, with RA, Dec and perhaps a redshift."""
    rows = np.random.default_rng(1).uniform([10, -10, 0.05], [30, 10, 0.1], (3000, 3))
    saved(scratch / "data.npy", rows[:1000, :columns])
    saved(scratch / "randoms.npy", rows[1000:, :columns])
    return rows[:1000]


def test_wp_has_its_errors_and_xi_is_mirrored(tmp_path):
    bins = "--bins log:0.005:0.1:5 --pi-bins lin:0:0.1:4"
    folder = folder_of(tmp_path, f"pairs {BOX} {bins} --regions 8 --mean-separation")
    axes = drawn(folder)
    assert list(axes) == ["counts", "xi", "wp", "covariance"]
    counts, covariance = folder.result("counts"), folder.result("covariance")
    assert curve_of(axes["counts"])[1] == pytest.approx(counts.sum(axis=1))
    assert not axes["counts"].containers[0].has_yerr

    means = np.average(np.nan_to_num(folder.result("mean_separation")), axis=1, weights=counts)
    errors = np.sqrt(covariance.diagonal())
    assert curve_of(axes["wp"]) == pytest.approx(np.array([means, folder.result("wp")[:, 0]]))
    assert errors_of(axes["wp"]) == pytest.approx(errors)
    assert (axes["wp"].get_xscale(), axes["wp"].get_yscale()) == ("log", "log")
    matrix = axes["covariance"].images[0].get_array().data
    assert matrix == pytest.approx(covariance / np.outer(errors, errors))

    cells = cells_of(axes["xi"])
    for quadrant in [cells[6:, 5:], cells[4::-1, 5:], cells[6:, 3::-1], cells[4::-1, 3::-1]]:
        assert quadrant == pytest.approx(folder.result("xi"))
    assert labels_of(axes["xi"]) == ("rₚ", "π")
    assert axes["xi"].collections[0].norm(0) == pytest.approx(0.5)

    np.save(folder.path / "wp.npy", [100, 3, np.nan, 0, -0.2])
    wp = drawn(folder)["wp"]
    low, high = wp.get_ylim()
    assert wp.get_yscale() == "symlog" and low < -0.2 and high > 100


def test_a_surveys_multipoles_are_drawn_times_s_squared(tmp_path):
    survey(tmp_path, 3)
    line = "pairs --input data.npy --randoms randoms.npy --sky redshift --omega-m 0.3"
    folder = folder_of(tmp_path, f"{line} --bins lin:2:42:4 --mu-bins 5 --regions 6 --format csv")
    axes = drawn(folder)
    assert list(axes) == ["counts", "xi", "multipoles", "covariance"]
    s = np.array([7, 17, 27, 37])
    errors = np.sqrt(folder.result("covariance").diagonal()).reshape(3, 4)
    for number, values in enumerate(folder.result("multipoles")):
        assert curve_of(axes["multipoles"], number) == pytest.approx(np.array([s, s**2 * values]))
        assert errors_of(axes["multipoles"], number) == pytest.approx(s**2 * errors[number])
    assert cells_of(axes["xi"]) == pytest.approx(folder.result("xi"))
    assert labels_of(axes["xi"]) == ("s (Mpc/h)", "μ")
    blocks = axes["covariance"]
    assert [label.get_text() for label in blocks.get_xticklabels()] == ["ℓ = 0", "ℓ = 2", "ℓ = 4"]
    assert [line.get_xdata()[0] for line in blocks.lines[:2]] == [3.5, 7.5]


def test_the_sphere_has_w_theta_and_distances_in_its_unit(tmp_path):
    survey(tmp_path, 2)
    data = "--input data.npy --sphere --unit arcmin"
    line = f"pairs {data} --randoms randoms.npy --bins log:10:200:4 --regions 5"
    folder = folder_of(tmp_path, line)
    axes = drawn(folder)
    assert list(axes) == ["counts", "w_theta", "covariance"]
    assert axes["w_theta"].get_xlabel() == "θ (arcmin)"
    assert curve_of(axes["w_theta"])[1] == pytest.approx(folder.result("xi")[:, 0])
    assert errors_of(axes["w_theta"]) ** 2 == pytest.approx(folder.result("covariance").diagonal())
    colours = drawn(folder_of(tmp_path, f"knn {data} --k 1", "knn"))["result"].figure.axes[1]
    assert colours.get_ylabel().endswith("(arcmin)")


@pytest.mark.parametrize("sky, label", [("distance", "x"), ("redshift --omega-m 1", "x (Mpc/h)")])
def test_a_map_of_the_sky_shows_the_converted_points(tmp_path, sky, label):
    ra, dec, z = survey(tmp_path, 3).T
    table = np.column_stack([ra, dec, z, z, z])
    np.savetxt(tmp_path / "data.csv", table, delimiter=",", header="ra,dec,z,a,b", comments="")
    line = f"fof --input data.csv --columns ra,dec,z --weights a*b --sky {sky} --link-length 1e-9"
    axes = drawn(folder_of(tmp_path, line))["result"]
    distances = z if sky == "distance" else 2 * 2997.92458 * (1 - (1 + z) ** -0.5)
    x, y = distances * np.cos(np.radians(dec)) * [np.cos(np.radians(ra)), np.sin(np.radians(ra))]
    assert axes.collections[0].get_offsets().data == pytest.approx(np.column_stack([x, y]))
    assert axes.get_xlabel() == label


@pytest.mark.parametrize("name, more", [("multipoles", ""), ("zeta", "--randoms randoms.npy")])
def test_triples_have_a_panel_for_each_order(tmp_path, name, more):
    rows = np.random.default_rng(2).random((1500, 3))
    saved(tmp_path / "data.npy", rows[:500])
    saved(tmp_path / "randoms.npy", rows[500:])
    line = f"triples --input data.npy {more} --bins lin:0.05:0.2:3 --max-l 4"
    expected = folder_of(tmp_path, line).result(name)
    ((drawn_name, first),) = drawn(folder_of(tmp_path, f"{line} --format csv", "csv")).items()
    panels = [axes for axes in first.figure.axes if axes.get_title()]
    assert drawn_name == name
    assert [axes.get_title() for axes in panels] == [f"ℓ = {order}" for order in range(5)]
    assert np.array([cells_of(axes) for axes in panels]) == pytest.approx(expected, nan_ok=True)


def groups(scratch, sizes):
    places = np.repeat(np.arange(len(sizes)), sizes)
    saved(scratch / "data.npy", np.column_stack([places, 0 * places, 0 * places]).astype(float))
    return "fof --input data.npy --link-length 0.1"


@pytest.mark.parametrize("box", ["10", "10,10,0"])
def test_the_mass_function_is_a_density_only_in_a_whole_box(tmp_path, box):
    line = groups(tmp_path, [1, 1, 1, 1, 2, 3, 8])
    axes = drawn(folder_of(tmp_path, f"{line} --box {box}"))["mass_function"]
    low, high, counts = np.array([[0.5, 1.5, 7.5], [1.5, 3.5, 15.5], [4, 2, 1]])
    scale = 1 / (1000 * np.log10(high / low)) if box == "10" else 1
    assert curve_of(axes) == pytest.approx(np.array([np.sqrt(low * high), counts * scale]))
    assert errors_of(axes) == pytest.approx(np.sqrt(counts) * scale)
    assert ("dn / dlog₁₀ M" in axes.get_ylabel()) == (box == "10")


def test_groups_with_no_positive_mass_are_counted_in_the_caption(tmp_path):
    folder = folder_of(tmp_path, groups(tmp_path, [1] * 5))
    np.save(folder.path / "masses.npy", [0, -2, 3e12, 5e12, 7e12])
    figure = next(results.figures(folder))
    assert curve_of(figure.canvas.axes[0])[1].tolist() == [2, 1]
    assert "leaves out 2 groups" in figure.caption


@pytest.mark.parametrize(
    "line, expected",
    [
        (
            f"pairs {BOX} --bins lin:0:1e-9:1 --pi-bins lin:0:1e-9:1 --regions 2 --mean-separation",
            "counts xi wp covariance phases",
        ),
        (f"triples {BOX} --bins lin:1e-9:2e-9:1 --max-l 0", "multipoles phases"),
        (f"fof {BOX} --link-length 1e-9 --min-size 5 --format csv", "result phases"),
    ],
)
def test_results_with_nothing_in_them_are_drawn_without_warnings(tmp_path, line, expected):
    folder = folder_of(tmp_path, line)
    done = run(folder.path, program=PLOT)
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    page = (folder.path / "index.html").read_text()
    assert re.findall(r'<img src="figures/(\w+)\.png"', page) == expected.split()


def test_a_result_with_no_value_gets_a_note_and_no_figure(tmp_path):
    folder = folder_of(tmp_path, f"pairs {BOX} --bins lin:0:0.1:2")
    np.save(folder.path / "xi.npy", [np.nan, np.nan])
    assert list(drawn(folder)) == ["counts"]
    assert folder.notes == ["xi is not drawn, as it has no finite value"]


@pytest.mark.parametrize("name", ["pairs", "generated"])
def test_released_pairs_are_still_drawn(name):
    folder = Folder(RELEASED / name)
    axes = drawn(folder)
    assert list(axes) == ["counts", "xi"] and labels_of(axes["xi"]) == ("r", "ξ(r)")
    assert curve_of(axes["xi"])[1] == pytest.approx(folder.result("xi")[:, 0])
