"""Runs the compiler on the headers in a test's data, without building."""

import os
import subprocess
from pathlib import Path

EIGEN = subprocess.check_output(["pkg-config", "--cflags", "eigen3"], text=True).split()
BUILT_FOR = Path("base/internal/built_for.h").read_text().splitlines()[0].split()[2:]


def errors_in(source, *options, kind="error:"):
    flags = ["-std=c++20", *BUILT_FOR, "-fsyntax-only", "-DOMPI_SKIP_MPICXX", "-I..", *EIGEN]
    command = [os.environ.get("MPICXX", "mpicxx"), *flags, *options, "-x", "c++", source]
    done = subprocess.run(command, capture_output=True, text=True)
    return [(at, line) for at, line in enumerate(done.stderr.splitlines()) if kind in line]
