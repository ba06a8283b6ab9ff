"""Whether two runs gave the same answer. Copse's comes first."""

import filecmp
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


def same_density(own: Outcome, other: Outcome) -> bool:
    """Each is within 1e-3 of the truth."""
    return bool(np.abs(own["log_density"] - other["log_density"]).max() <= 2.002e-3)


def no_larger_force_error(points: Path) -> Callable[[Outcome, Outcome], bool]:
    """By the median and the 99th percentile, against direct sums for 2,000 bodies."""

    def check(own: Outcome, other: Outcome) -> bool:
        bodies = np.load(points)
        exact = np.empty((2000, 3))
        for row in range(len(exact)):
            offsets = np.delete(bodies, row, axis=0) - bodies[row]
            exact[row] = (offsets * offsets).sum(axis=1) ** -1.5 @ offsets

        def errors(outcome: Outcome) -> NDArray[Any]:
            misses = np.linalg.norm(outcome["accelerations"][: len(exact)] - exact, axis=1)
            return np.asarray(np.percentile(misses / np.linalg.norm(exact, axis=1), [50, 99]))

        print(f"Force errors: {errors(own)} against {errors(other)}", file=sys.stderr)
        return bool(np.all(errors(own) <= errors(other)) and errors(other)[1] < 0.1)

    return check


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
