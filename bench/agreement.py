"""Whether two runs gave the same answer. Copse's comes first."""

import filecmp

import numpy as np

from bench.contenders import Outcome


def same_bytes(own: Outcome, other: Outcome) -> bool:
    files = own.report["files"]
    return bool(filecmp.cmpfiles(own.folder, other.folder, files, shallow=False)[0] == files)


def same_first_points(larger: Outcome, smaller: Outcome) -> bool:
    """For a set and its first rows: more points can only bring neighbours nearer."""
    few = smaller["distances"]
    return bool(np.all(larger["distances"][: len(few)] <= few))


def same_distances(own: Outcome, other: Outcome) -> bool:
    """Peers break ties and order their sums in ways of their own."""
    return bool(np.allclose(own["distances"], other["distances"], rtol=1e-12, atol=0))
