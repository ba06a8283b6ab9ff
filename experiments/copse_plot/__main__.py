"""Draws the figures of an output folder, and gathers them in its index.html."""

import argparse
import sys
from pathlib import Path

from . import results, scaling, timeline
from .folder import Folder, PlotError
from .page import Page


def plot(path: Path, trace: Path | None) -> Path:
    folder = Folder(path)
    page = Page(folder)
    if "scaling.csv" in folder.files:
        page.add(scaling.figures(folder))
    else:
        page.add(results.figures(folder))
        page.add(scaling.figures_of_one_run(folder))
    if trace := trace or folder.trace():
        page.add(timeline.figures(trace))
    for note in folder.notes:
        print(f"copse-plot: note: {note}", file=sys.stderr)
    return page.write()


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="copse-plot", description=__doc__, epilog="Example: copse-plot out"
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="the --output of a run")
    parser.add_argument("--trace", metavar="FILE", type=Path, help="if not the run's own")
    arguments = parser.parse_args()
    try:
        print(f"Wrote {plot(arguments.folder, arguments.trace)}")
    except (PlotError, OSError) as error:
        print(f"copse-plot: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
