#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>
#include <string>

#include "copse/comm/internal/transport.h"

namespace copse::internal {

// MPI counts bytes in an int, so a longer message travels in chunks.
inline constexpr std::size_t kDefaultChunkBytes = std::size_t{1} << 30;

// A transport on a duplicate of `communicator`. Starts MPI if the program has
// not, and then also ends it when the program exits.
std::unique_ptr<Transport> MakeMpiTransport(
    MPI_Comm communicator, std::size_t chunk_bytes = kDefaultChunkBytes);

// The library's name and version, such as "Open MPI v4.1.4". Does not start it.
std::string MpiVersion();

}  // namespace copse::internal
