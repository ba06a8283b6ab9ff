import os
from pathlib import Path

import numpy as np
import pytest

from tests.support.command import refusal, results, run, saved

SUBCOMMANDS = "knn range pairs triples kde gravity fof dbscan emst hdbscan points"
SUBCOMMANDS += " normals outliers scale simulate batch"


@pytest.mark.parametrize(
    "line, cause",
    [
        ("", "name a command"),
        ("kmn", "Did you mean 'knn'?"),
        ("knn --max-distnce 2", "Did you mean '--max-distance'?"),
        ("knn -k 2", "Did you mean '--k'?"),
        ("knn points.npy", "goes after --input"),
        ("knn --k", "--k"),
        ("knn --k --threads 2", "--k needs a value"),
        ("knn --k 1.5", "whole number"),
        ("knn --k -1", "--k must be from 1"),
        ("knn --k 1 --k 2", "more than once"),
        ("knn --max-distance nan", "takes a number"),
        ("knn --input a.npy", "knn needs --k"),
        ("knn --input missing.npy --k 1", "missing.npy: No such file"),
        ("knn --input missing.npy --k 1 --ranks 3", "missing.npy: No such file"),
        ("knn --input none*.npy --k 1", "no file matches"),
        ("knn --input . --k 1", "a folder"),
        ("knn --input a.npy --generate grid:5 --k 1", "not both"),
        ("knn --generate unifrm:5", "Did you mean 'uniform'?"),
        ("knn --generate uniform", "KIND:N"),
        ("knn --generate uniform:1e14", "GiB"),
        ("knn --generate uniform:2e6 --k 1e6", "the results would take"),
        ("knn --generate uniform:5:5000", "1 to 4096 dimensions"),
        ("pairs --bins 0.1,0.2", "--bins takes log:LO:HI:N"),
        ("knn --box 1,1", "2 sides"),
        ("knn --box one", "--box takes"),
        ("knn --box 1 --sphere", "not both"),
        ("knn --weights w", "knn cannot honour --weights"),
        ("knn --scheduler centriod", "Did you mean 'centroid'?"),
        ("knn --format xml", "npy or csv"),
        ("knn --ranks 0", "--ranks must be"),
        ("knn --timeout -1", "0 or more"),
    ],
)
def test_bad_usage_gets_one_clear_message(line, cause):
    assert cause in refusal(*line.split())


@pytest.mark.parametrize("subcommand", ["", *SUBCOMMANDS.split()])
def test_help_fits_a_screen_and_ends_with_an_example(subcommand):
    lines = run(*subcommand.split(), "--help").stdout.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    assert lines[-1].startswith(f"  copse {subcommand}")


def test_version_names_the_mpi_and_the_instruction_set():
    heads = [line.split()[0] for line in run("--version").stdout.splitlines()]
    assert heads == ["copse", "MPI:", "instruction", "optional"]


def test_runs_under_a_launcher_but_starts_no_ranks_there(tmp_path):
    mpirun = ["mpirun", "-n", "3"]
    report = results(tmp_path, "knn", "--generate", "uniform:500", launcher=mpirun)["report"]
    assert len(report["ranks"]) == 3
    done = run("knn", "--ranks", 2, launcher=mpirun)
    assert done.returncode == 2
    assert done.stderr.count("leave it out under mpirun") == 1


def test_an_example_target_starts_where_the_user_stands(tmp_path):
    saved(tmp_path / "a.npy", np.array([2, 2, 9]))
    done = run(
        *"--input a.npy --k 1 --ranks 2 --output out --format csv".split(),
        program=str(Path("examples/knn").resolve()),
        env={**os.environ, "BUILD_WORKING_DIRECTORY": str(tmp_path)},
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out/indices.csv").read_text() == "indices_0\n1\n0\n0\n"


def test_points_outside_the_box_are_counted(tmp_path):
    points = saved(tmp_path / "a.npy", np.array([[-1, 0], [5, 99], [10, -3], [11, 0]]))
    job = ["knn", "--input", points, "--k", 1, "--ranks", 2, "--box"]
    wrapped, inside = run(*job, "10,0"), run("knn", "--generate", "uniform:99", "--box", 1)
    assert "2 of 4 points lie outside the box" in wrapped.stdout + wrapped.stderr
    assert inside.returncode == 0 and "outside" not in inside.stdout + inside.stderr


@pytest.mark.parametrize(
    "text, options, note",
    [
        ("lat,lng\n1,2\n", "--sphere --columns lat,lng", "which look swapped"),
        ("lat,lng\n1,2\n", "--sphere --columns lng,lat", None),
        ("RA,DEC,Z\n1,2,0.1\n", "--columns ra,dec,z", "were taken as Cartesian"),
        ("ra (rad),dec (rad)\n1,1\n", "--sphere", "has the unit 'rad'"),
        ("x,y,z,red\n1,2,3,4\n", "--columns 0,1,2,3", "'red' was taken as a coordinate"),
        ("1.5 2 3 200 0 17\n4 5 6.5 9 255 3\n", "", "intensity, colour or normals"),
        ("15.5 2 3 0.25\n4 5 6.5 0.5\n", "", "give --columns 0,1,2"),
        ("1.5 2 3 200\n4 5 6.5 9\n", "--columns 0,1,2,3", None),
        ("1.5 2 3 4\n4 5 6.5 9.5\n", "", None),
    ],
)
def test_coordinates_that_look_misread_get_one_note(tmp_path, text, options, note):
    for piece in "ab":
        (tmp_path / piece).write_text(text)
    done = run("points", "--input", tmp_path / "?", "--ranks", 2, *options.split())
    assert done.returncode == 0
    assert done.stderr.count("\n") == done.stderr.count(note) == 1 if note else done.stderr == ""


@pytest.mark.parametrize(
    "words, advice",
    [
        ("--query", "with --query-columns"),
        ("--columns x,y --query", "with --query-columns"),
        ("--randoms", "with --randoms-columns"),
        ("--weights-file", "with --weights."),
    ],
)
def test_advice_names_the_option_for_that_file(tmp_path, words, advice):
    (tmp_path / "a").write_text("x,y\n1,2\n")
    (tmp_path / "b").write_text("p,q\n1,2\n")
    job = ["pairs", "--bins", "lin:0:1:1", "--input", tmp_path / "a"]
    assert advice in refusal(*job, *words.split(), tmp_path / "b")


def test_the_report_describes_the_run(tmp_path):
    report = results(tmp_path, "knn", "--ranks", 2, "--threads", 2)["report"]
    assert (report["version"], report["kernel"], report["points"]) == (1, "knn", 100000)
    assert report["files"] == ["indices.npy", "distances.npy"]
    assert report["options"]["k"] == 10
    assert min(report["seconds"][phase] for phase in ["read", "build", "compute", "write"]) > 0
    assert sum(rank["queries"] for rank in report["ranks"]) == 100000
    for rank in report["ranks"]:
        assert (rank["threads"], rank["owned_points"]) == (2, 50000)
        assert min(rank[key] for key in ["peak_rss_bytes", "bytes_fetched", "busy_seconds"]) > 0
        assert rank["grains"] >= rank["stolen_grains"] and rank["idle_seconds"] >= 0
