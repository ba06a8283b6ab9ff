"""The benchmark's point sets, as files of doubles that every contender reads."""

import sys
from pathlib import Path
from typing import Optional

import numpy as np

from bench.contenders import copse

# Name: its file in the data folder, and the sample that stands in without it.
SETS = {
    "galaxies": ("gals_Mr19.npy", "clustered:1235904"),
    "towns": ("geonames_cities.npy", "clustered:171075:2"),
    "shuttle": ("shuttle.npy", "clustered:58000:9"),
    "laser scan": ("isprs_csite2.npy", "clustered:486800"),
    "uniform": ("", "uniform:1e6"),
    "clustered": ("", "clustered:1e6"),
}

# The side of the cube that a stand-in fills, so that the jobs' lengths suit it.
STAND_IN_SIDES = {"galaxies": 420, "towns": 180, "laser scan": 500}


class Data:
    def __init__(self, folder: Optional[Path], scratch: Path) -> None:
        self._folder = folder
        self._scratch = scratch

    def __getitem__(self, name: str) -> Path:
        path = self._scratch / f"{name}.npy"
        if path.exists():
            return path
        file, sample = SETS[name]
        if file and self._folder:
            points = np.load(self._folder / file)
        else:
            if file:
                print(f"With no --data, {sample} stands in for {name}.", file=sys.stderr)
            points = copse("points", "--generate", sample).run(self._scratch / "sample")["points"]
            points *= STAND_IN_SIDES.get(name, 1)
        np.save(path, np.ascontiguousarray(points, dtype=float))
        return path
