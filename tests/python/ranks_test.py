"""Calls with an mpi4py communicator, on real ranks."""

import pytest

from tests.python.scripts import output_of, run_script

START = """
import gc, pickle, sys, warnings, pytest
from mpi4py import MPI
from tests.python.jobs import EDGES, JOBS, OTHERS, POINTS, WEIGHTS, assert_alike
warnings.simplefilter("ignore")
comm = MPI.COMM_WORLD

def share(array, comm=comm):
    # Of three ranks, the second has no points.
    cuts = {1: [], 2: [300], 3: [200, 200]}[comm.size]
    return np.split(array, cuts)[comm.rank]

def joined(array, comm=comm):
    return np.concatenate(comm.allgather(array))
"""


def passes(folder, script, ranks, **variables):
    ending = "\nif comm.rank == 0: print('passed')"
    return output_of(folder, START + script + ending, ranks, **variables) == "passed\n"


@pytest.mark.parametrize(
    "ranks, variables", [(0, {}), (2, {"COPSE_SYNCHRONOUS_SENDS": "1"}), (3, {})]
)
def test_kernels_give_the_same_answers(tmp_path, ranks, variables):
    script = """
for kernel, points, keywords in JOBS:
    expected = vars(getattr(copse, kernel)(points, **keywords))
    shares = {key: share(x) if np.size(x) > 100 else x for key, x in keywords.items()}
    found = vars(getattr(copse, kernel)(share(points), comm=comm, **shares))
    assert found.keys() == expected.keys()
    if "offsets" in found:
        assert_alike(found.pop("offsets"), np.r_[0, found["counts"].cumsum()])
    for name, array in found.items():
        is_whole = kernel in ["pairs", "triples"] and not name.endswith("regions")
        is_whole = is_whole or name in ["energy", "bandwidth"]
        assert_alike(array if is_whole else joined(array), expected[name])
"""
    assert passes(tmp_path, script, ranks, **variables)


def test_trees_and_formulas(tmp_path):
    script = """
whole = copse.Tree(POINTS, box=1, columns={"mass": WEIGHTS})
columns = {"mass": share(WEIGHTS), "number": share(np.arange(len(POINTS))).tolist()}
tree = copse.Tree(share(POINTS).tolist(), box=1, columns=columns, comm=comm)
alone, together = (copse.over(t).where(lambda p: p.distance < 0.07) for t in [whole, tree])
mass = lambda p: p.reference["mass"]
assert_alike(joined(together.sum(mass)), alone.sum(mass))
assert_alike(joined(together.link()), alone.link())
assert_alike(joined(together.for_(share(OTHERS)).count()), alone.for_(OTHERS).count())
assert together.total_count() == alone.total_count()
axis = copse.Axis(mass, [1, 1.5, 2])
assert_alike(together.histogram(axis).counts, alone.histogram(axis).counts)
first = copse.pairs(tree, randoms=share(OTHERS), bins=EDGES, save_rr=True)
assert_alike(copse.pairs(tree, randoms=share(OTHERS), bins=EDGES, rr=first).xi, first.xi)
tree.save("tree.index")
expected = copse.knn(whole, k=2).indices
assert_alike(joined(copse.knn(copse.Tree.open("tree.index", comm=comm), k=2).indices), expected)
assert_alike(copse.knn(copse.Tree.open("tree.index"), k=2).indices, expected)
with pytest.raises(TypeError, match="save"):
    pickle.dumps(tree)
with pytest.raises(ValueError, match="same comm"):
    copse.over(whole, tree)
"""
    assert passes(tmp_path, script, 3)


def test_a_fault_on_one_rank_raises_on_all(tmp_path):
    script = """
mine, is_odd = share(POINTS), comm.rank == 1
tree = copse.Tree(mine, comm=comm)
for call in [
    lambda: copse.knn(mine + (1j if is_odd else 0), k=1, comm=comm),
    lambda: copse.knn(mine * (np.nan if is_odd else 1), k=1, comm=comm),
    lambda: copse.knn(mine, k=1 + comm.rank, comm=comm),
    lambda: copse.knn(mine, query=mine[:, comm.rank:], k=1, comm=comm),
    lambda: copse.fof(mine, link_length=1, weights=mine[comm.rank:, 0], comm=comm),
    lambda: copse.pairs(mine, bins=EDGES[::-1] if is_odd else EDGES, comm=comm),
    lambda: tree.set_column("mass", "heavy" if is_odd else mine[:, 0]),
    lambda: tree.set_column("mass", mine[comm.rank:, 0]),
    lambda: copse.over(tree).where(lambda p: p.distance < comm.rank).count(),
    lambda: copse.over(tree).sum(lambda p: p.reference["mass" if is_odd else 0]),
    lambda: copse.over(tree).histogram(copse.Axis(lambda p: p.distance, 5 if is_odd else EDGES)),
    lambda: copse.Tree(np.rec.fromarrays(mine.T, names="z,y,x" if is_odd else "x,y,z"), comm=comm),
]:
    with pytest.raises(ValueError):
        call()
assert_alike(joined(copse.emst(tree).edges), copse.emst(POINTS).edges)
"""
    assert passes(tmp_path, script, 2)


def test_only_freeing_and_finalizing_are_collective(tmp_path):
    script = """
trees = [copse.Tree(share(POINTS), comm=comm) for _ in range(2)]
if comm.rank == 0:
    del trees[0]
    gc.collect()
for _ in range(3):
    part = comm.Split(comm.rank // 2)
    tree = copse.Tree(share(POINTS, part), comm=part)
    assert_alike(joined(copse.knn(tree, k=1).indices, part), copse.knn(POINTS, k=1).indices)
    part.Free()
    with pytest.raises(RuntimeError, match="freed"):
        copse.knn(tree, k=1)
assert len(joined(copse.knn(trees[-1], k=1).indices)) == len(POINTS)
rank = comm.rank
MPI.Finalize()
with pytest.raises(RuntimeError, match="freed"):
    copse.knn(trees[-1], k=1)
print(rank, end="")
"""
    assert sorted(output_of(tmp_path, START + script, 3)) == ["0", "1", "2"]


def test_ctrl_c_on_one_rank_stops_all(tmp_path):
    script = """
import signal
tree = copse.Tree(np.random.default_rng(comm.rank).uniform(size=(200_000, 3)), comm=comm)
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.alarm(comm.rank)
with pytest.raises(KeyboardInterrupt):
    copse.over(tree).sum(lambda p: np.sin(p.distance))
assert copse.over(tree).where(lambda p: p.distance < 9).total_count() == 400_000 * 399_999
"""
    assert passes(tmp_path, script, 2)


def test_a_rank_that_fails_alone_ends_the_job(tmp_path):
    script = """
tree = copse.Tree(share(POINTS), comm=comm)
assert comm.rank == 0, "its own fault"
copse.knn(tree, k=1)
"""
    done = run_script(tmp_path, START + script, 2)
    assert done.returncode != 0 and "its own fault" in done.stderr
