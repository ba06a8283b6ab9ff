"""The whole programs, against NumPy, and the tutorial's, against its page."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.support.command import results, run, scaling_of


def output_of(program, ranks):
    done = run(program=program, launcher=["mpirun", "-n", str(ranks)])
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_prints(program, expected):
    for ranks in [1, 3]:
        printed = float(output_of(f"examples/{program}", ranks).split()[-1])
        assert printed == pytest.approx(expected, rel=1e-11)


def points_of(scratch, sample):
    return results(scratch, "points", "--generate", sample)["points"]


def distances(scratch, queries, references, box=np.inf):
    a, b = (points_of(scratch, sample) for sample in (queries, references))
    gaps = (np.abs(a[:, axis, None] - b[:, axis]) for axis in range(3))
    return np.sqrt(sum(np.minimum(gap, box - gap) ** 2 for gap in gaps))


def test_align_scans_finds_the_rotation_that_it_made():
    assert_prints("align_scans", 0.05)


def test_hausdorff(tmp_path):
    apart = distances(tmp_path, "uniform:3000", "clustered:3000")
    assert_prints("hausdorff", max(apart.min(axis=0).max(), apart.min(axis=1).max()))


def test_sph_density(tmp_path):
    apart = distances(tmp_path, "clustered:3000", "clustered:3000", box=1)
    lengths = np.partition(apart, 32)[:, 32]
    support = (lengths[:, None] + lengths) / 2
    q = apart / support
    spline = np.where(q < 0.5, 1 - 6 * q**2 + 6 * q**3, 2 * np.maximum(1 - q, 0) ** 3)
    assert_prints("sph_density", (8 / np.pi * spline / support**3).sum(axis=1).mean())


def test_host_program(tmp_path):
    apart = distances(tmp_path, "uniform:3000", "uniform:3000", box=1)
    assert_prints("host_program", np.triu(np.maximum(1 - apart / 0.1, 0) ** 2.5, 1).sum())


def separations_in_the_box(points):
    gaps = np.abs(points.T[:, :, None] - points.T[:, None])
    x, y, z = np.minimum(gaps, 1 - gaps)
    return np.sqrt(x * x + y * y), z


def test_cylinder(tmp_path):
    across, along = separations_in_the_box(points_of(tmp_path, "clustered:3000"))
    assert_prints("cylinder", np.partition(np.maximum(across, 0.2 * along), 5)[:, 5].mean())


def test_majority_vote(tmp_path):
    labels = (5 * points_of(tmp_path, "uniform:3000")[:, 0]).astype(int)
    near = distances(tmp_path, "uniform:3000", "uniform:3000") <= 0.1
    np.fill_diagonal(near, False)
    votes = near @ np.eye(5)[labels]
    assert_prints("majority_vote", np.sum(near.any(axis=1) & (votes.argmax(axis=1) == labels)))


def test_tangent_planes(tmp_path):
    nearest = distances(tmp_path, "uniform:3000", "uniform:3000").argsort()[:, 1:17]
    patches = points_of(tmp_path, "uniform:3000")[nearest]
    normals = np.linalg.svd(patches - patches.mean(axis=1, keepdims=True))[2][:, 2]
    assert_prints("tangent_planes", np.abs(normals[:, 2]).mean())


def test_projected_pairs(tmp_path):
    points = points_of(tmp_path, "clustered:3000")
    first, second = np.triu_indices(len(points), 1)
    across, along = (each[first, second] for each in separations_in_the_box(points))
    weights = (0.5 + points[first, 0]) * (0.5 + points[second, 0])
    edges = [[0.001, 0.01, 0.03, 0.1], [0, 0.1, 0.2]]
    expected = np.histogram2d(across, along, edges, weights=weights)[0]
    for ranks in [1, 3]:
        printed = np.loadtxt(output_of("examples/projected_pairs", ranks).splitlines())
        assert printed == pytest.approx(expected, rel=1e-10)


def test_the_tutorial_prints_what_its_page_shows():
    shown = re.search("```text\n(.*?)```", Path("docs/writing-a-rule.md").read_text(), re.S)
    assert output_of("tests/examples/formula", 4) == shown[1]
    assert output_of("tests/examples/smooth", 4) == shown[1]
    # Itself, those along an axis, and those across a face.
    assert str(100**3 + 6 * 99 * 100**2 + 12 * 99**2 * 100) in shown[1]


def test_scaling_measures_and_predicts_a_rule_of_ones_own(tmp_path):
    done = run(tmp_path, program="examples/scaling")
    assert done.returncode == 0, done.stderr
    measured, predicted = (scaling_of(tmp_path / name) for name in ["measured", "predicted"])
    assert [(row["ranks"], row["same_answer"]) for row in measured] == [(1, True), (2, True)]
    assert [row["points"] for row in predicted] == [100_000, 1_600_000, 25_600_000]


def test_epidemic(tmp_path):
    def people(count, seed):
        drawn = results(tmp_path, "points", "--generate", f"uniform:{count}:4", "--seed", seed)
        drawn = drawn["points"]
        return drawn[:, :2], (drawn[:, 2:] - 0.5) / 50, (drawn[:, 0] < 0.01).astype(int)

    places, velocities, days = people(2000, 0)
    alive = np.ones(2000, bool)
    for day in range(1, 31):
        gaps = np.abs(places[:, None] - places[alive & (days > 0) & (days <= 6)])
        near = np.linalg.norm(np.minimum(gaps, 1 - gaps), axis=2) <= 0.015
        days += (days > 0) | near.any(axis=1)
        alive &= (days <= 6) | (np.arange(len(days)) % 10 != 0)
        state = zip([(places + velocities) % 1, velocities, days], people(20, day))
        places, velocities, days = map(np.concatenate, state)
        alive = np.append(alive, [True] * 20)
    spared = (days == 0).sum()
    assert 0 < spared < alive.sum() < len(alive)
    for ranks in [1, 3]:
        printed = output_of("examples/epidemic", ranks)
        assert printed == f"Alive: {alive.sum()}. Never ill: {spared}\n"
