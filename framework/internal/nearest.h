#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "copse/trees/distance.h"

// The k nearest of each query in a block, by (distance, id).
namespace copse::internal {

inline constexpr std::int64_t kNoId = std::numeric_limits<std::int64_t>::max();

// The squares that share a key lie within this factor of the key's square.
inline constexpr double kKeySlack = 1 + 0x1p-46;

// No greater square has this key.
template <class Real>
Real LimitOfKey(const Real& key) {
  return key * key * kKeySlack;
}

// No better than the last of a query's nearest so far, or of a node's queries.
template <class Real, class Integer>
struct Worst {
  // Whether no point that is this far or farther, and has this id or a higher
  // one, can displace it. Without the ids, duplicates would cost n^2.
  auto Excludes(const Distance<Real>& distance, std::int64_t lowest_id) const {
    constexpr double kTieBand = 1 / (kKeySlack * kKeySlack);
    const auto beyond = distance.squared() > limit;
    if (!Any(!beyond && distance.squared() >= limit * kTieBand)) [[likely]] {
      return beyond;
    }
    return beyond ||
           (KeyOfSquare(distance.squared(), distance.on_sphere()) >= key &&
            lowest_id > id);
  }

  Real limit;  // No greater square can win.
  Real key;
  Integer id;
};

// An entry for each of a block's queries, or as much room.
struct NearestSlot {
  Reals key;
  Integers id;
};

// Views a block's slots. The first has the limits. The second has the worst,
// and for k = 1 that is all. Then come RankedLists, whose worst is noted only
// after a tie, or, since those cost k a step, a heap for each lane.
class NearestLanes {
 public:
  static std::int64_t SlotsFor(std::int64_t k);

  // Offers wait here until the end of a leaf. Deciding on each at once would
  // cost a branch that cannot be predicted.
  struct Offers {
    static constexpr int kCapacity = 32;
    std::array<Reals, kCapacity + 1> squares;
    std::array<std::int64_t, kCapacity + 1> ids;
  };

  // Puts so many offers in the slots.
  using Taker = void (*)(NearestSlot* slots, int k, bool on_sphere,
                         const Offers& offers, int count);
  static Taker TakerFor(int k);

  NearestLanes(NearestSlot* slots, int k, bool on_sphere,
               const Mask& active = false, Offers* offers = nullptr,
               Taker take = nullptr)
      : slots_(slots),
        offers_(offers),
        take_(take),
        k_(k),
        on_sphere_(on_sphere),
        active_(active),
        limit_(Select(active, slots[0].key, -1)) {}

  // Each reference may be offered once to a query.
  template <class Pair>
  void Offer(const Pair& pair) {
    OfferIf(true, pair);
  }

  template <class Pair>
  void OfferIf(const Mask& condition, const Pair& pair) {
    const Mask near = pair.distance.squared() <= limit_ && condition;
    offers_->squares[waiting_] =
        Select(near, pair.distance.squared(), kInfinity);
    offers_->ids[waiting_] = pair.reference.id();
    waiting_ += Any(near) ? 1 : 0;
    if (waiting_ < Offers::kCapacity) [[likely]]
      return;
    Settle();
    set_active(active_);
  }

  Worst<Reals, Integers> worst() const {
    return {slots_[0].key, slots_[1].key, slots_[1].id};
  }

  // For the engine.
  void set_active(const Mask& active) {
    active_ = active;
    limit_ = Select(active, slots_[0].key, -1);
  }
  void Clear();
  // Writes k slots, with the id -1 where there is none. No offer may follow.
  void Sort(NearestSlot* sorted);
  void Settle() {
    if (waiting_ > 0) take_(slots_, k_, on_sphere_, *offers_, waiting_);
    waiting_ = 0;
  }

 private:
  NearestSlot* slots_;
  Offers* offers_;
  Taker take_;
  int k_;
  int waiting_ = 0;
  bool on_sphere_;
  Mask active_;
  Reals limit_;
};

}  // namespace copse::internal
