"""The benchmark's point sets, as files of doubles that every contender reads."""

import sys
from pathlib import Path
from typing import Any, Optional

import numpy as np
from numpy.typing import NDArray

from bench.contenders import copse

# Name: its file in the data folder, and the sample that stands in without it.
SETS = {
    "galaxies": ("gals_Mr19.npy", "clustered:1235904"),
    "towns": ("geonames_cities.npy", "clustered:171075:2"),
    "shuttle": ("shuttle.npy", "clustered:58000:9"),
    "laser scan": ("isprs_csite2.npy", "clustered:486800"),
    "uniform": ("", "uniform:1e6"),
    "clustered": ("", "clustered:1e6"),
    "embeddings": ("embeddings.npy", "clustered:2e4:384"),
    "16-D": ("", "uniform:5e4:16"),
    "100,000 clustered": ("", "clustered:1e5"),
    "Plummer": ("", "plummer:1e5"),
    "a million Plummer": ("", "plummer:1e6"),
}

# The sets in 2 and 3 dimensions on which neighbours and clusters are timed.
SPATIAL = ["galaxies", "uniform", "clustered", "laser scan", "towns"]

# Name: the shape of a set of normal points.
NORMAL = {"32-D": (50_000, 32), "128-D": (30_000, 128), "784-D": (15_000, 784)}

# Name: the number of points in the unit cube.
QUERIES = {"queries": 100_000, "one query": 1}

# The side of the cube that a stand-in fills, so that the jobs' lengths suit it.
STAND_IN_SIDES = {"galaxies": 420, "towns": 180, "laser scan": 500}

# Name: its size, and the mean number of points in a clump, or 0 for no clumps.
SURVEY = {"survey": (45_000, 3), "survey randoms": (450_000, 0)}


def survey(count: int, clump: float) -> NDArray[Any]:
    """Points about an observer at the origin, much as in the southern part of BOSS's CMASS.

    RA is from -40 to 45 degrees and Dec from -10 to 35. The distances are from 1150 to 1750 Mpc/h,
    and most are near the middle. With clumps, each point is scattered about the centre of one, and
    farthest along the line of sight, as in redshift space.
    """
    random = np.random.default_rng([3, count])
    places = round(count / clump) if clump else count
    ra = np.radians(random.uniform(-40, 45, places))
    dec = np.arcsin(random.uniform(np.sin(np.radians(-10)), np.sin(np.radians(35)), places))
    directions = np.c_[np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)]
    distances = 1150 + 600 * random.beta(2, 2.5, (places, 1))
    if not clump:
        return np.asarray(directions * distances)
    centres = random.integers(places, size=count)
    along = distances[centres] + random.normal(0, 5, (count, 1))
    return np.asarray(directions[centres] * along + random.normal(0, 2, (count, 3)))


def terrain(count: int) -> NDArray[Any]:
    """Hills over the unit square, with noise that has long tails, in no order."""
    random = np.random.default_rng(6)
    ground = random.random((count, 2))
    heights = np.sin(12 * ground).prod(axis=1) / 20 + 2e-4 * random.standard_t(3, count)
    return np.column_stack([ground, heights])


class Data:
    def __init__(self, folder: Optional[Path], scratch: Path) -> None:
        self._folder = folder
        self._scratch = scratch

    def galaxy_bins(self, box: float = 420) -> Path:
        """The edges of the galaxies' published pair counts, one a line, scaled to a box."""
        if self._folder:
            edges = np.unique(np.loadtxt(self._folder / "Mr19_bins.txt"))
        else:
            edges = np.geomspace(0.167536, 23.8755, 15)
        path = self._scratch / f"bins{box}.txt"
        np.savetxt(path, edges * (box / 420))
        return path

    def linear_bins(self, reach: int, count: int) -> Path:
        path = self._scratch / f"lin{reach}_{count}.txt"
        np.savetxt(path, np.arange(count + 1) * reach / count)
        return path

    def weights(self, name: str) -> Path:
        """A weight from 0.5 to 1.5 for each point of a set."""
        path = self._scratch / f"{name} weights.npy"
        np.save(path, np.random.default_rng(2).uniform(0.5, 1.5, len(np.load(self[name]))))
        return path

    def spacing(self, name: str) -> float:
        """The median distance to the 5th neighbour, rounded so that no pair is just that far."""
        found = copse("knn", "--k", 5, "--input", self[name]).run(self._scratch / "sample")
        return float(f"{np.median(found['distances'][:, -1]):.5g}")

    def half_in_a_clump(self) -> Path:
        """Uniform points in the unit cube, and as many in a clump on its low side."""
        random = np.random.default_rng(1)
        clump = random.normal([0.1, 0.1, 0.1], 0.01, (200_000, 3))
        path = self._scratch / "clump.npy"
        np.save(path, random.permutation(np.vstack([clump, random.random(clump.shape)])))
        return path

    def centre_and_sphere(self, count: int) -> Path:
        """Half at the origin and half on the unit sphere, so that many distances nearly tie."""
        random = np.random.default_rng(7)
        sphere = random.normal(size=(count // 2, 3))
        sphere /= np.linalg.norm(sphere, axis=1, keepdims=True)
        path = self._scratch / f"sphere{count}.npy"
        np.save(path, random.permutation(np.vstack([np.zeros_like(sphere), sphere])))
        return path

    def as_text(self, name: str) -> Path:
        path = self._scratch / f"{name}.csv"
        np.savetxt(path, np.load(self[name]), fmt="%.17g", delimiter=",")
        return path

    def uneven_jobs(self) -> Path:
        """A batch of two, whose costs are as 9 to 1."""
        path = self._scratch / "jobs.txt"
        job = "pairs --generate uniform:{0} --bins lin:0:0.1:10 --output {0}\n"
        path.write_text(job.format(600_000) + job.format(150_000))
        return path

    def __getitem__(self, name: str) -> Path:
        path = self._scratch / f"{name}.npy"
        if path.exists():
            return path
        if name in SURVEY:
            np.save(path, survey(*SURVEY[name]))
            return path
        if name in NORMAL:
            np.save(path, np.random.default_rng(4).normal(size=NORMAL[name]))
            return path
        if name == "terrain":
            np.save(path, terrain(1_000_000))
            return path
        if name in QUERIES:
            np.save(path, np.random.default_rng(5).random((QUERIES[name], 3)))
            return path
        file, sample = SETS[name]
        if file and self._folder and (self._folder / file).exists():
            points = np.load(self._folder / file)
        else:
            if file:
                print(f"With no {file}, {sample} stands in for {name}.", file=sys.stderr)
            points = copse("points", "--generate", sample).run(self._scratch / "sample")["points"]
            points *= STAND_IN_SIDES.get(name, 1)
        np.save(path, np.ascontiguousarray(points, dtype=float))
        return path
