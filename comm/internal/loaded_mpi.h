#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "copse/comm/internal/mpi_messages.h"

namespace copse::internal {

// An MPI that the program has loaded and started, and that Copse was not built
// for. So one binary serves any site's MPI.
struct LoadedMpi {
  std::string
      library;       // A loaded file that has MPI's functions, or links them.
  int handle_bytes;  // MPICH's handles are ints, and Open MPI's pointers.
  std::uintptr_t communicator;  // For Copse alone. Its errors must be fatal.
  std::uintptr_t world;
  std::uintptr_t byte;
  MpiConstants constants;
  int rank;
  int size;
  int max_tag;
  bool is_shareable;
};

// Throws Error if the library lacks a function of MPI 3.
std::unique_ptr<Transport> MakeLoadedMpiTransport(const LoadedMpi& mpi);

// Collective. Ends the context that has such a transport, however many copies
// of it are left. They make no more use of MPI.
void EndLoadedMpi(Transport& transport);

}  // namespace copse::internal
