"""on_index.py COPSE SAMPLE JOB...: prints the seconds of a whole run on an index of the sample.

The index is made where this is started, and is dropped from the system's cache before the run.
"""

import os
import subprocess
import sys
import time


def main() -> None:
    copse, sample, *job = sys.argv[1:]
    if not os.path.exists("index"):
        subprocess.run([copse, "index", "--generate", sample, "--output", "index"], check=True)
    with open("index", "rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    start = time.perf_counter()
    subprocess.run([copse, *job, "--index", "index"], check=True)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
