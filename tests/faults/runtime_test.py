"""The runtime, in a user's own program."""

import re

import pytest

from tests.support.processes import Watched


def outcome(scratch, scenario, **variables):
    command = ["mpirun", "-n", 3, "tests/faults/scenarios", scenario]
    with Watched(scratch, *command, **variables) as job:
        return job.status_within(15), job.text()


def test_a_deadlock_is_named_after_warnings(tmp_path):
    status, text = outcome(tmp_path, "deadlock")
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


def test_two_contexts_in_a_program_that_owns_mpi_and_outlive_it(tmp_path):
    status, text = outcome(tmp_path, "outlive")
    assert status == 0, text
    assert (text.count("sum 1500\n"), text.count("sum 500\n")) == (1, 3)
    assert text.count("MPI has been finalized") == 3


def test_too_low_a_thread_level_says_what_is_needed(tmp_path):
    status, text = outcome(tmp_path, "single-thread")
    assert status != 0 and "MPI_THREAD_SERIALIZED" in text
