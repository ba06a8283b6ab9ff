"""How pip builds the package: Bazel compiles, Hatchling packs, and auditwheel adds the libraries.

docs/installing.md describes the variables that it reads.
"""

import importlib.util
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Optional

import hatchling.build
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_ROOT = Path(__file__).resolve().parents[2]
_CONFIGS: dict[str, list[str]] = {
    "avx2": ["--config=wheel_avx2"],
    "avx512": ["--config=wheel_avx512"],
    "native": [],
}

build_sdist = hatchling.build.build_sdist


def _builds() -> list[str]:
    usual = "avx2 avx512" if platform.machine() == "x86_64" else "native"
    builds = (os.environ.get("COPSE_BUILDS") or usual).lower().replace(",", " ").split()
    if not builds or not set(builds) <= set(_CONFIGS):
        raise SystemExit(f"COPSE_BUILDS takes some of {', '.join(_CONFIGS)}")
    return builds


def _is_for_other_machines() -> bool:
    return "native" not in _builds()


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    return ["auditwheel>=6.3", "patchelf"] if _is_for_other_machines() else []


def build_wheel(
    wheel_directory: str, config_settings: Any = None, metadata_directory: Optional[str] = None
) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        wheel = Path(scratch, hatchling.build.build_wheel(scratch))
        if _is_for_other_machines():
            repair = ["auditwheel", "repair", "--wheel-dir", f"{scratch}/repaired", str(wheel)]
            subprocess.run([sys.executable, "-m", *repair], check=True)
            (wheel,) = Path(scratch, "repaired").iterdir()
        shutil.copy(wheel, wheel_directory)
        return wheel.name


def _environment_of_bazel() -> dict[str, str]:
    environment = {**os.environ, "PYTHON": sys.executable, "COPSE_CORE_ONLY": "1"}
    # The installer's own folders have new names each time, and Bazel would compile all again.
    folders = environment.get("PATH", os.defpath).split(os.pathsep)
    environment["PATH"] = os.pathsep.join(path for path in folders if "build-env-" not in path)
    # The system's pybind11 may be older than this Python.
    if importlib.util.find_spec("pybind11"):
        newest = importlib.import_module("pybind11").get_pkgconfig_dir()
        others = environment.get("PKG_CONFIG_PATH")
        environment["PKG_CONFIG_PATH"] = os.pathsep.join([newest, others]) if others else newest
    return environment


class BazelHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        build_data.update(pure_python=False, infer_tag=True)
        for build in _builds():
            flags = _CONFIGS[build] + shlex.split(os.environ.get("COPSE_BAZEL_FLAGS", ""))
            self._bazel("build", *flags, "//python")
            built = Path(self._bazel("info", *flags, "bazel-bin"), "python/copse/_builds/native")
            for name in ["_core.so", "probe.so"]:
                copy = shutil.copyfile(built / name, Path(self._scratch.name, f"{build}-{name}"))
                build_data["force_include"][str(copy)] = f"copse/_builds/{build}/{name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _bazel(self, command: str, *arguments: str) -> str:
        """It leaves no server, and for a temporary copy of the source no cache."""
        is_temporary = _ROOT.is_relative_to(Path(tempfile.gettempdir()).resolve())
        startup = ["--batch", *([f"--output_base={self._scratch.name}/bazel"] * is_temporary)]
        return subprocess.run(
            [str(_ROOT / "bazelw"), *startup, command, "--symlink_prefix=/", *arguments],
            cwd=_ROOT,
            env=_environment_of_bazel(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout.strip()
