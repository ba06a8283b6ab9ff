"""The whole measurement of `pairs` and `triples`, against NumPy."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.polynomial import legendre

from tests.support.command import refusal, results, run, saved
from tests.support.surveys import cartesian, covariance_of, pair_sums, patch

EDGES = np.array([2.0, 8, 14, 20])
PI_EDGES = np.array([0.0, 10, 20])
SECOND_AXES = {
    "": {},
    "--pi-bins lin:0:20:2": {"pi_edges": PI_EDGES},
    "--mu-bins 4": {"mu_bins": 4},
}
STORED = Path("tests/cli/rr_1")


def close(found, expected):
    return found.shape == np.shape(expected) and np.allclose(found, expected, 1e-9, 1e-11)


def statistic(xi, axis):
    """Its name and value: wp, the multipoles or xi itself."""
    if "pi" in axis:
        return "wp", 2 * xi @ np.diff(PI_EDGES)
    if "mu" not in axis:
        return "xi", xi
    integrals = [np.diff(legendre.Legendre.basis(n).integ()(np.arange(5) / 4)) for n in (0, 2, 4)]
    return "multipoles", np.array([[1], [5], [9]]) * (integrals @ xi.T)


def survey_job(tmp_path, **sets):
    job = ["pairs", "--sky", "distance", "--bins", "lin:2:20:3"]
    for role, table in sets.items():
        option = "--" + role.replace("_", "-")
        weights = "--weights" if role == "input" else option + "-weights"
        job += [option, saved(tmp_path / f"{role}.npy", table), weights, 3]
    return job


def sums_of(first, second, axis):
    """The weight in each bin, and that of all pairs."""
    others = first if second is None else second
    sums = pair_sums(
        cartesian(*first.T[:3]),
        None if second is None else cartesian(*second.T[:3]),
        EDGES,
        weights=lambda i, j: first[i, 3] * others[j, 3],
        **SECOND_AXES[axis],
    )
    alone = (first[:, 3] ** 2).sum() if second is None else 0
    return sums, first[:, 3].sum() * others[:, 3].sum() - alone


def landy_szalay(axis, data, randoms, query=None, query_randoms=None):
    terms = [
        (data, query),
        (data, randoms if query is None else query_randoms),
        (randoms, data if query is None else query),
        (randoms, query_randoms),
    ]
    dd, dr, rd, rr = (np.divide(*sums_of(*term, axis)) for term in terms)
    return (dd - dr - rd + rr) / rr


@pytest.mark.parametrize("axis", SECOND_AXES)
@pytest.mark.parametrize("roles", ["input randoms", "input randoms query query_randoms"])
def test_a_survey_with_its_jackknife(tmp_path, axis, roles):
    sets = {role: patch(i, 500 if i % 2 else 200) for i, role in enumerate(roles.split())}
    found = results(tmp_path, *survey_job(tmp_path, **sets), *axis.split(), "--regions", 4)
    xi = landy_szalay(axis, *sets.values())
    name, value = statistic(xi, axis)
    assert close(found["xi"], xi) and close(found[name], value)
    if "query" in sets:
        assert close(found["dr"], sums_of(sets["input"], sets["query_randoms"], axis)[0])
        assert close(found["rd"], sums_of(sets["randoms"], sets["query"], axis)[0])

    labels = [found["regions" if role == "input" else f"{role}_regions"] for role in sets]
    samples = [
        landy_szalay(axis, *(table[of != k] for table, of in zip(sets.values(), labels)))
        for k in range(4)
    ]
    assert close(found["xi_jackknife"], samples)
    assert close(found["covariance"], covariance_of([statistic(each, axis)[1] for each in samples]))


@pytest.mark.parametrize("axis", SECOND_AXES)
def test_a_box_counts_half_of_a_pair_that_leaves_a_region(tmp_path, axis):
    random = np.random.default_rng(1)
    points, w = random.random((400, 3)) * 50, random.random(400)
    labels = (points[:, 0] // 20).astype(int)
    job = ["pairs", "--input", saved(tmp_path / "x.npy", np.c_[points, w]), "--weights", 3]
    job += ["--box", 50, "--bins", "lin:2:20:3", *axis.split(), "--mean-separation", "--ranks", 2]
    found = results(tmp_path, *job, "--regions-file", saved(tmp_path / "k.npy", labels))

    def sums(weights, **more):
        return pair_sums(points, None, EDGES, box=50, weights=weights, **SECOND_AXES[axis], **more)

    volumes = 4 / 3 * np.pi * np.diff(EDGES**3)
    if axis:
        rings = np.outer(np.pi * np.diff(EDGES**2), 2 * np.diff(PI_EDGES))
        volumes = rings if "pi" in axis else np.outer(volumes, [0.25] * 4)

    def xi_with(kept):
        weights = np.outer(w, w) * np.add.outer(kept, kept) / 2 * (1 - np.eye(len(w)))
        return sums(lambda i, j: weights[i, j]) / weights.sum() / (volumes / 50**3) - 1

    assert np.array_equal(2 * found["counts"], sums(None))
    assert close(found["xi"], xi_with(np.ones(400)))
    assert close(found["xi_jackknife"], [xi_with(1.0 * (labels != k)) for k in range(3)])
    lengths = sums(lambda i, j: w[i] * w[j], mean=True)
    assert close(found["mean_separation"], lengths / 2 / found["weighted"])


def test_bins_beyond_half_a_box_are_counted_and_give_no_xi(tmp_path):
    points = np.random.default_rng(2).random((200, 3)) * 30
    job = ["pairs", "--input", saved(tmp_path / "x.npy", points), "--bins", "lin:2:14:2"]
    job += ["--box", 30, "--pi-bins", "lin:0:20:2"]
    found = results(tmp_path, *job)
    assert np.array_equal(2 * found["counts"], pair_sums(points, None, EDGES[:3], PI_EDGES, box=30))
    assert "xi" not in found and "No xi" in run(*job).stdout
    assert "twice the last edge" in refusal(*job, "--regions", 8)


@pytest.mark.parametrize("space", ["--sky distance", "--sphere --columns 0,1", "--columns 0,1,2"])
def test_made_regions_are_compact_of_equal_weight_and_the_same_on_any_ranks(tmp_path, space):
    randoms = patch(3, 20_000)
    if "--s" not in space:
        randoms[:, :3] = cartesian(*randoms.T[:3])
    job = ["pairs", "--input", saved(tmp_path / "d.npy", randoms[:50]), *space.split()]
    job += ["--randoms", saved(tmp_path / "r.npy", randoms), "--randoms-weights", 3]
    job += ["--weights", 3, "--bins", "lin:0:1:2", "--regions", 23]
    found = results(tmp_path, *job, "--threads", 1)
    labels = found["randoms_regions"]
    assert np.array_equal(found["regions"], labels[:50])
    assert np.allclose(np.bincount(labels, randoms[:, 3]), randoms[:, 3].sum() / 23, atol=4)
    places = cartesian(*randoms.T[:2], 1) if "--s" in space else randoms[:, :3]
    for region in range(23):
        widths = np.linalg.svd(places[labels == region] - places[labels == region].mean(0))[1]
        assert widths[0] < 2.5 * widths[1]
    again = results(tmp_path, *job, "--ranks", 3, "--threads", 2, "--leaf-size", 7)
    for name in ["randoms_regions", "counts"]:
        assert again[name].tobytes() == found[name].tobytes()


def test_regions_from_a_file(tmp_path):
    job = survey_job(tmp_path, input=patch(1, 60), randoms=patch(2, 300))
    table = tmp_path / "k.csv"
    table.write_text("name,patch\n" + "".join(f"g{i},{1 + i % 2}\n" for i in range(60)))
    job += ["--regions-file", table]
    assert "needs --randoms-regions-file" in refusal(*job)
    job += ["--randoms-regions-file", tmp_path / "r.npy"]
    for labels, cause in [
        (np.full(300, -1), "row 0 has the region -1"),
        (np.arange(300) / 2, "row 1 has the region 0.5"),
        (np.zeros(299), "299 rows"),
        (np.zeros((300, 2)), "--regions-column"),
    ]:
        saved(tmp_path / "r.npy", labels)
        assert cause in refusal(*job)
    saved(tmp_path / "r.npy", 1 + np.arange(300) % 2)
    found = results(tmp_path, *job)
    assert close(found["xi_jackknife"][0], found["xi"]) and len(found["xi_jackknife"]) == 3
    assert "the first being 0" in found["report"]["inputs"]["input"]["notes"][-1]


def test_a_sample_with_no_weight_in_its_randoms_is_nan_with_a_remark(tmp_path):
    randoms = patch(2, 300)
    labels = np.arange(300) % 7
    randoms[:, 3] *= labels == 0
    job = survey_job(tmp_path, input=patch(1, 300), randoms=randoms)
    job[4] = "lin:2:60:2"
    job += ["--regions-file", saved(tmp_path / "k.npy", labels)]
    found = results(tmp_path, *job, "--randoms-regions-file", tmp_path / "k.npy")
    assert np.isnan(found["xi_jackknife"]).all(1).tolist() == [True] + [False] * 6
    assert "Some errors are NaN" in found["report"]["remarks"][0]


def test_three_axes_in_every_format(tmp_path):
    job = "pairs --generate uniform:500 --box 1 --bins lin:0:0.2:3 --mu-bins 2 --regions 4".split()
    samples = results(tmp_path, *job)["xi_jackknife"]
    for kind in ["hdf5", "csv"]:
        done = run(*job, "--format", kind, "--output", tmp_path / kind, "--ranks", 2)
        assert done.returncode == 0
    with h5py.File(tmp_path / "hdf5/xi_jackknife.h5") as file:
        assert close(file["xi_jackknife"][...], samples)
    table = np.genfromtxt(tmp_path / "csv/xi_jackknife.csv", delimiter=",", names=True)
    assert close(table["xi_jackknife_2_1"], samples[:, 2, 1])


def test_the_summary_has_a_row_for_each_bin(tmp_path):
    job = "pairs --generate clustered:2000 --box 1 --bins lin:0:0.2:7 --mu-bins 5 --regions 8"
    found = results(tmp_path, *job.split())
    names, *rows = map(str.split, run(*job.split()).stdout.split("\n\n")[1].splitlines())
    table = dict(zip(names, np.array(rows, float).T))
    assert np.array_equal(table["counts"], found["counts"].sum(1))
    assert np.allclose(table["s_high"], found["bin_edges"][1:])
    assert np.allclose(table["xi_2"], found["multipoles"][1])
    assert np.allclose(table["xi_4_error"] ** 2, np.diag(found["covariance"])[14:])


def test_a_batch_of_mocks_shares_the_counts_of_the_randoms(tmp_path):
    randoms = patch(2, 2000)
    job = survey_job(tmp_path, input=patch(1, 300), randoms=randoms) + ["--mu-bins", 4]
    job += ["--regions", 5]
    assert run(*job, "--save-rr", "--output", tmp_path / "rr", "--ranks", 2).returncode == 0
    saved(tmp_path / "input.npy", patch(3, 200))
    alone = results(tmp_path, *job)
    saved(tmp_path / "randoms.npy", randoms[::-1])
    line = " ".join(map(str, [*job, "--rr", tmp_path / "rr", "--output", tmp_path]))
    (tmp_path / "jobs").write_text(f"{line}/a\n{line}/b\n")
    assert run("batch", tmp_path / "jobs", "--ranks", 3).returncode == 0
    for name in ["rr", "xi_jackknife", "covariance"]:
        assert close(np.load(tmp_path / f"b/{name}.npy"), alone[name])
    # The pass over the randoms' own pairs is the one that is saved.
    reused = results(tmp_path, *job, "--rr", tmp_path / "rr/rr.copse")
    queries = [each["report"]["ranks"][0]["queries"] for each in (alone, reused)]
    assert queries[0] - queries[1] == 2000


STORED_JOB = f"pairs --input {STORED}/randoms.csv --randoms {STORED}/randoms.csv"
STORED_OPTIONS = "--bins lin:0:8:2 --mu-bins 2 --regions 2 --randoms-weights w"


def test_counts_that_version_1_stored_are_used(tmp_path):
    job = f"{STORED_JOB} {STORED_OPTIONS}".split()
    fresh, reused = results(tmp_path, *job), results(tmp_path, *job, "--rr", STORED)
    assert close(reused["rr"], fresh["rr"]) and fresh["rr"].all()
    assert close(reused["xi_jackknife"], fresh["xi_jackknife"])
    assert close(results(tmp_path, *job[:-4], *job[-2:], "--rr", STORED)["xi"], fresh["xi"])


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("0:8:2", "0:8.5:2", "other bins"),
        ("--mu-bins 2", "--pi-bins lin:0:8:2", "other bins"),
        ("--mu-bins 2", "--mu-bins 2 --line-of-sight y", "line of sight"),
        ("--mu-bins 2", "--mu-bins 2 --randoms-columns y,x,z", "other places"),
        ("--randoms-weights w", "", "other weights"),
        ("--regions 2", "--regions 3", "other regions"),
    ],
)
def test_stored_counts_that_do_not_fit_are_refused(old, new, cause):
    job = f"{STORED_JOB} {STORED_OPTIONS.replace(old, new)} --rr {STORED}"
    assert cause in refusal(*job.split())


def test_damaged_counts_are_refused(tmp_path):
    path = Path(shutil.copy(STORED / "rr.copse", tmp_path))
    path.chmod(0o600)
    whole = path.read_bytes()
    for damaged, cause in [
        (whole[:-8], "its size"),
        (whole[:12], "its size"),
        (b"x,y\n", "holds no counts"),
        (whole[:100] + b"\1" + whole[101:], "checksum"),
        (whole[:8] + b"\2" + whole[9:], "version 2"),
    ]:
        path.write_bytes(damaged)
        assert cause in refusal(*f"{STORED_JOB} {STORED_OPTIONS}".split(), "--rr", path)


def triples_of(points, weights, edges, orders):
    sums = np.zeros((orders, len(edges) - 1, len(edges) - 1))
    for i in range(len(points)):
        offsets, others = np.delete(points - points[i], i, 0), np.delete(weights, i)
        lengths = np.linalg.norm(offsets, axis=1)
        cosines = offsets @ offsets.T / np.outer(lengths, lengths)
        inside = np.digitize(lengths, edges)[:, None] == np.arange(1, len(edges))
        inside = inside * others[:, None]
        terms = np.moveaxis(legendre.legvander(cosines, orders - 1), 2, 0)
        sums += weights[i] * inside.T @ (terms * (1 - np.eye(len(others)))) @ inside
    return sums


def test_zeta_times_the_random_triples_gives_those_of_the_difference(tmp_path):
    data, randoms = patch(1, 60), patch(2, 140)
    job = survey_job(tmp_path, input=data, randoms=randoms)[1:]
    job[3] = "lin:5:45:2"
    found = results(tmp_path, "triples", *job, "--max-l", 3, "--ranks", 2)
    randoms[:, 3] *= -data[:, 3].sum() / randoms[:, 3].sum()

    def sums(table):
        return triples_of(cartesian(*table.T[:3]), table[:, 3], [5, 25, 45], 4)

    assert close(found["multipoles"], sums(data))
    assert close(found["rrr"], -sums(randoms))
    assert close(found["nnn"], sums(np.vstack([data, randoms])))
    factors = 2 * np.arange(4) + 1
    for a, b in np.ndindex(2, 2):
        product = legendre.legmul(found["zeta"][:, a, b], factors * found["rrr"][:, a, b])
        assert close(product[:4], factors * found["nnn"][:, a, b])


@pytest.mark.parametrize(
    "line, cause",
    [
        ("pairs --mu-bins 3 --pi-bins lin:0:1:2", "not both"),
        ("pairs --mu-bins 0", "--mu-bins must be"),
        ("pairs --pi-bins 40", "--pi-bins takes log:"),
        ("pairs --line-of-sight z", "needs --pi-bins"),
        ("pairs --mu-bins 3 --sphere", "use --sky"),
        ("pairs --mu-bins 3 --generate uniform:9:2", "three dimensions"),
        ("pairs --mu-bins 3 --box 1 --line-of-sight midpoint", "no one midpoint"),
        ("pairs --mu-bins 100000 --bins lin:0:1:1000", "up to 10000000 bins"),
        ("pairs --regions 1 --box 1", "--regions must be"),
        ("pairs --regions 9 --box 1 --bins lin:0:0.1:30000", "a covariance may be"),
        ("pairs --query q --randoms r", "--query-randoms"),
        ("pairs --query-randoms r", "needs --query and --randoms"),
        ("pairs --save-rr", "needs --randoms"),
        ("triples --max-l 99", "--max-l must be"),
        ("triples --bins lin:0:1:999", "up to 200 bins"),
        ("triples --sphere", "cannot honour"),
    ],
)
def test_options_that_do_not_fit_together(line, cause):
    assert cause in refusal(*line.split())
