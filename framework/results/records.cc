#include "copse/framework/results/records.h"

#include <fmt/format.h>

#include <numeric>

#include "copse/comm/threads.h"

namespace copse::internal {

std::int64_t PlaceLists(const Eigen::VectorX<std::int64_t>& lengths,
                        Eigen::VectorX<std::int64_t>& offsets,
                        ResultSetting& setting) {
  const Context& context = setting.queries().context();
  Together(context, [&] { AllocateDense(offsets, lengths.size() + 1, 1); });
  constexpr std::int64_t kRange = 1 << 16;
  std::vector<std::int64_t> starts =
      MapRanges(context, lengths.size(), kRange, [&](auto begin, auto end) {
        return lengths.segment(begin, end - begin).sum();
      });
  std::int64_t here = 0;
  for (std::int64_t& start : starts) here += std::exchange(start, here);
  ForRanges(context, lengths.size(), kRange, [&](auto begin, auto end) {
    std::exclusive_scan(lengths.data() + begin, lengths.data() + end,
                        &offsets[begin], starts[begin / kRange]);
  });
  offsets[lengths.size()] = here;
  const std::int64_t all = AllReduce(context, here);
  RequireMemory(context,
                static_cast<double>(here) *
                    static_cast<double>(setting.destination().entry_bytes),
                fmt::format("the lists, of {} entries,", all));
  setting.SetListOffsets(offsets.data());
  return all / Max(setting.queries().size(), 1);
}

}  // namespace copse::internal
