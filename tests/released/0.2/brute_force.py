"""The points that the tests of this release share, and the answers for them by brute force."""

from pathlib import Path

import numpy as np
from numpy.polynomial.legendre import Legendre

RELEASE = Path("tests/released/0.2").absolute()
STORED = RELEASE / "stored"
_STORED_TABLE = np.loadtxt(STORED / "points.csv", delimiter=",", skiprows=1)
STORED_POINTS, STORED_MASSES = _STORED_TABLE[:, :3], _STORED_TABLE[:, 3]

SIZE = 60
_RANDOM = np.random.RandomState(1)
POINTS, RANDOMS, QUERIES, QUERY_RANDOMS = SETS = _RANDOM.rand(4, SIZE, 3)
SET_WEIGHTS = _RANDOM.rand(4, SIZE) + 0.5
WEIGHTS = SET_WEIGHTS[0]
EDGES = np.array([0.1, 0.3, 0.5])
# Three clumps, far apart. The first of the new points is in the last clump, and the second in none.
KINDS = np.arange(SIZE) % 3
CLUMPS = POINTS + np.outer(KINDS, [10, 0, 0])
NEW_POINTS = np.array([[20.5, 0.5, 0.5], [0, 500, 0]])


def assert_close(found, expected, tolerance=1e-9):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=1e-10)


def offsets(queries, references, box=None):
    gaps = references - queries[:, None]
    return gaps - box * np.round(gaps / box) if box else gaps


def distances(queries, references=None, box=None, p=2):
    """In one set, a point is infinitely far from itself."""
    if references is None:
        return distances(queries, queries, box, p) + np.diag(np.full(len(queries), np.inf))
    return np.linalg.norm(offsets(queries, references, box), p, axis=2)


def assert_nearest(found, apart, k, tolerance=1e-9):
    assert_close(found.indices, apart.argsort(axis=1, kind="stable")[:, :k])
    assert_close(found.distances, np.sort(apart, axis=1)[:, :k], tolerance)


def directions(degrees):
    lon, lat = np.radians(degrees[:, :2]).T
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def radians_apart(degrees):
    chords = distances(directions(degrees))
    return np.where(np.isinf(chords), np.inf, 2 * np.arcsin(np.minimum(chords / 2, 1)))


def from_redshifts(sky, omega_m):
    nodes, shares = np.polynomial.legendre.leggauss(30)
    z = np.outer(sky[:, 2], (nodes + 1) / 2)
    integrals = (omega_m * (1 + z) ** 3 + 1 - omega_m) ** -0.5 @ shares * sky[:, 2] / 2
    return directions(sky) * 2997.92458 * integrals[:, None]


def standardized(values, by):
    return (values - by.mean(axis=0)) / by.std(axis=0)


def lowest_linked(links):
    reach = links | np.eye(len(links), dtype=bool)
    for _ in range(7):
        reach = reach @ reach
    return reach.argmax(axis=1)


def group_labels(links):
    return np.unique(lowest_linked(links), return_inverse=True)[1]


def pair_sums(a, b, v=None, w=None, box=None, sight=None, pi_edges=None, mu_bins=None):
    """The weight of the pairs in each bin, and of all pairs. `sight` is an axis, or None."""
    products = np.outer(np.ones(len(a)) if v is None else v, np.ones(len(b)) if w is None else w)
    chosen = np.triu(products, 1) != 0 if a is b else products != 0
    gaps, weights = offsets(a, b, box)[chosen], products[chosen]
    lines = (a[:, None] + b)[chosen] if sight is None else np.eye(3)[sight]
    s = np.linalg.norm(gaps, axis=1)
    pi = abs((gaps * lines).sum(axis=1)) / np.linalg.norm(lines, axis=-1)
    values, edges = [s], [EDGES]
    if pi_edges is not None:
        values, edges = [np.sqrt(s**2 - pi**2), pi], [EDGES, pi_edges]
    elif mu_bins:
        values, edges = [s, pi / s], [EDGES, np.linspace(0, 1, mu_bins + 1)]
    return np.histogramdd(np.column_stack(values), edges, weights=weights)[0], weights.sum()


