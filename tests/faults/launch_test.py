"""How the `copse` command starts, alone and with --ranks, and how it ends."""

import os
import resource
import signal
import subprocess

import numpy as np
import pytest

from tests.support.command import COPSE, refusal, results, run, saved
from tests.support.processes import Watched, contents, wait_until

SMALL = ["knn", "--generate", "grid:27", "--k", "1"]
NO_MPI = {"OMPI_MCA_pml": "none_such", "MPIR_CVAR_CH4_NETMOD": "none_such"}


def environment(**variables):
    return {**os.environ, **variables}


@pytest.mark.parametrize("ranks", [[], ["--ranks", 1]])
def test_a_run_of_one_rank_starts_no_mpi(ranks):
    assert run(*SMALL, *ranks, env=environment(**NO_MPI)).returncode == 0


def test_ranks_that_cannot_start_are_reported():
    done = run(*SMALL, "--ranks", 2, env=environment(**NO_MPI))
    assert done.returncode == 1 and "before the ranks had started" in done.stderr
    assert "needs mpirun" in refusal(*SMALL, "--ranks", 2, env=environment(PATH="/none"))


@pytest.mark.parametrize(
    "command", [[COPSE, *SMALL, "--ranks", "2"], ["tests/faults/scenarios", "own-mpi"]]
)
def test_runs_share_no_session_folder_and_leave_none(tmp_path, command):
    # A file in the place of Open MPI's shared folder stands for another run that removes it.
    host = os.uname().nodename.split(".")[0]
    (tmp_path / f"ompi.{host}.{os.getuid()}").touch()
    earlier = contents(tmp_path)
    variables = environment(OMPI_MCA_orte_tmpdir_base=str(tmp_path))
    subprocess.run(command, env=variables, check=True, capture_output=True, timeout=60)
    assert contents(tmp_path) == earlier


@pytest.mark.parametrize("name", [":", "-am", "'a' \"b\" $c \\ *"])
def test_arguments_reach_the_ranks_untouched(tmp_path, name):
    saved(tmp_path / "points.npy", np.array([0, 1, 3])).rename(tmp_path / name)
    found = results(tmp_path, "knn", "--k", 1, "--input", name, "--ranks", 2, cwd=tmp_path)
    assert found["indices"].ravel().tolist() == [1, 0, 1]


@pytest.mark.parametrize("name", ["points.csv", "points.npy"])
@pytest.mark.parametrize("rows", [(1000, 600), (600, 1000)])
def test_ranks_that_see_files_of_different_sizes_refuse_them(tmp_path, name, rows):
    for count in rows:
        (tmp_path / str(count)).mkdir()
        save = np.save if name.endswith("npy") else np.savetxt
        save(tmp_path / str(count) / name, np.random.default_rng(1).random((count, 3)))
    first, second = (["-n", "1", "-wdir", str(tmp_path / str(count))] for count in rows)
    job = ["knn", "--k", "1", "--input", name]
    done = run(*job, launcher=["mpirun", *first, COPSE, *job, ":", *second])
    assert done.returncode == 2
    assert f"{name}: its size is not the same" in done.stderr


def test_tasks_that_are_each_a_world_of_one_are_refused():
    message = refusal(*SMALL, env=environment(PMI_RANK="0", PMI_SIZE="4", PMI_FD="-1"))
    assert "4 tasks" in message and "--mpi=pmix" in message


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("moment, status", [("writing", 130), ("summing", 0)])
def test_the_status_after_ctrl_c_says_whether_the_result_was_replaced(
    tmp_path, ranks, moment, status
):
    out = tmp_path / "out"
    assert run(*SMALL, "--output", out).returncode == 0
    earlier = contents(out)
    job = ["knn", "--generate", "grid:64", "--ranks", ranks, "--output", out]
    with Watched(tmp_path, "tests/faults/faulty_copse", 0, moment, "slow", *job) as watched:
        wait_until(lambda: "dawdling" in watched.text())
        watched.process.send_signal(signal.SIGINT)
        assert watched.status_within(10) == status
        assert watched.text().count("SIGINT") == 1
    assert (contents(out) == earlier) == (status != 0)
    assert np.load(out / "indices.npy").shape[0] == (64 if status == 0 else 27)


def test_threads_that_cannot_start_are_refused_before_the_work(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    if run("--version", preexec_fn=limit).returncode:
        pytest.skip("a sanitizer's build needs more address space")
    message = refusal(*SMALL, "--threads", 1024, "--output", tmp_path / "out", preexec_fn=limit)
    assert "of 1024 threads could be started" in message
    assert not (tmp_path / "out").exists()
    message = refusal("knn", "--generate", "uniform:1e8", "--threads", 1, preexec_fn=limit)
    assert "would take 2.3 GiB" in message and " MiB available" in message


def test_a_bad_timeout_variable_is_refused_once():
    assert "COPSE_TIMEOUT" in refusal(*SMALL, "--ranks", 2, env=environment(COPSE_TIMEOUT="soon"))


def test_a_tiny_timeout_does_not_hang():
    done = run(*SMALL, "--ranks", 2, "--timeout", "1e-5")
    assert done.returncode == 0 or "for 0.5 s" in done.stderr


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs a core to leave out")
def test_threads_that_share_a_core_draw_a_note():
    bound = ["mpirun", "-n", "1", "--bind-to", "hwthread"]
    assert "2 threads share 1 of" in run(*SMALL, "--threads", 2, launcher=bound).stderr
    assert run(*SMALL, "--threads", 2).stderr == ""
