"""The commands and flags that Copse 0.2 added, and the files that it stored."""

import csv
import json
import shlex
import subprocess
from pathlib import Path
from types import SimpleNamespace

import brute_force as brute
import h5py
import numpy as np
import pytest
from brute_force import EDGES, KINDS, POINTS, QUERIES, RANDOMS, SET_WEIGHTS, SETS, SIZE, WEIGHTS
from brute_force import STORED_MASSES, STORED_POINTS, assert_close, assert_nearest, distances

from tests.released.released_test import COPSE, output_of, restored

BINS = "--bins lin:0.1:0.5:2"
SET_NAMES = ["a", "r", "q", "s"]
REGIONS = [(np.arange(SIZE) // (i + 1)) % 3 for i in range(4)]
ONES = np.ones((4, SIZE))
SCALE = "--repeat 1 --warm-up 0 --resume --output scaling -- outliers --generate uniform:50 --k 3"


def results_in(folder):
    report = json.loads((folder / "report.json").read_text())
    names = [name for name in report["files"] if name.endswith(".npy")]
    return SimpleNamespace(report=report, **{Path(n).stem: np.load(folder / n) for n in names})


def columns_of(path):
    with path.open() as file:
        rows = list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))
    return {name: np.array(cells) for name, *cells in zip(*rows)}


def runner_in(folder):
    def run(line, output="out"):
        output_of(COPSE, *shlex.split(line), "--output", output, cwd=folder)
        return results_in(folder / output) if (folder / output).is_dir() else None

    return run


@pytest.fixture
def copse(tmp_path):
    """Runs a command line among the input files, and gives the arrays that it wrote."""
    for name, points, weights, regions in zip(SET_NAMES, SETS, SET_WEIGHTS, REGIONS):
        table = np.column_stack([points, weights, regions])
        header = "x,y,z,w,region"
        np.savetxt(tmp_path / f"{name}.csv", table, "%.17g", ",", header=header, comments="")
        np.save(tmp_path / f"{name}_weights.npy", weights)
        np.save(tmp_path / f"{name}_regions.npy", regions)
    np.save(tmp_path / "clumps.npy", brute.CLUMPS)
    np.save(tmp_path / "new.npy", brute.NEW_POINTS)
    return runner_in(tmp_path)


@pytest.fixture
def stored(tmp_path):
    return restored(brute.RELEASE, tmp_path)


@pytest.mark.parametrize(
    "name, p", [("euclidean", 2), ("manhattan", 1), ("chebyshev", np.inf), ("minkowski:3", 3)]
)
def test_a_metric_in_a_box(copse, name, p):
    found = copse(f"knn --input a.csv --k 3 --box 1 --metric {name}")
    assert_nearest(found, distances(POINTS, box=1, p=p), 3)


def test_the_cosine_metric(copse):
    units = POINTS / np.linalg.norm(POINTS, axis=1)[:, None]
    assert_nearest(copse("knn --input a.csv --k 3 --metric cosine"), distances(units) ** 2 / 2, 3)


def test_other_kernels_take_a_metric(copse):
    apart, given = distances(POINTS, p=1), "--input a.csv --metric manhattan"
    assert_close(copse(f"range {given} --radius 0.4").counts, (apart <= 0.4).sum(axis=1))
    assert_close(copse(f"pairs {given} {BINS}").counts, np.histogram(apart, EDGES)[0] / 2)
    assert_close(copse(f"fof {given} --link-length 0.3").labels, brute.group_labels(apart <= 0.3))
    tree = copse(f"emst {given}")
    assert_close(tree.lengths, apart[tuple(tree.edges.T)])


def test_queries_are_standardized_as_the_input_is(copse):
    apart = distances(brute.standardized(QUERIES, POINTS), brute.standardized(POINTS, POINTS))
    assert_nearest(copse("knn --input a.csv --query q.csv --k 2 --standardize"), apart, 2)


@pytest.mark.parametrize(
    "unit, in_a_radian",
    [
        ("rad", 1),
        ("deg", 180 / np.pi),
        ("arcmin", 10800 / np.pi),
        ("arcsec", 648000 / np.pi),
        ("km", 6371.0088),
    ],
)
def test_a_unit_on_the_sphere(copse, unit, in_a_radian):
    found = copse(f"knn --input a.csv --columns x,y --sphere --unit {unit} --k 2")
    assert_nearest(found, brute.radians_apart(POINTS) * in_a_radian, 2)


def test_sky_coordinates(copse):
    given = "points --input a.csv --columns x,y,z --sky"
    assert_close(copse(f"{given} distance").points, brute.directions(POINTS) * POINTS[:, 2:])
    found = copse(f"{given} redshift --omega-m 0.3")
    assert_close(found.points, brute.from_redshifts(POINTS, 0.3), 1e-7)