def xi(sets, weights, **bins):
    """The sets are data and randoms, and for a cross-correlation the queries and theirs."""
    both = list(zip(sets, weights))
    dd, dr, rd, rr = (
        np.divide(*pair_sums(a, b, v, w, **bins)) for a, v in both[:2] for b, w in both[-2:]
    )
    return (dd - dr - rd + rr) / rr


def xi_jackknife(sets, weights, regions, **bins):
    return np.array(
        [
            xi(sets, [w * (r != k) for w, r in zip(weights, regions)], **bins)
            for k in range(regions[0].max() + 1)
        ]
    )


def covariance(samples):
    return np.cov(samples.reshape(len(samples), -1).T, bias=True) * (len(samples) - 1)


def multipoles(xi_by_mu):
    edges = np.linspace(0, 1, xi_by_mu.shape[1] + 1)
    return np.array(
        [(2 * n + 1) * xi_by_mu @ np.diff(Legendre.basis(n).integ()(edges)) for n in (0, 2, 4)]
    )


def triples(points, weights, max_l):
    sides = distances(points)
    units = offsets(points, points) / sides[..., None]
    binned = (np.digitize(sides, EDGES)[..., None] == [1, 2]) * weights[:, None]
    cosines, distinct = units @ units.transpose(0, 2, 1), 1 - np.eye(len(points))
    terms = [Legendre.basis(n)(cosines) * distinct for n in range(max_l + 1)]
    return np.einsum("i,ija,lijk,ikb->lab", weights, binned, np.array(terms), binned)


def log_density(apart, bandwidth):
    return np.log(np.exp(-0.5 * (apart / bandwidth) ** 2).mean(axis=1)) - 1.5 * np.log(
        2 * np.pi * bandwidth**2
    )


def scott(points):
    return np.sqrt(points.var(axis=0, ddof=1).mean()) * len(points) ** (-1 / 7)


def accelerations(points, masses, softening):
    pulls = masses / (distances(points) ** 2 + softening**2) ** 1.5
    return np.einsum("ij,ijk->ik", pulls, offsets(points, points))


def assert_forces_within(found, expected, tolerance):
    errors = np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1)
    assert np.mean(errors <= tolerance) >= 0.95


def orbits(points, masses, softening, steps, dt, velocities=0):
    for _ in range(steps):
        velocities = velocities + dt / 2 * accelerations(points, masses, softening)
        points = points + dt * velocities
        velocities = velocities + dt / 2 * accelerations(points, masses, softening)
    return points, velocities


def assert_normals(found, points, are_neighbours, viewpoint=None):
    members = are_neighbours | np.eye(len(points), dtype=bool)
    values, vectors = np.linalg.eigh([np.cov(points[row].T, bias=True) for row in members])
    towards = [0, 0, 1] if viewpoint is None else viewpoint - points
    normals = vectors[:, :, 0]
    assert_close(found.normals, normals * np.sign((normals * towards).sum(axis=1))[:, None], 1e-6)
    assert_close(found.eigenvalues, values, 1e-6)
    assert_close(found.curvature, values[:, 0] / values.sum(axis=1), 1e-6)


def among_nearest(apart, k):
    return apart <= np.sort(apart, axis=1)[:, [k - 1]]


def outlier_factors(apart, k):
    nearest, lengths = apart.argsort(axis=1)[:, :k], np.sort(apart, axis=1)[:, :k]
    densities = 1 / np.maximum(lengths, lengths[nearest, -1]).mean(axis=1)
    return densities[nearest].mean(axis=1) / densities


def assert_clumps_found(found):
    """For HDBSCAN on CLUMPS, with NEW_POINTS as the queries."""
    assert_close(found.labels, KINDS)
    assert_close(found.query_labels, [2, -1])
    assert found.query_probabilities[0] > 0 and found.query_probabilities[1] == 0
    rows = found.condensed_tree[-SIZE:]
    lambdas = rows[rows[:, 1].argsort(), 2]
    highest = np.array([lambdas[KINDS == kind].max() for kind in KINDS])
    assert_close(found.outlier_scores, 1 - lambdas / highest)
    assert_close(found.probabilities, lambdas / highest)
