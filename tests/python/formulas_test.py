"""Traced lambdas, against the same lambdas on plain numbers."""

import math
import re
from pathlib import Path

import numpy as np
import pytest

import copse
from tests.python import brute_force
from tests.python.jobs import assert_alike


def trees(make):
    random = np.random.default_rng(3)

    def uniform(*shape):
        return random.uniform(size=shape)

    columns = {"label": random.integers(0, 3, 90), "value": uniform(90)}
    moving = {"mass": uniform(90), "length": uniform(90) / 5, "velocity": uniform(90, 3)}
    return {
        "galaxies": make(uniform(90, 3) * 0.4 + 1, columns=columns),
        "halos": make(uniform(40, 3) * 0.4 + 1, columns={"radius": uniform(40) / 8}),
        "particles": make(uniform(90, 3) / 2, box=0.5, columns=moving),
        "embedding": make(uniform(90, 2)),
    }


def test_the_gallery():
    page = Path("docs/formula-gallery.md").read_text()
    shared, *entries = re.findall(r"```python\n(.*?)```", page, re.S)
    assert len(entries) == page.count("```cpp") - 1 == 13
    traced, plain = trees(copse.Tree), trees(brute_force.Points)
    exec(shared, traced)
    exec(shared, plain)
    plain["over"] = brute_force.over
    for entry in entries:
        exec(entry, traced)
        exec(entry, plain)
        name = re.findall(r"^(\w+) = ", entry, re.M)[-1]
        found, expected = traced[name], plain[name]
        if tolerance := re.search(r"tolerance=([\de-]+)", entry):
            assert abs(found - expected).max() < 2 * float(tolerance[1]) * abs(expected).max()
        elif isinstance(found, copse.Result):
            assert_alike(found.indices, expected.indices)
            assert_alike(found.distances, expected.distances)
        else:
            assert_alike(np.asarray(found), np.asarray(expected))
            assert np.ndim(found) == 0 or 1 < len(np.unique(found))


NUMBERS = np.array([0, 1e-9, -2e-4, 0.3, -0.7, 1, -1, 2.5, 40, np.inf, -np.inf, np.nan])
OF_ONE = """negative positive absolute fabs sqrt square reciprocal sign exp exp2 expm1 log log2
    log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh radians deg2rad degrees rad2deg
    isnan isinf isfinite logical_not""".split()
OF_TWO = """add subtract multiply divide power float_power arctan2 minimum maximum fmin fmax less
    less_equal greater greater_equal equal not_equal logical_and logical_or logical_xor
    heaviside""".split()


@pytest.mark.parametrize(
    "function",
    [
        *(lambda a, b, f=getattr(np, name): f(b) for name in OF_ONE),
        *(getattr(np, name) for name in OF_TWO),
        *(lambda a, b, f=getattr(np, name): f(b, 0.3) - 2.0 * f(1, a) for name in OF_TWO),
        lambda a, b: np.where(a < b, a, -b),
        lambda a, b: np.where(a, a > 1, b > 1),
        lambda a, b: np.clip(a, b, 2) + np.clip(b, None, 1),
        lambda a, b: (~(a < b) & (a != 1)) | ((b >= 1) ^ (a <= 0)),
        lambda a, b: np.float32(2) * a - 3 / b + 2**a - abs(b) ** 3,
        lambda a, b: np.select([a < 0, b < 1], [a, np.ones_like(b)], np.cbrt(b)),
        lambda a, b: np.polyval([2, -1, 3], np.fmax(np.fmin(a, 9), -9)) + np.zeros_like(b),
        lambda a, b: np.hypot(np.fmin(a, 9), np.fmax(b, -9)),
    ],
)
def test_functions_agree_with_numpy(function):
    queries, references = (copse.Tree(np.arange(12), columns={"x": NUMBERS}) for _ in range(2))
    found = copse.over(queries, references).list(lambda p: function(p.query["x"], p.reference["x"]))
    with np.errstate(all="ignore"):
        expected = function(*np.meshgrid(NUMBERS, NUMBERS, indexing="ij"))
    np.testing.assert_allclose(found.values, expected.ravel().astype(float), rtol=1e-11)


