"""Dual-tree algorithms on points, for one machine or many ranks.

>>> import copse
>>> copse.knn([[0, 0], [0, 1], [3, 1]], k=1).indices.tolist()
[[1], [0], [1]]

Each kernel is a function. `Tree` keeps points for many calls, and `over` runs a formula of your
own. `copse.spatial` and `copse.sklearn` stand in for SciPy's and scikit-learn's classes.
"""

from ._formula import Formula as Formula
from ._formula import FormulaError as FormulaError
from ._kernels import dbscan as dbscan
from ._kernels import emst as emst
from ._kernels import fof as fof
from ._kernels import gravity as gravity
from ._kernels import hdbscan as hdbscan
from ._kernels import kde as kde
from ._kernels import knn as knn
from ._kernels import normals as normals
from ._kernels import outliers as outliers
from ._kernels import pairs as pairs
from ._kernels import points as points
from ._kernels import range as range  # noqa: F401
from ._kernels import triples as triples
from ._loading import core as _core
from ._over import Axis as Axis
from ._over import PairSet as PairSet
from ._over import over as over
from ._pair import Pair as Pair
from ._result import Result as Result
from ._tree import Tree as Tree

__version__: str = _core.version

#: The widest vectors that are in use, such as "AVX-512".
instruction_set: str = _core.instruction_set

# `range` is left out, as `import *` would hide Python's own.
__all__ = [
    "Axis",
    "Formula",
    "FormulaError",
    "Pair",
    "PairSet",
    "Result",
    "Tree",
    "dbscan",
    "emst",
    "fof",
    "gravity",
    "hdbscan",
    "kde",
    "knn",
    "normals",
    "outliers",
    "over",
    "pairs",
    "points",
    "triples",
]
