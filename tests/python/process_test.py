"""How the package behaves in its process: signals, threads, forks, memory and its exit."""

import shutil
import subprocess
from pathlib import Path

import pytest

import copse
from tests.python.scripts import output_of, run_script

# Each would take minutes.
LONG_CALLS = """
import os, signal, threading, time
random = np.random.default_rng(1)
points = random.uniform(size=(300_000, 3))
tree = copse.Tree(points)
def nested(x, times):
    for _ in range(times):
        x = np.sin(x)
    return x
def endless():
    copse.over(tree).sum(lambda p: np.sin(p.distance))
"""


def test_needs_no_mpi_and_imports_little(tmp_path):
    script = """
    import sys
    copse.hdbscan(generate="clustered:2000")
    print([name for name in ["mpi4py", "scipy", "sklearn", "tqdm"] if name in sys.modules])
    print([name for name in ["libmpi", "libhdf5"] if name in open("/proc/self/maps").read()])
    """
    assert output_of(tmp_path, script) == "[]\n[]\n"


@pytest.mark.parametrize(
    "call",
    [
        "endless()",
        "copse.over(points[:1], tree).sum(lambda p: nested(p.distance, 20_000))",
        "copse.kde(tree, bandwidth=1, tolerance=0)",
        "copse.gravity(points[:50], steps=10**7, dt=1e-9)",
        "copse.knn(random.normal(size=(400_000, 32)), k=5)",
    ],
)
def test_ctrl_c_stops_the_work(tmp_path, call):
    script = f"""
signal.signal(signal.SIGINT, signal.default_int_handler)
before = copse.emst(tree).edges
# The timer can fire only if the call has released the interpreter's lock.
threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    print((copse.emst(tree).edges == before).all())
"""
    assert output_of(tmp_path, LONG_CALLS + script) == "True\n"


def test_exits_while_other_threads_are_in_calls(tmp_path):
    script = """
def small_calls():
    while True:
        copse.knn(tree, query=points[0], k=1)
threading.Thread(target=small_calls, daemon=True).start()
threading.Thread(target=lambda: copse.kde(points, bandwidth=1, tolerance=0), daemon=True).start()
time.sleep(0.3)
"""
    done = run_script(tmp_path, LONG_CALLS + script)
    assert (done.returncode, done.stderr) == (0, "")


def test_works_in_a_later_handler_of_the_exit(tmp_path):
    script = """
    import subprocess, sys
    code = "import atexit; atexit.register(lambda: print(copse.emst([0, 2]).lengths)); import copse"
    subprocess.run([sys.executable, "-c", code])
    """
    assert output_of(tmp_path, script) == "[2.]\n"


def test_works_after_fork(tmp_path):
    script = """
import multiprocessing, sys
def total(k):
    return copse.knn(tree, k=k).distances.sum() + copse.emst(points[:5000]).lengths.sum()
expected = [total(1), total(2)]
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(total, [1, 2]) == expected, flush=True)
if os.fork() == 0:
    sys.exit(0 if total(1) == expected[0] else 1)
print(os.wait()[1])
"""
    assert output_of(tmp_path, LONG_CALLS + script) == "True\n0\n"


def test_raises_after_a_fork_in_the_middle_of_a_call(tmp_path):
    script = """
has_begun = threading.Event()
pairs = copse.over(tree, progress=lambda passes: has_begun.set())
threading.Thread(target=pairs.sum, args=[lambda p: np.sin(p.distance)], daemon=True).start()
has_begun.wait()
if os.fork() == 0:
    try:
        copse.knn(tree, k=1)
    except RuntimeError as error:
        print(error)
else:
    print(os.wait()[1])
"""
    message, status = output_of(tmp_path, LONG_CALLS + script).splitlines()
    assert "forked while another thread" in message and status == "0"


def test_too_much_is_a_memory_error(tmp_path):
    script = """
import resource
def fails(call):
    try:
        call()
    except MemoryError:
        return True
print(fails(lambda: copse.knn(tree, k=299_999)), fails(lambda: copse.range(tree, radius=9)))
print(fails(lambda: copse.Tree(np.broadcast_to(0.0, (900_000_000, 100)))))
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 2**26, resource.RLIM_INFINITY))
print(fails(lambda: copse.knn(tree, k=200)), copse.knn(tree, query=points[7], k=1).indices)
"""
    assert output_of(tmp_path, LONG_CALLS + script) == "True True\nTrue\nTrue [[7]]\n"


def test_shows_progress_only_on_request(tmp_path):
    job = "copse.emst(generate='uniform:5000', progress={})"
    assert run_script(tmp_path, job.format(False)).stderr == ""
    assert "emst, pass" in run_script(tmp_path, job.format(True)).stderr
    seen = []
    copse.knn(generate="uniform:5000", progress=seen.append)
    assert seen == sorted(seen) and seen[-1] == 1


def test_keeps_to_its_threads(tmp_path):
    script = """
    import os, time
    before = len(os.listdir("/proc/self/task"))
    copse.hdbscan(generate="clustered:50000", threads=1)
    while len(os.listdir("/proc/self/task")) > before:  # A worker would stay for good.
        time.sleep(0.01)
    """
    assert output_of(tmp_path, script) == ""


def test_takes_the_best_build_that_the_processor_can_run(tmp_path):
    builds = shutil.copytree(Path(copse.__file__).parent, tmp_path / "copse") / "_builds"
    shutil.copytree(builds / "native", builds / "avx2")
    probe = 'extern "C" const char* copse_missing_instruction_set() { return "avx9"; }'
    (builds / "native/probe.so").unlink()
    compiler = ["c++", "-shared", "-fPIC", "-xc++", "-", "-o", builds / "native/probe.so"]
    subprocess.run(compiler, input=probe, text=True, check=True)
    assert "/avx2/" in output_of(tmp_path, "print(copse._core.__file__)")
    refused = run_script(tmp_path, "", COPSE_BUILD="native")
    assert "ImportError: this processor lacks avx9" in refused.stderr
