"""The programs that the benchmark runs, and what one run of them gives."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Optional

import numpy as np
from numpy.typing import NDArray

from bench.distant_hosts import DistantHosts

ROOT = Path(__file__).resolve().parent.parent
COPSE = str(ROOT / "bazel-bin/copse")
THREADS = 2


@dataclass(frozen=True)
class Outcome:
    seconds: float  # Build and compute, without reading or writing.
    folder: Path
    report: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if (self.folder / f"{name}.raw").exists():
            return np.fromfile(self.folder / f"{name}.raw")
        return np.asarray(np.load(self.folder / f"{name}.npy"))


@dataclass(frozen=True)
class Contender:
    """A command that takes an output folder last. Empty if the peer is missing."""

    name: str
    command: Sequence[object]
    delay: Optional[float] = None  # If set, it runs on two hosts so many seconds apart.

    def run(self, folder: Path) -> Outcome:
        folder.mkdir(exist_ok=True)
        os.sync()  # So that no earlier output is being written meanwhile.
        if self.delay is not None:
            with DistantHosts(self.delay) as hosts:
                return self._run_under(hosts.launcher(), folder)
        return self._run_under([], folder)

    def _run_under(self, launcher: list[str], folder: Path) -> Outcome:
        threads = {f"{kind}_NUM_THREADS": str(THREADS) for kind in ["OMP", "NUMBA", "OPENBLAS"]}
        done = subprocess.run(
            [*launcher, *map(str, self.command), str(folder)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env={**os.environ, **threads, "OMP_PROC_BIND": "spread"},
        )
        if done.returncode != 0:
            raise RuntimeError(f"{self.name} failed: {done.stderr}")
        if self.command[0] != COPSE:
            return Outcome(float(done.stdout.split()[-1]), folder)
        report = json.loads((folder / "report.json").read_text())
        return Outcome(report["seconds"]["build"] + report["seconds"]["compute"], folder, report)


def copse(*arguments: object, name: str = "Copse", ranks: int = 1, threads: int = 0) -> Contender:
    shape = ["--ranks", ranks, "--threads", threads or max(1, THREADS // ranks)]
    return Contender(name, [COPSE, *arguments, *shape, "--output"])


def copse_on_two_hosts(*arguments: object, delay: float) -> Contender:
    command = [COPSE, *arguments, "--threads", 1, "--output"]
    return Contender(f"{delay * 1e3:g} ms", command if os.geteuid() == 0 else [], delay)


def nanoflann(points: Path, k: int) -> list[Contender]:
    program = ROOT / "bazel-bin/bench/nanoflann"
    return [Contender("nanoflann", [program, points, k, leaf]) for leaf in [10, 20, 40]]


class Peers:
    """The peers that the project does not build."""

    def __init__(self, pythons: list[str], arborx: Optional[Path]) -> None:
        self._arborx = arborx
        self._pythons = [*pythons, sys.executable, "/usr/bin/python3"]

    def arborx(self, points: Path, *arguments: object) -> Contender:
        bare = points.with_suffix(".raw")
        np.load(points).tofile(bare)
        return Contender("ArborX", [self._arborx, bare, *arguments] if self._arborx else [])

    def python(self, module: str, function: str, *arguments: object) -> Contender:
        """In the first interpreter that has the module."""
        script = ROOT / "bench/peers/python_peers.py"
        for python in self._pythons:
            if subprocess.run([python, "-c", f"import {module}"], capture_output=True).returncode:
                continue
            return Contender(module.split(".")[0], [python, "-B", script, function, *arguments])
        return Contender(module, [])
