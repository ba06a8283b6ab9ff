"""The programs that the benchmark runs, and what one run of them gives."""

import csv
import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Optional

import numpy as np
from numpy.typing import NDArray

from bench.distant_hosts import DistantHosts

ROOT = Path(__file__).resolve().parent.parent
COPSE = str(ROOT / "bazel-bin/copse")
THREADS = 2

# The peers that have a driver in bench/peers/NAME.cc, and what the table calls them.
DRIVERS = {
    "arborx": "ArborX",
    "dbscan": "Wang, Gu and Shun",
    "exafmm": "exafmm-t",
    "falcon": "falcON",
    "fgt": "FGT",
    "pico_tree": "pico_tree",
    "quitefastmst": "quitefastmst",
}


@dataclass(frozen=True)
class Outcome:
    seconds: float
    folder: Path

    @property
    def report(self) -> dict[str, Any]:
        return dict(json.loads((self.folder / "report.json").read_text()))

    def __getitem__(self, name: str) -> NDArray[Any]:
        if (self.folder / f"{name}.raw").exists():
            return np.fromfile(self.folder / f"{name}.raw")
        return np.asarray(np.load(self.folder / f"{name}.npy"))


# Finds the seconds of a run, from its standard output and its folder.
Timer = Callable[[str, Path], float]


def _printed(output: str, folder: Path) -> float:
    return float(output.removesuffix(" s\n").split()[-1])


def _tabled(output: str, folder: Path) -> float:
    with open(folder / "scaling.csv") as table:
        return float(next(csv.DictReader(table))["seconds"])


def _reported(*phases: str) -> Timer:
    def timer(output: str, folder: Path) -> float:
        return float(sum(Outcome(0, folder).report["seconds"][phase] for phase in phases))

    return timer


@dataclass(frozen=True)
class Contender:
    """A command that writes where it is started. Empty if the peer is missing."""

    name: str
    command: Sequence[object]
    timer: Timer = _printed
    delay: Optional[float] = None  # If set, it runs on two hosts so many seconds apart.

    def timing_only(self, phase: str) -> "Contender":
        return replace(self, timer=_reported(phase))

    def run(self, folder: Path) -> Outcome:
        folder.mkdir(exist_ok=True)
        os.sync()  # So that no earlier output is being written meanwhile.
        if self.delay is not None:
            with DistantHosts(self.delay) as hosts:
                return self._run_under(hosts.launcher(), folder)
        return self._run_under([], folder)

    def _run_under(self, launcher: list[str], folder: Path) -> Outcome:
        threads = {f"{kind}_NUM_THREADS": str(THREADS) for kind in ["OMP", "NUMBA", "OPENBLAS"]}
        # These would hold OpenBLAS to the code for an older processor.
        limits = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}
        inherited = {name: value for name, value in os.environ.items() if name not in limits}
        done = subprocess.run(
            [*launcher, *map(str, self.command)],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env={**inherited, **threads, "OMP_PROC_BIND": "spread"},
        )
        if done.returncode != 0:
            raise RuntimeError(f"{self.name} failed: {done.stderr}")
        return Outcome(self.timer(done.stdout, folder), folder)


