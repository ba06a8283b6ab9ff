#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "copse/framework/components.h"
#include "copse/framework/internal/result_stores.h"
#include "copse/trees/kd_tree.h"

// The store of a rule with Links, which go at once into the rank's union-find.
namespace copse::internal {

class LinkPool {
 public:
  // Collective, except for a guest.
  explicit LinkPool(const KdTree& tree);

  Forest& forest() {
    return components_ ? components_->forest() : *guest_forest_;
  }

  // From a guest's pool to a member's. The second is thread-safe.
  void HandOver(Bytes& out);
  void Absorb(Reader& handed);

  // Collective.
  Eigen::VectorX<std::int64_t> Collect(bool in_tree_order);

 private:
  const KdTree& tree_;
  std::optional<Components> components_;
  std::optional<Forest> guest_forest_;
};

template <>
class ResultStore<Links> {
 public:
  static constexpr bool kValid = true;
  static constexpr bool kNeedsWidth = false;
  using Pool = LinkPool;
  using Output = Eigen::VectorX<std::int64_t>;

  // Links wait here until the end of a leaf, for want of a branch to predict.
  struct Waiting {
    static constexpr int kCapacity = 32;
    std::array<std::int64_t, kCapacity + 1> references;
    std::array<std::uint8_t, kCapacity + 1> lanes;
  };

  class Handle {
   public:
    Handle(ResultStore& store, std::size_t block, const Mask& active)
        : store_(store), block_(block), active_(active) {}

    template <class Pair>
    void LinkIf(const Mask& condition, const Pair& pair) {
      const unsigned lanes = (condition && active_).bits();
      store_.waiting_.references[count_] = pair.reference.position();
      store_.waiting_.lanes[count_] = lanes;
      count_ += lanes != 0 ? 1 : 0;
      if (count_ == Waiting::kCapacity) [[unlikely]] {
        Settle();
      }
    }

    // For the engine.
    void Settle() {
      if (count_ > 0) store_.Take(block_, count_);
      count_ = 0;
    }

   private:
    ResultStore& store_;
    std::size_t block_;
    Mask active_;
    int count_ = 0;
  };

  static std::size_t BytesPerQuery(int /*width*/) { return 3 * kWordBytes; }

  ResultStore(const StoreShape& shape, Pool& pool)
      : blocks_(shape.spans), hand_(pool.forest()) {}

  template <class Step>
  void Update(std::size_t block, const Mask& active, Step step) {
    Handle links(*this, block, active);
    step(links);
    links.Settle();
  }

  void LinkLanes(std::size_t block, const Mask& lanes, const Node& reference);
  void LinkNodes(const Node& query, const Node& reference);

  // As far as this rank knows by now. It is asked of the same queries many
  // times, so a no is kept until the next link.
  bool AreJoined(std::int64_t first, std::int64_t size, const Node& reference) {
    return (first != apart_first_ || size < apart_size_) &&
           FindJoined(first, size, reference);
  }

  void Finish() {}

 private:
  void Take(std::size_t block, int count);
  bool FindJoined(std::int64_t first, std::int64_t size, const Node& reference);

  std::span<const QueryBlock> blocks_;
  Forest::Hand hand_;
  Waiting waiting_;
  std::int64_t apart_first_ = -1;
  std::int64_t apart_size_ = 0;
};

}  // namespace copse::internal
