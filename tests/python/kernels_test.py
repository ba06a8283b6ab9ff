"""The kernels as functions: their answers, what they take, and what they refuse."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import copse
from tests.python.jobs import EDGES, JOBS, OTHERS, POINTS, SKY, WEIGHTS, assert_alike
from tests.support.command import results, run, saved


def command_line(folder, keywords):
    for name, value in keywords.items():
        option = "--" + name.replace("_", "-")
        if isinstance(value, np.ndarray):
            option += "-file" if name.endswith(("weights", "regions")) else ""
            value = saved(folder / f"{name}.npy", value)
        yield option
        if value is not True:
            yield ",".join(map(str, value)) if isinstance(value, list) else value


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kernel, points, keywords", JOBS, ids=[job[0] for job in JOBS])
def test_gives_the_results_of_the_command(tmp_path, kernel, points, keywords):
    expected = results(tmp_path, kernel, *command_line(tmp_path, {"input": points, **keywords}))
    del expected["report"]
    found = vars(getattr(copse, kernel)(points, **keywords))
    assert found.keys() == expected.keys()
    for name, array in found.items():
        assert_alike(array, expected[name])


def test_has_every_kernel():
    commands = set(re.findall(r"^  (\w+)  ", run("--help").stdout, re.M))
    assert commands - {"index", "scale", "simulate", "batch"} == {job[0] for job in JOBS}


GRID = np.random.default_rng(1).integers(0, 100, (200, 3))
PADDED = np.zeros(200, [("flag", "u1"), ("xyz", "f8", 3)])
PADDED["xyz"] = GRID
FORMS = {
    **{name: GRID.astype(name) for name in "i1 u1 i2 u4 i8 u8 f2 f4 >f8 g O".split()},
    "lists": GRID.tolist(),
    "by column": np.asfortranarray(GRID, float),
    "every other": np.repeat(np.repeat(GRID, 2, 0), 3, 1).astype(float)[::2, ::3],
    "backwards": GRID[::-1, ::-1].astype(float)[::-1, ::-1],
    "unaligned": PADDED["xyz"],
    "read-only": np.frombuffer(GRID.astype(float).tobytes()).reshape(-1, 3),
    "frame": pd.DataFrame(GRID),
    "mixed frame": pd.DataFrame(GRID, columns=list("abc")).astype({"a": "f4", "b": "Int64"}),
    "records": np.rec.fromarrays(GRID.T, names="x,y,z"),
    "astropy": Table(GRID, names=list("xyz")),
    "masked": np.ma.array(GRID),
}


@pytest.mark.parametrize("form", FORMS)
def test_takes_any_array(form):
    squares = ((GRID[:, None] - GRID) ** 2).sum(axis=2)
    found = copse.knn(FORMS[form], k=3).distances
    np.testing.assert_array_equal(found, np.sqrt(np.sort(squares, axis=1)[:, 1:4]))


def test_takes_broadcast_and_empty_arrays():
    assert copse.range(np.broadcast_to(1.0, (50, 2)), radius=0).counts.tolist() == [49] * 50
    assert copse.knn(POINTS, query=np.empty((0, 3)), k=2).indices.shape == (0, 2)


def test_leaves_its_input_alone_and_hands_over_its_results():
    points = POINTS.copy()
    positions = copse.gravity(points, steps=1, dt=0.1, softening=1).positions
    np.testing.assert_array_equal(points, POINTS)
    assert type(positions) is np.ndarray and not positions.flags.owndata
    positions[:] = 0
    assert pickle.loads(pickle.dumps(copse.emst([0, 2]))).lengths.tolist() == [2]


def test_finds_columns_by_name():
    frame = pd.DataFrame(POINTS, columns=list("xyz")).assign(w=WEIGHTS, two=2, name="star")
    expected = copse.kde(POINTS, weights=2 * WEIGHTS, query=OTHERS, bandwidth=0.1).log_density
    queries = pd.DataFrame(OTHERS, columns=list("xyz"))[["z", "x", "y"]]
    for points, keywords in [
        (frame, dict(columns=["x", "y", "z"], weights="w*two")),
        (frame, dict(columns="x, y, z", weights_file=2 * frame.w)),
        (frame.drop(columns="name"), dict(weights="w * two")),
    ]:
        found = copse.kde(points, query=queries, bandwidth=0.1, **keywords)
        assert_alike(found.log_density, expected)
    places = pd.DataFrame({"Lat": SKY[:, 1], "Lon": SKY[:, 0] - 100})
    found = copse.knn(places, sphere=True, k=1).distances
    assert_alike(found, copse.knn(places[["Lon", "Lat"]].to_numpy(), sphere=True, k=1).distances)


def test_finds_angles_by_name_in_every_set(tmp_path):
    towns = pd.DataFrame({"lat": [48.85, 51.5, 2.35], "lon": [2.35, -0.12, 48.85], "name": "town"})
    copse.Tree(towns, sphere=True).save(tmp_path / "towns")
    paris = pd.DataFrame({"Latitude": [48.8], "Longitude": [2.3]})
    for points in [towns, towns[["lon", "lat"]].to_numpy(), copse.Tree.open(tmp_path / "towns")]:
        for query in [paris, towns[:1], towns.iloc[0], [2.3, 48.8]]:
            assert copse.knn(points, query=query, sphere=True, k=1).indices.tolist() == [[0]]
    survey = pd.DataFrame({"z": SKY[:, 2], "DEJ2000": SKY[:, 1], "RAJ2000": SKY[:, 0], "mag": 1})
    found, expected = (copse.points(x, sky="redshift", omega_m=0.3).points for x in [survey, SKY])
    assert_alike(found, expected)
    with pytest.raises(ValueError, match="which column of points has the redshift"):
        copse.points(survey.assign(x=1), sky="redshift", omega_m=0.3)
    with pytest.warns(UserWarning, match="look swapped"):
        copse.knn(towns, columns=["lat", "lon"], sphere=True, k=1)


def test_takes_no_column_for_another(tmp_path):
    frame = pd.DataFrame(POINTS, columns=list("xyz"))
    copse.Tree(frame).save(tmp_path / "tree")
    for points in [frame, copse.Tree.open(tmp_path / "tree")]:
        turned = frame[["z", "y", "x"]][:3].rename(columns=str.upper)
        assert copse.knn(points, query=turned, k=1).indices.tolist() == [[0], [1], [2]]
        with pytest.raises(ValueError, match="do not match"):
            copse.knn(points, query=turned.rename(columns={"X": "w"}), k=1)
    numbered = pd.DataFrame(POINTS, columns=[1, 2, 3])
    assert_alike(copse.points(numbered, columns=[2, 3]).points, POINTS[:, 1:])
    assert_alike(copse.points(numbered.assign(m=WEIGHTS), weights="m").points, POINTS)
    for query in [POINTS[4, :2], POINTS[4:5, :2], frame[4:5]]:
        assert copse.knn(frame, columns=["x", "y"], query=query, k=1).indices.tolist() == [[4]]
    assert copse.knn(POINTS, query=[], k=2).indices.shape == (0, 2)


def test_a_masked_value_is_missing():
    masked = np.ma.array([[0, 0], [1, 0], [2, 0]], mask=[[0, 0], [0, 1], [0, 0]])
    with pytest.raises(ValueError, match="row 1"):
        copse.knn(masked, k=1)
    with pytest.warns(UserWarning, match="1 of 3 rows") as caught:
        assert copse.knn(masked, k=1, drop_invalid=True).indices.tolist() == [[2], [-1], [0]]
    assert caught[0].filename == __file__


def test_uses_counts_of_randoms_again():
    first = copse.pairs(POINTS, randoms=OTHERS, bins=EDGES, save_rr=True)
    assert_alike(copse.pairs(POINTS, randoms=OTHERS, bins=EDGES, rr=first).xi, first.xi)
    with pytest.raises(ValueError, match="other"):
        copse.pairs(POINTS, randoms=OTHERS[1:], bins=EDGES, rr=first)


@pytest.mark.parametrize(
    "kernel, points, keywords, cause",
    [
        ("knn", POINTS, {}, "knn needs k$"),
        ("knn", POINTS, dict(k=0), "k must be from 1"),
        ("knn", POINTS, dict(k=2.5), "k takes a whole number"),
        ("knn", POINTS, dict(k=True), "k takes a whole number"),
        ("knn", POINTS, dict(k=[1, 2]), "k takes int"),
        ("knn", POINTS, dict(k=10**30), "k takes a whole number"),
        ("knn", POINTS, dict(k=1, threads=0), "threads must be"),
        ("knn", POINTS, dict(k=1, sphere="no"), "True or False"),
        ("knn", POINTS, dict(k=1, box=[1, 1]), "the box has 2 sides"),
        ("knn", POINTS, dict(k=1, query=OTHERS[:, :2]), "query: it has 2 coordinates"),
        ("knn", POINTS, dict(k=1, columns=[0, 3]), "no column 3"),
        ("knn", POINTS, dict(k=1, columns=[True, False, True]), "names or numbers"),
        ("knn", pd.DataFrame(POINTS, columns=list("aab")), dict(k=1, columns="a"), "more than one"),
        ("knn", copse.Tree(POINTS), dict(k=1, columns=[0, 1]), "coordinates already"),
        ("knn", POINTS + 1j, dict(k=1), "real numbers, not of complex"),
        ("knn", [["1", "2"], ["3", "4"]], dict(k=1), "real numbers"),
        ("knn", [[1, 2], [3]], dict(k=1), "real numbers"),
        ("knn", "points.csv", dict(k=1), "takes an array"),
        ("knn", np.zeros((2, 2, 2)), dict(k=1), "a row for each point"),
        ("knn", np.zeros((5, 0)), dict(k=1), "coordinates"),
        ("knn", [[0, 1], [np.inf, 1]], dict(k=1), "points: row 1"),
        ("dbscan", POINTS, dict(eps=1, min_samples=0), "min_samples must be"),
        ("fof", POINTS, dict(link_length=1, weights=WEIGHTS[1:]), "weights has 899 rows"),
        ("fof", POINTS, dict(link_length=1, weights=WEIGHTS * np.nan), "weights: row 0"),
        ("fof", POINTS, dict(link_length=1, weights="mass"), "no column 'mass'"),
        ("pairs", POINTS, dict(bins=10), "flat array of edges"),
        ("pairs", POINTS, dict(bins="edges.txt"), "flat array of edges"),
        ("pairs", POINTS, dict(bins=[2, 1]), "rise"),
        ("gravity", POINTS, dict(steps=1, dt=1, velocities=POINTS[:, :2]), "velocit"),
    ],
)
def test_bad_input_is_a_value_error(kernel, points, keywords, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        getattr(copse, kernel)(points, **keywords)
    assert "--" not in str(caught.value)


def test_names_what_does_not_exist():
    with pytest.raises(TypeError, match="Did you mean 'link_length'"):
        copse.fof(POINTS, link_lenght=1)
    with pytest.raises(TypeError, match="no keyword 'box'"):
        copse.gravity(POINTS, box=1)
    with pytest.raises(AttributeError, match="No xi: it needs randoms"):
        copse.pairs(POINTS, bins=EDGES).xi


def test_a_column_of_text_is_refused_with_the_way_to_leave_it_out():
    towns = pd.DataFrame({"name": ["A", "B"], "x": [0, 3]})
    with pytest.raises(ValueError, match=r"`columns` chooses among \['name', 'x'\]"):
        copse.knn(towns, k=1)
    assert copse.knn(towns, k=1, columns=["x"]).distances.tolist() == [[3], [3]]
