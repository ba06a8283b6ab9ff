# shellcheck shell=bash
# Sourced: lets tests start any number of Open MPI ranks on this host.

# Short, as it holds sockets, and unique, as tests run side by side.
session=$(mktemp -d /tmp/copse.XXXXXX)
trap 'rm -rf "$session"' EXIT

export HOME=${HOME:-$session}
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_orte_tmpdir_base=$session
export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo
export OMPI_MCA_plm=^rsh OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
export OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_hwloc_base_binding_policy=none
# Copse yields the core when it waits. Open MPI would do so in a busy rank's polls too.
export OMPI_MCA_mpi_yield_when_idle=0

# The same, by Open MPI 5's names. Its launcher will not start on loopback alone.
export PRTE_MCA_prte_tmpdir_base=$session
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export PRTE_MCA_hwloc_default_binding_policy=none
