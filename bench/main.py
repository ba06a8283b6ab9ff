"""Runs Copse and its peers turn about on the same two cores, and prints ratios."""

import argparse
import itertools
import os
import re
import sys
import tempfile
from pathlib import Path

from bench import (
    clustering_jobs,
    correlation_jobs,
    density_jobs,
    formula_jobs,
    gravity_jobs,
    own_jobs,
    peer_jobs,
    python_jobs,
    scan_jobs,
    search_jobs,
)
from bench.contenders import DRIVERS, THREADS, Peers
from bench.data import Data


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for the titles to run")
    parser.add_argument("--data", type=Path, help="the folder of real point sets")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each; the median counts")
    parser.add_argument("--python", action="append", default=[], help="an interpreter with peers")
    for driver in DRIVERS:
        flag = "--" + driver.replace("_", "-")
        parser.add_argument(flag, type=Path, help=f"a build of bench/peers/{driver}.cc")
    parser.add_argument("--fcfc", type=Path, help="a build of FCFC_2PT_BOX")
    parser.add_argument("--fcfc-survey", type=Path, help="a build of FCFC_2PT")
    parser.add_argument("--encore", type=Path, help="a periodic build of ENCORE: order 5, 10 bins")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])

    all_agree = True
    print("| Job | Copse | Against | Ratio | Target |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as inputs:
        data = Data(arguments.data, Path(inputs))
        peers = Peers(
            arguments.python,
            fcfc=arguments.fcfc,
            fcfc_survey=arguments.fcfc_survey,
            encore=arguments.encore,
            **{driver: getattr(arguments, driver) for driver in DRIVERS},
        )
        everything = itertools.chain(
            peer_jobs.comparisons(data, peers),
            density_jobs.comparisons(data, peers),
            gravity_jobs.comparisons(data, peers),
            clustering_jobs.comparisons(data, peers),
            correlation_jobs.comparisons(data, peers),
            search_jobs.comparisons(data, peers),
            scan_jobs.comparisons(data, peers),
            formula_jobs.comparisons(data),
            python_jobs.comparisons(data, peers),
            own_jobs.comparisons(data),
        )
        for comparison in everything:
            if not re.search(arguments.only, comparison.title):
                continue
            with tempfile.TemporaryDirectory() as outputs:
                row, agreed = comparison.run(arguments.rounds, Path(outputs))
            print(row, flush=True)
            all_agree = all_agree and agreed
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
