#pragma once

// A kind of result of one's own, and a rule that uses it. docs/extending.md
// explains each part.

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "copse/framework/run.h"

// For each query, the label that got the most votes. Ties go to the lower
// label, and a query with no votes gets -1. There may be any number of labels.
class Majority {
  using Votes = std::map<std::int64_t, std::int64_t>;  // By label.

 public:
  // All that it finds is in the rows, so helpers in a batch may run it too.
  static constexpr bool kRowsOnly = true;

  // The votes for the queries of one grain.
  class Store {
   public:
    // What the rule's methods are given: the votes of one block of queries.
    struct Handle {
      void VoteIf(const copse::Mask& condition, std::int64_t label) const {
        copse::ForEachLane(condition && active,
                           [&](int lane) { ++votes[lane][label]; });
      }

      Votes* votes;
      copse::Mask active;
    };

    Store(Majority& /*kind*/, const auto& grain)
        : votes_(grain.blocks() * copse::kLanes) {}

    void Update(int block, const copse::Mask& active, auto step) {
      Handle handle{&votes_[block * copse::kLanes], active};
      step(handle);
    }

    void Write(int block, int lane, const copse::OutputRow& row) const {
      const Votes& votes = votes_[block * copse::kLanes + lane];
      const auto best =
          std::ranges::max_element(votes, {}, &Votes::value_type::second);
      *row.values<std::int64_t>(0) = best == votes.end() ? -1 : best->first;
    }

   private:
    std::vector<Votes> votes_;
  };

  Majority(const auto& /*rule*/, copse::ResultSetting& setting) {
    setting.AddArray(winners_);
  }
  static std::size_t bytes_per_query() { return 256; }
  Eigen::VectorX<std::int64_t> Collect() { return std::move(winners_); }

 private:
  Eigen::VectorX<std::int64_t> winners_;
};

inline constexpr copse::Column<"label", std::int64_t> kLabel;

// Each reference within the radius votes for its own label.
struct VoteWithin {
  using Result = Majority;
  using ReferenceColumns = copse::Columns<kLabel>;
  static constexpr bool kSelfContained = true;

  copse::Radius radius;

  auto Score(const auto& query, const auto& reference) const {
    return copse::PruneIf(copse::MinDistance(query, reference) > radius);
  }
  void BaseCase(const auto& pair, auto& votes) const {
    votes.VoteIf(pair.distance <= radius, pair.reference[kLabel]);
  }
};
