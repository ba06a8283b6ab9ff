#include "copse/cli/ranks.h"

#include <fmt/format.h>

#include "copse/base/internal/workers.h"
#include "copse/cli/signals.h"
#include "copse/cli/supervisor.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/failure.h"
#include "copse/comm/internal/host_share.h"
#include "copse/comm/internal/launcher.h"
#include "copse/comm/internal/runtime.h"
#include "copse/comm/internal/thread_ranks.h"
#include "copse/experiments/trace.h"
#include "copse/io/internal/result_folder.h"
#include "copse/io/internal/words.h"

namespace copse::cli {
namespace {

// Many ranks on few cores need these, however short the timeout is.
constexpr double kLeastStartSeconds = 30;
constexpr double kLeastEndSeconds = 10;

int Report(const std::exception& error, bool speaks) {
  const auto* several = dynamic_cast<const InputErrors*>(&error);
  for (const std::string& message :
       several != nullptr ? several->messages : Words{error.what()}) {
    if (speaks) fmt::print(stderr, "copse: {}\n", internal::Printable(message));
  }
  return dynamic_cast<const InputError*>(&error) != nullptr ? kBadInputStatus
                                                            : kFailureStatus;
}

int StatusOf(const std::function<int(const Context&)>& work,
             const Context& context,
             const std::optional<std::string>& trace_file) {
  try {
    std::optional<Trace> trace;
    if (trace_file) trace.emplace(context, *trace_file);
    const int status = work(context);
    if (trace) trace->Write();
    return status;
  } catch (const Error& error) {
    // All ranks should have it. If not, this ends the job with its text.
    internal::FailureOf([&] { Together(context, [&] { throw error; }); });
    return Report(error, context.rank() == 0);
  } catch (const std::bad_alloc&) {
    context.Abort("it is out of memory");
  } catch (const std::exception& error) {
    context.Abort(error.what());
  }
}

void NoteUseOfCores(const Context& context, bool threads_were_chosen) {
  const internal::HostShare& host = context.host();
  if (context.rank() > 0) return;
  const bool is_placed = internal::IsUnderLauncher() && !IsSupervised();
  if (threads_were_chosen) {
    if (host.bound_cores >= std::min(context.threads(), host.cores)) return;
    fmt::print(stderr,
               "copse: note: rank 0's {} threads share {} of this host's {} "
               "cores: {}\n",
               context.threads(), host.bound_cores, host.cores,
               is_placed ? "give ranks more (mpirun --bind-to none, or srun "
                           "--cpus-per-task)"
                         : "the affinity mask leaves the others out");
  } else if (host.all_threads < host.cores) {
    fmt::print(
        stderr, "copse: note: {} of this host's {} cores are left unused: {}\n",
        host.cores - host.all_threads, host.cores,
        is_placed ? "start a rank for each, or let ranks spread (mpirun "
                    "--bind-to none)"
                  : "the ranks' shares, or the affinity mask, leave them out");
  }
}

// A process that runs alone has no need of MPI, which is slow to start and can
// fail where it finds a scheduler.
Context ContextOfProcess(const ContextOptions& options) {
  if (internal::IsUnderLauncher() || IsSupervised()) return Context(options);
  return {internal::MakeLoneTransport(), options};
}

}  // namespace

int RunOnRanks(const RankOptions& options, const Words& command_line,
               const std::function<int(const Context&)>& work) {
  const double timeout = internal::TimeoutInForce(options.timeout.value_or(0));
  if (options.ranks && !IsSupervised()) {
    if (internal::IsUnderLauncher()) {
      throw InputError(
          "--ranks starts ranks itself: leave it out under mpirun or srun");
    }
    if (*options.ranks > 1)
      return SuperviseRanks(static_cast<int>(*options.ranks), command_line);
  }
  const auto allowance =
      options.threads
          ? internal::AllowThreads(static_cast<int>(*options.threads))
          : nullptr;
  StartSignalThread();
  const auto at_least = [&](double seconds) {
    return timeout > 0 ? std::max(timeout, seconds) : 0;
  };
  LimitTime("the start of MPI", at_least(kLeastStartSeconds));
  const Context context = ContextOfProcess(options.ForContext());
  const SignalContext post(context);
  const internal::Runtime::Call call(context.runtime());
  context.runtime().before_abort = [] { internal::ResultFolder::AbandonAll(); };
  // Between the barriers, every rank is under the watchdog.
  Barrier(context);
  LimitTime("", 0);
  NoteUseOfCores(context, options.threads.has_value());
  const int status = StatusOf(work, context, options.trace);
  std::fflush(stdout);
  Conclude(status);
  Barrier(context);
  LimitTime("the end of MPI", at_least(kLeastEndSeconds));
  return status;
}

int ReportEarly(const std::exception& error) {
  if (!internal::IsUnderLauncher()) return Report(error, true);
  std::optional<Context> context;
  // If there can be none, each process speaks for itself.
  internal::FailureOf([&] { context.emplace(ContextOptions{.threads = 1}); });
  const bool speaks = !context || context->rank() == 0;
  const int status = Report(error, speaks);
  if (speaks) TellSupervisor(status);
  return status;
}

}  // namespace copse::cli
