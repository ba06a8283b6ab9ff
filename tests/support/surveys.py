"""Small catalogues, and their pairs by brute force."""

import numpy as np


def cartesian(ra, dec, distance):
    ra, dec = np.radians(ra), np.radians(dec)
    directions = [np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)]
    return (distance * np.array(directions)).T


def patch(seed, size):
    """RA, Dec, distance and weight, in a patch that lies across RA 0."""
    ra, dec, distance, weight = np.random.default_rng(seed).random((4, size))
    return np.c_[(60 * ra - 20) % 360, 10 + 40 * dec, 80 + 40 * distance, 0.5 + weight]


def pair_sums(first, second, bins, pi_edges=None, mu_bins=0, box=0, weights=None, mean=False):
    """Of the ordered pairs, along z in a box and otherwise to the midpoint. None is one set."""
    others = first if second is None else second
    i, j = np.indices((len(first), len(others))).reshape(2, -1)
    if second is None:
        i, j = i[i != j], j[i != j]
    offset = others[j] - first[i]
    if box:
        offset -= box * np.round(offset / box)
    sight = np.array([[0.0, 0, 1]]) if box else others[j] + first[i]
    s = np.linalg.norm(offset, axis=1)
    pi = np.abs((offset * sight).sum(1)) / np.linalg.norm(sight, axis=1)
    values, edges = [s], [bins]
    if pi_edges is not None:
        values, edges = [np.sqrt(s**2 - pi**2), pi], [bins, pi_edges]
    if mu_bins:
        values, edges = [s, pi / s], [bins, np.linspace(0, 1, mu_bins + 1)]
    weight = np.ones(len(i)) if weights is None else weights(i, j)
    return np.histogramdd(values, edges, weights=weight * (values[0] if mean else 1))[0]


def covariance_of(samples):
    flat = np.reshape(samples, (len(samples), -1))
    return np.cov(flat.T, bias=True) * (len(samples) - 1)
