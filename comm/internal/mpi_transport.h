#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>
#include <vector>

#include "copse/comm/internal/mpi_messages.h"

namespace copse::internal {

// A transport on a duplicate of `communicator`. Starts MPI if the program has
// not, and then also ends it when the program exits.
std::unique_ptr<Transport> MakeMpiTransport(
    MPI_Comm communicator, std::size_t chunk_bytes = kDefaultChunkBytes);

// The ranks in MPI_COMM_WORLD of some ranks of the transport.
std::vector<int> WorldRanksOf(const Transport& transport,
                              const std::vector<int>& ranks);

// Collective, and blocks. A communicator, which frees itself, for each of the
// sets of ranks that this rank is in. All ranks give their sets sorted, so that
// the first that is left can always be made.
std::vector<std::shared_ptr<const MPI_Comm>> SubCommunicators(
    const Transport& transport, const std::vector<std::vector<int>>& sets);

}  // namespace copse::internal
