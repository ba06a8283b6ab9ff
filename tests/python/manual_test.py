"""The docstrings, the stubs, and the Python in the manual."""

import doctest
import importlib
import inspect
import pkgutil
import re
import runpy
from pathlib import Path

import pytest

import copse
from tests.python.scripts import output_of


def test_examples_in_docstrings():
    modules = [found.name for found in pkgutil.walk_packages(copse.__path__, "copse.")]
    modules.remove("copse._communicators")  # It would start MPI.
    outcomes = [doctest.testmod(importlib.import_module(name)) for name in ["copse", *modules]]
    assert sum(outcome.failed for outcome in outcomes) == 0
    assert sum(outcome.attempted for outcome in outcomes) > 70
    for name in [*copse.__all__, "range"]:
        if inspect.isfunction(getattr(copse, name)):
            assert ">>>" in getattr(copse, name).__doc__


def test_stubs_have_the_options_of_the_commands():
    stubs = runpy.run_path("python/distribution/write_stubs.py")["stubs"]()
    assert Path("python/copse/_kernels.pyi").read_text() == stubs
    assert "link_length: float | None" in stubs


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_pages(tmp_path, page):
    code = "".join(re.findall(r"```python\n(.*?)```", Path(page).read_text(), re.S))
    assert "copse." in code
    printed = re.findall(r"^print\(.*  # (.*)", code, re.M)
    assert output_of(tmp_path, code).splitlines() == printed
