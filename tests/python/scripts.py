"""Runs Python programs in processes of their own."""

import os
import subprocess
import sys
import textwrap


def run_script(folder, text, ranks=0, **variables):
    """With 0 ranks, there is no launcher."""
    script = folder / "script.py"
    script.write_text("import copse, numpy as np\n" + textwrap.dedent(text))
    return subprocess.run(
        [*(["mpirun", "-n", str(ranks)] if ranks else []), sys.executable, script],
        cwd=folder,
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )


def output_of(folder, text, ranks=0, **variables):
    done = run_script(folder, text, ranks, **variables)
    assert done.returncode == 0 and "copse:" not in done.stderr, done.stdout + done.stderr
    return done.stdout
