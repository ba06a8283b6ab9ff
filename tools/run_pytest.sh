#!/usr/bin/env bash
# run_pytest.sh FILE [ARGS]: runs one file of tests that drive whole programs.
set -euo pipefail

source tools/local_mpi.sh
export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$PWD:$PWD/python PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
tools/python numpy,pytest -m pytest -q -rs --durations=3 -p no:cacheprovider \
  --basetemp "${TEST_TMPDIR:-$session}/pytest" "$@" </dev/null
