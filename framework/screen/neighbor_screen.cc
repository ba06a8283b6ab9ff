#include "copse/framework/screen/neighbor_screen.h"

#include <array>

#include "copse/base/internal/buffer.h"
#include "copse/framework/screen/rough_search.h"

namespace copse::internal {
namespace {

// Each grain makes a screen, and this keeps its memory for the next.
class RecycledScreen : public NeighborScreen {
 public:
  // NOLINTNEXTLINE(misc-new-delete-overloads): the sized delete matches it.
  static void* operator new(std::size_t bytes) { return AllocateBlock(bytes); }
  static void operator delete(void* block, std::size_t bytes) {
    FreeBlock(block, bytes);
  }
};

// No pair across a periodic side has so low a square, for queries whose places
// are from low(axis) to high(axis).
template <int kAxes>
auto BeforeWrapping(const double* periods, const Node& references, auto low,
                    auto high) {
  decltype(low(0)) least = kInfinity;
  if (periods == nullptr) return least;
  for (int axis = 0; axis < kAxes; ++axis) {
    least = Min(least, periods[axis] - Max(high(axis) - references.low(axis),
                                           references.high(axis) - low(axis)));
  }
  return least * least * (1 - 0x1p-30) - std::numeric_limits<double>::min();
}

template <int kAxes>
class NearestScreen final : public RecycledScreen {
  using Search = RoughSearch<kAxes>;

 public:
  explicit NearestScreen(const Setting& setting) : setting_(setting) {}

  HWY_FLATTEN bool StartGroup(const Subtree& queries, const Node& group,
                              std::span<const Node* const> leaves,
                              const Subtree& references, int root) override {
    references_.Start(group, references);
    if (!references_.AddHome(group, root)) return false;
    queries_ = &queries;
    leaves_ = leaves;
    root_ = &references.node(root);
    for (int i = 0; i < std::ssize(leaves); ++i) {
      Search& search = searches_[i];
      search.Start(queries, *leaves[i], setting_.k, setting_.squared_radius,
                   references_, sieved_);
      SearchAtHome(search);
      references_.Want(i, *leaves[i], search.LargestLimit());
    }
    return references_.AddWanted(root);
  }

  HWY_FLATTEN bool SearchLeaf(int leaf) override {
    leaf_ = leaf;
    Search& search = searches_[leaf];
    for (auto slots = references_.WantedBy(leaf);
         !slots.empty() && !search.HasGivenUp();) {
      const std::size_t batch = Min(slots.size(), kMostSieved);
      search.Add(slots.first(batch));
      slots = slots.subspan(batch);
    }
    if (search.HasGivenUp()) return false;
    search.SieveAgain();
    return true;
  }

  HWY_FLATTEN Shortlist ShortlistOf(int block) override {
    const Search& search = searches_[leaf_];
    const auto points = search.ListNear(block);
    // Only ties make it so long, and the usual walk prunes those by their ids.
    if (std::ssize(points) > kLanes * (setting_.k + 4)) return {{}, -1};
    const double unit = references_.unit();
    const auto place = [&](int axis) {
      return Reals::Load(queries_->coordinates + axis * queries_->axis_stride +
                         (leaves_[leaf_]->first - queries_->first) +
                         block * kLanes);
    };
    return {points,
            Min(search.Covered(block) * (unit * unit),
                BeforeWrapping<kAxes>(setting_.periods, *root_, place, place))};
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

  const Setting setting_;
  const Subtree* queries_;
  std::span<const Node* const> leaves_;
  const Node* root_;
  int leaf_;
  RoughLeaves<kAxes> references_;
  std::array<Search, kMostLeaves> searches_;
  Sieved sieved_;
};

template <int kAxes>
class RadiusScreen final : public RecycledScreen {
 public:
  explicit RadiusScreen(const Setting& setting) : setting_(setting) {}

  HWY_FLATTEN bool StartGroup(const Subtree& queries, const Node& group,
                              std::span<const Node* const> leaves,
                              const Subtree& references, int root) override {
    queries_ = &queries;
    leaves_ = leaves;
    root_ = &references.node(root);
    first_ = references.first;
    references_.Start(group, references);
    const float limit = hn::GetLane(
        RoughLimitOf(AllFloats(references_.InUnits(setting_.squared_radius))));
    sieve_.limits().fill(limit);
    for (int i = 0; i < std::ssize(leaves); ++i)
      references_.Want(i, *leaves[i], limit);
    return references_.AddWanted(root, SkippedBy(group));
  }

  HWY_FLATTEN bool SearchLeaf(int number) override {
    const Node& leaf = *leaves_[number];
    const std::span slots = references_.WantedBy(number);
    const PositionRange skipped = SkippedBy(leaf);
    std::size_t count = 0;
    for (const int slot : slots) {
      // A slot that begins before the leaf also ends there.
      const std::int64_t first = first_ + references_.slots()[slot].first;
      slots[count] = slot;
      count += Contains(skipped, first, 1) ? 0 : 1;
    }
    const double unwrapped = BeforeWrapping<kAxes>(
        setting_.periods, *root_, [&](int axis) { return leaf.low(axis); },
        [&](int axis) { return leaf.high(axis); });
    if (count > kMostSieved || setting_.squared_radius > unwrapped)
      return false;
    sieve_.Load(*queries_, leaf, references_, sieved_);
    const bool skips_own_start =
        setting_.skips_self && setting_.skipped_before >= kLargestLeaf;
    sieve_.Sieve(slots.first(count),
                 skips_own_start ? leaf.first - first_ : -1);
    return true;
  }

  HWY_FLATTEN Shortlist ShortlistOf(int block) override {
    return {sieve_.ListNear(block), setting_.squared_radius};
  }

 private:
  PositionRange SkippedBy(const Node& queries) const {
    const std::int64_t size = setting_.skipped_before - (queries.size - 1);
    return {queries.first - size, size};
  }

  const Setting setting_;
  const Subtree* queries_;
  std::span<const Node* const> leaves_;
  const Node* root_;
  std::int64_t first_;  // Of the references' tree.
  RoughLeaves<kAxes> references_;
  RoughSieve<kAxes> sieve_;
  Sieved sieved_;
};

template <int kAxes>
std::unique_ptr<NeighborScreen> MakeScreen(
    const NeighborScreen::Setting& setting) {
  if (setting.k > 0) return std::make_unique<NearestScreen<kAxes>>(setting);
  return std::make_unique<RadiusScreen<kAxes>>(setting);
}

}  // namespace

std::unique_ptr<NeighborScreen> NeighborScreen::Make(const Setting& setting) {
  return setting.dimensions == 2 ? MakeScreen<2>(setting)
                                 : MakeScreen<3>(setting);
}

}  // namespace copse::internal
