"""The clustering kernels against scikit-learn's."""

import numpy as np
from sklearn.cluster import DBSCAN

from tests.support.command import results


def test_dbscan_has_the_same_core_points_and_their_partition(tmp_path):
    sample = ["--generate", "clustered:20000:2"]
    points = results(tmp_path, "points", *sample)["points"]
    theirs = DBSCAN(eps=0.004, min_samples=8).fit(points)
    ours = results(tmp_path, "dbscan", *sample, "--eps", 0.004, "--min-samples", 8, "--ranks", 3)
    core = theirs.core_sample_indices_
    assert np.array_equal(np.flatnonzero(ours["core"]), core)
    assert np.array_equal(ours["labels"] < 0, theirs.labels_ < 0)
    matches = set(zip(ours["labels"][core], theirs.labels_[core]))
    assert len(matches) == ours["labels"].max() + 1 == theirs.labels_.max() + 1 > 50
