"""A plugin of pytest that puts Copse's trees in the place of SciPy's."""

import scipy.spatial

import copse.spatial

scipy.spatial.KDTree = copse.spatial.KDTree
scipy.spatial.cKDTree = copse.spatial.cKDTree