def copse(*arguments: object, name: str = "Copse", ranks: int = 1, threads: int = 0) -> Contender:
    shape = ["--ranks", ranks, "--threads", threads or max(1, THREADS // ranks)]
    command = [COPSE, *arguments, *shape, "--output", "."]
    return Contender(name, command, _reported("build", "compute"))


def copse_on_two_hosts(*arguments: object, delay: float) -> Contender:
    command = [COPSE, *arguments, "--threads", 1, "--output", "."] if os.geteuid() == 0 else []
    return Contender(f"{delay * 1e3:g} ms", command, _reported("build", "compute"), delay)


def experiment(kind: str, name: str, scheduler: str, *job: object) -> Contender:
    setting = ["--ranks", 2, "--scheduler", scheduler, "--repeat", 3]
    return Contender(name, [COPSE, kind, *setting, "--output", ".", "--", *job], _tabled)


def batch(name: str, file: Path, *options: object) -> Contender:
    return Contender(name, [COPSE, "batch", file, "--ranks", 2, "--threads", 1, *options])


def on_two_ranks(name: str, transport: str, program: str, *arguments: str) -> Contender:
    launcher = ["mpirun", "--allow-run-as-root", "-n", 2, "--bind-to", "core"]
    settings = {"btl": f"self,{transport}", "btl_tcp_if_include": "lo", "plm": "isolated"}
    launcher += [word for setting in settings.items() for word in ["--mca", *setting]]
    return Contender(name, [*launcher, ROOT / "bazel-bin/bench" / program, *arguments])


def formula(name: str, job: str, way: str, points: Path) -> Contender:
    return Contender(name, [ROOT / "bazel-bin/bench/formulas", job, way, points])


def small_calls(*arguments: object) -> Contender:
    return Contender("Copse", [ROOT / "bazel-bin/bench/small_calls", *arguments])


def copse_on_index(sample: str, *job: object) -> Contender:
    """Its time is that of the whole process. The index is made beforehand."""
    script = ROOT / "bench/on_index.py"
    return Contender("Copse", [sys.executable, "-B", script, COPSE, sample, *job])


def nanoflann(points: Path, k: int) -> list[Contender]:
    program = ROOT / "bazel-bin/bench/nanoflann"
    return [Contender("nanoflann", [program, points, k, leaf, "."]) for leaf in [10, 20, 40]]


def _as_table(points: Path, weights: Path) -> Path:
    table = points.with_suffix(".txt")
    if not table.exists():
        np.savetxt(table, np.c_[np.load(points), np.load(weights)], fmt="%.17g")
    return table


def _driver(name: str, program: Path, *arguments: object) -> Contender:
    script = ROOT / f"bench/peers/{name.lower()}.py"
    return Contender(name, [sys.executable, "-B", script, program, *arguments])


class Peers:
    """The peers that the project does not build."""

    def __init__(self, pythons: list[str], **programs: Optional[Path]) -> None:
        self._programs = {name: path.absolute() for name, path in programs.items() if path}
        self._pythons = [os.path.abspath(each) for each in pythons]
        self._pythons += [sys.executable, "/usr/bin/python3"]

    def compiled(self, driver: str, *arguments: object) -> Contender:
        """One of DRIVERS. Its malloc takes huge pages, as Copse does, and reuses what is freed."""
        if driver not in self._programs:
            return Contender(DRIVERS[driver], [])
        malloc = ["hugetlb=1", "mmap_max=0", f"trim_threshold={2**32}"]
        tunables = ":".join(f"glibc.malloc.{setting}" for setting in malloc)
        settings = [f"GLIBC_TUNABLES={tunables}", f"PARLAY_NUM_THREADS={THREADS}"]
        return Contender(DRIVERS[driver], ["env", *settings, self._programs[driver], *arguments])

    def fcfc(self, points: Path, weights: Path, *options: object) -> Contender:
        if "fcfc" not in self._programs:
            return Contender("FCFC", [])
        return _driver("FCFC", self._programs["fcfc"], _as_table(points, weights), *options)

    def fcfc_survey(
        self, points: Path, weights: Path, randoms: Path, randoms_weights: Path, *options: object
    ) -> Contender:
        if "fcfc_survey" not in self._programs:
            return Contender("FCFC", [])
        tables = [_as_table(points, weights), _as_table(randoms, randoms_weights)]
        return _driver("FCFC", self._programs["fcfc_survey"], *tables, *options)

    def encore(self, points: Path, weights: Path, *arguments: object) -> Contender:
        if "encore" not in self._programs:
            return Contender("ENCORE", [])
        return _driver("ENCORE", self._programs["encore"], _as_table(points, weights), *arguments)

    def python(self, module: str, function: str, *arguments: object) -> Contender:
        return self._with_module(module, ROOT / "bench/peers/python_peers.py", function, *arguments)

    def in_python(self, module: str, function: str, *arguments: object) -> Contender:
        return self._with_module(module, ROOT / "bench/in_python.py", function, *arguments)

    def _with_module(self, module: str, script: Path, *arguments: object) -> Contender:
        """In the first interpreter that has the module."""
        for python in self._pythons:
            if subprocess.run([python, "-c", f"import {module}"], capture_output=True).returncode:
                continue
            return Contender(module, [python, "-B", script, *arguments, "."])
        return Contender(module, [])
