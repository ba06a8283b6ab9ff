#pragma once

#include <mpi.h>

#include <memory>

#include "copse/comm/error.h"

namespace copse {

namespace internal {
struct RankState;
class Transport;
}  // namespace internal

struct ContextOptions {
  // Threads on this rank. 0 takes its share of the cores that it may run on.
  int threads = 0;
  // How long a rank may stay silent, or all ranks wait with no progress, before
  // the job is ended. 0 for never.
  double timeout_seconds = 300;
};

// The ranks that work together, and this rank's threads.
//
// Copies share one context. Making it is collective, as are the destruction of
// its last copy and every call that takes it or a tree built on it. One thread
// at a time may make such calls; between them, Copse does not call MPI.
class Context {
 public:
  // All ranks of the job. Starts MPI unless the program has, and in that case
  // ends it at exit.
  explicit Context(const ContextOptions& options = {});

  // The ranks of `communicator`, which is duplicated.
  explicit Context(MPI_Comm communicator, const ContextOptions& options = {});

  int rank() const;
  int size() const;
  int threads() const;

  // For Copse's own use.
  Context(std::unique_ptr<internal::Transport> transport,
          const ContextOptions& options);
  internal::RankState& state() const { return *state_; }

 private:
  std::shared_ptr<internal::RankState> state_;
};

}  // namespace copse
