"""Whether two runs gave the same answer. Copse's comes first."""

import filecmp
import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.contenders import Outcome


def same_bytes(own: Outcome, other: Outcome) -> bool:
    files = own.report["files"]
    return bool(filecmp.cmpfiles(own.folder, other.folder, files, shallow=False)[0] == files)


def same_results(share: float) -> Callable[[Outcome, Outcome], bool]:
    """All those that the other, a run of the command, has written."""

    def agree(own: Outcome, other: Outcome) -> bool:
        names = [Path(file).stem for file in other.report["files"]]
        return all(np.allclose(own[name], other[name], share, share, True) for name in names)

    return agree


def same_jobs(own: Outcome, other: Outcome) -> bool:
    jobs = [job.name for job in own.folder.iterdir()]
    return bool(jobs) and all(
        same_bytes(Outcome(0, own.folder / job), Outcome(0, other.folder / job)) for job in jobs
    )


def same_points(own: Outcome, other: Outcome) -> bool:
    return bool(np.array_equal(own["points"], other["points"]))


def same_first_points(larger: Outcome, smaller: Outcome) -> bool:
    """For a set and its first rows: more points can only bring neighbours nearer."""
    few = smaller["distances"]
    return bool(np.all(larger["distances"][: len(few)] <= few))


def same_distances(own: Outcome, other: Outcome) -> bool:
    """Peers break ties and order their sums in ways of their own."""
    ours, theirs = (outcome["distances"].ravel() for outcome in (own, other))
    return bool(np.allclose(ours, theirs, rtol=1e-12, atol=0))


def close_distances(own: Outcome, other: Outcome) -> bool:
    """A peer that works by matrix products loses some digits."""
    return bool(np.allclose(own["distances"], other["distances"], rtol=1e-9, atol=0))


def distances_to_rounding(own: Outcome, other: Outcome) -> bool:
    """A small cosine distance has lost digits, in either."""
    return bool(np.allclose(own["distances"], other["distances"], rtol=1e-12, atol=1e-15))


def distances_in_single_precision(own: Outcome, other: Outcome) -> bool:
    squares = (outcome["distances"].astype(float) ** 2 for outcome in (own, other))
    return bool(np.allclose(next(squares), next(squares), rtol=1e-4, atol=1e-5))


def same_counts(own: Outcome, other: Outcome) -> bool:
    return bool(np.array_equal(own["counts"], other["counts"]))


def answers_within(share: float) -> Callable[[Outcome, Outcome], bool]:
    """The other may have only the first rows."""

    def agree(own: Outcome, other: Outcome) -> bool:
        truth = other["answer"]
        return bool(np.allclose(own["answer"][: len(truth)], truth, rtol=share, atol=0))

    return agree


def same_pairs(*results: str) -> Callable[[Outcome, Outcome], bool]:
    """To ten pairs in a billion.

    Peers round in ways of their own at a bin's edge, and some leave out mu = 1 and s = 0.
    """

    def close(own: NDArray[Any], other: NDArray[Any]) -> bool:
        return own.shape == other.shape and bool(np.abs(own - other).sum() < 1e-8 * own.sum())

    return lambda own, other: all(close(own[name], other[name]) for name in results)


def same_with_a_jackknife(regions: int, sums: list[str]) -> Callable[[Outcome, Outcome], bool]:
    """The regions change no result of the whole, and their samples scatter about its xi."""

    def agree(own: Outcome, other: Outcome) -> bool:
        xi, samples = other["xi"], own["xi_jackknife"]
        if not same_counts(own, other) or samples.shape != (regions, *xi.shape):
            return False
        if not all(np.allclose(own[name], other[name], rtol=1e-9, atol=0) for name in sums):
            return False
        if not np.allclose(own["xi"], xi, rtol=1e-9, atol=1e-9, equal_nan=True):
            return False
        outer = len(xi) // 2  # An inner bin may owe all its pairs to one region.
        misses = samples[:, outer:] - xi[outer:]
        return bool(np.all(np.abs(misses.mean(axis=0)) < misses.std(axis=0)))

    return agree


def same_triples(own: Outcome, other: Outcome) -> bool:
    """ENCORE prints seven digits, and has no triples with both sides in one bin."""
    ours, theirs = own["multipoles"], other["multipoles"]
    if ours.shape != theirs.shape:
        return False
    unlike = ~np.eye(ours.shape[1], dtype=bool)
    return bool(np.all((np.abs(ours - theirs) <= 1e-6 * ours[0])[:, unlike]))


def same_labels(own: Outcome, other: Outcome) -> bool:
    return bool(np.array_equal(own["labels"], other["labels"]))


def densities_within(tolerance: float) -> Callable[[Outcome, Outcome], bool]:
    """Each is within that share of the truth, at every point."""

    def agree(own: Outcome, other: Outcome) -> bool:
        return bool(np.abs(own["log_density"] - other["log_density"]).max() <= 2.002 * tolerance)

    return agree


