"""A program that uses the installed package, on two ranks. Its types are checked too."""

import numpy as np
from mpi4py import MPI

import copse
from copse.spatial import KDTree

comm = MPI.COMM_WORLD
line = np.arange(50) + 50 * comm.rank
tree = copse.Tree(line, columns={"mass": line}, comm=comm)
near = copse.over(tree).where(lambda p: p.distance <= 1)
assert (len(tree), near.total_count()) == (100, 198)
assert copse.fof(line, link_length=1, comm=comm).labels.max() == 0
assert KDTree([[0], [4]]).query([3]) == (1, 1)


def mistaken() -> None:
    """mypy refuses a needless `ignore`, so this shows that it has read the stubs."""
    copse.knn(line, k="ten")  # type: ignore[arg-type]
