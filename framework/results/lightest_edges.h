#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "copse/base/internal/buffer.h"
#include "copse/base/internal/sharded.h"
#include "copse/framework/contract/calls.h"
#include "copse/framework/contract/traits.h"
#include "copse/framework/results/worst.h"

// The kind of result for LightestEdges, which is one round of Boruvka's
// algorithm as in March, Ram and Gray, "Fast Euclidean Minimum Spanning Tree"
// (KDD 2010).
//
// The queries that share a value of the key column form a group. Each query
// keeps its own lightest edge. The rank keeps the least length found in each
// group, which is a bound for all of the group's queries. Until `Collect`,
// lengths are held as `KeyOfSquare` gives them.
namespace copse::internal {

// What a rank's grains share.
class EdgeCandidates {
 public:
  explicit EdgeCandidates(const ResultSetting& setting);

  // Where a group's least length is kept. Threads lower it with no lock, since
  // any length found in the group is a sound bound. Thread-safe.
  double* LeastOf(std::int64_t group) {
    return IsOwn(group) ? &least_[group - first_] : FarLeastOf(group);
  }
  bool IsOwn(std::int64_t group) const {
    return static_cast<std::uint64_t>(group - first_) < least_.size();
  }

  // Thread-safe. It takes the edges of a grain, or of a helper.
  void Absorb(std::vector<Edge> edges);
  std::vector<Edge> Findings();

  static std::size_t bytes_per_query() { return 2 * sizeof(Edge); }
  std::size_t bytes_per_rank() const {
    return least_.size() * bytes_per_query();
  }
  // A group's edge goes to the rank that owns the position of that number.
  std::vector<Edge> Collect();

 private:
  double* FarLeastOf(std::int64_t group);

  const KdTree& queries_;
  std::int64_t first_;
  Buffer<double> least_;
  Sharded<std::unordered_map<std::int64_t, double>> far_least_;
  Sharded<std::vector<std::vector<Edge>>> candidates_;
};

class EdgeStore {
  struct Best {
    void Refresh() {
      Reals shared = 0;
      // It is built in registers, since loading a vector from single stores
      // stalls.
#pragma GCC unroll 8
      for (int lane = 0; lane < kLanes; ++lane) {
        shared = Select(
            Mask::First(lane), shared,
            std::atomic_ref(*least[lane]).load(std::memory_order_relaxed));
      }
      bound = Min(shared, key);
    }

    Reals bound;  // The lower of `key` and the group's least, when last read.
    Reals key;
    Integers id;
    Integers position;
    std::array<double*, kLanes> least;
  };

 public:
  class Handle {
   public:
    Handle(Best& best, const Mask& active, bool on_sphere)
        : best_(best),
          active_(active),
          on_sphere_(on_sphere),
          bound_(best.bound) {}

    // The edge's length is the pair's distance, or else `length`, which is no
    // less.
    template <class Pair>
    void OfferIf(const Mask& condition, const Pair& pair) {
      OfferIf(condition, pair, pair.distance);
    }
    template <class Pair>
    void OfferIf(const Mask& condition, const Pair& pair,
                 const Distance<Reals>& length) {
      const Mask near =
          condition && active_ && length.squared() <= LimitOfKey(bound_);
      if (!Any(near)) [[likely]] {
        return;
      }
      if (Any(near && length.squared() < pair.distance.squared()))
        RefuseLength();
      const Reals key = KeyOfSquare(length.squared(), on_sphere_);
      const std::int64_t id = pair.reference.id();
      const Mask wins =
          near && (key < best_.key || (key == best_.key && id < best_.id));
      best_.key = Select(wins, key, best_.key);
      best_.id = Select(wins, id, best_.id);
      best_.position = Select(wins, pair.reference.position(), best_.position);
      bound_ = Min(bound_, best_.key);
      changed_ = true;
    }

    // For `Start`. The query wants no edge longer than one of this square.
    void LimitTo(const Reals& squared) {
      best_.key = Select(squared < kInfinity, KeyOfSquare(squared, on_sphere_),
                         kInfinity);
      best_.bound = bound_ = Min(bound_, best_.key);
    }

    // An edge as long as another query's may yet win by its ids.
    WorstNearest<Reals, Integers> worst() const {
      return {LimitOfKey(bound_), bound_,
              Select(best_.key == bound_, best_.id, kNoId)};
    }

    // For the engine.
    void set_active(const Mask& active) { active_ = active; }
    void Publish() const {
      if (!changed_) return;
      const auto bounds =
          Select(best_.id != kNoId, bound_, kInfinity).ToArray();
      for (int lane = 0; lane < kLanes; ++lane) {
        const std::atomic_ref least(*best_.least[lane]);
        least.store(Min(least.load(std::memory_order_relaxed), bounds[lane]),
                    std::memory_order_relaxed);
      }
      best_.Refresh();
    }

   private:
    [[noreturn]] static void RefuseLength();

    Best& best_;
    Mask active_;
    bool on_sphere_;
    bool changed_ = false;
    Reals bound_;
  };

  // `groups` has the key column's value for each point of `queries`.
  EdgeStore(EdgeCandidates& kind, std::span<const QueryBlock> blocks,
            const Subtree& queries, const std::byte* groups, bool on_sphere);

  void Refresh(int block) { best_[block].Refresh(); }
  Handle Read(int block) { return {best_[block], false, on_sphere_}; }
  Reals SquaredLimit(int block) const { return LimitOfKey(best_[block].bound); }

  void Update(int block, const Mask& active, auto step) {
    Handle edges(best_[block], active, on_sphere_);
    step(edges);
    edges.Publish();
  }

  void Finish();

 private:
  EdgeCandidates& kind_;
  std::span<const QueryBlock> blocks_;
  const Subtree& queries_;
  const std::int64_t* groups_;
  bool on_sphere_;
  Buffer<Best> best_;
};

// The key column is number kSlot of the rule's QueryColumns.
template <int kSlot>
struct LightestEdgesKind : EdgeCandidates {
  struct Store : EdgeStore {
    Store(EdgeCandidates& kind, const auto& grain)
        : EdgeStore(kind, grain.spans(), grain.tree(),
                    grain.tree().columns[kSlot], grain.space().on_sphere()) {}
  };

  LightestEdgesKind(const auto& /*rule*/, ResultSetting& setting)
      : EdgeCandidates(setting) {}
};

template <auto kKeyColumn, class Rule>
struct KindFor<LightestEdges<kKeyColumn>, Rule> {
  static constexpr int kSlot =
      SlotOf<decltype(kKeyColumn)>(QueryColumnsOf<Rule>());
  using Type = LightestEdgesKind<kSlot>;

  static consteval bool Fits() {
    // clang-format off
    COPSE_REQUIRE((kSlot >= 0 && std::is_same_v<typename decltype(kKeyColumn)::Value, std::int64_t>),
        "has LightestEdges, whose key must be a column of std::int64_t in its QueryColumns.")
    return true;
    // clang-format on
  }
};

}  // namespace copse::internal
