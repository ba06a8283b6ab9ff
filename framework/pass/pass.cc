#include "copse/framework/pass/pass.h"

#include <fmt/format.h>

#include <cstring>

#include "copse/comm/internal/rpc.h"
#include "copse/comm/internal/runtime.h"
#include "copse/framework/pass/first_error.h"
#include "copse/framework/pass/grain_loop.h"
#include "copse/framework/pass/helper_admission.h"
#include "copse/framework/pass/helper_pass.h"
#include "copse/framework/pass/lone_pass.h"
#include "copse/scheduler/internal/policy_names.h"
#include "copse/scheduler/internal/progress_meter.h"

namespace copse::internal {
namespace {

// Starts and ends a pass on one rank of its context, and spreads a failure to
// the other ranks.
class RankPass {
 public:
  RankPass(const Pass& pass, const RunOptions& options)
      : pass_(pass),
        options_(options),
        context_(pass.queries.tree().context),
        runtime_(context_.runtime()),
        admission_(context_.Attached<HelperAdmission>()),
        session_(context_.rpc(), context_.mailbox()),
        loop_(pass, session_, options),
        progress_(session_, pass.queries.tree().shares.total, options.progress),
        cancel_procedure_(
            session_.Define([this](int /*caller*/, const Bytes& /*empty*/) {
              Cancel();
              return Bytes();
            })) {}

  void Run() {
    TraceSpan span(runtime_.tracer(), "phase", "pass");
    span.NoteName("scheduler", NameOf(options_.scheduler));
    const bool has_helpers = admission_.report_backlog && pass_.helpers &&
                             options_.scheduler != Scheduler::kStatic;
    if (has_helpers) AdmitHelpers();
    session_.Run([&] { Work(); });
    if (has_helpers) admission_.report_backlog(0);
    error_.Try([&] {
      loop_.delivery().ThrowIfListLengthDiffers();
      if (options_.progress && context_.rank() == 0 && !loop_.cancelled())
        options_.progress(1);
    });
    error_.ThrowOnAllRanks(context_);
    loop_.Report();
  }

 private:
  void Work() {
    loop_.Run([&](const auto& work) { Guard(work); },
              [&](std::int64_t points) { progress_.Add(points); });
    loop_.delivery().Complete([&] {
      Guard([&] { progress_.Add(0); });
      return loop_.cancelled();
    });
    // While rank 0 waits here, no rank can end the pass.
    admission_.Close(runtime_);
  }

  void AdmitHelpers() {
    if (context_.rank() == 0) {
      admission_.Open(HelperPass::Describe(pass_, session_.id(), options_),
                      [this](const Bytes& report) {
                        Guard([&] { HelperPass::AbsorbReport(pass_, report); });
                      });
    }
    loop_.dispatcher().ReportBacklog(admission_.report_backlog);
  }

  template <class Step>
  void Guard(const Step& step) {
    if (!error_.Try(step)) Cancel();
  }

  // Each rank tells its neighbours in a binary tree of the ranks.
  void Cancel() {
    if (!loop_.Cancel()) return;
    const int rank = context_.rank();
    for (const int next : {(rank - 1) / 2, 2 * rank + 1, 2 * rank + 2}) {
      if (next != rank && next < context_.size())
        session_.Call(next, cancel_procedure_, {});
    }
  }

  const Pass& pass_;
  const RunOptions& options_;
  const Context& context_;
  Runtime& runtime_;
  HelperAdmission& admission_;
  RpcSession session_;
  GrainLoop loop_;
  ProgressMeter progress_;
  const int cancel_procedure_;
  FirstError error_;
};

}  // namespace

void CheckCall(const RunCall& call, const KdTree& queries,
               const KdTree& references, Scheduler scheduler) {
  const Context& context = queries.context();
  RequireSame(context, call.name, [&] {
    return fmt::format(
        "rule = {}, self_pairs = {}, queries = {}, "
        "references = {}, scheduler = {}",
        call.rule_type, call.self_pairs, queries.Fingerprint(),
        references.Fingerprint(), NameOf(scheduler));
  });
  if (&context.mailbox() != &references.context().mailbox()) {
    throw InputError("the two trees were built on different contexts");
  }
  if (queries.dimensions() != references.dimensions()) {
    throw InputError(fmt::format(
        "the queries have {} coordinates, but the points to search have {}",
        queries.dimensions(), references.dimensions()));
  }
  if (queries.outline().geometry != references.outline().geometry) {
    throw InputError("the two trees were built in different spaces");
  }
}

void CheckOptionsOfRun(const RunOptions& options) {
  if (options.granularity < 1) {
    throw InputError(fmt::format("the granularity must be 1 or more, not {}",
                                 options.granularity));
  }
  if (options.cache_bytes < 0) {
    throw InputError(
        fmt::format("the size of the cache must be 0 or more, not {}",
                    options.cache_bytes));
  }
}

bool HaveSameValues(const KdTree& queries, const KdTree& references,
                    const std::vector<ColumnName>& columns) {
  return std::ranges::all_of(columns, [&](const ColumnName& name) {
    const ColumnData& ours = queries.column(name);
    const ColumnData& theirs = references.column(name);
    if (ours.epoch == theirs.epoch) return true;
    const bool differ = std::memcmp(ours.values.data(), theirs.values.data(),
                                    ours.values.size()) != 0;
    return AllReduce(queries.context(), differ ? 1 : 0) == 0;
  });
}

void RunPass(const Pass& pass, const RunOptions& options) {
  if (IsLonePass(pass)) return RunLonePass(pass, options);
  // Pages may be cut from any part of the tree.
  const TreeData& references = pass.references.tree();
  if (references.unread) references.unread->ReadAll(references.context);
  RankPass(pass, options).Run();
}

void RunPassAsHelper(const Pass& pass, PassId id, const RunOptions& options,
                     double stop_at) {
  RpcSession session(pass.queries.tree().context.rpc(),
                     pass.queries.tree().context.mailbox(), id);
  GrainLoop loop(pass, session, options);
  FirstError error;
  const auto guard = [&](const auto& work) {
    if (!error.Try(work)) loop.Cancel();
  };
  loop.Run(
      guard, [](std::int64_t /*points*/) {}, stop_at);
  session.Settle();
  error.Throw();
  loop.Report();
}

}  // namespace copse::internal
