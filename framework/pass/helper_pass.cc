#include "copse/framework/pass/helper_pass.h"

#include <vector>

#include "copse/base/internal/clock.h"
#include "copse/comm/internal/byte_collectives.h"
#include "copse/comm/internal/failure.h"
#include "copse/trees/internal/skeleton.h"

namespace copse::internal {
namespace {

std::vector<HelperPass::RuleRunner>& Runners() {
  static std::vector<HelperPass::RuleRunner> runners;
  return runners;
}

}  // namespace

int HelperPass::Register(RuleRunner runner) {
  Runners().push_back(runner);
  return static_cast<int>(Runners().size()) - 1;
}

Bytes HelperPass::Describe(const Pass& pass, PassId id,
                           const RunOptions& options) {
  Bytes bytes =
      Pack(Terms{id, options.scheduler, options.cache_bytes,
                 pass.destination.in_tree_order, pass.helpers->runner});
  for (const PagedTree* paged : {&pass.queries, &pass.references}) {
    DescribeSkeleton(paged->tree(), bytes);
    paged->Describe(bytes);
  }
  Concatenate(bytes, pass.helpers->rule);
  return bytes;
}

void HelperPass::AbsorbReport(const Pass& pass, const Bytes& report) {
  Reader reader(report);
  ThrowIfFailure(reader.ReadSized<Bytes>());
  pass.helpers->absorb(reader);
}

Bytes HelperPass::Join(const Context& helper, const Bytes& description,
                       double seconds, Statistics& statistics) {
  Bytes findings;
  Bytes report;
  AppendSized(report, FailureOf([&] {
                Reader reader(description);
                HelperPass pass(helper, reader, seconds, statistics);
                findings = Runners().at(pass.terms_.runner)(pass, reader);
              }));
  Concatenate(report, findings);
  return report;
}

void HelperPass::Run(const Destination& destination, PairOrder order,
                     Pass::MakeTask make_task) {
  RunPassAsHelper({paged_queries_, paged_references_, destination, 0, order,
                   std::move(make_task)},
                  terms_.id,
                  {.scheduler = terms_.scheduler,
                   .cache_bytes = terms_.cache_bytes,
                   .statistics = &statistics_},
                  leave_at_);
}

HelperPass::HelperPass(const Context& helper, Reader& description,
                       double seconds, Statistics& statistics)
    : terms_(description.Read<Terms>()),
      queries_(HelperTree(helper, description)),
      paged_queries_(queries_.data(), description),
      references_(HelperTree(helper, description)),
      paged_references_(references_.data(), description),
      leave_at_(Now() + seconds),
      statistics_(statistics) {}

}  // namespace copse::internal
