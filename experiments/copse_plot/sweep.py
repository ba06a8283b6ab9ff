"""The table of one scaling folder, and the job that it timed."""

import csv
import math
import re
from typing import Any

from .folder import Folder, PlotError

Row = dict[str, Any]
NUMBERS = "ranks threads points seconds speedup build_seconds busy_seconds idle_seconds".split()


class Sweep:
    def __init__(self, folder: Folder) -> None:
        if not folder.is_sweep:
            raise PlotError(f"{folder.path} has no scaling.csv: draw it by itself")
        self.folder = folder
        self.rows = _rows(folder)
        self.weak = bool(folder.report.get("weak"))
        self.predicted = bool(folder.report.get("predicted"))
        self.processor = str(folder.report.get("hardware", {}).get("processor", ""))
        self.options = _options(folder.report.get("command", []))
        first = self.rows[0]
        self.points: float = first["points"] / (first["cores"] if self.weak else 1)

    def differences(self, other: "Sweep") -> list[str]:
        """Those that keep the two from sharing a baseline."""
        # Weak scaling rounds to whole points.
        same_size = math.isclose(self.points, other.points, rel_tol=1e-3)
        agrees = {
            "kernel": self.folder.kernel == other.folder.kernel,
            "options": self.options == other.options,
            "points a core" if self.weak else "points": same_size,
            "processor": self.processor == other.processor,
        }
        return [name for name, is_same in agrees.items() if not is_same]

    def traced_scheduler(self) -> str | None:
        """A resumed sweep may keep another setting's trace, and only `copse scale` shows it."""
        command = self.folder.report.get("command", [])
        if command[1:2] != ["scale"] or "--resume" in command:
            return None
        return str(max(self.rows, key=lambda row: float(row["cores"]))["scheduler"])


def _rows(folder: Folder) -> list[Row]:
    path = folder.path / "scaling.csv"
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        try:
            rows: list[Row] = list(csv.DictReader(file))
            for row in rows:
                row.update({key: float(row[key]) for key in NUMBERS})
                row["cores"] = row["ranks"] * row["threads"]
                row["scheduler"] = row["scheduler"].strip()
                row["oversubscribed"] = row["oversubscribed"].lower() == "true"
                for key in ["fastest_seconds", "slowest_seconds"]:
                    row[key] = float(row[key] or row["seconds"])
        except (ValueError, KeyError, TypeError, AttributeError, csv.Error):
            rows = []
    if not rows or not all(0 < row[key] < 1e18 for row in rows for key in ["seconds", "cores"]):
        raise PlotError(f"{path} is not as Copse wrote it")
    return rows


def _options(command: list[str]) -> list[str]:
    """The kernel's, in one spelling and order, and without the count of generated points."""
    job = " ".join(command).partition(" -- ")[2]
    options = re.split(r" (?=--)", job)[1:]
    spaced = (re.sub(r"^(--[\w-]+)=", r"\1 ", option) for option in options)
    return sorted(re.sub(r"^(--generate \w+):[^:]+", r"\1", option) for option in spaced)
