"""The kernels. Their keywords come from the library, and `_kernels.pyi` lists them."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from ._calls import Progress
from ._kernel_call import KernelCall
from ._keywords import ANNOTATIONS, Keyword, keywords_of
from ._ranks import ranks_of, spare_ranks
from ._result import Result
from ._tree import Tree

_OF_EVERY_KERNEL = """\
points: ArrayLike | Tree
    The points, one a row. With `comm`, this rank's share of them.
{}comm: mpi4py.MPI.Comm
    The ranks that work together. A result for each point has this rank's rows.
progress: bool | Callable
    Show a bar, or call a function with the number of passes done so far.
"""


def _describe(name: str, keyword: Keyword) -> str:
    note = ", required" if keyword.is_required else ""
    note = f", {keyword.default} by default" if keyword.default else note
    return f"{name}: {ANNOTATIONS[keyword.kind]}{note}\n    {keyword.help}.\n"


def _kernel(documented: Callable[[], None]) -> Callable[..., Result]:
    """Makes the kernel of that name, and adds its keywords to the docstring."""
    name = documented.__name__

    @functools.wraps(documented)
    def kernel(
        points: Any = None, *, comm: Any = None, progress: Progress = False, **given: Any
    ) -> Result:
        if isinstance(points, Tree):
            points._built.ranks.require_same(comm)
            return Result(*points._run(name, given, progress))
        if comm is not None:
            return Result(*KernelCall(name, ranks_of(comm), points, given).run(progress))
        with spare_ranks() as ranks:
            return Result(*KernelCall(name, ranks, points, given).run(progress))

    keywords = keywords_of(name)
    listed = _OF_EVERY_KERNEL.format("".join(map(_describe, keywords, keywords.values())))
    kernel.__doc__ = f"{inspect.getdoc(documented)}\n\nParameters\n----------\n{listed}"
    first = inspect.Parameter("points", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None)
    others = [
        inspect.Parameter(keyword, inspect.Parameter.KEYWORD_ONLY, default=None)
        for keyword in [*keywords, "comm", "progress"]
    ]
    setattr(kernel, "__signature__", inspect.Signature([first, *others]))
    return kernel


@_kernel
def knn() -> None:
    """Finds the k nearest neighbours of each point, or of each `query`.

    Gives `indices` and `distances`, with a row for each, nearest first. A point is not its own
    neighbour.

    >>> import copse
    >>> found = copse.knn([[0, 0], [3, 4], [3, 5]], k=1)
    >>> found.indices.tolist(), found.distances.tolist()
    ([[1], [2], [1]], [[5.0], [1.0], [1.0]])
    """


@_kernel
def range() -> None:
    """Finds the neighbours within a radius of each point, or of each `query`.

    Gives `counts`. The neighbours of row i are `indices[offsets[i]:offsets[i + 1]]`, and
    `distances` is laid out alike.

    >>> import copse
    >>> found = copse.range([0, 1, 2, 9], radius=1)
    >>> found.counts.tolist(), found.indices[found.offsets[1]:found.offsets[2]].tolist()
    ([1, 2, 1, 0], [0, 2])
    """


@_kernel
def pairs() -> None:
    """Counts pairs by their distance, and measures the correlation function.

    Gives `bin_edges` and `counts`, and in a box or with `randoms` also `xi`. `pi_bins` adds `wp`,
    `mu_bins` adds `multipoles`, and `regions` adds `covariance`.

    >>> import copse
    >>> copse.pairs([0, 1, 2, 9], bins=[0, 1.5, 3]).counts.tolist()
    [2, 1]
    """


@_kernel
def triples() -> None:
    """Measures the multipoles of the three-point correlation function.

    Gives `bin_edges` and `multipoles`, which has a matrix of bins for each order. With `randoms`
    it also gives `nnn`, `rrr` and `zeta`.

    >>> import copse
    >>> corner = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
    >>> copse.triples(corner, bins=[0, 1.2], max_l=2).multipoles.ravel().round(9) + 0
    array([ 2.,  0., -1.])
    """


@_kernel
def kde() -> None:
    """Estimates the density at each point, or at each `query`.

    Gives `log_density`, and also `bandwidth` if a rule has chosen it.

    >>> import copse, numpy as np
    >>> np.exp(copse.kde([0], query=[0, 1], bandwidth=1).log_density).round(3).tolist()
    [0.399, 0.242]
    """


@_kernel
def gravity() -> None:
    """Finds the force on each body, with G = 1, and can move the bodies.

    Gives `accelerations` and `potentials`. With `steps` it also gives `positions`, `velocities`
    and `energy`.

    >>> import copse
    >>> copse.gravity([[0, 0, 0], [2, 0, 0]], weights=[8, 4]).accelerations[:, 0].round(9).tolist()
    [1.0, -2.0]
    """


@_kernel
def fof() -> None:
    """Finds friends-of-friends groups: points that chains of short links join.

    Gives `labels` for each point, and `sizes`, `masses` and `centers` for each group.

    >>> import copse
    >>> groups = copse.fof([0, 1, 2, 9], link_length=1)
    >>> groups.labels.tolist(), groups.sizes.tolist()
    ([0, 0, 0, 1], [3, 1])
    """


@_kernel
def dbscan() -> None:
    """Finds clusters of dense points.

    Gives `labels`, with -1 for noise, and `core`, which is 1 or 0. `query` adds `query_labels`.

    >>> import copse
    >>> copse.dbscan([0, 1, 2, 9], eps=1, min_samples=3).labels.tolist()
    [0, 0, 0, -1]
    """


@_kernel
def emst() -> None:
    """Finds the minimum spanning tree.

    Gives `edges`, with two indices in each row, and their `lengths`, shortest first.

    >>> import copse
    >>> copse.emst([0, 5, 1]).edges.tolist()
    [[0, 2], [1, 2]]
    """


@_kernel
def hdbscan() -> None:
    """Finds clusters of any density.

    Gives `labels`, with -1 for noise, `probabilities`, `outlier_scores` and `condensed_tree`.
    `query` adds `query_labels` and `query_probabilities`.

    >>> import copse
    >>> copse.hdbscan([0, 1, 2, 20, 22, 24, 99], min_cluster_size=3).labels.tolist()
    [0, 0, 0, 1, 1, 1, -1]
    """


@_kernel
def normals() -> None:
    """Fits a plane to each point of a scanned surface and its neighbours.

    Gives `normals`, `eigenvalues` and `curvature`.

    >>> import copse
    >>> floor = [[0, 0, 2], [1, 0, 2], [0, 1, 2], [1, 1, 2]]
    >>> copse.normals(floor, k=3).normals[0] + 0
    array([0., 0., 1.])
    """


@_kernel
def outliers() -> None:
    """Marks the points that lie apart from their neighbours.

    Gives `scores`, and `outlier`, which is 1 or 0.

    >>> import copse
    >>> copse.outliers([0, 1, 2, 3, 40], k=2, method="lof").outlier.tolist()
    [0, 0, 0, 0, 1]
    """


@_kernel
def points() -> None:
    """Gives `points` as the kernels see them: generated, or converted from the sky.

    >>> import copse
    >>> copse.points([[90, 0, 7]], sky="distance").points + 0
    array([[0., 7., 0.]])
    >>> copse.points(generate="plummer:1000").points.shape
    (1000, 3)
    """
