"""Ranks on separate hosts, over TCP."""

import subprocess

import numpy as np
import pytest

from tests.support.command import COPSE, results
from tests.support.processes import Watched, wait_until
from tools.hosts import Hosts, ip

# Each with the relative tolerance of its doubles: 0 for the same bytes.
JOBS = {
    "knn --k 5": 0,
    "range --radius 0.01": 0,
    "pairs --bins lin:0:0.1:5 --box 1": 0,
    "kde --bandwidth 0.01 --tolerance 0": 1e-11,
    "gravity --theta 0": 1e-8,
    "fof --link-length 0.01": 1e-12,
    "dbscan --eps 0.02 --min-samples 5": 0,
    "emst": 0,
    "hdbscan --min-cluster-size 8": 0,
}


@pytest.fixture
def hosts():
    if subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("making network namespaces needs root")
    with Hosts(3) as made:
        yield made


def test_every_kernel_gives_the_answer_of_one_rank(tmp_path, hosts):
    for job, tolerance in JOBS.items():
        words = [*job.split(), "--generate", "clustered:8000", "--threads", 1]
        alone = results(tmp_path, *words)
        apart = results(tmp_path, *words, launcher=hosts.launcher())
        assert [rank["bytes_fetched"] > 0 for rank in apart.pop("report")["ranks"]] == [True] * 3
        for name, values in apart.items():
            if tolerance == 0 or values.dtype == np.int64:
                assert values.tobytes() == alone[name].tobytes(), job
            else:
                assert np.allclose(values, alone[name], rtol=tolerance, atol=tolerance), job


def test_a_cut_link_ends_the_job_with_the_watchdogs_message(tmp_path, hosts):
    out = tmp_path / "out"
    # The ranks end by themselves, but mpirun stays until TCP gives up on its lost daemon.
    for host in range(3):
        give_up = "echo 4 > /proc/sys/net/ipv4/tcp_retries2"
        ip("netns", "exec", hosts.namespace(host), "sh", "-c", give_up)
    endless = "kde --generate uniform:2e6 --bandwidth 1 --tolerance 0 --threads 1 --timeout 2"
    with Watched(tmp_path, *hosts.launcher(), COPSE, *endless.split(), "--output", out) as job:
        wait_until(out.exists)
        hosts.cut(2)
        wait_until(lambda: "rank 2 has been silent for 2 s" in job.text(), 6)
        wait_until(lambda: not any(line.startswith(COPSE) for line in commands(job.alive())), 6)
        assert job.process.wait(30) != 0
    assert not out.exists()


def commands(processes):
    for process in processes:
        try:
            with open(f"/proc/{process}/cmdline", errors="replace") as file:
                yield file.read()
        except OSError:
            continue
