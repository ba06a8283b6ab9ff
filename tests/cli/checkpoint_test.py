"""`gravity --checkpoint-every` and `--resume`, against runs that were never broken."""

import contextlib
import os
import random
import resource
import shutil
import signal
import struct
import time
from pathlib import Path

import numpy as np
import pytest

from tests.support.command import COPSE, refusal, report_of, results, run, saved
from tests.support.processes import Watched, contents, wait_until

NAME = "checkpoint.copse"
STORED = Path("tests/cli/checkpoint_1")  # Written by the program, and never to be changed.
PHYSICS = {"--softening": 0.1, "--theta": 0, "--dt": 0.01}
BODIES = {"--input": STORED / "bodies.csv", "--weights": "mass", "--velocities": "vx,vy,vz"}
RESULTS = ["positions", "velocities", "accelerations", "potentials", "energy"]
HEADER = struct.Struct("<8s3q3d3Qq2Q")


def job(steps, *more, **changes):
    options = {**BODIES, **PHYSICS, **{f"--{name}": value for name, value in changes.items()}}
    words = [word for pair in options.items() if pair[1] is not None for word in pair]
    return ["gravity", *words, "--steps", steps, *more]


def resumable(out, steps, *more, every=2, **changes):
    return job(steps, "--checkpoint-every", every, "--resume", "--output", out, *more, **changes)


def succeed(*arguments):
    done = run(*arguments)
    assert done.returncode == 0, done.stderr
    return done


def digest(values):
    """As the manual gives it."""
    z = np.frombuffer(bytes(values), "<u8")
    z = z + np.arange(1, len(z) + 1, dtype="u8") * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return int((z ^ z >> np.uint64(31)).sum())


def step_of(out):
    """Of the checkpoint, which must be whole. 0 if there is none."""
    if not (out / NAME).exists():
        return 0
    data = (out / NAME).read_bytes()
    *_, step, of_values, of_header = HEADER.unpack_from(data)
    assert (of_values, of_header) == (digest(data[HEADER.size:]), digest(data[: HEADER.size - 8]))
    return step


def assert_as_unbroken(out, steps, **changes):
    unbroken = results(out.parent, *job(steps, **changes))
    assert len(unbroken["energy"]) == steps + 1
    for name in RESULTS:
        scale = np.abs(unbroken[name]).max()
        found = np.load(out / f"{name}.npy")
        np.testing.assert_allclose(found, unbroken[name], 0, 1e-11 * scale, err_msg=name)


@pytest.fixture
def out(tmp_path):
    """A folder with the stored checkpoint, which is at step 5."""
    (tmp_path / "out").mkdir()
    shutil.copyfile(STORED / NAME, tmp_path / "out" / NAME)
    return tmp_path / "out"


@pytest.mark.parametrize("ranks, steps", [(1, 5), (3, 8), (13, 6)])
def test_a_checkpoint_of_version_1_goes_on(out, ranks, steps):
    done = succeed(*resumable(out, steps, "--ranks", ranks))
    assert done.stderr.count(f"going on from step 5 of {steps}") == 1
    assert_as_unbroken(out, steps)
    assert step_of(out) == steps


def test_the_file_is_as_the_manual_says(tmp_path):
    succeed(*resumable(tmp_path, 3, "--ranks", 3))
    data = (tmp_path / NAME).read_bytes()
    table = np.loadtxt(BODIES["--input"], delimiter=",", skiprows=1)
    start = [digest(part.tobytes()) for part in np.split(table, [3, 6], axis=1)]
    assert HEADER.unpack_from(data)[:-2] == (b"COPSECKP", 1, 12, 3, 0.01, 0.1, 0, *start, 3)
    parts = [np.load(tmp_path / f"{name}.npy") for name in ["energy", "positions", "velocities"]]
    assert data[HEADER.size:] == b"".join(part.tobytes() for part in parts)
    assert step_of(tmp_path) == 3


