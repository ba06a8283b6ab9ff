"""The runtime, in a user's own program."""

import re
import subprocess

import pytest

from tests.support.processes import Watched

SENDS = [{}, {"COPSE_SYNCHRONOUS_SENDS": "1"}]


def outcome(scratch, scenario, **variables):
    command = ["mpirun", "-n", 3, "tests/faults/scenarios", scenario]
    with Watched(scratch, *command, **variables) as job:
        return job.status_within(15), job.text()


@pytest.mark.parametrize("scenario", ["deadlock", "deadlock-with-chores"])
def test_a_deadlock_is_named_after_warnings(tmp_path, scenario):
    status, text = outcome(tmp_path, scenario)
    assert status != 0
    assert "has waited 0.5 s in a receive for rank 1, on tag 'halo'" in text
    assert re.search(
        r"no progress.*in a receive for rank \d, on tag 'halo'.*1 from rank \d on tag 'other'", text
    )


@pytest.mark.parametrize("scenario", ["slow-grain", "frozen-in-pause", "long-while-waiting"])
def test_a_healthy_run_finishes(tmp_path, scenario):
    status, text = outcome(tmp_path, scenario)
    assert status == 0, text


def test_a_rank_in_its_own_code_only_draws_warnings_at_doubling_intervals(tmp_path):
    status, text = outcome(tmp_path, "late")
    assert status == 0
    assert re.findall(r"rank 0 has waited (\S+) s in barrier for rank 1", text) == ["0.5", "1", "2"]


def test_a_debugger_can_turn_the_timeout_off(tmp_path):
    status, text = outcome(tmp_path, "frozen")
    assert status != 0 and "has been silent for 1 s" in text
    assert outcome(tmp_path, "frozen", COPSE_TIMEOUT="0") == (0, "")


def test_a_message_left_over_is_reported_at_the_end(tmp_path):
    assert "rank 1 ends with messages unreceived: 1 from rank 0" in outcome(tmp_path, "stray")[1]


def test_an_abort_ends_all_ranks_with_its_status(tmp_path):
    status, text = outcome(tmp_path, "abort")
    assert status == 7 and "rank 1 ends the job: the mesh is inside out" in text


@pytest.mark.parametrize("sends", SENDS)
def test_two_contexts_in_a_program_that_owns_mpi_and_outlive_it(tmp_path, sends):
    status, text = outcome(tmp_path, "outlive", **sends)
    assert status == 0, text
    assert (text.count("sum 1500\n"), text.count("sum 500\n")) == (1, 3)
    assert text.count("MPI has been finalized") == 3


def test_too_low_a_thread_level_says_what_is_needed(tmp_path):
    status, text = outcome(tmp_path, "single-thread")
    assert status != 0 and "MPI_THREAD_SERIALIZED" in text


@pytest.mark.parametrize("sends", SENDS)
def test_a_rank_leaves_copse_though_its_neighbour_has_left(tmp_path, sends):
    assert outcome(tmp_path, "own-mpi", **sends) == (0, "")


@pytest.mark.parametrize("sends", SENDS)
def test_callbacks_and_jobs_have_mpi_to_themselves_at_the_serialized_level(tmp_path, sends):
    status, text = outcome(tmp_path, "mpi-inside-copse", **sends)
    assert status == 0, text
    assert text.count("sum 1500\n") == 1
    assert re.findall(r"(\d+) overlaps", text) == ["0"] * 3


def test_an_open_mpi_that_gives_ucx_one_thread_draws_a_warning(tmp_path):
    about = subprocess.run("ompi_info", shell=True, capture_output=True, text=True).stdout
    if not re.search(r"pml: ucx .*Component v4\.(0\.\d+|1\.[0-6])\)", about):
        pytest.skip("this MPI does not have the fault")
    ucx = {f"OMPI_MCA_pml{name}": "any" for name in ["_ucx_tls", "_ucx_devices"]}
    ucx.update(OMPI_MCA_pml="ucx", UCX_TLS="self,sm")
    status, text = outcome(tmp_path, "mpi-inside-copse", **ucx)
    assert status == 0 and text.count("start MPI with MPI_THREAD_MULTIPLE") == 1
    assert "UCX safe" not in outcome(tmp_path, "own-mpi", **ucx)[1]


def test_no_thread_is_detached_at_exit_which_can_crash(tmp_path):
    assert outcome(tmp_path, "many-threads") == (0, "")
