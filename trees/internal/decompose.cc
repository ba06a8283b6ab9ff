#include "copse/trees/internal/decompose.h"

#include <bit>
#include <map>
#include <utility>

#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/byte_collectives.h"
#include "copse/trees/internal/node.h"
#include "copse/trees/internal/split_search.h"

namespace copse::internal {

Owners AssignOwners(const Context& context, const Rows& rows, int dimensions,
                    const EvenShares& shares, int ranks) {
  Owners owners;
  Together(context, [&] { owners.paths.assign(rows.count, 0); });
  std::vector<RankRange> level = {{0, ranks}};
  for (int bit = std::bit_width(ranks - 1U); bit-- > 0;) {
    std::vector<Cut> cuts;
    std::vector<RankRange> next;
    for (const RankRange node : level) {
      // The points of a single rank all go left.
      next.push_back(node.size() == 1 ? node : node.lower());
      cuts.push_back({shares.Count(node), shares.Count(next.back())});
      next.push_back({next.back().end, node.end});
    }
    MakeCuts(context, rows, dimensions, cuts, bit, owners.paths);
    level = std::move(next);
  }
  for (const RankRange leaf : level) owners.rank_of_path.push_back(leaf.begin);
  return owners;
}

std::map<int, Bytes> PackByOwner(const Rows& rows, int dimensions,
                                 const Owners& owners, Workers& workers) {
  struct Cursor {
    double* coordinates = nullptr;
    std::int64_t* ids = nullptr;
    std::int64_t next = 0;  // First the count of its stretch's rows.
  };
  const std::uint32_t* const paths = owners.paths.data();
  const std::int64_t length = rows.count / workers.threads() + 1;
  std::vector<std::vector<Cursor>> stretches(
      workers.threads(), std::vector<Cursor>(owners.rank_of_path.size()));
  workers.ForRanges(rows.count, length, [&](auto begin, auto end) {
    Cursor* const cursors = stretches[begin / length].data();
    for (std::int64_t row = begin; row < end; ++row) ++cursors[paths[row]].next;
  });

  std::map<int, Bytes> messages;
  for (std::size_t path = 0; path < owners.rank_of_path.size(); ++path) {
    std::int64_t count = 0;
    for (auto& cursors : stretches)
      count += std::exchange(cursors[path].next, count);
    if (count == 0) continue;
    Bytes& bytes = messages[owners.rank_of_path[path]];
    Extend(bytes, count * (dimensions + 1) * kWordBytes);
    for (auto& cursors : stretches) {
      cursors[path].coordinates = View<double>(bytes).data();
      cursors[path].ids = &View<std::int64_t>(bytes)[count * dimensions];
    }
  }

  workers.ForRanges(rows.count, length, [&](auto begin, auto end) {
    Cursor* const cursors = stretches[begin / length].data();
    WithDimensions(dimensions, [=](auto axes) {
      for (std::int64_t row = begin; row < end; ++row) {
        Cursor& cursor = cursors[paths[row]];
        const std::int64_t to = cursor.next++;
        for (int axis = 0; axis < axes; ++axis) {
          cursor.coordinates[to * axes + axis] = rows.at(row, axis);
        }
        cursor.ids[to] = rows.id(row);
      }
    });
  });
  return messages;
}

Domain Decompose(const Context& context, const Rows& given, int dimensions,
                 const EvenShares& shares) {
  if (context.size() == 1) return {{given}, {}};
  Owners owners =
      AssignOwners(context, given, dimensions, shares, context.size());
  std::map<int, Bytes> outgoing;
  Together(context, [&] {
    outgoing = PackByOwner(given, dimensions, std::exchange(owners, {}),
                           context.workers());
  });
  Domain domain;
  domain.storage = ExchangeBytes(context.mailbox(), std::move(outgoing),
                                 "the decomposition");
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
