#pragma once

#include <utility>

#include "copse/framework/contract/traits.h"
#include "copse/framework/results/key_lanes.h"
#include "copse/framework/results/nearest_lanes.h"
#include "copse/framework/results/width.h"

// The kinds of result that give each query's k best references.
namespace copse::internal {

// For Nearest, Smallest and Largest. `Search` is a NearestSearch or a
// KeySearch.
template <class Search>
class BestKind {
 public:
  static constexpr bool kRowsOnly = true;

  struct Store : Search {
    Store(const BestKind& kind, const auto& grain) : Search(kind.k_, grain) {}

    void Write(int block, int lane, const OutputRow& row) {
      if (lane == 0) this->Sort(block);
      auto* ids = row.values<std::int64_t>(0);
      auto* keys = row.values<double>(1);
      for (const Candidates& place : this->sorted()) {
        *ids++ = GetLane(place.id, lane);
        *keys++ = this->Reported(GetLane(place.key, lane));
      }
    }
  };

  BestKind(const auto& rule, ResultSetting& setting)
      : k_(CheckedWidth(rule.ResultWidth(), setting)) {
    setting.AddArray(output_.indices, k_);
    setting.AddArray(output_.distances, k_);
  }
  std::size_t bytes_per_query() const { return Search::BytesPerQuery(k_); }
  Neighbors Collect() { return std::move(output_); }

 private:
  int k_;
  Neighbors output_;
};

template <class Rule>
struct KindFor<Nearest, Rule> : KindWithWidth<BestKind<NearestSearch>, Rule> {};
template <class Rule>
struct KindFor<Smallest, Rule> : KindWithWidth<BestKind<KeySearch<1>>, Rule> {};
template <class Rule>
struct KindFor<Largest, Rule> : KindWithWidth<BestKind<KeySearch<-1>>, Rule> {};

class LastOfNearestKind {
 public:
  static constexpr bool kRowsOnly = true;

  struct Store : NearestSearch {
    Store(const LastOfNearestKind& kind, const auto& grain)
        : NearestSearch(kind.k_, grain) {}

    void Write(int block, int lane, const OutputRow& row) {
      if (lane == 0) Sort(block);
      *row.values<double>(0) = Reported(GetLane(sorted().back().key, lane));
    }
  };

  LastOfNearestKind(const auto& rule, ResultSetting& setting)
      : k_(CheckedWidth(rule.ResultWidth(), setting)) {
    setting.AddArray(output_);
  }
  std::size_t bytes_per_query() const {
    return NearestSearch::BytesPerQuery(k_);
  }
  Eigen::VectorXd Collect() { return std::move(output_); }

 private:
  int k_;
  Eigen::VectorXd output_;
};

template <class Rule>
struct KindFor<LastOfNearest, Rule> : KindWithWidth<LastOfNearestKind, Rule> {};

}  // namespace copse::internal
