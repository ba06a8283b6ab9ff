"""Copse against itself: more ranks, other schedulers, a slow link, and its own predictions."""

from collections.abc import Iterator

from bench import agreement
from bench.comparison import FETCHED, MICROSECONDS, PEAK_MEMORY, Comparison, Limit, Measure
from bench.contenders import Outcome, batch, copse, copse_on_two_hosts, experiment, on_two_ranks
from bench.data import Data


def _skewed_job(data: Data) -> list[object]:
    return ["pairs", "--input", data.half_in_a_clump(), "--bins", "log:0.0005:0.01:10"]


def scaling(data: Data) -> Iterator[Comparison]:
    job = ["knn", "--input", data["galaxies"], "--k", 10]
    same = agreement.same_bytes
    two_threads = copse(*job, name="2 threads")
    one_thread = copse(*job, name="1 thread", threads=1)
    yield Comparison("knn 10 on 2 threads", two_threads, [one_thread], same, 1.7)
    yield Comparison(
        "knn 10 on 8 ranks: bytes fetched",
        copse(*job, ranks=8),
        [copse(*job, "--scheduler", "simple", name="simple", ranks=8)],
        same,
        3,
        FETCHED,
    )
    large = ["knn", "--k", 1, "--generate", "uniform:16e6"]
    yield Comparison(
        "knn 1, 16 million points on 8 ranks: largest rank",
        copse(*large, ranks=8),
        [copse(*large, name="1 rank")],
        same,
        4,
        PEAK_MEMORY,
    )
    clusters = ["hdbscan", "--min-cluster-size", 10, "--generate", "clustered:4e6"]
    for count in [8, 16]:
        yield Comparison(
            f"hdbscan, 4 million points on {count} ranks: largest rank",
            copse(*clusters, ranks=count),
            [copse(*clusters, name="1 rank")],
            same,
            4,
            PEAK_MEMORY,
        )
    tenth = copse("knn", "--k", 1, "--generate", "uniform:1.6e6", name="a tenth of them")
    yield Comparison(
        "knn 1, 16 million points", copse(*large), [tenth], agreement.same_first_points, 1 / 14
    )


def growth(data: Data) -> Iterator[Comparison]:
    """Jobs on which a plain traversal takes quadratic time."""

    def tenfold(title: str, job: str, many: object, few: object) -> Comparison:
        tenth = copse(*job.split(), few, name="a tenth of them")
        return Comparison(f"growth: {title}", copse(*job.split(), many), [tenth], None, 1 / 15)

    smooth = "kde --bandwidth 0.1 --generate"
    yield tenfold("kde, 150,000 uniform", smooth, "uniform:150000", "uniform:15000")
    sets = [data.centre_and_sphere(count) for count in [60_000, 6_000]]
    for job in ["emst --input", "hdbscan --min-cluster-size 10 --input"]:
        yield tenfold(f"{job.split()[0]}, 60,000 on a sphere and at its centre", job, *sets)


def memory() -> Iterator[Limit]:
    """The whole of the processes, with their input, results and cache."""
    points = 8e6

    def bytes_a_point(outcome: Outcome) -> float:
        return float(sum(rank["peak_rss_bytes"] for rank in outcome.report["ranks"])) / points

    measure = Measure("bytes a point", bytes_a_point)
    for job in ["knn --k 1", "range --count-only --radius 0.005", "pairs --bins lin:0:0.005:4"]:
        subject = copse(*job.split(), "--generate", f"uniform:{points:.0f}")
        yield Limit(f"peak memory, {job.split()[0]}", subject, measure, 80)


def serial_time() -> Iterator[Limit]:
    measure = Measure("%", lambda run: 100 * float(run.report["serial_seconds"]) / run.seconds)
    for job in [
        "knn --k 10",
        "range --count-only --radius 0.0015",
        "pairs --bins log:0.0005:0.005:10",
        "kde --bandwidth 0.0005",
        "gravity --theta 0.8",
        "fof --link-length 0.0005",
        "dbscan --eps 0.001 --min-samples 5",
        "emst",
        "hdbscan --min-cluster-size 10",
    ]:
        for count, shape in [(1, "2 threads"), (2, "2 ranks")]:
            subject = copse(*job.split(), "--generate", "clustered:8e6", ranks=count)
            yield Limit(f"serial time, {job.split()[0]}, {shape}", subject, measure, 2)


