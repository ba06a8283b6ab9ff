"""Runs that a test interferes with, and that must leave no process behind."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not come about in time"
        time.sleep(0.02)


def contents(folder):
    return {path.name: path.is_dir() or path.read_bytes() for path in folder.iterdir()}


class Watched:
    """A command in the background. Its descendants are known by a mark in their environment."""

    def __init__(self, scratch, *command, **variables):
        self._mark = f"COPSE_TEST_MARK={scratch}\0".encode()
        self._errors = scratch / "errors.txt"
        with self._errors.open("w") as errors:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=errors,
                stderr=errors,
                env={**os.environ, **variables, "COPSE_TEST_MARK": str(scratch)},
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.alive():
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        self.process.wait()

    def alive(self):
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if self._mark in (entry / "environ").read_bytes():
                    found.append(int(entry.name))
        return found

    def text(self):
        return self._errors.read_text()

    def status_within(self, seconds):
        try:
            status = self.process.wait(seconds)
        except subprocess.TimeoutExpired as error:
            raise AssertionError(f"it did not end, and has printed:\n{self.text()}") from error
        wait_until(lambda: not self.alive(), 5)
        return status
