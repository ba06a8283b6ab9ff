#include "copse/trees/internal/decompose.h"

#include <utility>

#include "copse/base/internal/counting_sort.h"
#include "copse/comm/collectives.h"
#include "copse/trees/internal/node.h"

namespace copse::internal {
namespace {

Domain Unpack(std::vector<Message> messages, PointShape shape) {
  Domain domain{{}, std::move(messages)};
  for (const Message& message : domain.storage) {
    const auto words = View<std::int64_t>(message.bytes);
    const std::int64_t count = std::ssize(words) / shape.words();
    const std::int64_t* const ids = &words[count * shape.dimensions];
    auto& cargo = domain.cargo.emplace_back();
    for (int word = 1; word <= shape.cargo; ++word)
      cargo.push_back(ids + word * count);
    domain.points.Add({.count = count,
                       .data = View<double>(message.bytes).data(),
                       .row_stride = shape.dimensions,
                       .ids = ids,
                       .cargo = cargo.data()});
  }
  return domain;
}

// Collective. Sends each point to a rank of its node so many levels below
// `root`.
Domain SendDown(const Context& context, const Pieces& points, int dimensions,
                const DomainSplits& splits, std::size_t root, int levels) {
  Buffer<std::uint32_t> places;
  Together(context, [&] {
    places = splits.Descend(points, root, levels, context.workers());
  });
  return SendPoints(context, points, {dimensions}, std::move(places),
                    1 << levels, [&](int place) {
                      const RankRange ranks =
                          splits.RanksOf((root << levels) + place);
                      return ranks.begin + context.rank() % ranks.size();
                    });
}

}  // namespace

std::vector<Bytes> PackPoints(const Pieces& points, PointShape shape,
                              const Buffer<std::uint32_t>& places, int parts,
                              Workers& workers) {
  const EvenShares chunks{points.count(),
                          static_cast<int>(CountingSort::ChunksFor(
                              workers, points.count(), parts))};
  CountingSort sort(workers, chunks.holders, parts,
                    [&](int chunk, auto counts) {
                      const std::int64_t end = chunks.Start(chunk + 1);
                      for (auto row = chunks.Start(chunk); row < end; ++row)
                        ++counts[places[row]];
                    });

  struct Target {
    std::int64_t* words;
    std::int64_t count;
  };
  std::vector<Bytes> messages(parts);
  std::vector<Target> targets(parts);
  for (int part = 0; part < parts; ++part) {
    if (sort.size(part) == 0) continue;
    Extend(messages[part], sort.size(part) * shape.words() * kWordBytes);
    targets[part] = {View<std::int64_t>(messages[part]).data(),
                     sort.size(part)};
  }

  const auto pack = [targets = targets.data(), cargo = shape.cargo](
                        std::int64_t* cursors, const Rows rows,
                        const std::uint32_t* place, auto axes) {
    for (std::int64_t row = 0; row < rows.count; ++row) {
      const auto [words, count] = targets[place[row]];
      const std::int64_t to = cursors[place[row]]++;
      double* const point = reinterpret_cast<double*>(words) + to * axes;
      std::int64_t* const id = words + count * axes + to;
      // There are too many messages for the processor to follow by itself.
      __builtin_prefetch(point + 2 * kLanes, 1);
      __builtin_prefetch(id + kLanes, 1);
      for (int axis = 0; axis < axes; ++axis) point[axis] = rows.at(row, axis);
      *id = rows.id(row);
      for (int word = 0; word < cargo; ++word)
        id[(word + 1) * count] = rows.cargo_at(row, word);
    }
  };
  workers.ForEach(chunks.holders, [&](int chunk) {
    points.ForEachRun(chunks.Start(chunk), chunks.Start(chunk + 1),
                      [&](const Rows& rows, std::int64_t first) {
                        WithDimensions(shape.dimensions, [&](auto axes) {
                          pack(sort.cursors(chunk), rows, &places[first], axes);
                        });
                      });
  });
  return messages;
}

Domain SendPoints(const Context& context, const Pieces& points,
                  PointShape shape, Buffer<std::uint32_t> places, int parts,
                  const std::function<int(int)>& rank_of) {
  std::map<int, Bytes> outgoing;
  Together(context, [&] {
    std::vector<Bytes> packed = PackPoints(
        points, shape, std::exchange(places, {}), parts, context.workers());
    for (int part = 0; part < parts; ++part) {
      if (!packed[part].empty())
        outgoing[rank_of(part)] = std::move(packed[part]);
    }
  });
  return Unpack(ExchangeBytes(context.mailbox(), std::move(outgoing),
                              "the decomposition"),
                shape);
}

Domain Decompose(const Context& context, const Pieces& given, int dimensions,
                 const DomainSplits& splits, int most_direct_ranks) {
  if (context.size() == 1) return {given};
  if (context.size() <= most_direct_ranks)
    return SendDown(context, given, dimensions, splits, 1, splits.levels());

  const int upper_levels = splits.levels() / 2;
  std::size_t own = 1;
  for (int level = 0; level < upper_levels; ++level)
    own += own + (splits.RanksOf(2 * own).Contains(context.rank()) ? 0 : 1);
  const Domain relayed =
      SendDown(context, given, dimensions, splits, 1, upper_levels);
  return SendDown(context, relayed.points, dimensions, splits, own,
                  splits.levels() - upper_levels);
}

}  // namespace copse::internal
