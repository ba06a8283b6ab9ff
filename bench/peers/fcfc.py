"""fcfc.py PROGRAM TABLE BOX EDGES WEIGHTED OUTPUT: counts pairs with FCFC_2PT_BOX.

TABLE is text, with the columns x, y, z and weight. FCFC reports no time, so the seconds printed are
those of its whole run, less those of a run with one tiny bin. That leaves out its reading, and
its tree build too.
"""

import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def seconds_of(program: str, settings: dict[str, object], edges: NDArray[Any]) -> float:
    widths = np.diff(edges)
    if np.allclose(widths, widths[0]):
        bins = {"SEP_BIN_MIN": edges[0], "SEP_BIN_MAX": edges[-1], "SEP_BIN_SIZE": f"{widths[0]:g}"}
    else:
        np.savetxt("bins.txt", np.c_[edges[:-1], edges[1:]])
        bins = {"SEP_BIN_FILE": "bins.txt"}
    lines = (f"{key} = {value}\n" for key, value in {**settings, **bins}.items())
    Path("fcfc.conf").write_text("".join(lines))
    start = time.perf_counter()
    subprocess.run([program, "-c", "fcfc.conf"], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    program, table, box, edges, weighted, output = sys.argv[1:]
    settings: dict[str, object] = {
        "CATALOG": f'"{table}"',
        "CATALOG_LABEL": "D",
        "ASCII_FORMATTER": '"%lf %lf %lf %lf"',
        "POSITION": "[$1, $2, $3]",
        "BOX_SIZE": box,
        "PAIR_COUNT": "DD",
        "PAIR_COUNT_FILE": "pairs.txt",
        "OUTPUT_FORMAT": 1,
        "OVERWRITE": 2,
        **({"WEIGHT": "$4"} if weighted == "True" else {}),
    }
    overhead = seconds_of(program, settings, np.array([0, 0.1]))
    print(seconds_of(program, settings, np.loadtxt(edges)) - overhead)
    np.save(Path(output) / "shares", np.loadtxt("pairs.txt")[:, -1])


if __name__ == "__main__":
    main()
