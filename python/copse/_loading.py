"""Loads the quickest build of the C++ library that this processor can run."""

import ctypes
import importlib
import os
from typing import Any, Optional

_FOLDER = os.path.join(os.path.dirname(__file__), "_builds")
_QUICKEST_FIRST = ["native", "avx512", "avx2"]


def _missing_instruction_set(build: str) -> Optional[str]:
    probe = ctypes.CDLL(os.path.join(_FOLDER, build, "probe.so")).copse_missing_instruction_set
    probe.restype = ctypes.c_char_p
    missing: Optional[bytes] = probe()
    return missing.decode() if missing else None


def _load() -> Any:
    builds = [build for build in _QUICKEST_FIRST if os.path.isdir(os.path.join(_FOLDER, build))]
    if not builds:
        raise ImportError("this copy of Copse has not been built: install it with `pip install .`")
    wanted = os.environ.get("COPSE_BUILD", "").lower()
    if wanted and wanted not in builds:
        raise ImportError(f"COPSE_BUILD is {wanted!r}, but Copse has only {' and '.join(builds)}")
    for build in [wanted] if wanted else builds:
        missing = _missing_instruction_set(build)
        if missing is None:
            return importlib.import_module(f"._builds.{build}._core", __package__)
    raise ImportError(
        f"this processor lacks {missing}, which this copy of Copse needs: "
        "install it from its source on this machine, with COPSE_BUILDS=native"
    )


core = _load()
