import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from experiments.copse_plot import clustering, phases, results, scaling, timeline
from experiments.copse_plot.folder import Folder
from tests.support.command import COPSE, refusal, report_of, run, saved, scaling_of

PLOT = str(Path("experiments/plot").resolve())
SMALL = "--generate clustered:2000"
RELEASED = Path("tests/released/0.1/stored")


def figures(folder, *arguments):
    done = run(*arguments or [folder], program=PLOT)
    assert done.returncode == 0, done.stderr
    names = re.findall(r'<img src="figures/(\w+)\.png"', (folder / "index.html").read_text())
    for name in names:
        assert (folder / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert "<svg" in (folder / f"figures/{name}.svg").read_text()
        pdf = (folder / f"figures/{name}.pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert len(list((folder / "figures").iterdir())) == 3 * len(names)
    return " ".join(names)


@pytest.mark.parametrize(
    "line, expected",
    [
        (f"fof {SMALL}:1 --output o --format csv", "mass_function result phases"),
        (f"kde {SMALL} --output o --format hdf5 --trace t.json", "result phases timeline domains"),
        (f"pairs {SMALL} --box 1 --output o", "counts xi phases"),
        (f"emst {SMALL}:2 --box 1 --output o", "result phases"),
        (f"hdbscan {SMALL}:5 --row-order any --output o", "condensed_tree result phases"),
        (f"outliers {SMALL} --output o", "result phases"),
        (f"gravity {SMALL} --steps 2 --output o", "energy result phases"),
        (f"scale --ranks 1,2 --output o -- knn {SMALL}", "scaling seconds phases timeline domains"),
        (f"simulate --ranks 1,64 --output o -- knn {SMALL}", "scaling seconds phases"),
    ],
)
def test_each_kind_of_folder_gets_its_figures(tmp_path, line, expected):
    assert run(*line.split(), cwd=tmp_path).returncode == 0
    assert figures(tmp_path / "o") == expected
    assert ("predicted" in (tmp_path / "o/index.html").read_text()) == line.startswith("simulate")


def test_a_run_on_an_index_has_a_map_of_its_queries(tmp_path):
    points = saved(tmp_path / "points.npy", np.eye(3))
    assert run("index", "--input", points, "--output", tmp_path / "index").returncode == 0
    for queries, expected in [([], "phases"), (["--query", points], "result phases")]:
        job = ["knn", "--k", 1, "--index", tmp_path / "index", "--output", tmp_path / "o"]
        assert run(*job, *queries).returncode == 0
        assert figures(tmp_path / "o") == "k_distance " + expected


def drawn(tmp_path, monkeypatch, points, job):
    monkeypatch.setenv("COPSE_PROGRAM", COPSE)
    source = ["--input", saved(tmp_path / "a.npy", points), "--drop-invalid"]
    assert run(*job.split(), *source, "--output", tmp_path / "o").returncode == 0
    return {figure.name: figure for figure in results.figures(Folder(tmp_path / "o"))}


def test_a_map_shows_the_bulk_of_many_columns(tmp_path, monkeypatch):
    """The two clumps lie apart along the last column, and three points are far from both."""
    points = np.random.default_rng(1).normal(size=(1000, 9))
    points[::2, 8] += 20
    points[:3, :3], points[3, 0] = 1e6 * np.eye(3), np.nan
    found = drawn(tmp_path, monkeypatch, points, "knn --k 4")
    axes = found["result"].canvas.axes[0]
    assert 20 < np.ptp(axes.get_xlim()) < 40 and "all but 3" in found["result"].caption
    sides = np.asarray(axes.collections[1].get_offsets())[3:, 0] > 0
    assert (sides[::2] == sides[0]).all() and (sides[1::2] != sides[0]).all()
    curve = found["k_distance"].canvas.axes[0].lines[0].get_ydata()
    assert (curve == np.sort(np.load(tmp_path / "o/distances.npy")[:, 3])[:-1]).all()


def test_the_condensed_tree_marks_the_chosen_clusters(tmp_path, monkeypatch):
    centres = np.repeat([0, 30, 100], [100, 200, 300])[:, None]
    points = np.r_[[[np.nan, 0]], centres + np.random.default_rng(1).normal(size=(600, 2))]
    axes = drawn(tmp_path, monkeypatch, points, "hdbscan --min-cluster-size 60")["condensed_tree"]
    assert sorted(text.get_text() for text in axes.canvas.axes[0].texts) == ["0", "1", "2"]
    folder = Folder(tmp_path / "o")
    tree = clustering._Tree(folder.result("condensed_tree"), folder.result("labels")[:, 0])
    assert [tree.sizes[tree.labels == label].item() for label in range(3)] == [100, 200, 300]


def test_names_stay_text_and_a_changed_input_is_not_drawn(tmp_path):
    points = saved(tmp_path / "<b>$x$.npy", np.eye(3))
    assert run("knn", "--input", points, "--k", 1, "--output", tmp_path / "o").returncode == 0
    assert figures(tmp_path / "o") == "k_distance result phases"
    saved(points, np.eye(4))
    assert figures(tmp_path / "o") == "k_distance phases"
    page = (tmp_path / "o/index.html").read_text()
    assert "<b>" not in page and "&lt;b&gt;$x$.npy has changed" in page


def test_other_folders_and_files_are_refused(tmp_path):
    assert "has no report.json" in run(tmp_path, program=PLOT).stderr
    run("points", "--generate", "grid:8", "--output", tmp_path)
    (tmp_path / "index.html").write_text("mine")
    assert run(tmp_path, program=PLOT).returncode == 2
    assert (tmp_path / "index.html").read_text() == "mine"


def lines_of(canvas):
    return [series.lines[0] for series in canvas.axes[0].containers]


def legend_of(canvas):
    return [text.get_text() for text in canvas.legends[0].get_texts()]


def title_of(canvas):
    return canvas.texts[0].get_text()


def drawn_speedups(*folders):
    canvas = next(scaling.figures(*folders)).canvas
    return [y for line in lines_of(canvas) for y in line.get_ydata()]


@pytest.mark.parametrize("weak", [[], ["--weak"]])
def test_the_figure_shows_the_speedups_of_the_table(tmp_path, weak):
    line = f"--ranks 4,16 --scheduler centroid,simple --output . -- knn {SMALL}"
    assert run("simulate", *weak, *line.split(), cwd=tmp_path).returncode == 0
    folder = Folder(tmp_path)
    assert drawn_speedups(folder) == pytest.approx([row["speedup"] for row in scaling_of(tmp_path)])
    assert not folder.notes


@pytest.mark.parametrize("name", ["strong", "weak", "predicted"])
def test_a_released_table_is_drawn_against_one_baseline(name):
    rates = np.array([row["points"] / row["seconds"] for row in scaling_of(RELEASED / name)])
    folder = Folder(RELEASED / name)
    assert drawn_speedups(folder) == pytest.approx(rates / rates[0])
    assert "differ from those in scaling.csv" in folder.notes[0]


def test_ranks_and_threads_are_drawn_by_their_own_numbers_in_old_and_new_traces(tmp_path):
    line = f"knn {SMALL} --ranks 2 --threads 1 --scheduler simple --trace"
    assert run(*line.split(), tmp_path / "trace.json").returncode == 0
    for trace in [tmp_path / "trace.json", RELEASED / "trace.json"]:
        events = json.loads(trace.read_text())["traceEvents"]
        names = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
        spans, domains = (figure.canvas for figure in timeline.figures(trace))
        rows = [label.get_text() for label in spans.axes[0].get_yticklabels()]
        assert rows[0] == "rank 0, thread 0" and "rank 1, thread 0" in rows
        legend = set(legend_of(domains))
        assert legend == {"stolen", *(names[e["pid"]] for e in events if e.get("cat") == "grain")}


@pytest.fixture(scope="module")
def sweeps(tmp_path_factory):
    root = tmp_path_factory.mktemp("sweeps")
    lines = {
        "measured": f"scale --ranks 1,2 -- knn {SMALL} --k 3",
        "predicted": f"simulate --ranks 1,4,16 --scheduler centroid,static -- knn --k=3 {SMALL}",
        "larger": "simulate --ranks 4,16 -- knn --generate clustered:4000 --k 3",
        "other_k": f"simulate --ranks 4,16 -- knn {SMALL} --k 9",
        "threads": f"simulate --threads 1,2,4 -- knn {SMALL}",
        "many": f"simulate --ranks 1,2 --threads 1,2,3,4 --scheduler centroid,static,simple "
        f"-- knn {SMALL}",
        "weak": f"simulate --weak --ranks 1,2 -- knn {SMALL}",
        "weak_on": "simulate --weak --ranks 4,16 -- knn --generate clustered:8e3",
    }
    for name, line in lines.items():
        command, *rest = line.split()
        assert run(command, "--repeat", 1, "--output", root / name, *rest).returncode == 0
    return root


def seconds_in(*paths):
    return np.array([row["seconds"] for path in paths for row in scaling_of(path)])


def test_a_prediction_is_drawn_with_its_measurement_and_against_it(sweeps):
    paths = [sweeps / "predicted", sweeps / "measured"]
    seconds = seconds_in(*paths)
    assert drawn_speedups(*map(Folder, paths)) == pytest.approx(seconds[6] / seconds)
    speedups, times, _ = (figure.canvas for figure in scaling.figures(*map(Folder, paths)))
    assert "Baseline: centroid, measured, on 1 core" in title_of(speedups)
    labels = ["centroid, predicted", "static, predicted", "centroid, measured"]
    assert legend_of(times)[:3] == labels
    lines = lines_of(times)
    cores = [1, 4, 16, 1, 4, 16, 1, 2]
    assert np.vstack([line.get_xydata() for line in lines]).T.tolist() == [cores, list(seconds)]
    looks = [(x.get_marker(), x.get_linestyle(), x.get_markerfacecolor() == "none") for x in lines]
    assert looks == [("o", "--", True), ("s", "--", True), ("o", "-", False)]


def test_weak_sweeps_of_equal_points_a_core_share_a_baseline(sweeps):
    paths = [sweeps / "weak", sweeps / "weak_on"]
    rates = [1, 2, 4, 16] / seconds_in(*paths)
    assert drawn_speedups(*map(Folder, paths)) == pytest.approx(rates / rates[0])
    labels = legend_of(next(scaling.figures(*map(Folder, paths))).canvas)
    assert [label.replace("\n", "").split(",")[0] for label in labels[:2]] == list(map(str, paths))


@pytest.mark.parametrize(
    "name, difference, label",
    [("larger", "points", "4,000 points"), ("other_k", "options", "--k 9")],
)
def test_another_job_has_its_own_baseline_and_says_so(sweeps, name, difference, label):
    folders = [Folder(sweeps / "measured"), Folder(sweeps / name)]
    own = [row["speedup"] for folder in folders for row in scaling_of(folder.path)]
    assert drawn_speedups(*folders) == pytest.approx(own)
    assert folders[1].notes[0].endswith(f"differs in {difference}")
    canvas = next(scaling.figures(*folders)).canvas
    assert "Baselines differ" in title_of(canvas) and label in legend_of(canvas)[1]


def test_every_series_has_its_own_marker_and_threads_alone_make_one_line(sweeps):
    lines = lines_of(next(scaling.figures(Folder(sweeps / "many"))).canvas)
    assert len({str(line.get_marker()) for line in lines}) == len(lines) == 12
    (line,) = lines_of(next(scaling.figures(Folder(sweeps / "threads"))).canvas)
    assert list(line.get_xdata()) == [1, 2, 4]


def test_several_folders_are_drawn_into_another_or_refused(sweeps, tmp_path):
    both, paper = [sweeps / "measured", sweeps / "predicted"], tmp_path / "new/paper"
    assert "--trace FILE" in refusal(program=PLOT)
    assert "need --output" in refusal(*both, program=PLOT)
    for other, message in [(sweeps / "weak", "one strong"), (RELEASED / "knn", "no scaling.csv")]:
        assert message in refusal(*both, other.absolute(), "--output", paper, program=PLOT)
    assert not any(tmp_path.iterdir())
    assert figures(paper, *both, "--output", paper) == "scaling seconds phases"
    assert not list(sweeps.glob("*/figures"))


def test_no_legend_covers_anything_or_leaves_its_figure(sweeps, tmp_path):
    far = shutil.copytree(sweeps / "predicted", tmp_path / ("W" * 200))
    drawn = [
        *scaling.figures(Folder(sweeps / "many")),
        *scaling.figures(*(Folder(sweeps / name) for name in ["measured", "larger", "other_k"])),
        *scaling.figures(Folder(sweeps / "predicted"), Folder(far)),
        *phases.of_one_run(Folder(RELEASED / "knn")),
        *timeline.figures(RELEASED / "trace.json"),
    ]
    assert len(drawn) == 12
    for figure in drawn:
        canvas = figure.canvas
        canvas.draw_without_rendering()
        assert not any(axes.get_legend() for axes in canvas.axes)
        (box,) = (legend.get_window_extent() for legend in canvas.legends)
        assert all(canvas.bbox.contains(*corner) for corner in box.corners()), figure.name
        for other in [*canvas.axes, *canvas.texts]:
            assert not box.overlaps(other.get_tightbbox()), figure.name


def test_a_trace_is_drawn_by_itself_with_its_scheduler(tmp_path):
    trace = tmp_path / "t.json"
    assert run(*f"knn {SMALL} --ranks 2 --scheduler static --trace".split(), trace).returncode == 0
    assert figures(tmp_path / "t-figures", "--trace", trace) == "timeline domains"
    assert all("static scheduler" in title_of(figure.canvas) for figure in timeline.figures(trace))
    for events, message in [([], "no events"), ([{"pid": 1, "tid": 1, "ph": "X"}], "no trace")]:
        trace.write_text(json.dumps({"traceEvents": events}))
        assert message in refusal("--trace", trace, "--output", tmp_path / "o", program=PLOT)
    assert not (tmp_path / "o").exists()


def test_an_older_trace_gets_a_scheduler_only_from_the_report_of_its_run(tmp_path):
    def title(trace, *paths):
        return title_of(next(timeline.figures(trace, *map(Folder, paths))).canvas)

    assert title(RELEASED / "trace.json", RELEASED / "knn") == "simple scheduler"
    assert title(RELEASED / "strong/trace.json") == "centroid scheduler"
    for paths in [[], [RELEASED / "gravity"], [RELEASED / "strong"]]:
        assert title(RELEASED / "trace.json", *paths) == ""
    for name in ["scaling.csv", "trace.json"]:
        shutil.copyfile(RELEASED / "strong" / name, tmp_path / name)
    report = report_of(RELEASED / "strong")
    report["command"].insert(2, "--resume")
    (tmp_path / "report.json").write_text(json.dumps(report))
    assert title(tmp_path / "trace.json") == ""
