#pragma once

#include <bit>
#include <cstdint>

#include "copse/kernels/internal/hierarchy.h"
#include "copse/kernels/internal/slab_sort.h"

namespace copse::internal {

// A child of a set of the MergeTree, as it joins.
struct Arrival {
  auto operator<=>(const Arrival&) const = default;
  // A length is never negative, so its bits are in its order.
  SortKey key() const {
    return SortKey(set) << 64 | std::bit_cast<std::uint64_t>(length);
  }

  std::int64_t set;
  double length;
  double offer;
  std::int64_t child;
};

// Takes one set's arrivals in order. It is small however many merge at once, so
// another rank can go on with it.
class Grower {
 public:
  explicit Grower(std::int64_t min_size) : min_size_(min_size) {}

  // The set, before the merge that is under way.
  const Cluster& cluster() const { return cluster_; }
  // The set's first cluster, and the length at which it became one.
  const Departure& first() const { return first_; }
  double length() const { return merge_.length; }

  // All that are added between two merges have one length.
  void Add(const Arrival& arrival, const Cluster& part) {
    merge_.length = arrival.length;
    merge_.last_child = arrival.child;
    size_ += part.size;
    lowest_ = std::min(lowest_, part.lowest);
    if (part.size < min_size_) return;
    AddOwnOffer(arrival.offer);
    merge_.offers += arrival.offer;
    merge_.deepest_end = std::min(merge_.deepest_end, part.deepest_end);
    ++merge_.large_parts;
    last_large_ = part;
  }

  // Calls born(cluster) if the set's own cluster is born at this length.
  void Merge(auto born) {
    if (size_ >= min_size_) {
      const double lambda = 1 / merge_.length;
      const bool was_large = cluster_.size >= min_size_;
      if (!was_large && merge_.large_parts == 1) {
        cluster_ = last_large_;
      } else if (!was_large || merge_.large_parts > 0) {
        AddOwnOffer(kInfinity);
        if (was_large)
          born(BornCluster{cluster_, merge_.last_child, merge_.length});
        cluster_ = {
            .name = merge_.last_child,
            .died_at = merge_.length,
            .deepest_end = std::min(
                {merge_.length, cluster_.deepest_end, merge_.deepest_end}),
            .best_below = merge_.offers};
      }
      if (!was_large) first_ = {cluster_.name, merge_.length};
      cluster_.lambdas += lambda * static_cast<double>(size_ - cluster_.size);
    }
    cluster_.size = size_;
    cluster_.lowest = lowest_;
    merge_ = {};
  }

 private:
  // Offers are summed from the least, and the set's own cluster makes one too.
  void AddOwnOffer(double next) {
    if (merge_.has_own_offer || cluster_.size < min_size_) return;
    const double offer = cluster_.Offer(1 / merge_.length);
    merge_.has_own_offer = offer <= next;
    if (merge_.has_own_offer) merge_.offers += offer;
  }

  std::int64_t min_size_;
  Cluster cluster_;
  Departure first_{kNobody, kInfinity};
  std::int64_t size_ = 0;
  std::int64_t lowest_ = cluster_.lowest;
  struct {
    double length = 0;
    std::int64_t last_child = kNobody;
    std::int64_t large_parts = 0;
    double offers = 0;
    double deepest_end = kInfinity;
    bool has_own_offer = false;
  } merge_;
  Cluster last_large_;
};

}  // namespace copse::internal
