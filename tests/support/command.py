"""Runs the built `copse` program, as a user would."""

import csv
import itertools
import json
import re
import subprocess
from pathlib import Path

import numpy as np

COPSE = str(Path("copse").resolve())
_folders = itertools.count()

# That launcher has no setting that silences this and keeps the exit status.
OPEN_MPI_5_NOTICE = re.compile(
    r"-+\nprterun detected that one or more (.*\n){4} +Exit code: +2\n-+\n"
)


def run(*arguments, launcher=(), program=COPSE, **options):
    command = [*launcher, program, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=120, **options
    )


def report_of(folder):
    return json.loads((folder / "report.json").read_text())


def scaling_of(folder):
    """The rows of scaling.csv, with their numbers and truth values."""
    with (folder / "scaling.csv").open() as file:
        return [
            {key: text if key == "scheduler" else json.loads(text or "null") for key, text in row}
            for row in map(dict.items, csv.DictReader(file))
        ]


def results(scratch, *arguments, **options):
    """The arrays that a successful run wrote, by name, and its "report"."""
    folder = scratch / f"out{next(_folders)}"
    done = run(*arguments, "--output", folder, **options)
    assert done.returncode == 0, done.stderr
    report = report_of(folder)
    arrays = {Path(name).stem: np.load(folder / name) for name in report["files"]}
    return {**arrays, "report": report}


def refusal(*arguments, **options):
    """The one line with which a run was refused."""
    done = run(*arguments, **options)
    assert done.returncode == 2, done.stdout + done.stderr
    assert done.stdout == ""
    message = OPEN_MPI_5_NOTICE.sub("", done.stderr)
    assert message.count("\n") == 1, done.stderr
    return message


def saved(path, array):
    np.save(path, array)
    return path
