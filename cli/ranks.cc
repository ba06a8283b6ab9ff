#include "copse/cli/ranks.h"

#include <fmt/core.h>

#include "copse/comm/internal/launcher.h"
#include "copse/comm/internal/rank_state.h"
#include "copse/io/internal/words.h"

namespace copse::cli {
namespace {

int Report(const std::exception& error, bool speaks) {
  if (speaks)
    fmt::print(stderr, "copse: {}\n", internal::Printable(error.what()));
  return dynamic_cast<const InputError*>(&error) != nullptr ? kBadInputStatus
                                                            : kFailureStatus;
}

void NoteUnusedCores(const Context& context) {
  const internal::HostShare& host = context.state().host;
  if (context.rank() > 0 || host.all_threads >= host.cores) return;
  fmt::print(
      stderr, "copse: note: {} of this host's {} cores are left unused: {}\n",
      host.cores - host.all_threads, host.cores,
      internal::IsUnderLauncher() && !internal::IsLocalRank()
          ? "start a rank for each, or let ranks spread (mpirun --bind-to none)"
          : "the ranks' shares, or the affinity mask, leave them out");
}

}  // namespace

int RunOnRanks(const RankOptions& options, const Words& command_line,
               const std::function<int(const Context&)>& work) {
  if (options.ranks && !internal::IsLocalRank()) {
    if (internal::IsUnderLauncher()) {
      throw InputError(
          "--ranks starts ranks itself: leave it out under mpirun or srun");
    }
    if (*options.ranks > 1)
      internal::BecomeLocalRanks(static_cast<int>(*options.ranks),
                                 command_line);
  }
  const auto allowance =
      options.threads
          ? internal::AllowThreads(static_cast<int>(*options.threads))
          : nullptr;
  const Context context(options.ForContext());
  if (!options.threads) NoteUnusedCores(context);
  const internal::Runtime::Call call(context.state().runtime);
  try {
    const int status = work(context);
    std::fflush(stdout);
    return status;
  } catch (const Error& error) {
    // All ranks have it, and none leaves the context before rank 0 has spoken.
    return Report(error, context.rank() == 0);
  } catch (const std::exception& error) {
    if (context.size() > 1) context.state().runtime.Abort(error.what());
    return Report(error, true);
  }
}

int ReportEarly(const std::exception& error) {
  if (!internal::IsUnderLauncher()) return Report(error, true);
  const Context context;
  return Report(error, context.rank() == 0);
}

}  // namespace copse::cli
