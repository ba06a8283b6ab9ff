"""Figures, and the page that gathers them."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.figure

from .folder import Folder, PlotError

MARK = '<meta name="generator" content="copse-plot">'
STYLE = "body{font-family:sans-serif;max-width:60em;margin:auto}img{max-width:100%}"

# A dollar sign in a user's text starts no formula.
matplotlib.rcParams.update({"text.parse_math": False, "font.size": 10, "savefig.dpi": 130})


@dataclass
class Figure:
    name: str
    caption: str
    canvas: Any


def canvas(columns: int = 1, width: float = 7, height: float = 4.2) -> tuple[Any, Any]:
    figure = matplotlib.figure.Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(1, columns)


def label_logarithms(axis: Any) -> None:
    """The usual labels are formulas."""
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


class Page:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._index = folder.path / "index.html"
        self._figures: list[Figure] = []
        earlier = self._index.read_text(errors="replace") if self._index.exists() else MARK
        if MARK not in earlier:
            raise PlotError(f"{self._index} is there already, and is not from copse-plot")
        self._earlier = set(re.findall(r'href="(figures/\w+\.\w+)"', earlier))

    def add(self, figures: Iterable[Figure]) -> None:
        self._figures.extend(figures)

    def write(self) -> Path:
        root = self._folder.path
        files = {f"figures/{f.name}.{kind}": f for f in self._figures for kind in ["png", "svg"]}
        for name in files.keys() - self._earlier:
            if (root / name).exists():
                raise PlotError(f"{root / name} is there already, and is not from copse-plot")
        (root / "figures").mkdir(exist_ok=True)
        for name in self._earlier:
            (root / name).unlink(missing_ok=True)
        # First, so that it lists whatever an interrupted run leaves.
        self._index.write_text(self._text(), encoding="utf-8", errors="replace")
        for name, figure in files.items():
            figure.canvas.savefig(root / name)
        return self._index

    def _text(self) -> str:
        title = html.escape(f"Copse: {self._folder.kernel}")
        lines = ['<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">', MARK]
        lines += [f"<title>{title}</title>", f"<style>{STYLE}</style>", f"<h1>{title}</h1>"]
        lines += [f"<p>{html.escape(fact)}</p>" for fact in self._facts() + self._folder.notes]
        for figure in self._figures:
            path, caption = f"figures/{figure.name}", html.escape(figure.caption)
            lines.append(
                f'<figure><img src="{path}.png" alt="{caption}"><figcaption>{caption} '
                f'<a href="{path}.png">PNG</a> <a href="{path}.svg">SVG</a></figcaption></figure>'
            )
        return "\n".join([*lines, "</html>\n"])

    def _facts(self) -> list[str]:
        report = self._folder.report
        facts = [" ".join(report["command"])] if "command" in report else []
        for key in ["options", "hardware", "versions", "network"]:
            given = [f"{name} {value}" for name, value in report.get(key, {}).items() if value]
            facts += [f"{key.capitalize()}: {', '.join(given)}"] if given else []
        return facts