def changed_in_place(p):
    direction = p.offset() * 1
    alias, part = direction, direction[:2]
    alias /= p.distance
    part *= 2
    np.abs(direction, out=direction)
    total = np.zeros(3)
    total += direction
    return total


@pytest.mark.parametrize(
    "value",
    [
        lambda p: np.linalg.norm(p.reference["velocity"] - p.query["velocity"]),
        lambda p: [np.linalg.norm(p.offset(), power, axis=-1) for power in [None, 1, 3, np.inf]],
        lambda p: np.exp([p.offset(0), p.offset(1)]) * np.any(p.offset()[:1]),
        changed_in_place,
        lambda p: np.cross(p.offset(), p.reference["velocity"]),
        lambda p: np.max(abs(p.offset())) + np.dot([1, 2, 3], p.query[:]) + p.query[-1],
        lambda p: np.all(p.offset() > 0) * 2.0 + np.any(p.query["velocity"] < 0.1),
        lambda p: np.where(p.offset() > 0, p.reference["velocity"], p.distance),
        lambda p: np.outer(p.offset(), p.offset()) / p.distance,
        lambda p: np.stack([p.distance, p.reference.id()]) * np.array([2, 3]),
        lambda p: sum(np.exp(-p.offset()[:2] ** 2)) + np.mean(p.query["velocity"]),
        lambda p: np.eye(3)[::-1] @ np.clip(p.offset(), -0.1, 0.1),
    ],
)
def test_arrays_of_formulas(value):
    traced, plain = (trees(make)["particles"] for make in [copse.Tree, brute_force.Points])
    assert_alike(copse.over(traced).sum(value), brute_force.over(plain).sum(value))


def test_histograms_totals_and_other_queries():
    ours, theirs = trees(copse.Tree), trees(brute_force.Points)
    traced = copse.over(ours["galaxies"], ours["halos"]).where(lambda p: p.distance < 0.2)
    plain = brute_force.over(theirs["galaxies"], theirs["halos"]).where(lambda p: p.distance < 0.2)
    axes = [copse.Axis(lambda p, i=i: p.offset(i), np.linspace(-0.2, 0.2, 3 + i)) for i in range(3)]

    def radius(p):
        return p.reference["radius"]

    expected = plain.histogram(*axes, weight=radius)
    for found in [traced.histogram(*axes, weight=radius), traced.histogram(*axes, radius)]:
        assert_alike(found.counts, expected.counts)
        assert_alike(found.weighted, expected.weighted)
    assert traced.total_count() == plain.count().sum()
    assert traced.total_sum(radius(traced.pair())) == pytest.approx(plain.sum(radius).sum())
    assert_alike(traced.for_(theirs["galaxies"].points[:5]).count(), plain.count()[:5])


@pytest.mark.parametrize(
    "value, advice",
    [
        (lambda p: 1 if p.distance < 1 else 0, "np.where"),
        (lambda p: 0 < p.distance < 1, "np.where"),
        (lambda p: (p.distance < 1) and (p.distance > 0), "np.where"),
        (lambda p: max(p.distance, 1), "np.maximum"),
        (lambda p: math.exp(p.distance), "np.exp"),
        (lambda p: [4, 5][p.reference.id()], "column"),
        (lambda p: p.distance < 1 & p.distance > 0, r"\(a < b\) & \(c < d\)"),
        (lambda p: np.floor(p.distance), "cannot use np.floor"),
        (lambda p: p.distance % 2, "cannot use np.remainder"),
        (lambda p: np.interp(p.distance, [0, 1], [1, 0]), "cannot use np.interp"),
        (lambda p: p.reference["mass"], "no column 'mass'"),
        (lambda p: p.offset(1), "no axis 1"),
        (lambda p: None, "not None"),
    ],
)
def test_a_mistake_is_explained(value, advice):
    with pytest.raises(ValueError, match=advice):
        copse.over([0, 1]).sum(value)


def test_a_number_is_no_condition():
    with pytest.raises(ValueError, match="takes a condition"):
        copse.over([0, 1]).where(lambda p: p.distance)
