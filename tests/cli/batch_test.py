import json
import re

import numpy as np
import pytest

from tests.support.command import report_of, run, saved

JOBS = [
    "pairs --generate clustered:150000 --bins log:0.001:0.03:8",
    "knn --generate uniform:300 --priority low",
    "emst --generate clustered:20000",
    "hdbscan --generate clustered:2000 --format csv",
    "range --generate clustered:20000",
]


def batch(folder, text, *options):
    (folder / "jobs.txt").write_bytes(text.encode())
    return run("batch", "jobs.txt", *options, cwd=folder)


def files_of(folder):
    return {name: (folder / name).read_bytes() for name in report_of(folder)["files"]}


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    for number, job in enumerate(JOBS):
        run(*job.split(" --priority")[0].split(), "--output", folder / str(number))
    return [files_of(folder / str(number)) for number in range(len(JOBS))]


@pytest.mark.parametrize(
    "options",
    ["", "--ranks 2", "--ranks 7", "--ranks 4 --group-size 2", "--ranks 3 --fixed-groups"],
)
def test_each_job_gives_the_bytes_that_it_gives_alone(tmp_path, alone, options):
    text = "".join(f"{job} --output {number}\n" for number, job in enumerate(JOBS))
    done = batch(tmp_path, text, "--trace", "trace.json", *options.split())
    assert done.returncode == 0, done.stderr
    assert [files_of(tmp_path / str(number)) for number in range(len(JOBS))] == alone
    assert done.stdout.splitlines()[-1].startswith("5 done, 0 failed, 0 skipped")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    moves = sum(event["name"] == "move" for event in events)
    assert moves == done.stderr.count("moved from line")
    assert moves == 0 or "fixed" not in options


def test_two_hundred_jobs_on_four_ranks(tmp_path):
    text = "".join(f"knn --generate grid:{20 + n} --output out/{n}\n" for n in range(200))
    assert batch(tmp_path, text, "--ranks", 4).returncode == 0
    assert [report_of(tmp_path / f"out/{n}")["points"] - 20 for n in range(200)] == [*range(200)]


def test_a_file_may_be_typed_as_for_a_shell(tmp_path):
    saved(tmp_path / "my $points.npy", np.array([2, 2, 9]))
    text = (
        "\ufeff# A study\r\n\r\n  copse KNN\t--input 'my $points.npy' \\\r\n"
        '  --k=1 --output "a #b"  # first\r\npoints --input my\\ $points.npy --output c#'
    )
    assert batch(tmp_path, text).returncode == 0
    assert np.load(tmp_path / "a #b/indices.npy").tolist() == [[1], [0], [0]]
    assert report_of(tmp_path / "c#")["points"] == 3


def test_the_whole_file_is_checked_before_any_job_starts(tmp_path):
    lines = {
        "points --output a": None,
        "kmn": "Did you mean 'knn'",
        "knn --k 0": "--k must be",
        "knn --ranks 2": "is for the whole batch",
        "knn --output ./a/": "line 1 writes in",
        "knn --k 1 --input a/points.npy": "which line 1 writes",
        "knn --output 'b": "quote is not closed",
        "knn --priority urgent": "high or low",
    }
    done = batch(tmp_path, "\n".join(lines), "--ranks", 2)
    assert done.returncode == 2 and not (tmp_path / "a").exists()
    for number, (message, cause) in enumerate(zip(done.stderr.splitlines(), [*lines.values()][1:])):
        assert f"jobs.txt: line {number + 2}: " in message and cause in message
    assert done.stderr.count("\n") == len(lines) - 1


def test_a_failed_job_is_reported_and_resume_runs_only_what_is_not_current(tmp_path):
    def lines_run(k=1):
        text = "".join(f"knn --k {k if n == 1 else 1} --input {n}.npy --output o{n}\n" for n in ids)
        done = batch(tmp_path, text, "--resume", "--ranks", 2)
        return done, [int(line) for line in re.findall(r"^ +(\d+) knn", done.stdout, re.M)]

    ids = [1, 2, 3, 4]
    for n in [1, 3, 4]:
        saved(tmp_path / f"{n}.npy", np.arange(9))
    done, ran = lines_run()
    assert done.returncode == 2 and ran == ids
    assert "line 2: 2.npy: No such file" in done.stderr and "3 done, 1 failed" in done.stdout
    saved(tmp_path / "2.npy", np.arange(9))
    assert lines_run()[1] == [2]
    done, ran = lines_run()
    assert done.returncode == 0 and ran == [] and "4 skipped" in done.stdout
    saved(tmp_path / "3.npy", np.arange(9) * 2)
    (tmp_path / "o4/indices.npy").write_bytes(b"cut")
    assert lines_run(k=2)[1] == [1, 3, 4]
