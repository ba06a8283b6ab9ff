"""The simulator's counts of messages and bytes, against those of real ranks."""

import pytest

from tests.support.command import run, scaling_of

COUNTS = ["build_messages", "build_bytes", "compute_messages", "compute_bytes"]


# Who steals what depends on who gets a core, so the scheduler is the static one.
@pytest.mark.parametrize(
    "kernel", ["knn --k 10", "knn --k 10 --row-order any", "pairs --bins log:0.001:0.01:5"]
)
def test_counts_are_within_a_tenth_in_each_phase(tmp_path, kernel):
    def rows(command):
        options = "--ranks 4,16,64 --scheduler static --repeat 1 --warm-up 0 --output"
        job = f"{kernel} --generate clustered:1e6"
        done = run(command, *options.split(), tmp_path / command, "--", *job.split())
        assert done.returncode == 0, done.stderr
        return {
            (row["ranks"], count): row[count]
            for row in scaling_of(tmp_path / command)
            for count in COUNTS
        }

    assert rows("simulate") == pytest.approx(rows("scale"), rel=0.1)
