"""The plane in which points are drawn, and how much of it is shown."""

from typing import Any

import numpy as np

from .folder import Array, Folder


class Projection:
    """Up to three columns are seen from above, and more along their principal components.

    `rows` are a sample of the valid ones. A few points far from the rest decide nothing.
    """

    def __init__(self, points: Array, rows: Array, folder: Folder) -> None:
        self.points = points
        self._rows = rows
        self._middle = np.zeros(points.shape[1])
        self._axes = np.eye(points.shape[1], 2)
        self.along = "along the first two axes"
        self._names = [folder.with_unit(name) for name in "xy"]
        if folder.options.get("sphere"):
            self._names = ["longitude", "latitude"]
        elif points.shape[1] == 1:
            self._names[1] = "row"
        elif points.shape[1] > 3:
            self._find_components(bool(folder.options.get("standardize")))

    def _find_components(self, standardizes: bool) -> None:
        sample = np.array(self.points[self._rows[:: len(self._rows) // 5000 + 1]], float)
        scales = sample.std(axis=0) if standardizes else np.ones(sample.shape[1])
        scales[scales == 0] = 1
        sample = np.clip(sample, *np.percentile(sample, [1, 99], axis=0))
        self._middle = sample.mean(axis=0)
        found = np.linalg.svd((sample - self._middle) / scales, full_matrices=False)[2][:2]
        self._axes[:, : len(found)] = (found / scales).T
        self._names = ["first principal component", "second principal component"]
        self.along = f"along the first two principal components of {sample.shape[1]} columns"

    def of(self, rows: Array) -> Array:
        if self.points.shape[1] == 1:
            return np.column_stack([self.points[rows], rows])
        return np.asarray((self.points[rows] - self._middle) @ self._axes)

    def frame(self, axes: Any) -> str:
        """Sets the axes, once all is drawn. Returns a sentence on any points left outside."""
        axes.set(xlabel=self._names[0], ylabel=self._names[1])
        places = self.of(self._rows)
        low, high = np.percentile(places, [1, 99], axis=0)
        reach = np.where(high > low, high - low, np.inf)
        inside = ((places >= low - reach) & (places <= high + reach)).all(axis=1)
        if not inside.all():
            axes.ignore_existing_data_limits = True
            axes.update_datalim(places[inside])
            axes.autoscale_view()
        extents = np.ptp(places[inside], axis=0)
        if self.points.shape[1] > 1 and extents.max() <= 30 * extents.min():
            axes.set_aspect("equal", adjustable="datalim")
        far = np.count_nonzero(~inside)
        return f" The frame is fitted to all but {far}, which lie far from the rest." * bool(far)
