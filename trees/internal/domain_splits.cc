#include "copse/trees/internal/domain_splits.h"

#include <array>
#include <cmath>
#include <map>

namespace copse::internal {
namespace {

// A split as rows of one layout see it.
struct SplitInRow {
  double value;
  std::int64_t offset;  // Of the axis, in a row.
};

// Of so many levels from `root`, which becomes node 1.
std::vector<SplitInRow> SplitsInRow(const DomainSplits& splits,
                                    std::size_t root, int levels,
                                    std::int64_t axis_stride) {
  std::vector<SplitInRow> in_row(1);
  for (int level = 0; level < levels; ++level) {
    for (auto node = root << level; node < (root + 1) << level; ++node) {
      in_row.push_back(
          {splits[node].key.value, splits[node].axis * axis_stride});
    }
  }
  return in_row;
}

// Several rows descend side by side, to hide the latency of each step. Ids are
// left out, so it returns false if any value ties with a split's.
template <int kTogether>
bool DescendByValue(const SplitInRow* in_row, int levels, const double* first,
                    std::int64_t row_stride, std::uint32_t* places) {
  std::array<std::size_t, kTogether> nodes;
  nodes.fill(1);
  for (int level = 0; level < levels; ++level) {
    const double* point = first;
    for (std::size_t& node : nodes) {
      const auto [value, offset] = in_row[node];
      node += node + (value > point[offset] ? 0 : 1);
      if (!std::islessgreater(value, point[offset])) [[unlikely]]
        return false;
      point += row_stride;
    }
  }
  for (const std::size_t node : nodes)
    *places++ = static_cast<std::uint32_t>(node - (std::size_t{1} << levels));
  return true;
}

}  // namespace

RankRange DomainSplits::RanksOf(std::size_t node) const {
  RankRange ranks{0, ranks_};
  for (int bit = static_cast<int>(std::bit_width(node)) - 2; bit >= 0; --bit) {
    const int middle = ranks.size() > 1 ? ranks.middle() : ranks.end;
    ((node >> bit & 1) == 0 ? ranks.end : ranks.begin) = middle;
  }
  return ranks;
}

std::uint32_t DomainSplits::PlaceOf(const Rows& rows, std::int64_t row,
                                    std::size_t root, int levels) const {
  std::size_t node = root;
  for (int level = 0; level < levels; ++level) {
    const Split& split = splits_[node];
    const ValueAndId key{rows.at(row, static_cast<int>(split.axis)),
                         rows.id(row)};
    node += node + (key < split.key ? 0 : 1);
  }
  return static_cast<std::uint32_t>(node - (root << levels));
}

Buffer<std::uint32_t> DomainSplits::Descend(const Pieces& points,
                                            std::size_t root, int levels,
                                            Workers& workers) const {
  constexpr int kTogether = 8;
  Buffer<std::uint32_t> places(points.count());
  std::map<std::int64_t, std::vector<SplitInRow>> by_axis_stride;
  points.ForEachRun(0, points.count(), [&](const Rows& rows, auto /*first*/) {
    auto& in_row = by_axis_stride[rows.axis_stride];
    if (in_row.empty())
      in_row = SplitsInRow(*this, root, levels, rows.axis_stride);
  });
  workers.ForRanges(points.count(), 1 << 13, [&](auto begin, auto end) {
    points.ForEachRun(begin, end, [&](const Rows rows, std::int64_t first) {
      const auto& in_row = by_axis_stride.at(rows.axis_stride);
      std::uint32_t* const place = &places[first];
      for (std::int64_t row = 0; row < rows.count; row += kTogether) {
        if (row + kTogether <= rows.count &&
            DescendByValue<kTogether>(in_row.data(), levels,
                                      rows.data + row * rows.row_stride,
                                      rows.row_stride, place + row)) {
          continue;
        }
        for (auto i = row; i < std::min(row + kTogether, rows.count); ++i)
          place[i] = PlaceOf(rows, i, root, levels);
      }
    });
  });
  return places;
}

}  // namespace copse::internal
