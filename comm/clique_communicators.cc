// The methods of CliqueReducer that need MPI to be linked.

#include <fmt/format.h>

#include "copse/comm/clique_reducer.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/membership.h"
#include "copse/comm/internal/mpi_transport.h"
#include "copse/comm/internal/runtime.h"

namespace copse {

std::vector<int> CliqueReducer::WorldRanks(int clique) const {
  if (clique < 0 || clique >= std::ssize(cliques())) {
    throw InputError(fmt::format("there is no clique {} among {}", clique,
                                 cliques().size()));
  }
  std::vector<int> ranks = cliques()[clique].ranks;
  for (int& rank : ranks) rank = context().membership().InRuntime(rank);
  return internal::WorldRanksOf(context().runtime().transport(), ranks);
}

std::vector<MPI_Comm> CliqueReducer::Communicators() {
  const Context& context = this->context();
  HeldCommunicators& communicators = held();
  const internal::Runtime::Call call(context.runtime());
  // Also a barrier, since MPI has only a blocking call for what follows.
  Together(context, [&] {
    if (context.membership().is_part())
      throw InputError("a job of a batch can make no communicators");
    if (std::ssize(cliques()) <= kMaxCommunicators) return;
    throw InputError(fmt::format(
        "rank {} is in {} cliques, and may have communicators for only {}",
        context.rank(), cliques().size(), kMaxCommunicators));
  });
  if (!communicators) {
    std::vector<std::vector<int>> sets;
    for (const Clique& clique : cliques()) sets.push_back(clique.ranks);
    communicators =
        internal::SubCommunicators(context.runtime().transport(), sets);
  }
  std::vector<MPI_Comm> handles;
  for (const auto& each : *communicators) handles.push_back(*each);
  return handles;
}

}  // namespace copse
