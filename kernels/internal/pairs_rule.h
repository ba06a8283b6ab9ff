#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "copse/framework/run.h"
#include "copse/kernels/options.h"

namespace copse::internal {

// Slot s holds the pairs that have s edges at or below their distance, so the
// first and last slots are outside all bins, and count for nothing.
struct Slot {
  std::int64_t count = 0;
  double weight = 0;
};

struct Unweighted {};

struct Weighted {
  using QueryColumns = Columns<kWeight>;
  using ReferenceColumns = Columns<kWeight>;
  using QueryStat = double;
  using ReferenceStat = double;

  void LeafStat(const auto& leaf, double& weight) const {
    for (int i = 0; i < leaf.size(); ++i) weight += leaf[i][kWeight];
  }
  void MergeStats(const auto& /*node*/, const auto& left, const auto& right,
                  double& weight) const {
    weight = left.stat() + right.stat();
  }
};

template <class Weights>
struct PairsRule : Weights {
  using Global = std::vector<Slot>;
  static constexpr bool kSymmetric = true;
  static constexpr bool kWeighted = std::is_same_v<Weights, Weighted>;

  std::vector<Radius> edges;

  const std::vector<Radius>& Parameters() const { return edges; }
  static PairsRule FromParameters(std::vector<Radius> edges) {
    return {{}, std::move(edges)};
  }

  Global StartGlobal() const { return Global(edges.size() + 1); }

  void Combine(Global& sum, const Global& part) const {
    for (std::size_t slot = 1; slot < edges.size(); ++slot) {
      sum[slot].count += part[slot].count;
      sum[slot].weight += part[slot].weight;
    }
  }

  auto Score(const auto& query, const auto& reference) const {
    const auto least = MinDistance(query, reference);
    const auto most = MaxDistance(query, reference);
    return PruneIf(least >= edges.back() || most < edges.front())
        .OrSummarizeIf(NoEdgeBetween(least, most));
  }

  void SummarizeNodes(const auto& query, const auto& reference,
                      Global& slots) const {
    Slot& slot = slots[HighestSlot(MinDistance(query, reference))];
    slot.count += query.size() * reference.size();
    if constexpr (kWeighted) slot.weight += query.stat() * reference.stat();
  }

  void Summarize(const auto& query, const auto& reference,
                 Global& slots) const {
    const auto least = MinDistance(query, reference);
    const auto squares = least.squared().ToArray();
    query.ForEachQuery([&](int lane) {
      Slot& slot =
          slots[HighestSlot(Distance(squares[lane], least.on_sphere()))];
      slot.count += reference.size();
      if constexpr (kWeighted) {
        slot.weight += query[kWeight].ToArray()[lane] * reference.stat();
      }
    });
  }

  // Tests the pairs against only the edges that the leaf's box straddles.
  void LeafCase(const auto& query, const auto& leaf, Global& slots) const {
    constexpr int kChunk = 32;
    const auto least = MinDistance(query, leaf);
    const int highest = HighestSlot(MaxDistance(query, leaf));
    if (highest > kMostEdgesOnLanes &&
        Any(least < edges[highest - kMostEdgesOnLanes])) {
      return TallyOneByOne(query, leaf, slots);
    }
    std::array<Reals, kChunk> squares;
    const auto distance = [&](int i) {
      return Distance(squares[i], least.on_sphere());
    };
    for (int first = 0; first < leaf.size(); first += kChunk) {
      const int size = std::min(kChunk, leaf.size() - first);
      for (int i = 0; i < size; ++i) {
        squares[i] = PairOf(query, leaf[first + i]).distance.squared();
      }
      std::int64_t left = size * query.size();
      for (int slot = highest; left > 0; --slot) {
        std::int64_t below = 0;
        if (slot > 0 && Any(least < edges[slot - 1])) {
          Integers counts = 0;
          for (int i = 0; i < size; ++i) {
            counts += CountIf(distance(i) < edges[slot - 1]);
          }
          below = query.Sum(counts);
        }
        slots[slot].count += left - below;
        if constexpr (kWeighted) {
          if (left > below && slot > 0 && slot < std::ssize(edges)) {
            Reals weight = 0;
            for (int i = 0; i < size; ++i) {
              weight += Select(
                  distance(i) >= edges[slot - 1] && distance(i) < edges[slot],
                  leaf[first + i][kWeight], 0);
            }
            slots[slot].weight += query.Sum(weight * query[kWeight]);
          }
        }
        left = below;
      }
    }
  }

 private:
  static constexpr int kMostEdgesOnLanes = 200;

  // Over all lanes. Most pairs lie in the top bins, which are tried first.
  int HighestSlot(const auto& distance) const {
    const auto reaches = [&](const Radius& edge) {
      return Any(distance >= edge);
    };
    auto end = edges.end();
    for (int tries = 0; tries < 4 && end != edges.begin(); ++tries, --end) {
      if (reaches(end[-1])) return end - edges.begin();
    }
    return std::partition_point(edges.begin(), end, reaches) - edges.begin();
  }

  // For every lane.
  bool NoEdgeBetween(const auto& least, const auto& most) const {
    for (int slot = HighestSlot(most); slot > 0; --slot) {
      const Radius& edge = edges[slot - 1];
      if (Any(least < edge && most >= edge)) return false;
      if (!Any(least < edge)) break;
    }
    return true;
  }

  void TallyOneByOne(const auto& query, const auto& leaf, Global& slots) const {
    for (int i = 0; i < leaf.size(); ++i) {
      const auto distance = PairOf(query, leaf[i]).distance;
      const auto squares = distance.squared().ToArray();
      query.ForEachQuery([&](int lane) {
        Slot& slot =
            slots[HighestSlot(Distance(squares[lane], distance.on_sphere()))];
        ++slot.count;
        if constexpr (kWeighted) {
          slot.weight += query[kWeight].ToArray()[lane] * leaf[i][kWeight];
        }
      });
    }
  }
};

}  // namespace copse::internal
