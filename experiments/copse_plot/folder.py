"""What an output folder holds, and the points that its run read."""

import json
import os
import subprocess
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class PlotError(Exception):
    """A fault in the input, to be told to the user."""


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []
        report = path / "report.json"
        try:
            self.report: dict[str, Any] = json.loads(report.read_bytes())
            self.kernel = str(self.report["kernel"])
            self.files = [str(name) for name in self.report["files"]]
        except FileNotFoundError:
            kept = path / "unfinished"
            advice = f"try {kept}" if kept.is_dir() else "give the --output of a run"
            raise PlotError(f"{path} has no report.json: {advice}") from None
        except (ValueError, KeyError, TypeError):
            raise PlotError(f"{report} is no report of Copse") from None
        self.is_sweep = "scaling.csv" in self.files
        self.options: dict[str, Any] = self.report.get("options", {})
        self._start = Path(self.report.get("working_directory", "."))

    @property
    def unit(self) -> str:
        """That of the distances, or "" if it is the input's own."""
        if self.options.get("sphere"):
            unit = str(self.options.get("unit") or "deg")
            return "degrees" if unit == "deg" else unit
        return "Mpc/h" if self.options.get("sky") == "redshift" else ""

    def with_unit(self, length: str) -> str:
        return f"{length} ({self.unit})" if self.unit else length

    def box_sides(self, dimensions: int) -> Array:
        """With 0 for an open axis."""
        sides = str(self.options.get("box") or 0).split(",")
        return np.resize([float(side) for side in sides], dimensions)

    def has(self, name: str) -> bool:
        return any(Path(file).stem == name for file in self.files)

    def result(self, name: str) -> Array:
        """With a row for each point or bin, and one column or more."""
        path = self.path / next(file for file in self.files if Path(file).stem == name)
        try:
            values = _load(path)
        except (ValueError, KeyError, EOFError, ImportError) as error:
            raise PlotError(f"{path} cannot be read: {error}") from None
        return values[:, None] if values.ndim == 1 else values

    def trace(self) -> Path | None:
        if "trace.json" in self.files:
            return self.path / "trace.json"
        if not (name := self.options.get("trace")):
            return None
        for path in [self.path / Path(name).name, self._start / str(name)]:
            if path.exists():
                return path
        self.notes.append(f"the trace {name} is gone; --trace can say where")
        return None

    def points(self) -> Array | None:
        """Those that the rows of the results are for. None, with a note, if they are gone."""
        for name in ["points", "positions"]:
            if self.has(name):
                return self.result(name)
        if self.options.get("index") and not self.options.get("query"):
            self.notes.append("no map is drawn, as the points came from an index")
            return None
        for stamp in self.report.get("stamps", {}).get("read", []):
            path = Path(stamp["path"])
            if path.exists() and path.stat().st_mtime_ns != stamp["modified"]:
                self.notes.append(f"no map is drawn, as {path} has changed since the run")
                return None
        with tempfile.TemporaryDirectory() as scratch:
            program = os.environ.get("COPSE_PROGRAM", "copse")
            done = subprocess.run(
                [program, "points", *self._source(), "--output", scratch],
                cwd=self._start if self._start.is_dir() else None,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
            )
            if done.returncode == 0:
                points = _load(Path(scratch) / "points.npy")
                return points[self.result("ids")[:, 0].astype(int)] if self.has("ids") else points
        self.notes.append(f"no map is drawn without the points: {done.stderr.strip()}")
        return None

    def _source(self) -> list[str]:
        role = "query" if self.options.get("query") else "input"
        if not self.options.get(role):
            words = [f"--{name}={self.options[name]}" for name in ["generate", "seed"]]
        else:
            words = [f"--input={file}" for file in self.report["inputs"][role]["files"]]
            chosen = self.options.get("query-columns") if role == "query" else None
            if columns := chosen or self.options.get("columns"):
                words.append(f"--columns={columns}")
            elif role == "input" and self.options.get("weights"):
                words.append("--columns=" + ",".join(self.report["inputs"][role]["columns"]))
        for name in ["sky", "omega-m"]:
            if self.options.get(name) is not None:
                words.append(f"--{name}={self.options[name]}")
        flags = [flag for flag in ["sphere", "drop-invalid"] if self.options.get(flag)]
        return words + [f"--{flag}" for flag in flags]


def _load(path: Path) -> Array:
    if path.suffix == ".npy":
        return np.asarray(np.load(path, mmap_mode="r"))
    if path.suffix == ".csv":
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # A result may have no rows.
            return np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)
    import h5py  # Only those who write HDF5 need it.

    with h5py.File(path) as file:
        return np.asarray(file[path.stem])
