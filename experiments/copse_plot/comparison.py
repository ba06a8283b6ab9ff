"""Scaling folders as series: what sets each apart, and the baseline of its speed-up."""

import math
from collections import defaultdict
from dataclasses import dataclass

from .drawing import counted
from .folder import Folder, PlotError
from .sweep import Row, Sweep


@dataclass
class Series:
    sweep: Sweep
    rows: list[Row]
    baseline: Row
    traits: dict[str, str]  # All that a label or title may say of it.


class Comparison:
    """Each row gains its speed-up and efficiency, as Copse 0.1's tables have other baselines."""

    def __init__(self, folders: list[Folder]) -> None:
        sweeps = [Sweep(folder) for folder in folders]
        self.weak = sweeps[0].weak
        if other := next((sweep for sweep in sweeps if sweep.weak != self.weak), None):
            raise PlotError(
                f"of {folders[0].path} and {other.folder.path}, one has weak scaling and one "
                "strong: draw them apart"
            )
        self.series: list[Series] = []
        self.baselines: list[Row] = []
        for job in _jobs(sweeps):
            rows = (row for sweep in sorted(job, key=lambda s: s.predicted) for row in sweep.rows)
            self.baselines.append(min(rows, key=lambda row: float(row["cores"])))
            for sweep in job:
                _set_speedups(sweep, self.baselines[-1])
                self.series += _series_of(sweep, self.baselines[-1], sweeps)
        self._varying = [
            name
            for name in self.series[0].traits
            if len({series.traits[name] for series in self.series} - {""}) > 1
            or name in ["scheduler", "options"]
        ]
        if len({self.label(s, without="folder") for s in self.series}) == len(self.series):
            self._varying = [name for name in self._varying if name != "folder"]

    def label(self, series: Series, without: str = "") -> str:
        names = (name for name in self._varying if name != without)
        return ", ".join(filter(None, (series.traits[name] for name in names)))

    def shared(self, *names: str) -> list[str]:
        """Those of these traits that no label gives."""
        return [self.series[0].traits[name] for name in names if name not in self._varying]


def _jobs(sweeps: list[Sweep]) -> list[list[Sweep]]:
    """Groups those that did the same work on the same processor."""
    jobs: list[list[Sweep]] = []
    for sweep in sweeps:
        if same := next((job for job in jobs if not sweep.differences(job[0])), None):
            same.append(sweep)
            continue
        if jobs:
            sweep.folder.notes.append(
                f"its speed-ups have another baseline than those of {sweeps[0].folder.path}, "
                f"from which it differs in {', '.join(sweep.differences(sweeps[0]))}"
            )
        jobs.append([sweep])
    return jobs


def _set_speedups(sweep: Sweep, baseline: Row) -> None:
    differs = False
    for row in sweep.rows:
        growth = row["cores"] / baseline["cores"]
        speedup = baseline["seconds"] / row["seconds"] * (growth if sweep.weak else 1)
        differs |= not math.isclose(speedup, row["speedup"], rel_tol=1e-5)
        row.update(speedup=speedup, efficiency=100 * speedup / growth)
    if differs:
        sweep.folder.notes.append(
            "the figure's speed-ups are worked out from the times, against one baseline, "
            "and differ from those in scaling.csv"
        )


def _series_of(sweep: Sweep, baseline: Row, sweeps: list[Sweep]) -> list[Series]:
    ranks, threads = ({row[key] for row in sweep.rows} for key in ["ranks", "threads"])
    lines = defaultdict(list)
    for row in sorted(sweep.rows, key=lambda row: float(row["cores"])):
        if len(ranks) == 1 < len(threads):
            fixed = counted(row["ranks"], "rank")
        else:
            fixed = counted(row["threads"], "thread") + " a rank"
        lines[row["scheduler"], fixed].append(row)
    report = sweep.folder.report
    own_options = [o for o in sweep.options if any(o not in other.options for other in sweeps)]
    size = next(s.points for s in sweeps if math.isclose(s.points, sweep.points, rel_tol=1e-3))
    network = report.get("network", {})
    traits = {
        "folder": str(sweep.folder.path),
        "kernel": sweep.folder.kernel,
        "options": " ".join(own_options),
        "points": counted(size, "point") + " a core" * sweep.weak,
        "processor": sweep.processor,
        "version": f"Copse {report.get('versions', {}).get('copse')}",
        "latency": f"{network['latency_seconds'] * 1e6:g} µs" if network else "",
        "bandwidth": f"{network['bytes_per_second'] / 1e9:g} GB/s" if network else "",
    }
    how = "predicted" if sweep.predicted else "measured"
    return [
        Series(sweep, rows, baseline, {**traits, "scheduler": name, "fixed": fixed, "how": how})
        for (name, fixed), rows in sorted(lines.items(), key=lambda line: str(line[0][0]))
    ]
