"""Counts pairs with FCFC_2PT_BOX or FCFC_2PT, and saves them as Copse would.

A table is text, with the columns x, y, z and weight. FCFC reports no time, so the seconds printed
are those of its whole run, less those of a run with one tiny bin. That leaves out its reading, and
its tree build too.
"""

import argparse
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Settings = dict[str, object]

TINY_BIN = np.array([0, 0.1])


def listed(values: list[str]) -> str:
    return f"[{', '.join(values)}]"


def catalogues(tables: list[str], pairs: list[str], weighted: bool) -> Settings:
    count = len(tables)
    return {
        "CATALOG": listed([f'"{table}"' for table in tables]),
        "CATALOG_LABEL": listed(["D", "R"][:count]),
        "ASCII_FORMATTER": listed(['"%lf %lf %lf %lf"'] * count),
        "POSITION": listed(["$1", "$2", "$3"] * count),
        "PAIR_COUNT": listed(pairs),
        "PAIR_COUNT_FILE": listed([f"{pair}.bin" for pair in pairs]),
        "OUTPUT_FORMAT": 0,
        "OVERWRITE": 2,
        **({"WEIGHT": listed(["$4"] * count)} if weighted else {}),
    }


def bins(axis: str, edges: Array) -> Settings:
    """Even bins are given as such, since FCFC has a quicker table for them."""
    widths = np.diff(edges)
    if np.allclose(widths, widths[0]):
        size = f"{widths[0]:g}"
        return {f"{axis}_BIN_MIN": edges[0], f"{axis}_BIN_MAX": edges[-1], f"{axis}_BIN_SIZE": size}
    np.savetxt(f"{axis}.txt", np.c_[edges[:-1], edges[1:]])
    return {f"{axis}_BIN_FILE": f"{axis}.txt"}


def seconds_of(program: str, settings: Settings) -> float:
    Path("fcfc.conf").write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
    start = time.perf_counter()
    subprocess.run([program, "-c", "fcfc.conf"], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def raw_sums(pair: str, weighted: bool) -> Array:
    """They are the file's last record, which has its length in bytes before and after it."""
    content = Path(f"{pair}.bin").read_bytes()
    length = int(np.frombuffer(content[-8:], np.uint64)[0])
    sums: Array = np.frombuffer(content[-8 - length:-8], "f8" if weighted else "i8")
    if pair == "DR":
        return sums
    return sums / 2 if weighted else sums // 2  # FCFC has each pair of one set twice.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("tables", nargs="+", help="the data, and perhaps the randoms")
    parser.add_argument("--bins", type=np.loadtxt, required=True, help="a file of edges")
    parser.add_argument("--pi-bins", type=np.loadtxt, help="a file of edges")
    parser.add_argument("--mu-bins", type=int)
    parser.add_argument("--box", type=float)
    parser.add_argument("--weighted", action="store_true")
    job = parser.parse_args()

    results = {"DD": "weighted" if job.weighted else "counts"}
    if len(job.tables) > 1:
        results |= {"DR": "dr", "RR": "rr"}
    common = catalogues(job.tables, list(results), job.weighted)
    if job.box:
        common["BOX_SIZE"] = job.box
    settings = common | bins("SEP", job.bins)
    if job.mu_bins:
        settings |= {"BINNING_SCHEME": 1, "MU_BIN_NUM": job.mu_bins}
    elif job.pi_bins is not None:
        settings |= bins("PI", job.pi_bins) | {"BINNING_SCHEME": 2}

    overhead = seconds_of(job.program, common | bins("SEP", TINY_BIN))
    print(seconds_of(job.program, settings) - overhead)
    for pair, name in results.items():
        sums = raw_sums(pair, job.weighted)
        if "BINNING_SCHEME" in settings:
            sums = sums.reshape(-1, len(job.bins) - 1).T
        np.save(name, sums)


if __name__ == "__main__":
    main()
