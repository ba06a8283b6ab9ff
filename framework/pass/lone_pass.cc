#include "copse/framework/pass/lone_pass.h"

#include "copse/base/internal/workers.h"
#include "copse/framework/pass/first_error.h"
#include "copse/framework/pass/grain_loop.h"

namespace copse::internal {

bool IsLonePass(const Pass& pass) {
  const Context& context = pass.queries.tree().context;
  return context.runtime().size() == 1 &&
         &pass.queries.tree() != &pass.references.tree() &&
         !context.runtime().tracer().is_on() &&
         context.Attached<GrainLog>().mode == GrainLog::Mode::kOff;
}

void RunLonePass(const Pass& pass, const RunOptions& options) {
  constexpr double kSecondsBetweenProgress = 0.2;
  const TreeData& tree = pass.queries.tree();
  const Context& context = tree.context;
  const std::vector<Grain> grains =
      CutGrains(tree, MostGrainPoints(pass, options));
  Delivery delivery(tree, pass.destination);
  GrainFigures figures(context, options);
  std::atomic<bool> cancelled = false;

  double shown_at = Now();
  const auto show_progress = [&](const Statistics& so_far) {
    if (!options.progress || so_far.queries == tree.own().size ||
        Now() < shown_at + kSecondsBetweenProgress)
      return;
    shown_at = Now();
    options.progress(static_cast<double>(so_far.queries) /
                     static_cast<double>(tree.own().size));
  };
  const auto run = [&](const Grain& grain) {
    const double start = Now();
    Poller poller(context.runtime(), cancelled);
    ParkedPairs none(0, 0);
    Delivery::Writer writer(delivery);
    const auto task =
        pass.make_task({pass.queries.local(), grain.node, none, poller});
    task->Traverse(0, pass.references.local(), 0);
    task->Finish(writer);
    figures.Add(grain, task->pairs(), Now() - start, show_progress);
  };

  FirstError error;
  std::atomic<std::size_t> next = 0;
  figures.Start();
  context.workers().ForEach(
      Min(context.threads(), std::ssize(grains)), [&](auto /*worker*/) {
        for (auto i = next++; i < grains.size() && !cancelled; i = next++) {
          if (!error.Try([&] { run(grains[i]); })) cancelled = true;
        }
      });
  Together(context, [&] {
    error.Throw();
    delivery.ThrowIfListLengthDiffers();
    if (options.progress) options.progress(1);
  });
  figures.Report(0);
}

}  // namespace copse::internal
