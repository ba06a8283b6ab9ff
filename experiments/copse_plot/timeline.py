"""The figures of a trace: what each thread did when, and where the stolen grains lay."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from matplotlib.collections import PatchCollection
from matplotlib.patches import Patch, Rectangle

from .drawing import Figure, add_legend, add_title, canvas
from .folder import Folder, PlotError
from .sweep import Sweep

Event = dict[str, Any]
# Later ones are drawn over earlier ones.
COLOURS = {
    "compute": "0.92",
    "read": "C9",
    "build": "#1f5fa0",
    "write": "C4",
    "grain": "#8fd08f",
    "stolen grain": "#e06c00",
    "cache wait": "#900c0c",
    "steal": "k",
    "move": "m",
}
MOST_LABELS = 32
MOST_SHAPES = 5000
# A report and a trace time a phase by separate readings of the clock.
CLOCK_MICROSECONDS = 2


def figures(trace: Path, *folders: Folder) -> Iterator[Figure]:
    """The folders' reports may name the scheduler, if the trace does not."""
    try:
        events = _spans_of(json.loads(trace.read_bytes())["traceEvents"])
        passes = [event for event in events if event["name"] == "pass"]
        if not _title(passes) and (name := _reported_scheduler(trace, events, list(folders))):
            for event in passes:
                event["args"]["scheduler"] = name
        if any(event["name"] in COLOURS for event in events):
            yield _timeline(events, _title(passes))
        longest = _longest(passes)
        if grains := _grains_of(longest, events):
            yield _domains(grains, _title(longest))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise PlotError(f"{trace} is no trace of Copse") from None


def _title(passes: list[Event]) -> str:
    names = sorted({event["args"].get("scheduler", "") for event in passes} - {""})
    return f"{' and '.join(names)} scheduler{'s' * (len(names) > 1)}" if names else ""


def _reported_scheduler(trace: Path, events: list[Event], folders: list[Folder]) -> str | None:
    """Only from a report of the very run, as a later run may have replaced the trace."""
    with suppress(PlotError, OSError):
        folders = folders or [Folder(trace.parent)]
    for folder in folders:
        if folder.is_sweep:
            if trace.resolve() == (folder.path / "trace.json").resolve():
                return Sweep(folder).traced_scheduler()
        elif all(_took(events, folder, phase) for phase in ["read", "write"]):
            return folder.options.get("scheduler")
    return None


def _took(events: list[Event], folder: Folder, phase: str) -> bool:
    traced = [event["dur"] for event in events if event["name"] == phase]
    reported = 1e6 * folder.report.get("seconds", {}).get(phase, 0)
    is_one_run = 0 < len(traced) == len(folder.report.get("ranks", []))
    return is_one_run and abs(max(traced) - reported) < CLOCK_MICROSECONDS


def _spans_of(events: list[Event]) -> list[Event]:
    """Each with its rank and thread. Ids count from 1, but in traces of Copse 0.1 from 0."""
    first = min((event["pid"] for event in events), default=0)
    spans = [event for event in events if event["ph"] == "X"]
    for span in spans:
        span.update(rank=span["pid"] - first, thread=span["tid"] - first)
    return spans


def _timeline(events: list[Event], title: str) -> Figure:
    spans = defaultdict(list)
    for event in events:
        if event["name"] in COLOURS:
            spans[event["name"], event["rank"], event["thread"]].append(
                (event["ts"] / 1e6, event["dur"] / 1e6)
            )
    threads = sorted({key[1:] for key in spans})
    figure, axes = canvas(width=9, height=min(9, 0.9 + 0.3 * len(threads)))
    legend = []
    for name, colour in COLOURS.items():
        for row, thread in enumerate(threads):
            if bars := spans.get((name, *thread)):
                edge = {"edgecolor": "w", "linewidth": 0.2 * (len(bars) < 300)}
                style = {"facecolor": colour, "rasterized": len(events) > MOST_SHAPES, **edge}
                axes.broken_barh(bars, (row - 0.4, 0.8), **style)
        if any(key[0] == name for key in spans):
            legend.append(Patch(color=colour, label=name))
    rows = range(0, len(threads), len(threads) // MOST_LABELS + 1)
    axes.set_yticks(rows, ["rank {}, thread {}".format(*threads[row]) for row in rows])
    axes.margins(x=0.01)
    axes.set(xlabel="seconds", ylim=(len(threads) - 0.4, -0.6))
    add_title(figure, title)
    add_legend(figure, legend, handlelength=1.2, columnspacing=1.2)
    return Figure("timeline", "What each thread did. Perfetto shows the trace in full.", figure)


def _longest(passes: list[Event]) -> list[Event]:
    """Each rank's side of the longest pass."""
    if not passes:
        return []
    longest = max(passes, key=lambda event: float(event["dur"]))
    middle = longest["ts"] + longest["dur"] / 2
    return [side for side in passes if 0 <= middle - side["ts"] <= side["dur"]]


def _grains_of(sides: list[Event], events: list[Event]) -> list[Event]:
    if not sides:
        return []
    start = min(side["ts"] for side in sides)
    end = max(side["ts"] + side["dur"] for side in sides)
    grains = {
        (event["args"]["owner"], event["args"]["grain"]): event
        for event in events
        if event["cat"] == "grain" and start <= event["ts"] <= end
    }
    return list(grains.values())


def _domains(grains: list[Event], title: str) -> Figure:
    def boxes(chosen: list[Event], **style: Any) -> Any:
        corners = [[grain["args"][key] for key in ["x0", "y0", "x1", "y1"]] for grain in chosen]
        shapes = [Rectangle((x, y), right - x, top - y) for x, y, right, top in corners]
        return PatchCollection(shapes, **style)

    figure, axes = canvas(width=6, height=5.5)
    owners = [f"C{int(grain['args']['owner']) % 10}" for grain in grains]
    axes.add_collection(boxes(grains, facecolor=owners, edgecolor="w", alpha=0.35))
    stolen = [grain for grain in grains if grain["name"] == "stolen grain"]
    for colour in range(10):  # A collection's hatching has one colour.
        taken = [grain for grain in stolen if grain["rank"] % 10 == colour]
        axes.add_collection(
            boxes(taken, facecolor="none", edgecolor=f"C{colour}", linewidth=2, hatch="//")
        )
    ranks = sorted({grain["rank"] for grain in grains})[:10]
    legend = [Patch(color=f"C{rank % 10}", alpha=0.6, label=f"rank {rank}") for rank in ranks]
    legend.append(Patch(fill=False, hatch="//", label="stolen"))
    axes.autoscale()
    axes.set(xlabel="x", ylabel="y")
    add_title(figure, f"{title}: " * bool(title) + f"{len(stolen)} of {len(grains)} grains stolen")
    add_legend(figure, legend)
    caption = (
        "The grains of the longest pass, along the first two axes, in their owners' colours. "
        "Stolen ones are hatched in the thief's. The colours repeat after ten ranks."
    )
    return Figure("domains", caption, figure)
