"""A call of each kernel, with most of its keywords. Arrays of the same length go together."""

import numpy as np

_random = np.random.default_rng(5)
POINTS = np.concatenate([_random.uniform(0, 1, (500, 3)), _random.normal(0.5, 0.03, (400, 3))])
OTHERS = _random.uniform(0, 1, (700, 3))
WEIGHTS = _random.uniform(1, 2, len(POINTS))
HOLED = np.where(_random.uniform(size=POINTS.shape) < 0.02, np.nan, POINTS)
SKY = POINTS * [40, 40, 0.3] + [100, -10, 0.1]
EDGES = np.array([0.01, 0.05, 0.1, 0.2])

JOBS = [
    ("knn", POINTS, dict(k=7)),
    ("knn", POINTS, dict(k=3, query=OTHERS, max_distance=0.08, metric="manhattan", box=[1, 1, 0])),
    ("knn", HOLED, dict(k=2, drop_invalid=True, standardize=True)),
    ("knn", SKY[:, :2], dict(k=2, sphere=True, unit="km")),
    ("range", POINTS, dict(radius=0.05)),
    ("range", POINTS, dict(radius=0.1, query=OTHERS, count_only=True, leaf_size=5)),
    ("pairs", POINTS, dict(bins=EDGES, box=1, mu_bins=4, weights=WEIGHTS, regions=8)),
    ("pairs", POINTS, dict(bins="lin:0:0.2:4", pi_bins=EDGES, randoms=OTHERS)),
    (
        "pairs",
        POINTS,
        dict(
            bins=EDGES,
            randoms=OTHERS,
            randoms_weights=OTHERS[:, 0],
            regions=(POINTS[:, 0] * 3).astype(int),
            randoms_regions=(OTHERS[:, 0] * 3).astype(int),
        ),
    ),
    ("triples", POINTS, dict(bins=EDGES, max_l=2, randoms=OTHERS)),
    ("kde", POINTS, dict(bandwidth="scott", tolerance=0, weights=WEIGHTS, query=OTHERS)),
    ("gravity", POINTS, dict(theta=0, softening=0.1, steps=2, dt=1e-3, velocities=POINTS[::-1])),
    ("fof", POINTS, dict(link_fraction=0.4, box=1, min_size=2, weights=WEIGHTS)),
    ("dbscan", POINTS, dict(eps=0.08, min_samples=4, query=OTHERS)),
    ("emst", POINTS, dict(min_samples=3)),
    ("hdbscan", POINTS, dict(min_cluster_size=6, selection="leaf", query=OTHERS)),
    ("normals", POINTS, dict(k=9, viewpoint=[0, 0, -3])),
    ("outliers", POINTS, dict(k=8, method="lof")),
    ("points", SKY, dict(sky="redshift", omega_m=0.3)),
]


def assert_alike(found, expected):
    assert found.dtype == expected.dtype and found.shape == expected.shape
    if found.dtype.kind == "i":
        np.testing.assert_array_equal(found, expected)
    else:
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-11 * scale)
