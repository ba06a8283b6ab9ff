#include "copse/framework/screen/neighbor_screen.h"

#include <array>

#include "copse/base/internal/buffer.h"
#include "copse/framework/screen/rough_search.h"

namespace copse::internal {
namespace {

template <int kAxes>
class Screen final : public NeighborScreen {
  using Search = RoughSearch<kAxes>;

 public:
  Screen(const double* periods, int k) : periods_(periods), k_(k) {}

  // Each grain makes one, and these keep its memory for the next.
  static void* operator new(std::size_t bytes) { return AllocateBlock(bytes); }
  static void operator delete(void* block) { FreeBlock(block, sizeof(Screen)); }

  HWY_FLATTEN bool StartGroup(const Subtree& queries, const Node& group,
                              std::span<const Node* const> leaves,
                              const Subtree& references, int root) override {
    if (!CanMeasure(group) || !references_.StartAtHome(group, references, root))
      return false;
    queries_ = &queries;
    leaves_ = leaves;
    root_ = &references.node(root);
    typename RoughLeaves<kAxes>::Reaches reaches{};
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      if (leaves[i]->size > kLargestLeaf) return false;
      Search& search = searches_[i];
      search.Start(queries, *leaves[i], k_, references_, sieved_);
      SearchAtHome(search);
      for (int side = 0; side < 2 * kAxes; ++side)
        reaches.boxes[side][i] = search.box()[side];
      reaches.squares[i] = search.LargestLimit();
    }
    return references_.AddWanted(reaches, root);
  }

  HWY_FLATTEN void SearchLeaf(int leaf) override {
    leaf_ = leaf;
    Search& search = searches_[leaf];
    for (auto slots = references_.WantedBy(leaf);
         !slots.empty() && !search.HasGivenUp();) {
      const std::size_t batch = Min(slots.size(), Search::kMostAtOnce);
      search.Add(slots.first(batch));
      slots = slots.subspan(batch);
    }
    if (!search.HasGivenUp()) search.SieveAgain();
  }

  HWY_FLATTEN Shortlist ShortlistOf(int block) override {
    const Search& search = searches_[leaf_];
    if (search.HasGivenUp()) return {{}, -1};
    const auto points = search.ListNear(block);
    // Only ties make it so long, and the usual walk prunes those by their ids.
    if (std::ssize(points) > kLanes * (k_ + 4)) return {{}, -1};
    const double unit = references_.unit();
    return {points,
            Min(search.Covered(block) * (unit * unit), BeforeWrapping(block))};
  }

 private:
  // The slots next to the first are likely the nearest, and their points lower
  // the limits for the others.
  void SearchAtHome(Search& search) {
    const int first = search.first_slot();
    const std::uint32_t others =
        ~0U >> (32 - references_.at_home()) & ~(1U << first);
    const std::uint32_t close = 0xfU << (first & ~3);
    for (const std::uint32_t chosen : {others & close, others & ~close}) {
      std::array<std::int32_t, 32 + kFloatLanes> slots;
      search.Add({slots.data(), AppendBits(chosen, 0, slots.data())});
    }
  }

  // No pair across a periodic side has so low a square.
  Reals BeforeWrapping(int block) const {
    Reals least = kInfinity;
    if (periods_ == nullptr) return least;
    const double* first = queries_->coordinates + block * kLanes +
                          (leaves_[leaf_]->first - queries_->first);
    for (int axis = 0; axis < kAxes; ++axis) {
      const Reals place = Reals::Load(first + axis * queries_->axis_stride);
      least = Min(least, periods_[axis] - Max(place - root_->low(axis),
                                              root_->high(axis) - place));
    }
    return least * least * (1 - 0x1p-30) - std::numeric_limits<double>::min();
  }

  const double* const periods_;
  const int k_;
  const Subtree* queries_;
  std::span<const Node* const> leaves_;
  const Node* root_;
  int leaf_;
  RoughLeaves<kAxes> references_;
  std::array<Search, kMostLeaves> searches_;
  typename Search::Sieved sieved_;
};

}  // namespace

std::unique_ptr<NeighborScreen> NeighborScreen::Make(int dimensions,
                                                     const double* periods,
                                                     int k) {
  if (dimensions == 2) return std::make_unique<Screen<2>>(periods, k);
  return std::make_unique<Screen<3>>(periods, k);
}

}  // namespace copse::internal