def test_it_goes_on_from_the_stored_values(out):
    """A run from the start would give the same answers, unless the checkpoint is changed."""
    data = bytearray((out / NAME).read_bytes())
    values = np.frombuffer(data, offset=HEADER.size)
    values[:6] = range(6)
    values[6:42] += 100
    struct.pack_into("<Q", data, 88, digest(data[HEADER.size:]))
    struct.pack_into("<Q", data, 96, digest(data[:96]))
    (out / NAME).write_bytes(data)
    succeed(*job(7, "--resume", "--output", out))
    assert np.load(out / "energy.npy")[:6].tolist() == list(range(6))
    unbroken = results(out.parent, *job(7))["positions"]
    np.testing.assert_allclose(np.load(out / "positions.npy"), unbroken + 100, 1e-12)
    assert (out / NAME).read_bytes() == data


def test_starts_afresh_and_is_extended_on_other_ranks(tmp_path):
    out = tmp_path / "new/out"
    assert succeed(*resumable(out, 3, "--ranks", 2)).stderr.count("starts afresh") == 1
    assert "from step 3 of 10" in succeed(*resumable(out, 10, "--ranks", 3, every=4)).stderr
    assert "from step 10 of 10" in succeed(*resumable(out, 10)).stderr
    assert_as_unbroken(out, 10)
    assert set(contents(out)) == {NAME, "report.json", *report_of(out)["files"]}


def test_kills_leave_a_whole_checkpoint(tmp_path):
    """With a checkpoint for each step, most of the time goes on writing them."""
    out, chance = tmp_path / "out", random.Random(1)
    points = saved(tmp_path / "a.npy", np.random.default_rng(1).random((300, 3)))
    slow = {"input": points, "weights": None, "velocities": None, "dt": 1e-6}
    step = 0
    for ranks in [1, 3, 1, 2, 1, 1, 4, 1]:
        line = resumable(out, 10**6, "--ranks", ranks, every=1, **slow)
        with Watched(tmp_path, COPSE, *line) as running:
            wait_until(lambda: step_of(out) > step)
            time.sleep(chance.uniform(0, 0.02))
            for process in running.alive():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
            assert running.status_within(10) != 0
            assert (f"from step {step} of" if step else "afresh") in running.text()
        step = step_of(out)
    succeed(*resumable(out, step + 3, "--ranks", 2, **slow))
    assert_as_unbroken(out, step + 3, **slow)
    assert not [name for name in contents(out) if name.startswith(".")]


@pytest.mark.parametrize("ranks", [1, 2])
def test_sigterm_keeps_the_checkpoint_and_says_so(tmp_path, ranks):
    out = tmp_path / "out"
    with Watched(tmp_path, COPSE, *resumable(out, 10**6, "--ranks", ranks, every=7)) as running:
        wait_until(lambda: step_of(out) > 0)
        running.process.send_signal(signal.SIGTERM)
        assert running.status_within(10) != 0
        assert "but for a new checkpoint" in running.text()
    assert step_of(out) % 7 == 0 and set(contents(out)) == {NAME}


def test_a_disk_that_fills_leaves_the_last_whole_checkpoint(out):
    room = (out / NAME).stat().st_size + 2 * 8  # For the energies of two more steps.
    done = run(
        *resumable(out, 20, every=1),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode == 1 and "File too large" in done.stderr
    assert step_of(out) == 7 and set(contents(out)) == {NAME}
    succeed(*resumable(out, 20))
    assert_as_unbroken(out, 20)


def refusal_that_spoils_nothing(out, line):
    before = contents(out)
    message = refusal(*line)
    assert contents(out) == before and message.startswith(f"copse: {out / NAME}")
    return message


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"dt": 0.02, "ranks": 3}, "with --dt 0.01, not 0.02."),
        ({"theta": None, "tolerance": 0.01}, "--theta 0, not --tolerance 0.01."),
        ({"softening": None, "theta": 0.3}, "--softening 0.1, not 0, and --theta 0, not 0.3."),
        ({"weights": None}, "with other masses."),
        ({"velocities": None}, "with other velocities at the start."),
        ({"columns": "y,x,z", "ranks": 2}, "with other points at the start."),
        ({"columns": "x,y"}, "with 12 points in 3-D, not 12 in 2-D."),
    ],
)
def test_another_run_is_refused_with_the_cause(out, changes, cause):
    assert cause in refusal_that_spoils_nothing(out, resumable(out, 9, **changes))


