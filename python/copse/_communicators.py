"""Gives each mpi4py communicator a context, and ends that where all ranks do the same.

The library is linked to no MPI. It calls the one that mpi4py has loaded, as described here.
"""

import atexit
import ctypes
import math
import os
import sys
import time
from typing import Any

import numpy as np
from mpi4py import MPI

from ._calls import run
from ._loading import core
from ._ranks import Ranks

# How long a rank that is leaving waits for the others, without and with an exception. They may be
# waiting for it in a call of their own.
_SECONDS_TO_LEAVE = 10.0
_SECONDS_TO_FAIL = 1.0

_PROCESS = os.getpid()
_living: list[Ranks] = []
_keys: list[int] = []


def ranks_on(comm: Any) -> Ranks:
    if os.getpid() != _PROCESS:
        raise RuntimeError("a forked process cannot use its parent's communicator")
    if not isinstance(comm, MPI.Comm):
        raise ValueError(f"comm takes a communicator of mpi4py, not {comm!r}")
    if not MPI.Is_initialized() or MPI.Is_finalized():
        raise RuntimeError("MPI has not been started, or has been finalized")
    if comm == MPI.COMM_NULL or comm.Is_inter():
        raise ValueError("comm is null, has been freed, or is an intercommunicator")
    if MPI.Query_thread() < MPI.THREAD_SERIALIZED:
        raise RuntimeError("Copse needs mpi4py.rc.thread_level to be 'serialized' or 'multiple'")
    if not _keys:
        _keys.append(MPI.Comm.Create_keyval(None, lambda comm, key, ranks: _end(ranks, math.inf)))
        # MPI_Finalize deletes the attributes of MPI_COMM_SELF before all else.
        MPI.COMM_SELF.Set_attr(MPI.Comm.Create_keyval(None, lambda *_: _end_all()), True)
        atexit.register(_end_all)
    known = comm.Get_attr(_keys[0])
    return known if isinstance(known, Ranks) else _start(comm)


def _start(comm: Any) -> Ranks:
    own, request = comm.Idup()
    while not request.Test():
        time.sleep(0)
    own.Set_errhandler(MPI.ERRORS_ARE_FATAL)
    ranks = Ranks(own)
    run(ranks.native.start_on, _describe(own))
    _living.append(ranks)
    comm.Set_attr(_keys[0], ranks)
    return ranks


def _describe(comm: Any) -> dict[str, object]:
    """As `LoadedMpi` in comm/internal/loaded_mpi.h."""
    status = MPI.Status()
    status.source, status.tag = 12345, 23456
    fields = ctypes.string_at(MPI._addressof(status), MPI._sizeof(MPI.Status))
    return {
        "library": os.fsencode(MPI.__file__),
        "handle_bytes": MPI._sizeof(MPI.Comm),
        "communicator": MPI._handleof(comm),
        "world": MPI._handleof(MPI.COMM_WORLD),
        "byte": MPI._handleof(MPI.BYTE),
        "any_source": MPI.ANY_SOURCE,
        "any_tag": MPI.ANY_TAG,
        "status_bytes": len(fields),
        "source_offset": fields.index(np.intc(status.source).tobytes()),
        "tag_offset": fields.index(np.intc(status.tag).tobytes()),
        "rank": comm.rank,
        "size": comm.size,
        "max_tag": MPI.COMM_WORLD.Get_attr(MPI.TAG_UB),
        "is_shareable": MPI.Query_thread() == MPI.THREAD_MULTIPLE,
    }


def _end(ranks: Ranks, patience_seconds: float) -> None:
    if ranks not in _living or os.getpid() != _PROCESS:
        return
    _living.remove(ranks)
    # On this thread, which may be inside MPI.
    ranks.native.end(core.Control(0, True, False), patience_seconds)
    ranks.comm.Free()


def _end_all() -> None:
    for ranks in list(_living):
        _end(ranks, _SECONDS_TO_FAIL if hasattr(sys, "last_value") else _SECONDS_TO_LEAVE)
