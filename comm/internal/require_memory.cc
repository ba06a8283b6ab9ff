#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "copse/base/internal/error_kinds.h"
#include "copse/base/internal/host.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/host_share.h"
#include "copse/comm/internal/runtime.h"

namespace copse {
namespace {

// What is wanted is rounded up, and what there is down, so that they differ.
std::string DescribeSize(double bytes, double (*round)(double)) {
  const bool is_large = bytes >= 0x1p30;
  const double units = std::max(bytes, 0.0) / (is_large ? 0x1p30 : 0x1p20);
  return fmt::format("{:.1f} {}", round(units * 10) / 10,
                     is_large ? "GiB" : "MiB");
}

void RequireRoom(std::string_view what, double wanted, double available,
                 const std::string& where) {
  if (wanted <= available) return;
  throw internal::TooLargeError(
      fmt::format("{} would take {} on {}, which has {} available", what,
                  DescribeSize(wanted, std::ceil), where,
                  DescribeSize(available, std::floor)));
}

struct Demand {
  std::size_t host;
  double bytes;
};

}  // namespace

void RequireMemory(const Context& context, double bytes,
                   std::string_view what) {
  constexpr double kTrifle = 1 << 24;
  const internal::Runtime::Call call(context.runtime());
  const internal::HostShare& host = context.host();
  // Nearly always, every rank is within an equal share of its host.
  const bool is_modest =
      bytes < kTrifle || (bytes * host.ranks <= internal::MemoryOfHost() &&
                          bytes <= internal::MemoryOfProcess());
  const internal::Bytes objections = internal::AllReduceBytes(
      context.mailbox(), internal::Bytes(is_modest ? 0 : 1, std::byte()),
      internal::KeepFirst, "the check for memory");
  if (objections.empty()) return;

  double on_host = 0;
  int members = 0;
  for (const Demand& demand :
       AllGather(context, std::vector{Demand{host.name_hash, bytes}})) {
    if (demand.host != host.name_hash) continue;
    on_host += demand.bytes;
    ++members;
  }
  Together(context, [&] {
    if (bytes < kTrifle) return;
    // Ranks that are busy with other jobs of a batch keep their shares.
    const double available = internal::MemoryOfHost() * members / host.ranks;
    RequireRoom(what, bytes, std::min(available, internal::MemoryOfProcess()),
                fmt::format("rank {}", context.rank()));
    RequireRoom(what, on_host, available,
                fmt::format("the host of rank {}", context.rank()));
  });
}

}  // namespace copse