def test_a_product_of_weights(copse):
    assert_close(copse("points --input a.csv --weights 'w*x'").weights, WEIGHTS * POINTS[:, 0])


def test_invalid_rows_keep_their_places(copse, tmp_path):
    (tmp_path / "gaps.csv").write_text("x,y\n0,0\n,1\n3,4\ninf,0\n")
    found = copse("knn --input gaps.csv --k 1 --drop-invalid")
    assert_close(found.indices[:, 0], [2, -1, 0, -1])
    assert_close(found.distances[:, 0], [5, np.nan, 5, np.nan])


def test_rows_in_any_order_and_the_traffic_of_the_ranks(copse):
    found = copse("knn --input a.csv --k 2 --row-order any --ranks 2")
    assert sorted(found.ids) == list(range(SIZE))
    assert_nearest(found, distances(POINTS)[found.ids], 2)
    assert found.report["serial_seconds"] >= 0
    for rank in found.report["ranks"]:
        assert rank["bytes_sent"] > 0 and rank["messages_sent"] > 0
    assert_nearest(copse("knn --input a.csv --k 2 --row-order given"), distances(POINTS), 2)


def test_an_index_keeps_its_space_and_weights(copse):
    copse("index --input a.csv --box 1 --weights w", output="a.index")
    found = copse(f"pairs --index a.index {BINS}")
    assert_close(found.weighted, brute.pair_sums(POINTS, POINTS, WEIGHTS, WEIGHTS, box=1)[0])


@pytest.mark.parametrize("ending", ["csv", "tsv"])
def test_a_table_with_matches(copse, tmp_path, ending):
    copse(f"knn --input a.csv --query q.csv --k 1 --table t.{ending} --keep w --match region")
    table, apart = columns_of(tmp_path / f"t.{ending}"), distances(QUERIES, POINTS)
    assert list(table) == ["w", "indices_0", "distances_0", "region_0"]
    nearest = apart.argmin(axis=1)
    expected = [SET_WEIGHTS[2], nearest, apart.min(axis=1), REGIONS[0][nearest]]
    assert_close(np.array(list(table.values()), float), expected)


@pytest.mark.parametrize("ending", ["fits", "h5", "ply", "las"])
def test_a_binary_table_is_read_again(copse, tmp_path, ending):
    copse(f"knn --input a.csv --k 1 --table t.{ending}")
    found = copse(f"points --input t.{ending} --columns w,distances_0")
    assert_close(found.points, np.column_stack([WEIGHTS, distances(POINTS).min(axis=1)]))
    if ending == "h5":
        with h5py.File(tmp_path / "t.h5") as file:
            assert_close(file["table"]["w"], WEIGHTS)


def test_a_link_fraction_and_a_table_of_groups(copse, tmp_path):
    found = copse("fof --input a.csv --box 1 --link-fraction 0.6 --group-table groups.csv")
    labels = brute.group_labels(distances(POINTS, box=1) <= 0.6 / SIZE ** (1 / 3))
    assert_close(found.labels, labels)
    assert_close(columns_of(tmp_path / "groups.csv")["sizes"].astype(int), np.bincount(labels))


@pytest.mark.parametrize("name, axis", [("x", 0), ("y", 1), ("z", 2), ("midpoint", None)])
def test_a_line_of_sight(copse, name, axis):
    found = copse(f"pairs --input a.csv {BINS} --mu-bins 3 --line-of-sight {name}")
    assert_close(found.counts, brute.pair_sums(POINTS, POINTS, sight=axis, mu_bins=3)[0])
    assert_close(found.mu_edges, np.linspace(0, 1, 4))


def test_the_projected_correlation_with_regions_of_ones_own(copse):
    found = copse(
        f"pairs --input a.csv --randoms r.csv {BINS} --pi-bins lin:0:0.4:2 "
        "--regions-file a_regions.npy --randoms-regions-file r_regions.npy"
    )
    sets, edges = [POINTS, RANDOMS], [0, 0.2, 0.4]
    assert_close(found.pi_edges, edges)
    assert_close(found.wp, 0.4 * brute.xi(sets, ONES, pi_edges=edges).sum(axis=1))
    samples = brute.xi_jackknife(sets, ONES, REGIONS, pi_edges=edges)
    assert_close(found.xi_jackknife, samples)
    assert_close(found.covariance, brute.covariance(0.4 * samples.sum(axis=2)))


