#include "copse/framework/results/records.h"

#include <fmt/format.h>

#include <numeric>

namespace copse::internal {

std::int64_t PlaceLists(const Eigen::VectorX<std::int64_t>& lengths,
                        Eigen::VectorX<std::int64_t>& offsets,
                        ResultSetting& setting) {
  const Context& context = setting.queries().context();
  Together(context, [&] { offsets.setZero(lengths.size() + 1); });
  std::partial_sum(lengths.begin(), lengths.end(), offsets.begin() + 1);
  const std::int64_t here = offsets[lengths.size()];
  const std::int64_t all = AllReduce(context, here);
  RequireMemory(context,
                static_cast<double>(here) *
                    static_cast<double>(setting.destination().entry_bytes),
                fmt::format("the lists, of {} entries,", all));
  setting.SetListOffsets(offsets.data());
  return all / Max(setting.queries().size(), 1);
}

}  // namespace copse::internal
