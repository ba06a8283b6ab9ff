"""Options that turn a catalogue's columns and units into a kernel's."""

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

from tests.support.command import refusal, results, saved
from tests.support.surveys import cartesian, patch

PER_DEGREE = {"arcmin": 60, "arcsec": 3600, "rad": np.pi / 180, "km": 6371.0088 * np.pi / 180}
REDSHIFT = ["--sky", "redshift", "--omega-m", 0.3]


def table(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    return ["--input", tmp_path / "t.csv"]


@pytest.mark.parametrize("omega_m", [0, 0.05, 0.31, 1])
def test_distances_agree_with_astropy(tmp_path, omega_m):
    sky = patch(1, 40)[:, :3]
    sky[:, 2] = np.geomspace(1e-4, 1100, 40)
    job = ["points", "--input", saved(tmp_path / "s.npy", sky), "--ranks", 2]
    found = results(tmp_path, *job, "--sky", "redshift", "--omega-m", omega_m)["points"]
    distances = FlatLambdaCDM(100, omega_m).comoving_distance(sky[:, 2]).value
    assert np.allclose(found, cartesian(*sky.T[:2], distances), 1e-9, 0)


def test_the_axes_and_the_poles_are_exact(tmp_path):
    rows = "Dist,DEC,RA 2,0,0 3,0,90 4,90,17 4,90,230 5,-90,1 6,0,-180 0,3,4"
    sky = table(tmp_path, rows.replace(" ", "\n"))
    found = results(tmp_path, "points", *sky, "--sky", "Distance")["points"]
    expected = [[2, 0, 0], [0, 3, 0], [0, 0, 4], [0, 0, 4], [0, 0, -5], [-6, 0, 0], [0, 0, 0]]
    assert found.tolist() == expected


@pytest.mark.parametrize(
    "kernel",
    [
        "knn --k 2",
        "range --radius 9",
        "kde --bandwidth 9",
        "gravity",
        "fof --link-length 6",
        "dbscan --eps 7 --min-samples 3",
        "emst",
        "hdbscan --min-cluster-size 4",
    ],
)
def test_every_kernel_sees_the_converted_points(tmp_path, kernel):
    sky = ["--input", saved(tmp_path / "s.npy", patch(1, 99)[:, :3]), "--sky", "distance"]
    converted = saved(tmp_path / "x.npy", results(tmp_path, "points", *sky)["points"])
    expected = results(tmp_path, *kernel.split(), "--input", converted)
    found = results(tmp_path, *kernel.split(), *sky)
    assert all(np.allclose(found[name], expected[name]) for name in found if name != "report")


@pytest.mark.parametrize(
    "text, cause",
    [
        ("ra,dec,z\n1,2,0.1\n1,2,-0.001\n", "t.csv: row 1: the redshift is -0.001"),
        ("ra,dec,z\n1,91,0.1\n", "Dec is 91"),
        ("ra,dec\n1,2\n", "which column has the redshift"),
        ("ra,dec,x,y,z\n1,2,3,4,5\n", "which column has the redshift"),
        ("ra,dec,g,r,i,z\n1,2,3,4,5,6\n", "which column has the redshift"),
        ("1,2,0.1,4\n", "three columns"),
    ],
)
def test_a_catalogue_with_no_clear_places_is_refused(tmp_path, text, cause):
    assert cause in refusal("points", *table(tmp_path, text), *REDSHIFT)


def test_columns_that_look_mistaken_get_a_note(tmp_path):
    def notes(text, *more):
        found = results(tmp_path, "points", *table(tmp_path, text), *REDSHIFT, *more)
        return " ".join(found["report"]["inputs"]["input"]["notes"])

    assert notes("RA,DEC,x,y,z,redshift\n1,2,30,40,50,0.1\n") == ""
    assert "cz in km/s" in notes("ra,dec,z\n1,2,9000\n")
    assert "swapped" in notes("ra,dec,z\n1,2,0.1\n", "--columns", "dec,ra,z")


@pytest.mark.parametrize("unit", PER_DEGREE)
def test_lengths_on_the_sphere_are_in_the_unit(tmp_path, unit):
    job = ["--input", saved(tmp_path / "s.npy", patch(1, 30)[:, :2]), "--sphere"]
    degrees = results(tmp_path, "knn", "--k", 29, *job)["distances"]
    job += ["--unit", unit]
    distances = results(tmp_path, "knn", "--k", 29, *job)["distances"]
    assert np.allclose(distances, degrees * PER_DEGREE[unit], 1e-15, 0)

    # Boundaries are judged on the distances as they are reported.
    edges = np.unique(distances)
    bins = ["--bins", saved(tmp_path / "edges.npy", edges), "--mean-separation"]
    pairs = results(tmp_path, "pairs", *job, *bins)
    assert np.array_equal(pairs["bin_edges"], edges) and (pairs["counts"] == 1).all()
    assert np.allclose(pairs["mean_separation"], edges[:-1])
    for length, joined in [(edges[0], 2), (np.nextafter(edges[0], 0), 0)]:
        near = results(tmp_path, "range", *job, "--radius", length)
        assert near["distances"].tolist() == [edges[0]] * joined
        nearest = results(tmp_path, "knn", *job, "--k", 1, "--max-distance", length)
        assert (nearest["indices"] >= 0).sum() == joined
        groups = results(tmp_path, "fof", *job, "--link-length", length, "--min-size", 2)
        cores = results(tmp_path, "dbscan", *job, "--eps", length, "--min-samples", 2)
        assert groups["sizes"].sum() == cores["core"].sum() == joined


@pytest.mark.parametrize(
    "weights, expected",
    [("a*b", [7, 1]), ("B * A*a", [12, 100]), ("3*3", [9, 16]), ("M*", [0.5, 8])],
)
def test_weights_may_be_a_product_unless_a_column_has_that_name(tmp_path, weights, expected):
    points = table(tmp_path, "x,y,a,b,a*b,M*\n0,0,2,3,7,0.5\n1,1,5,4,1,8\n")
    for source in [[], ["--weights-file", points[1]]]:
        found = results(tmp_path, "points", *points, "--weights", weights, *source)
        assert found["weights"].tolist() == expected and found["points"].shape == (2, 2)
    assert "no column 'c'" in refusal("points", *points, "--weights", "a*c")


def test_a_link_fraction_of_one_just_joins_a_lattice(tmp_path):
    job = ["fof", "--generate", "grid:3375", "--box", 15, "--link-fraction"]
    found = results(tmp_path, *job, 1)
    assert found["sizes"].tolist() == [3375]
    assert "The link length is 1." in found["report"]["remarks"]
    assert len(results(tmp_path, *job, 0.999999)["sizes"]) == 3375


@pytest.mark.parametrize(
    "line, cause",
    [
        ("knn --sky distance", "needs --input"),
        ("knn --k 1 --input f --sky redshift", "needs --omega-m"),
        ("knn --k 1 --input f --sky redshift --omega-m 31", "--omega-m must be"),
        ("knn --k 1 --input f --sky distance --omega-m 0.3", "needs --sky redshift"),
        ("knn --k 1 --input f --sky distance --box 9", "not both"),
        ("knn --unit km", "needs --sphere"),
        ("knn --sphere --unit miles", "arcmin"),
        ("fof --input f", "--link-length B, or --link-fraction"),
        ("fof --link-fraction 0.2", "needs --box"),
        ("fof --link-fraction 0.2 --box 1,1,0", "every axis"),
        ("fof --link-fraction 0.2 --link-length 1 --box 1", "not both"),
    ],
)
def test_options_that_do_not_fit_together(line, cause):
    assert cause in refusal(*line.split())
