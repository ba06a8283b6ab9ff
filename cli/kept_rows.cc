#include "copse/cli/kept_rows.h"

#include <utility>

namespace copse::cli {

std::optional<KeptRows> KeptRows::Of(const Context& context,
                                     const Eigen::ArrayX<bool>& is_valid) {
  const std::int64_t count = is_valid.count();
  const auto offsets = ShareOffsets(context, is_valid.size());
  if (AllReduce(context, count) == offsets.back()) return std::nullopt;
  KeptRows kept{{}, offsets[context.rank()], is_valid.size(), offsets.back()};
  Together(context, [&] { kept.ids.resize(count); });
  for (std::int64_t row = 0, place = 0; row < kept.rows; ++row) {
    if (is_valid[row]) kept.ids[place++] = kept.first + row;
  }
  return kept;
}

KeptRows KeptRows::OfIds(const Context& context,
                         Eigen::VectorX<std::int64_t> ids,
                         std::int64_t all_rows) {
  std::vector<std::int64_t> firsts =
      AllGather(context, ids.size() > 0 ? ids[0] : all_rows);
  firsts.push_back(all_rows);
  for (int rank = context.size() - 1; rank >= 0; --rank)
    firsts[rank] = rank == 0 ? 0 : std::min(firsts[rank], firsts[rank + 1]);
  const std::int64_t first = firsts[context.rank()];
  const std::int64_t end = firsts[context.rank() + 1];
  Together(context, [&] {
    if (std::ranges::adjacent_find(ids, std::greater_equal()) != ids.end() ||
        (ids.size() > 0 && (ids[0] < first || ids[ids.size() - 1] >= end))) {
      throw InputError("the index's column of input rows is out of order");
    }
  });
  return {std::move(ids), first, end - first, all_rows};
}

}  // namespace copse::cli
