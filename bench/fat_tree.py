"""Holds `copse simulate` against SimGrid's SMPI, which runs Copse on a simulated fat tree."""

import argparse
import csv
import subprocess
import tempfile
from pathlib import Path

from bench.contenders import COPSE, ROOT

KERNELS = {"knn": ["--k", "10"], "pairs": ["--bins", "lin:0.01:0.05:4"]}
HOSTS = 512
# 16 switches of 32 hosts, under 16 more. So 32 hosts share 16 links to the rest. The four
# links between far hosts add up to the latency that `copse simulate` takes by default.
PLATFORM = f"""<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="host" suffix="" radical="0-{HOSTS - 1}" speed="1Gf" bw="5GBps"
           lat="0.5us" topology="FAT_TREE" topo_parameters="2;32,16;1,16;1,1"/>
</platform>
"""
SETTINGS = {
    "network/model": "CM02",  # Links are shared fairly, with no factors fitted to TCP.
    "network/crosstraffic": 0,
    "smpi/host-speed": "1Gf",  # So a second of this machine is a simulated second.
    "smpi/cpu-threshold": 0,
    "smpi/os": "0:1e-6:0",
    "smpi/send-is-detached-thresh": 2**31 - 1,
    "smpi/iprobe": 1e-7,
    "smpi/test": 1e-7,
    "smpi/grow-injected-times": 0,
    "smpi/wtime": 0,
}


def output_of(command: list[object], folder: Path) -> str:
    return subprocess.check_output(
        list(map(str, command)), cwd=folder, stdin=subprocess.DEVNULL, text=True
    )


def by_smpi(kernel: str, points: int, ranks: int, folder: Path) -> list[float]:
    """The seconds of the build, of the whole run, and of a mean rank in grains."""
    (folder / "platform.xml").write_text(PLATFORM)
    (folder / "hosts").write_text("".join(f"host{host}\n" for host in range(HOSTS)))
    launcher = ["smpirun", "-np", ranks, "-platform", "platform.xml", "-hostfile", "hosts"]
    settings = [f"--cfg={name}:{value}" for name, value in SETTINGS.items()]
    program = [ROOT / "bazel-bin/bench/fat_tree.so", kernel, points]
    printed = output_of([*launcher, *settings, "--log=root.thres:warning", *program], folder)
    return [float(word) for word in printed.split()[-3:]]


def by_model(kernel: str, points: int, ranks: int, folder: Path) -> list[float]:
    job = [kernel, *KERNELS[kernel], "--generate", f"clustered:{points}"]
    options = ["--weak", "--ranks", f"1,{ranks}", "--output", "model"]
    output_of([COPSE, "simulate", *options, "--", *job], folder)
    with open(folder / "model/scaling.csv") as table:
        row = list(csv.DictReader(table))[-1]
    return [float(row[key]) for key in ["build_seconds", "seconds", "busy_seconds"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", type=int, nargs="+", choices=range(2, HOSTS + 1), metavar="RANKS")
    parser.add_argument("--kernel", choices=KERNELS, default="knn")
    parser.add_argument("--points", type=int, default=50_000, help="for each rank")
    arguments = parser.parse_args()
    print("| Ranks | By | Build, ms | In grains, ms | The rest, ms |\n|---|---|---|---|---|")
    for ranks in arguments.ranks:
        for name, predict in [("Copse", by_model), ("SMPI", by_smpi)]:
            with tempfile.TemporaryDirectory() as folder:
                build, whole, busy = predict(
                    arguments.kernel, arguments.points, ranks, Path(folder)
                )
            cells = [f"{1e3 * seconds:.0f}" for seconds in [build, busy, whole - build - busy]]
            print(f"| {ranks} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
