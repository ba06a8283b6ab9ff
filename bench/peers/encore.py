"""encore.py PROGRAM TABLE BOX REACH CELLS: runs ENCORE, and saves its multipoles as Copse would.

PROGRAM is a periodic build for the three-point function, beside its folder coupling_matrices. The
order and the number of bins are fixed when it is built. The bins are even, from 0 to REACH, and its
grid has CELLS on a side. TABLE is text, with the columns x, y, z and weight. The seconds printed
are those that it reports for its grid and its sums.
"""

import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def multipoles(file: Path) -> NDArray[Any]:
    """ENCORE has only pairs of different bins, so the diagonals are NaN."""
    lines = [line for line in file.read_text().splitlines() if not line.startswith("#")]
    first, second = np.loadtxt(lines[:2], dtype=int)
    table = np.loadtxt(lines[2:], ndmin=2)
    orders, sums = table[:, :1], table[:, 1:]
    # Its basis is P_l times this.
    basis = (-1) ** orders * np.sqrt(2 * orders + 1) / (4 * np.pi)
    bins = second.max() + 1
    found = np.full((len(orders), bins, bins), np.nan)
    found[:, first, second] = found[:, second, first] = sums / basis
    return found


def main() -> None:
    program, table, box, reach, cells = sys.argv[1:]
    couplings = Path("coupling_matrices")  # It looks for them where it is started.
    if not couplings.is_symlink():
        couplings.symlink_to(Path(program).resolve().parent / couplings)
    options = ["-in", table, "-box", box, "-rmax", reach, "-nside", cells, "-outstr", "job"]
    log = subprocess.run([program, *options], check=True, stdout=subprocess.PIPE, text=True).stdout
    seconds = dict(re.findall(r"^# ([\w ]+): +([\d.]+) s", log, re.MULTILINE))
    print(float(seconds["Grid Allocation"]) + float(seconds["Pairs"]))
    np.save("multipoles", multipoles(Path("output/job_3pcf.txt")))


if __name__ == "__main__":
    main()
