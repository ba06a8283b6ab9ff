import fcntl
import json
import os

from tests.support.command import refusal, run

KNN = ["knn", "--generate", "uniform:50", "--output"]
POINTS = ["points", "--generate", "uniform:50", "--output"]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_replaces_an_earlier_result_and_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert run(*KNN, tmp_path).returncode == 0
    assert run(*POINTS, tmp_path, "--format", "csv").returncode == 0
    assert set(contents(tmp_path)) == {"notes.txt", "points.csv", "report.json"}


def test_removes_the_plots_of_an_earlier_result_and_no_other_page(tmp_path):
    run(*KNN, tmp_path)
    (tmp_path / "figures").mkdir()
    plots = ["a.png", "a.svg", "a.pdf"]
    for name in [*(f"figures/{name}" for name in plots), "figures/mine.png", "mine.png"]:
        (tmp_path / name).write_text("")
    links = "".join(f'<a href="figures/{name}">' for name in [*plots, "../mine.png"])
    page = tmp_path / "index.html"
    page.write_text(links)
    assert run(*POINTS, tmp_path).returncode == 0
    assert page.exists() and len(contents(tmp_path / "figures")) == 4
    page.write_text('<meta name="generator" content="copse-plot">' + links)
    refusal(*KNN, tmp_path, "--k", 50)
    assert page.exists()
    assert run(*POINTS, tmp_path).returncode == 0
    assert not page.exists() and (tmp_path / "mine.png").exists()
    assert set(contents(tmp_path / "figures")) == {"mine.png"}


def test_refuses_to_replace_a_file_that_no_report_lists(tmp_path):
    for name in ["indices.npy", "report.json"]:
        (tmp_path / name).write_text("{}")
        assert f"{name} is there already" in refusal(*KNN, tmp_path)
        assert contents(tmp_path) == {name: b"{}"}
        (tmp_path / name).unlink()


def test_an_earlier_result_survives_a_failed_run(tmp_path):
    run(*KNN, tmp_path)
    before = contents(tmp_path)
    assert "only 49 others" in refusal(*KNN, tmp_path, "--k", 50, "--ranks", 2)
    assert contents(tmp_path) == before


def test_a_failed_run_leaves_no_folder(tmp_path):
    refusal(*KNN, tmp_path / "new", "--k", 50)
    assert contents(tmp_path) == {}


def test_never_removes_its_own_input(tmp_path):
    run(*POINTS, tmp_path)
    message = refusal("knn", "--k", 1, "--input", tmp_path / "points.npy", "--output", tmp_path)
    assert "is an input" in message


def test_a_report_cannot_remove_files_outside_the_folder(tmp_path):
    (tmp_path / "keep").write_text("mine")
    (tmp_path / "out").mkdir()
    report = {"version": 1, "kernel": "knn", "files": ["../keep", str(tmp_path / "keep"), ".."]}
    (tmp_path / "out/report.json").write_text(json.dumps(report))
    assert run(*KNN, tmp_path / "out").returncode == 0
    assert (tmp_path / "keep").read_text() == "mine"


def test_reports_an_unwritable_folder_before_reading(tmp_path):
    (tmp_path / "file").write_text("")
    message = refusal("knn", "--k", 1, "--input", "missing.npy", "--output", tmp_path / "file/out")
    assert "cannot write in" in message


def test_refuses_a_folder_that_another_run_holds(tmp_path):
    folder = os.open(tmp_path, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    assert "another run" in refusal(*KNN, tmp_path)
    os.close(folder)
