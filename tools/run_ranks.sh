#!/usr/bin/env bash
# run_ranks.sh RANKS PROGRAM [ARGS]: runs a test on local ranks, on loopback.
set -euo pipefail

source tools/local_mpi.sh
mpirun -n "$@" </dev/null