def test_the_steps_cannot_be_lowered_past_it(out):
    assert "at step 5, beyond --steps 4" in refusal_that_spoils_nothing(out, resumable(out, 4))


def flipped(at):
    return lambda data: data[:at] + bytes([data[at] ^ 2]) + data[at + 1:]


@pytest.mark.parametrize(
    "spoil, ranks, cause",
    [
        (lambda data: b"", 1, "cut short"),
        (lambda data: data[:50], 1, "cut short"),
        (lambda data: data[:-8], 2, "cut short, with 720 bytes in place of 728"),
        (lambda data: data + b"\n", 1, "too long"),
        (lambda data: b"my notes", 1, "no checkpoint of Copse"),
        (flipped(8), 1, "version 3, and this Copse reads only up to version 1"),
        (flipped(32), 1, "its header does not match"),
        (flipped(110), 1, "its values do not match"),
        (flipped(300), 1, "its values do not match"),
        (lambda data: data[:-24] + bytes(24), 3, "its values do not match"),
        (lambda data: data[:-16] + data[-8:] + data[-16:-8], 1, "its values do not match"),
    ],
)
def test_a_damaged_or_later_file_is_refused(out, spoil, ranks, cause):
    (out / NAME).write_bytes(spoil((out / NAME).read_bytes()))
    assert cause in refusal_that_spoils_nothing(out, resumable(out, 9, "--ranks", ranks))


def test_no_run_without_resume_destroys_it(out):
    line = job(9, "--checkpoint-every", 2, "--output", out)
    assert "give --resume" in refusal_that_spoils_nothing(out, line)
    succeed(*resumable(out, 6))
    kept = (out / NAME).read_bytes()
    for other in [job(2, dt=0.5), ["knn", "--generate", "grid:27"]]:
        succeed(*other, "--output", out)
        assert (out / NAME).read_bytes() == kept


def test_a_batch_resumes_its_jobs_and_then_skips_them(out):
    jobs = out.parent / "jobs.txt"

    def batch(steps, every, *more):
        lines = [
            job(steps, "--checkpoint-every", every, "--output", out),
            job(0, "--output", out.parent / "still"),
        ]
        jobs.write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
        return run("batch", jobs, *more)

    assert "give --resume" in batch(8, 2).stderr and step_of(out) == 5
    assert "from step 5 of 8" in batch(8, 2, "--resume", "--ranks", 3).stderr
    assert "0 done, 0 failed, 2 skipped" in batch(8, 3, "--resume").stdout
    shutil.rmtree(out.parent / "still")
    assert "2 done, 0 failed" in batch(11, 2, "--resume", "--ranks", 3).stdout
    assert_as_unbroken(out, 11)


@pytest.mark.parametrize(
    "line, cause",
    [
        ("gravity --steps 2 --resume", "--resume needs --output"),
        ("gravity --checkpoint-every 2 --output OUT", "--checkpoint-every needs --steps"),
        ("gravity --steps 2 --checkpoint-every 0 --output OUT", "must be from 1"),
        ("scale --output OUT -- gravity --steps 2 --checkpoint-every 1", "of an experiment"),
        ("simulate --output OUT -- gravity --steps 2 --resume", "of an experiment"),
    ],
)
def test_bad_usage(tmp_path, line, cause):
    assert cause in refusal(*line.replace("OUT", str(tmp_path)).split())
