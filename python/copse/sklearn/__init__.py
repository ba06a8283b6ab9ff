"""Six of scikit-learn's estimators, on Copse's engine. Change the import, and keep the rest.

>>> from copse.sklearn import DBSCAN
>>> DBSCAN(eps=1, min_samples=2).fit_predict([[0], [1], [5], [6], [20]]).tolist()
[0, 0, 1, 1, -1]

scikit-learn's documentation applies. A value that Copse cannot honour is a ValueError from `fit`.
"""

from ._cluster import DBSCAN, HDBSCAN
from ._density import KernelDensity
from ._neighbors import KNeighborsTransformer, LocalOutlierFactor, NearestNeighbors

__all__ = [
    "DBSCAN",
    "HDBSCAN",
    "KernelDensity",
    "KNeighborsTransformer",
    "LocalOutlierFactor",
    "NearestNeighbors",
]
