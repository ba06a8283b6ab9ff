#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "copse/framework/contract/traits.h"
#include "copse/framework/results.h"
#include "copse/framework/results/union_find.h"

namespace copse::internal {

// The kind of result for Links. Links go into the rank's union-find as they are
// found, and the ranks merge their sets after the pass.
class LinksKind {
 public:
  static constexpr bool kAllowsSymmetry = true;
  static constexpr bool kOneSet = true;
  static constexpr bool kIgnoresRepeats = true;

  class Store {
   public:
    // Links wait here until the end of a leaf. To make each at once would cost
    // a branch that cannot be predicted.
    struct Waiting {
      static constexpr int kCapacity = 32;
      std::array<std::int64_t, kCapacity + 1> references;
      std::array<std::uint8_t, kCapacity + 1> lanes;
    };

    class Handle {
     public:
      Handle(Store& store, int block, const Mask& active)
          : store_(store), block_(block), active_(active) {}

      void LinkIf(const Mask& condition, const auto& pair) {
        const unsigned lanes = (condition && active_).bits();
        store_.waiting_.references[count_] = pair.reference.position();
        store_.waiting_.lanes[count_] = lanes;
        count_ += lanes != 0 ? 1 : 0;
        if (count_ == Waiting::kCapacity) [[unlikely]] {
          Flush();
        }
      }

      // For the engine.
      void set_active(const Mask& active) { active_ = active; }
      void Flush() {
        if (count_ > 0) store_.LinkWaiting(block_, count_);
        count_ = 0;
      }

     private:
      Store& store_;
      int block_;
      Mask active_;
      int count_ = 0;
    };

    Store(LinksKind& kind, const auto& grain)
        : blocks_(grain.spans()), sets_(*kind.sets_) {}

    void Update(int block, const Mask& active, auto step) {
      Handle links(*this, block, active);
      step(links);
      links.Flush();
    }

    void Summarize(int block, const Mask& lanes, PositionRange references);
    void SummarizeNodes(PositionRange queries, PositionRange references);

    // Whether this rank already knows all these points to be in one set. The
    // same queries are asked about many times, so a no is kept until the next
    // link.
    bool IsSettled(PositionRange queries, PositionRange references) {
      return (queries.first != apart_.first || queries.size < apart_.size) &&
             AreOneSet(queries, references);
    }

   private:
    void LinkWaiting(int block, int count);
    bool AreOneSet(PositionRange queries, PositionRange references);

    std::span<const QueryBlock> blocks_;
    UnionFind::Accessor sets_;
    Waiting waiting_;
    PositionRange apart_{-1, 0};  // Queries that were not yet one set.
  };

  // Two positions that are joined, or else the ends of a run that is.
  struct Finding {
    std::int64_t first;
    std::int64_t second;
    std::int64_t is_run;
  };

  LinksKind(const auto& /*rule*/, ResultSetting& setting)
      : LinksKind(setting) {}

  static std::size_t bytes_per_query() { return 3 * kWordBytes; }
  std::size_t bytes_per_rank() const {
    return tree_.owned_points() * bytes_per_query();
  }
  std::vector<Finding> Findings();
  void Absorb(const std::vector<Finding>& findings);
  Eigen::VectorX<std::int64_t> Collect();

 private:
  explicit LinksKind(const ResultSetting& setting);

  const KdTree& tree_;
  bool names_positions_;
  std::unique_ptr<UnionFind> sets_;
};

template <class Rule>
struct KindFor<Links, Rule> : PlainKind<LinksKind> {};

}  // namespace copse::internal
