"""Normals and outliers."""

from collections.abc import Iterator

from bench import agreement
from bench.comparison import Comparison
from bench.contenders import Peers, copse
from bench.data import Data


def comparisons(data: Data, peers: Peers) -> Iterator[Comparison]:
    for name, radius in [("laser scan", 3.0001), ("terrain", 0.003)]:
        for job, module, function, argument, agree, target in [
            ("normals --k", "open3d", "open3d_nearest_normals", 20, agreement.same_normals, 3),
            ("normals --radius", "open3d", "open3d_radius_normals", radius,
             agreement.same_normals, 3),
            ("outliers --k", "open3d", "open3d_outliers", 12, agreement.same_outliers, 3),
            ("outliers --method lof --k", "sklearn", "sklearn_outlier_factor", 20,
             agreement.same_outliers, 10),
        ]:
            yield Comparison(
                f"scans: {job} {argument}, {name}",
                copse(*job.split(), argument, "--input", data[name]),
                [peers.python(module, function, data[name], argument)],
                agree,
                target,
            )
