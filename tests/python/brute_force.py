"""`copse.over` again, with NumPy's own arithmetic on every pair."""

from types import SimpleNamespace

import numpy as np
from scipy.sparse.csgraph import connected_components


class Points:
    def __init__(self, points, box=None, columns=None):
        self.points, self.box, self.columns = points, box, columns or {}


class Distance(float):
    def squared(self):
        return self * self


class Side:
    def __init__(self, tree, row):
        self.tree, self.row = tree, row

    def id(self):
        return self.row

    def __getitem__(self, key):
        if isinstance(key, str):
            return self.tree.columns[key][self.row]
        return self.tree.points[self.row, key]


def pair_of(queries, i, references, j):
    offset = references.points[j] - queries.points[i]
    if references.box:
        offset -= references.box * np.round(offset / references.box)
    return SimpleNamespace(
        query=Side(queries, i),
        reference=Side(references, j),
        distance=Distance(np.sqrt(offset @ offset)),
        offset=lambda axis=slice(None): offset[axis],
    )


def over(queries, references=None, self_pairs=False):
    references = references or queries
    rows = [
        {
            j: pair_of(queries, i, references, j)
            for j in range(len(references.points))
            if i != j or self_pairs or queries is not references
        }
        for i in range(len(queries.points))
    ]
    return AllPairs(rows, queries is references)


class AllPairs:
    def __init__(self, rows, is_one_set):
        self.rows, self.is_one_set = rows, is_one_set

    def where(self, condition):
        rows = [{j: pair for j, pair in row.items() if condition(pair)} for row in self.rows]
        return AllPairs(rows, self.is_one_set)

    def count(self):
        return np.array([len(row) for row in self.rows])

    def sum(self, value, tolerance=0):
        return np.array([np.sum([value(p) for p in row.values()], axis=0) for row in self.rows])

    def link(self):
        linked = [[j in row for j in range(len(self.rows))] for row in self.rows]
        groups = connected_components(np.array(linked), directed=False)[1]
        return np.unique(groups, return_index=True)[1][groups]

    def smallest(self, k, key, sign=1):
        empty = [(np.inf, -1)] * k
        ordered = [sorted((sign * key(p), j) for j, p in row.items()) for row in self.rows]
        best = [(row + empty)[:k] for row in ordered]
        keys, indices = np.moveaxis(np.array(best), 2, 0)
        return SimpleNamespace(indices=indices.astype(int), distances=sign * keys)

    def largest(self, k, key):
        return self.smallest(k, key, -1)

    def histogram(self, *axes, weight):
        pairs = [
            pair
            for i, row in enumerate(self.rows)
            for j, pair in row.items()
            if i < j or not self.is_one_set
        ]
        values = np.array([[axis.value(pair) for axis in axes] for pair in pairs])
        edges = [axis.edges for axis in axes]
        return SimpleNamespace(
            counts=np.histogramdd(values, edges)[0].astype(int),
            weighted=np.histogramdd(values, edges, weights=list(map(weight, pairs)))[0],
        )
