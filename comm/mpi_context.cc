// The constructors that need MPI to be linked.

#include <fmt/format.h>

#include "copse/base/internal/instruction_set.h"
#include "copse/base/internal/workers.h"
#include "copse/comm/context.h"
#include "copse/comm/internal/mpi_transport.h"
#include "copse/comm/internal/watchdog.h"

namespace copse {
namespace {

std::unique_ptr<internal::Transport> Connect(MPI_Comm communicator,
                                             const ContextOptions& options) {
  internal::RequireInstructionSet();
  if (options.threads < 0 || options.threads > internal::kMaxThreads) {
    throw InputError(fmt::format("a rank takes up to {} threads, not {}",
                                 internal::kMaxThreads, options.threads));
  }
  if (!(options.timeout_seconds >= 0)) {
    throw InputError(fmt::format("the timeout must be 0 or more, not {}",
                                 options.timeout_seconds));
  }
  internal::TimeoutInForce(0);  // Throws before MPI has anything under way.
  return internal::MakeMpiTransport(communicator);
}

}  // namespace

Context::Context(const ContextOptions& options)
    : Context(MPI_COMM_WORLD, options) {}

Context::Context(MPI_Comm communicator, const ContextOptions& options)
    : Context(Connect(communicator, options), options) {}

}  // namespace copse