same_density = densities_within(1e-3)


@functools.cache
def _direct_accelerations(points: Path, softening: float) -> NDArray[Any]:
    """Of the first 2,000 bodies. Sums by matrix products are quick, and keep digits enough."""
    bodies = np.load(points)
    sample = bodies[:2000]
    left = np.c_[-2 * sample, np.ones(len(sample)), (sample**2).sum(axis=1) + softening**2]
    right = np.c_[bodies, (bodies**2).sum(axis=1), np.ones(len(bodies))]
    sums = np.zeros((len(sample), right.shape[1]))
    for start in range(0, len(bodies), 32):
        block = right[start:start + 32]
        squares = left @ block.T
        np.fill_diagonal(squares[start:], np.inf)
        sums += 1 / (squares * np.sqrt(squares)) @ block
    return np.asarray(sums[:, :3] - sums[:, -1:] * sample)


def _force_errors(points: Path, softening: float, *outcomes: Outcome) -> NDArray[Any]:
    """The median and the 99th percentile of each one's relative errors."""
    exact = _direct_accelerations(points, softening)
    found = np.array([each["accelerations"].reshape(-1, 3)[: len(exact)] for each in outcomes])
    misses = np.linalg.norm(found - exact, axis=-1) / np.linalg.norm(exact, axis=-1)
    errors = np.percentile(misses, [50, 99], axis=1).T
    print("Force errors:", " against ".join(map(str, errors)), file=sys.stderr)
    return np.asarray(errors)


def no_larger_force_error(points: Path) -> Callable[[Outcome, Outcome], bool]:
    """By the median and the 99th percentile."""

    def check(own: Outcome, other: Outcome) -> bool:
        ours, theirs = _force_errors(points, 0, own, other)
        return bool(np.all(ours <= theirs) and theirs[1] < 0.1)

    return check


def no_larger_force_tail(points: Path, softening: float) -> Callable[[Outcome, Outcome], bool]:
    """By the 99th percentile alone."""

    def check(own: Outcome, other: Outcome) -> bool:
        ours, theirs = _force_errors(points, softening, own, other)[:, 1]
        return bool(ours <= theirs < 0.1)

    return check


def force_tails_within(points: Path, tolerance: float) -> Callable[[Outcome, Outcome], bool]:
    """The 99th percentile of both, with no softening."""
    return lambda own, other: bool(_force_errors(points, 0, own, other)[:, 1].max() <= tolerance)


def _share_alike(own: NDArray[Any], other: NDArray[Any]) -> float:
    """Of the points, those whose cluster is, in both, the one that most of its points have."""
    own, other = (np.unique(labels, return_inverse=True)[1] for labels in (own, other))
    pairs, counts = np.unique(np.column_stack([own, other]), axis=0, return_counts=True)
    alike = np.ones(len(counts), dtype=bool)
    for labels in pairs.T:
        most = np.zeros(labels.max() + 1, dtype=int)
        np.maximum.at(most, labels, counts)
        alike &= counts == most[labels]
    return float(counts[alike].sum() / len(own))


def same_groups(own: Outcome, other: Outcome) -> bool:
    """ArborX calls a lone point noise, and rounds to single precision."""
    labels = np.where(own["sizes"][own["labels"]] > 1, own["labels"], -1)
    return _share_alike(labels, other["labels"]) > 0.9999


def _share_of_cores_alike(own: Outcome, other: Outcome) -> float:
    """Peers give a border point to any of its clusters."""
    certain = (own["core"] == 1) | (own["labels"] < 0)
    return _share_alike(own["labels"][certain], other["labels"][certain])


def same_cores(own: Outcome, other: Outcome) -> bool:
    return _share_of_cores_alike(own, other) > 0.9999


def nearly_same_cores(own: Outcome, other: Outcome) -> bool:
    """The code of Wang, Gu and Shun misses up to a thousandth of the core points."""
    return _share_of_cores_alike(own, other) > 0.999


def same_total_length(own: Outcome, other: Outcome) -> bool:
    return bool(np.isclose(own["lengths"].sum(), other["lengths"].sum(), rtol=1e-6))


def similar_clusters(own: Outcome, other: Outcome) -> bool:
    """Peers break the many ties of mutual reachability by the order of the rows."""
    return _share_alike(own["labels"], other["labels"]) > 0.97


def same_normals(own: Outcome, other: Outcome) -> bool:
    """On a grid, a peer may take another of several equally near neighbours."""
    cosines = np.abs((own["normals"] * other["normals"]).sum(axis=1))
    return bool(np.mean(cosines[np.isfinite(cosines)] > 1 - 1e-6) > 0.99)


def same_outliers(own: Outcome, other: Outcome) -> bool:
    """But for such ties, a thousandth of the outliers."""
    return bool(np.sum(own["outlier"] != other["outlier"]) <= 1e-3 * np.sum(other["outlier"]))