@pytest.mark.parametrize("weights", ["weights w", "weights-file {}_weights.npy"])
def test_a_cross_correlation(copse, weights):
    line = f"pairs {BINS} --input a.csv --weights w --regions-file a.csv --regions-column region"
    for flag, name in zip(["randoms", "query", "query-randoms"], SET_NAMES[1:]):
        line += f" --{flag} {name}.csv --{flag}-columns x,y,z --{flag}-regions-file {name}.csv"
        line += f" --{flag}-{weights.format(name)}"
    found, sets = copse(line), list(SETS)
    assert_close(found.xi, brute.xi(sets, SET_WEIGHTS))
    assert_close(found.rd, brute.pair_sums(RANDOMS, QUERIES, *SET_WEIGHTS[1:3])[0])
    assert_close(found.xi_jackknife, brute.xi_jackknife(sets, SET_WEIGHTS, REGIONS))


def test_regions_that_copse_makes_and_saved_counts(copse):
    line = f"pairs --input a.csv --randoms r.csv {BINS} --mu-bins 2 --regions 3"
    first, sets = copse(f"{line} --save-rr", output="first"), [POINTS, RANDOMS]
    samples = brute.xi_jackknife(sets, ONES, [first.regions, first.randoms_regions], mu_bins=2)
    for found in [first, copse(f"{line} --rr first/rr.copse")]:
        assert_close(found.multipoles, brute.multipoles(brute.xi(sets, ONES, mu_bins=2)))
        assert_close(found.xi_jackknife, samples)
        poles = np.array([brute.multipoles(sample) for sample in samples])
        assert_close(found.covariance, brute.covariance(poles))


def test_the_mean_separation(copse):
    apart = distances(POINTS)
    means = [apart[np.digitize(apart, EDGES) == i].mean() for i in (1, 2)]
    assert_close(copse(f"pairs --input a.csv {BINS} --mean-separation").mean_separation, means)


def test_triples(copse):
    found = copse(f"triples --input a.csv --weights w --randoms r.csv {BINS} --max-l 2")
    scaled = np.full(SIZE, WEIGHTS.mean())
    assert_close(found.multipoles, brute.triples(POINTS, WEIGHTS, 2))
    assert_close(found.rrr, brute.triples(RANDOMS, scaled, 2))
    assert_close(found.nnn, brute.triples(np.r_[POINTS, RANDOMS], np.r_[WEIGHTS, -scaled], 2))
    found = copse(f"triples --input a.csv --randoms r.csv {BINS} --max-l 0")
    assert_close(found.zeta, found.nnn / found.rrr)


@pytest.mark.parametrize("rule, factor", [("scott", 1), ("silverman", 1.25 ** (-1 / 7)), ("cv", 0)])
def test_a_rule_for_the_bandwidth(copse, rule, factor):
    found = copse(f"kde --input a.csv --bandwidth {rule} --tolerance 0")
    chosen = found.bandwidth.item()
    assert_close(found.log_density, brute.log_density(distances(POINTS, POINTS), chosen))
    if factor:
        assert_close(chosen, factor * brute.scott(POINTS))
    else:
        lower, best, higher = (
            brute.log_density(distances(POINTS), chosen * step).sum() for step in (0.8, 1, 1.25)
        )
        assert lower < best > higher


@pytest.mark.parametrize("tolerance", [0, 1e-4])
def test_the_tolerance_of_gravity(copse, tolerance):
    found = copse(f"gravity --input a.csv --weights w --leaf-size 2 --tolerance {tolerance}")
    exact = brute.accelerations(POINTS, WEIGHTS, 0)
    brute.assert_forces_within(found.accelerations, exact, tolerance + 1e-10)


def test_gravity_goes_on_from_a_checkpoint(copse, tmp_path):
    line = "gravity --input a.csv --softening 0.05 --theta 0 --dt 0.001 --checkpoint-every 2"
    copse(f"{line} --steps 2")
    found = copse(f"{line} --steps 5 --resume")
    assert_close(found.positions, brute.orbits(POINTS, 1, 0.05, 5, 0.001)[0])
    words = np.fromfile(tmp_path / "out/checkpoint.copse", "<i8")
    assert words[:1].tobytes() == b"COPSECKP" and len(found.energy) == 6


def test_dbscan_labels_queries(copse):
    found = copse("dbscan --input clumps.npy --query new.npy --eps 1 --min-samples 3")
    assert_close(found.query_labels, [2, -1])


@pytest.mark.parametrize("selection", ["eom", "leaf"])
def test_hdbscan_labels_queries(copse, selection):
    line = "hdbscan --input clumps.npy --query new.npy --min-cluster-size 15 --min-samples 3"
    brute.assert_clumps_found(copse(f"{line} --selection {selection}"))


