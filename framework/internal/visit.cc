#include "copse/framework/internal/visit.h"

#include <vector>

#include "copse/comm/internal/byte_collectives.h"
#include "copse/comm/internal/clock.h"
#include "copse/comm/internal/failure.h"
#include "copse/trees/internal/skeleton.h"

namespace copse::internal {
namespace {

std::vector<Visit::RuleRunner>& Runners() {
  static std::vector<Visit::RuleRunner> runners;
  return runners;
}

}  // namespace

int Visit::Enrol(RuleRunner runner) {
  Runners().push_back(runner);
  return static_cast<int>(Runners().size()) - 1;
}

Bytes Visit::Invitation(const Pass& pass, PassId id,
                        const RunOptions& options) {
  Destination shape = pass.destination;
  shape.offsets = shape.ids = nullptr;
  shape.words = nullptr;
  Bytes bytes = Pack(Terms{id, options.scheduler, options.cache_bytes, shape,
                           pass.guests->runner});
  for (const TreeReading* reading : {&pass.queries, &pass.references}) {
    DescribeSkeleton(reading->tree(), bytes);
    reading->Describe(bytes);
  }
  Concatenate(bytes, pass.guests->rule);
  return bytes;
}

void Visit::TakeLeave(const Pass& pass, const Bytes& farewell) {
  Reader reader(farewell);
  ThrowIfFailure(reader.ReadSized<Bytes>());
  pass.guests->absorb(reader);
}

Bytes Visit::Pay(const Context& guest, const Bytes& invitation, double seconds,
                 Statistics& statistics) {
  Bytes findings;
  Bytes farewell;
  AppendSized(farewell, FailureOf([&] {
                Reader reader(invitation);
                Visit visit(guest, reader, seconds, statistics);
                findings = Runners().at(visit.terms_.runner)(visit, reader);
              }));
  Concatenate(farewell, findings);
  return farewell;
}

void Visit::Run(PairOrder order, Pass::MakeTask make_task) {
  RunPassAsGuest({query_reading_, reference_reading_, terms_.destination, 0,
                  order, std::move(make_task)},
                 terms_.id,
                 {.scheduler = terms_.scheduler,
                  .cache_bytes = terms_.cache_bytes,
                  .statistics = &statistics_},
                 leave_at_);
}

Visit::Visit(const Context& guest, Reader& invitation, double seconds,
             Statistics& statistics)
    : terms_(invitation.Read<Terms>()),
      queries_(GuestTree(guest, invitation)),
      query_reading_(queries_.data(), invitation),
      references_(GuestTree(guest, invitation)),
      reference_reading_(references_.data(), invitation),
      leave_at_(Now() + seconds),
      statistics_(statistics) {}

}  // namespace copse::internal
