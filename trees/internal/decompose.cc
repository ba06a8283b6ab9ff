#include "copse/trees/internal/decompose.h"

#include <map>
#include <utility>

#include "copse/comm/internal/byte_collectives.h"
#include "copse/comm/internal/rank_state.h"
#include "copse/trees/internal/node.h"
#include "copse/trees/internal/split_search.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kRowsPerTask = 1 << 16;

}  // namespace

Buffer<std::uint32_t> AssignOwners(const Context& context, const Rows& rows,
                                   int dimensions, const EvenShares& shares,
                                   int ranks) {
  // Each row holds its place in `level`. When no range there is left to split,
  // that place is its rank.
  Buffer<std::uint32_t> place(rows.count, 0);
  std::vector<RankRange> level = {{0, ranks}};
  while (std::ssize(level) < ranks) {
    std::vector<Cut> cuts;
    std::vector<RankRange> next;
    std::vector<std::uint32_t> first_child;
    for (const RankRange node : level) {
      first_child.push_back(static_cast<std::uint32_t>(next.size()));
      next.push_back(node.size() == 1 ? node : node.lower());
      cuts.push_back({shares.Count(node), shares.Count(next.back())});
      if (node.size() > 1) next.push_back(node.upper());
    }
    const std::vector<Split> splits =
        FindSplits(context, rows, dimensions, place, cuts);
    context.state().workers.ForRanges(
        rows.count, kRowsPerTask, [&, rows](auto begin, auto end) {
          for (std::int64_t row = begin; row < end; ++row) {
            const std::uint32_t cut = place[row];
            place[row] = first_child[cut] + !splits[cut].GoesLeft(rows, row);
          }
        });
    level = std::move(next);
  }
  return place;
}

std::map<int, Bytes> PackByOwner(const Rows& rows, int dimensions, int ranks,
                                 const Buffer<std::uint32_t>& owners) {
  std::vector<std::int64_t> counts(ranks);
  for (const std::uint32_t owner : owners) ++counts[owner];
  struct Cursor {
    double* coordinates = nullptr;
    std::int64_t* ids = nullptr;
  };
  std::vector<Cursor> cursors(ranks);
  std::map<int, Bytes> messages;
  for (int rank = 0; rank < ranks; ++rank) {
    if (counts[rank] == 0) continue;
    Bytes& bytes = messages[rank];
    Extend(bytes, counts[rank] * (dimensions + 1) * kWordBytes);
    cursors[rank] = {View<double>(bytes).data(),
                     &View<std::int64_t>(bytes)[counts[rank] * dimensions]};
  }
  for (std::int64_t row = 0; row < rows.count; ++row) {
    Cursor& cursor = cursors[owners[row]];
    for (int axis = 0; axis < dimensions; ++axis) {
      *cursor.coordinates++ = rows.at(row, axis);
    }
    *cursor.ids++ = rows.id(row);
  }
  return messages;
}

Domain Decompose(const Context& context, const Rows& given, int dimensions,
                 const EvenShares& shares) {
  if (context.size() == 1) return {{given}, {}};
  auto outgoing = PackByOwner(
      given, dimensions, context.size(),
      AssignOwners(context, given, dimensions, shares, context.size()));
  Domain domain;
  domain.storage =
      ExchangeBytes(context.state(), std::move(outgoing), "the decomposition");
  for (const Message& message : domain.storage) {
    const auto words = View<std::int64_t>(message.bytes);
    const std::int64_t count = std::ssize(words) / (dimensions + 1);
    domain.pieces.push_back({.count = count,
                             .data = View<double>(message.bytes).data(),
                             .row_stride = dimensions,
                             .ids = &words[count * dimensions]});
  }
  return domain;
}

}  // namespace copse::internal