def test_hdbscan_keeps_clusters_whole(copse):
    line = "hdbscan --input clumps.npy --min-cluster-size 3 --selection leaf"
    assert copse(line).labels.max() > 2
    assert_close(copse(f"{line} --selection-epsilon 5").labels, KINDS)
    assert not copse(f"{line} --selection-epsilon 100 --allow-single-cluster").labels.any()


def test_normals(copse):
    apart = distances(POINTS)
    found = copse("normals --input a.csv --k 6")
    brute.assert_normals(found, POINTS, brute.among_nearest(apart, 6))
    found = copse("normals --input a.csv --radius 0.7 --viewpoint 5,1,2")
    brute.assert_normals(found, POINTS, apart <= 0.7, [5, 1, 2])


def test_outliers(copse):
    means = np.sort(distances(POINTS), axis=1)[:, :4].mean(axis=1)
    for flags, deviations in [("", 2), ("--method statistical --threshold 1", 1)]:
        found = copse(f"outliers --input a.csv --k 4 {flags}")
        assert_close(found.scores, means)
        assert_close(found.outlier, means > means.mean() + deviations * means.std(ddof=1))
    found = copse("outliers --input a.csv --k 4 --method lof --threshold 1.1")
    assert_close(found.scores, brute.outlier_factors(distances(POINTS), 4), 1e-6)
    assert_close(found.outlier, found.scores > 1.1)


def test_a_scaling_experiment_resumes(tmp_path):
    def rows_after(threads):
        output_of(COPSE, "scale", "--threads", threads, *SCALE.split(), cwd=tmp_path)
        return (tmp_path / "scaling/scaling.csv").read_text().splitlines()

    before, after = rows_after("1"), rows_after("1,2")
    assert len(after) == 3 and after[:2] == before


def test_a_stored_experiment_is_never_measured_again_by_resuming(stored):
    """Another version or processor must refuse the rows. Either way, they stay as they are."""
    before = (stored / "scaling/scaling.csv").read_text()
    command = [COPSE, "scale", "--threads", "1,2", *SCALE.split()]
    done = subprocess.run(command, cwd=stored, stdin=subprocess.DEVNULL, timeout=280)
    assert done.returncode in (0, 2)
    assert (stored / "scaling/scaling.csv").read_text() == before


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_stored_index_opens(stored, ranks):
    found = runner_in(stored)(f"pairs --index points.index {BINS} --ranks {ranks}")
    points, masses = STORED_POINTS, STORED_MASSES
    assert_close(found.weighted, brute.pair_sums(points, points, masses, masses, box=1)[0])


def test_stored_indexes_are_searched(stored):
    copse, queries = runner_in(stored), np.load(stored / "randoms.npy")
    scaled = [brute.standardized(points, STORED_POINTS) for points in (queries, STORED_POINTS)]
    apart = distances(*scaled, p=1)
    assert_nearest(copse("knn --index scaled.index --query randoms.npy --k 2"), apart, 2)
    assert_nearest(copse("knn --index columns.index --k 2"), distances(STORED_POINTS, box=1), 2)


def test_a_stored_checkpoint_is_resumed(stored):
    line = "gravity --input points.csv --weights mass --softening 0.05 --theta 0 --steps 4 --resume"
    other_step = [*line.split(), "--dt", "0.002", "--output", "gravity"]
    output_of(COPSE, *other_step, cwd=stored, status=2)
    energy = results_in(stored / "gravity").energy
    found = runner_in(stored)(f"{line} --dt 0.001", output="gravity")
    positions, velocities = brute.orbits(STORED_POINTS, STORED_MASSES, 0.05, 4, 0.001)
    assert_close(found.positions, positions)
    assert_close(found.velocities, velocities)
    assert_close(found.energy[:3], energy)


def test_stored_counts_are_used(stored):
    """The regions come from files, so that it does not matter how Copse would cut them now."""
    line = f"pairs --input points.csv --randoms randoms.npy {BINS} --rr pairs"
    sets = [STORED_POINTS, np.load(stored / "randoms.npy")]
    ones, earlier = [np.ones(len(points)) for points in sets], results_in(stored / "pairs")
    files = "--regions-file pairs/regions.npy --randoms-regions-file pairs/randoms_regions.npy"
    found = runner_in(stored)(f"{line} --mu-bins 2 {files}")
    assert_close(found.xi, brute.xi(sets, ones, mu_bins=2))
    regions = [earlier.regions, earlier.randoms_regions]
    assert_close(found.xi_jackknife, brute.xi_jackknife(sets, ones, regions, mu_bins=2))
    output_of(COPSE, *line.split(), "--mu-bins", "3", cwd=stored, status=2)
