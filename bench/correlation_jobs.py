"""The correlation functions that cosmologists publish, and the cost of their errors."""

from collections.abc import Iterator

from bench import agreement
from bench.comparison import Comparison
from bench.contenders import Contender, Peers, copse
from bench.data import Data

BOX = 420
MU_BINS = 100
MOST_PI = 40  # In bins of 1, since Corrfunc has no others.
PI_BINS = f"lin:0:{MOST_PI}:{MOST_PI}"
REGIONS = 100


def _jackknife(title: str, job: list[object], results: list[str]) -> Comparison:
    return Comparison(
        f"correlation, {REGIONS} jackknife regions, {title}",
        copse(*job, "--regions", REGIONS),
        [copse(*job, name="no regions")],
        agreement.same_with_a_jackknife(REGIONS, results),
        1 / 1.3,
    )


def _corrfunc(peers: Peers, function: str, *job: object, cells: str) -> Contender:
    """The cells in the reach of the bins, on each axis, are the fastest that we found."""
    return peers.python("Corrfunc", f"corrfunc_{function}", *job, cells)


def in_a_box(data: Data, peers: Peers) -> Iterator[Comparison]:
    points, weights = data["galaxies"], data.weights("galaxies")
    pairs: list[object] = ["pairs", "--input", points, "--box", BOX]

    def fcfc(*options: object) -> Contender:
        return peers.fcfc(points, weights, "--box", BOX, *options)

    title = f"galaxies, weighted, 40 of s by {MU_BINS} of mu"
    job = [*pairs, "--bins", "lin:0:40:40", "--mu-bins", MU_BINS, "--weights-file", weights]
    bins = data.linear_bins(40, 40)
    rivals = [
        fcfc("--bins", bins, "--mu-bins", MU_BINS, "--weighted"),
        _corrfunc(peers, "s_mu", points, weights, BOX, bins, MU_BINS, cells="3,3,1"),
    ]
    agree = agreement.same_pairs("weighted")
    yield Comparison(f"correlation, {title}", copse(*job), rivals, agree, 1.5)
    yield _jackknife(title, job, ["weighted"])

    title = f"galaxies, 14 of r_p by {MOST_PI} of pi"
    bins = data.galaxy_bins()
    job = [*pairs, "--bins", bins, "--pi-bins", PI_BINS]
    rivals = [
        fcfc("--bins", bins, "--pi-bins", data.linear_bins(MOST_PI, MOST_PI)),
        _corrfunc(peers, "rp_pi", points, BOX, bins, MOST_PI, cells="2,2,1"),
    ]
    agree = agreement.same_pairs("counts")
    yield Comparison(f"correlation, {title}", copse(*job), rivals, agree, 2)
    yield _jackknife(title, job, [])
    yield _jackknife("galaxies, 14 of r", [*pairs, "--bins", bins], [])


def in_a_survey(data: Data, peers: Peers) -> Iterator[Comparison]:
    points, weights = data["survey"], data.weights("survey")
    randoms, randoms_weights = data["survey randoms"], data.weights("survey randoms")
    pairs: list[object] = ["pairs", "--input", points, "--weights-file", weights]
    pairs += ["--randoms", randoms, "--randoms-weights-file", randoms_weights]
    results = ["weighted", "dr", "rr"]
    agree = agreement.same_pairs(*results)
    catalogues = (points, weights, randoms, randoms_weights)

    title = f"survey, 40 of s by {MU_BINS} of mu"
    job = [*pairs, "--bins", "lin:0:200:40", "--mu-bins", MU_BINS]
    bins = data.linear_bins(200, 40)
    rivals = [
        peers.fcfc_survey(*catalogues, "--bins", bins, "--mu-bins", MU_BINS, "--weighted"),
        _corrfunc(peers, "survey_s_mu", *catalogues, bins, MU_BINS, cells="4,4,1"),
    ]
    yield Comparison(f"correlation, {title}", copse(*job), rivals, agree, 1.5)
    yield _jackknife(title, job, results)

    bins = data.galaxy_bins()
    yield Comparison(
        f"correlation, survey, 14 of r_p by {MOST_PI} of pi",
        copse(*pairs, "--bins", bins, "--pi-bins", PI_BINS),
        [_corrfunc(peers, "survey_rp_pi", *catalogues, bins, MOST_PI, cells="1,1,1")],
        agree,
        1,
    )


def triples(data: Data, peers: Peers) -> Iterator[Comparison]:
    points, weights = data["galaxies"], data.weights("galaxies")
    reach = 15
    job = ["triples", "--input", points, "--box", BOX, "--weights-file", weights]
    yield Comparison(
        "correlation, galaxies, triples to l = 5 in 10 bins",
        copse(*job, "--bins", f"lin:0:{reach}:10", "--max-l", 5),
        [peers.encore(points, weights, BOX, reach, cells * BOX // reach) for cells in [1, 2]],
        agreement.same_triples,
        1.5,
    )


def comparisons(data: Data, peers: Peers) -> Iterator[Comparison]:
    for group in [in_a_box, in_a_survey, triples]:
        yield from group(data, peers)