def network(data: Data) -> Iterator[Comparison]:
    pairs = ["pairs", "--bins", data.galaxy_bins(), "--box", 420]
    for job in [["knn", "--k", 10], pairs]:
        words = [*job, "--input", data["galaxies"]]
        near, far = (copse_on_two_hosts(*words, delay=delay) for delay in [0, 1e-3])
        title = f"{job[0]} on 2 hosts, 1 ms of delay each way"
        yield Comparison(title, far, [near], agreement.same_bytes, 1 / 1.3)


def ranks(data: Data) -> Iterator[Comparison]:
    for job, name, agree in [
        ("knn --k 10", "galaxies", agreement.same_bytes),
        ("range --radius 5 --count-only", "galaxies", agreement.same_bytes),
        ("pairs --bins log:0.1:25:14 --box 420", "galaxies", agreement.same_bytes),
        ("kde --bandwidth 1", "towns", agreement.same_density),
        ("gravity --theta 0.65", "Plummer", None),  # The errors depend on the tree.
        ("fof --link-length 0.78", "galaxies", agreement.same_labels),
        ("dbscan --eps 2 --min-samples 5", "galaxies", agreement.same_bytes),
        ("emst", "galaxies", agreement.same_bytes),
        ("hdbscan --min-cluster-size 10", "galaxies", agreement.same_bytes),
    ]:
        words: list[object] = [*job.split(), "--input", data[name]]
        rivals = [copse(*words, name="2 threads")]
        title = f"{words[0]}, 2 ranks against 2 threads"
        yield Comparison(title, copse(*words, ranks=2), rivals, agree, 0.9)
    skewed = _skewed_job(data)
    yield Comparison(
        "pair counts, half in a clump, on 2 ranks",
        copse(*skewed, ranks=2),
        [copse(*skewed, "--scheduler", "static", name="static", ranks=2)],
        agreement.same_bytes,
        1.5,
    )
    jobs = data.uneven_jobs()
    fixed = batch("fixed groups", jobs, "--fixed-groups")
    title = "batch of 9 to 1 on 2 ranks"
    yield Comparison(title, batch("Copse", jobs), [fixed], agreement.same_jobs, 1.5)


def experiments(data: Data) -> Iterator[Comparison]:
    for title, transport in [("in shared memory", "vader"), ("over TCP", "tcp")]:
        yield Comparison(
            f"spread of leaving Harmonize, {title}",
            on_two_ranks("Copse", transport, "leaving_times", "harmonize"),
            [on_two_ranks("MPI_Barrier", transport, "leaving_times", "barrier")],
            None,
            1,
            MICROSECONDS,
        )
        for call, rival in [("exchange", "MPI_Ialltoallv"), ("sum", "MPI_Iallreduce")]:
            yield Comparison(
                f"collective {call}, {title}",
                on_two_ranks("Copse", transport, "collectives", call, "copse"),
                [on_two_ranks(rival, transport, "collectives", call, "mpi")],
                None,
                0.9,
                MICROSECONDS,
            )
    even = ["knn", "--input", data["galaxies"], "--k", 10]
    yield Comparison(
        "knn 10 on 2 ranks, traced",
        copse(*even, "--trace", "trace.json", ranks=2),
        [copse(*even, name="untraced", ranks=2)],
        agreement.same_bytes,
        1 / 1.03,
    )
    for title, job in [("knn 10", even), ("half in a clump", _skewed_job(data))]:
        for scheduler in ["centroid", "static"]:
            yield Comparison(
                f"prediction for 2 ranks: {title}, {scheduler}",
                experiment("scale", "Copse", scheduler, *job),
                [experiment("simulate", "predicted", scheduler, *job)],
                None,
                0.8,
                ceiling=1.2,
            )


def comparisons(data: Data) -> Iterator[Comparison | Limit]:
    yield from memory()
    yield from serial_time()
    for group in [scaling, growth, ranks, network, experiments]:
        yield from group(data)
