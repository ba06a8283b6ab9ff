"""The figures' files, and the page that gathers them."""

import html
import re
from pathlib import Path

from .drawing import Figure
from .folder import Folder, PlotError

MARK = '<meta name="generator" content="copse-plot">'
STYLE = "body{font-family:sans-serif;max-width:60em;margin:auto}img{max-width:100%}"
# In SVG and PDF, only dense layers are made of dots.
DOTS_AN_INCH = {"png": 130, "svg": 130, "pdf": 300}


class Page:
    def __init__(self, root: Path, subject: str, folders: list[Folder]) -> None:
        self._root = root
        self._subject = subject
        self._folders = folders
        self._index = root / "index.html"
        earlier = self._index.read_text(errors="replace") if self._index.exists() else MARK
        if MARK not in earlier:
            raise PlotError(f"{self._index} is there already, and is not from copse-plot")
        self._earlier = set(re.findall(r'href="(figures/\w+\.\w+)"', earlier))

    def notes(self) -> list[str]:
        several = len(self._folders) > 1
        return [f"{f.path}: " * several + note for f in self._folders for note in f.notes]

    def write(self, figures: list[Figure]) -> Path:
        root = self._root
        files = {f"figures/{f.name}.{kind}": (f, kind) for f in figures for kind in DOTS_AN_INCH}
        for name in files.keys() - self._earlier:
            if (root / name).exists():
                raise PlotError(f"{root / name} is there already, and is not from copse-plot")
        (root / "figures").mkdir(parents=True, exist_ok=True)
        for name in self._earlier:
            (root / name).unlink(missing_ok=True)
        # First, so that it lists whatever an interrupted run leaves.
        self._index.write_text(self._text(figures), encoding="utf-8", errors="replace")
        for name, (figure, kind) in files.items():
            figure.canvas.savefig(root / name, dpi=DOTS_AN_INCH[kind])
        return self._index

    def _text(self, figures: list[Figure]) -> str:
        title = html.escape(f"Copse: {self._subject}")
        lines = ['<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">', MARK]
        lines += [f"<title>{title}</title>", f"<style>{STYLE}</style>", f"<h1>{title}</h1>"]
        lines += [f"<p>{html.escape(note)}</p>" for note in self.notes()]
        for folder in self._folders:
            if len(self._folders) > 1:
                lines.append(f"<h2>{html.escape(str(folder.path))}</h2>")
            lines += [f"<p>{html.escape(fact)}</p>" for fact in _facts(folder)]
        for figure in figures:
            path, caption = f"figures/{figure.name}", html.escape(figure.caption)
            links = " ".join(f'<a href="{path}.{kind}">{kind.upper()}</a>' for kind in DOTS_AN_INCH)
            lines.append(
                f'<figure><img src="{path}.png" alt="{caption}">'
                f"<figcaption>{caption} {links}</figcaption></figure>"
            )
        return "\n".join([*lines, "</html>\n"])


def _facts(folder: Folder) -> list[str]:
    report = folder.report
    facts = [" ".join(report["command"])] if "command" in report else []
    for key in ["options", "hardware", "versions", "network"]:
        given = [f"{name} {value}" for name, value in report.get(key, {}).items() if value]
        facts += [f"{key.capitalize()}: {', '.join(given)}"] if given else []
    return facts
