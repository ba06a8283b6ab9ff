import numpy as np
import pytest

from tests.support.command import results


def generated(tmp_path, sample, *more):
    return results(tmp_path, "points", "--generate", sample, *more)["points"]


@pytest.mark.parametrize("kind", ["uniform", "clustered", "plummer", "grid"])
def test_the_same_points_on_any_ranks(tmp_path, kind):
    alone = generated(tmp_path, f"{kind}:10001")
    assert alone.shape == (10001, 3)
    assert alone.tobytes() == generated(tmp_path, f"{kind}:10001", "--ranks", 3).tobytes()


def test_uniform_is_the_documented_stream(tmp_path):
    # The published first outputs of SplitMix64 from the seed 1234567.
    stream = [6457827717110365317, 3203168211198807973, 9817491932198370423, 4593380528125082431]
    points = generated(tmp_path, "uniform:2:2", "--seed", 1234567)
    assert points.ravel().tolist() == [(bits >> 11) / 2**53 for bits in stream]


def test_clustered_is_clumpy_inside_the_unit_cube(tmp_path):
    points = generated(tmp_path, "clustered:20000:2")
    assert 0 <= points.min() and points.max() < 1
    counts = np.histogram2d(*points.T, bins=20)[0]
    assert counts.var() > 20 * counts.mean()


def test_plummer_has_its_half_mass_radius(tmp_path):
    radii = np.linalg.norm(generated(tmp_path, "plummer:1e5"), axis=1)
    assert np.median(radii) == pytest.approx(1.305, abs=0.02)


def test_grid_is_in_row_order(tmp_path):
    assert generated(tmp_path, "grid:5:2").tolist() == [[0, 0], [0, 1], [0, 2], [1, 0], [1, 1]]
