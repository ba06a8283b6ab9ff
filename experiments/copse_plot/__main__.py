"""Draws figures from the output folder of a copse command, or from a trace.

Each figure is saved as PNG, SVG and PDF, and index.html shows them all.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from . import phases, results, scaling, timeline
from .drawing import Figure
from .folder import Folder, PlotError
from .page import Page


def figures(folders: list[Folder], trace: Path | None) -> Iterator[Figure]:
    if len(folders) > 1 or any(folder.is_sweep for folder in folders):
        yield from scaling.figures(*folders)
    elif folders:
        yield from results.figures(folders[0])
        yield from phases.of_one_run(folders[0])
    if len(folders) == 1:
        trace = trace or folders[0].trace()
    if trace:
        yield from timeline.figures(trace, *folders)


def plot(paths: list[Path], trace: Path | None, output: Path | None) -> Path:
    folders = [Folder(path) for path in {path.resolve(): path for path in paths}.values()]
    if len(folders) > 1 and not output:
        raise PlotError("several folders need --output, to say where their figures go")
    if folders:
        subject = ", ".join(dict.fromkeys(folder.kernel for folder in folders))
        page = Page(output or folders[0].path, subject, folders)
    elif trace:
        page = Page(output or trace.parent / f"{trace.stem}-figures", trace.name, folders)
    else:
        raise PlotError("give a folder or --trace FILE, as in: copse-plot out")
    if not (drawn := list(figures(folders, trace))):
        raise PlotError(f"{trace} has no events to draw")
    for note in page.notes():
        print(f"copse-plot: note: {note}", file=sys.stderr)
    return page.write(drawn)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="copse-plot",
        description=__doc__,
        epilog="Examples:\n  copse-plot out\n  copse-plot measured predicted --output paper\n"
        "  copse-plot --trace trace.json",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add(
        "folders",
        metavar="DIR",
        type=Path,
        nargs="*",
        help="the output folder of a run, or several folders from copse scale or copse simulate",
    )
    add(
        "--trace",
        metavar="FILE",
        type=Path,
        help="a trace to draw, either by itself or in place of the trace of the run in DIR",
    )
    add(
        "--output",
        metavar="OUT",
        type=Path,
        help="the folder to write in (default: DIR, or NAME-figures beside a trace NAME.json)",
    )
    arguments = parser.parse_intermixed_args()
    try:
        print(f"Wrote {plot(arguments.folders, arguments.trace, arguments.output)}")
    except (PlotError, OSError) as error:
        print(f"copse-plot: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
