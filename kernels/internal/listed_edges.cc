#include "copse/kernels/internal/listed_edges.h"

#include <array>
#include <atomic>
#include <bit>

#include "copse/kernels/internal/core_distances.h"
#include "copse/kernels/internal/nearest_rule.h"
#include "copse/kernels/internal/on_threads.h"

namespace copse::internal {
namespace {

// Longer lists would take more memory than all the rest.
constexpr int kLongestList = 24;

// A list that ends at the core distance settles nothing, so it goes further.
std::int64_t ListLengthFor(std::int64_t min_samples) {
  const std::int64_t length = Max(10, min_samples + 2);
  return length <= kLongestList ? length : 0;
}

}  // namespace

ListedEdges::ListedEdges(const KdTree& tree, std::int64_t min_samples,
                         const RunOptions& options)
    : context_(tree.context()),
      ids_(tree.owned_ids().data()),
      points_(tree.owned_points()),
      is_mutual_(min_samples > 1),
      counts_(points_ / kRange + 1, -1) {
  const std::int64_t k = Min(ListLengthFor(min_samples), tree.size() - 1);
  if (k == 0) {
    unlisted_ = cores_ = CoreDistances(tree, min_samples, options);
  } else {
    Neighbors nearest =
        RunInTreeOrder(NearestPositionsRule{{k}}, tree, tree, options);
    lengths_ = std::move(nearest.distances);
    if (is_mutual_)
      cores_ =
          Evaluated<Eigen::VectorXd>(context_, lengths_.col(min_samples - 2));
    ends_ = {context_, points_ * k};
    const std::int64_t first = ShareOffsets(context_, points_)[context_.rank()];
    unlisted_ = VectorOf(context_, points_, [&](std::int64_t point) {
      return PutInOrder(point, &nearest.indices(point, 0), first);
    });
  }
  open_ = {context_, k == 0 ? 0 : points_};
  exits_ = {context_, points_};
}

double ListedEdges::PutInOrder(std::int64_t point,
                               const std::int64_t* positions,
                               std::int64_t first_position) {
  const auto k = static_cast<int>(lengths_.cols());
  Row* const ends = &ends_[point * k];
  double* const lengths = &lengths_(point, 0);
  const double* const cores = is_mutual_ ? cores_.data() : nullptr;
  double unlisted = lengths[k - 1];
  bool rises = cores == nullptr;
  for (int i = 0; i < k; ++i) {
    const std::int64_t row = positions[i] - first_position;
    ends[i] = static_cast<Row>(row);
    if (row < 0 || row >= points_) [[unlikely]] {
      ends[i] = static_cast<Row>(point);
      unlisted = Min(unlisted, lengths[i]);
    }
    rises &= i == 0 || lengths[i - 1] < lengths[i];
  }
  if (rises) return unlisted;

  // Each edge's place is the number of those that come before it.
  std::array<Row, kLongestList> given;
  std::array<double, kLongestList> keys{};
  std::array<std::int64_t, kLongestList> ids{};
  for (int i = 0; i < k; ++i) {
    given[i] = ends[i];
    keys[i] =
        cores ? Max(lengths[i], Max(cores[point], cores[ends[i]])) : lengths[i];
    ids[i] = ends[i] == point ? -1 - i : ids_[ends[i]];
  }
  for (int first = 0; first < k; first += kLanes) {
    const Reals key = Reals::Load(&keys[first]);
    const Integers id = Integers::Load(&ids[first]);
    Integers before = 0;
    for (int i = 0; i < k; ++i)
      before += CountIf(keys[i] < key || (keys[i] == key && ids[i] < id));
    const auto places = before.ToArray();
    for (int i = first; i < Min(first + kLanes, k); ++i) {
      ends[places[i - first]] = given[i];
      lengths[places[i - first]] = keys[i];
    }
  }
  return cores ? Max(unlisted, cores[point]) : unlisted;
}

ListedEdges::Listed ListedEdges::FirstExit(Row from, const Row* set_of) const {
  const std::int64_t k = lengths_.cols();
  const Row* const ends = &ends_[from * k];
  std::uint32_t leave = 0;
  for (std::int64_t i = k - 1; i >= 0; --i)
    leave = 2 * leave + std::uint32_t{set_of[ends[i]] != set_of[from]};
  if (leave == 0) return {0, from, kNoRow};
  const int first = std::countr_zero(leave);
  return {lengths_(from, first), from, ends[first]};
}

void ListedEdges::Offer(Row place, Row& exit) const {
  const Listed& edge = open_[place];
  const auto beats = [&](const Listed& other) {
    if (edge.length == other.length) [[unlikely]]
      return BranchOf(edge) < BranchOf(other);
    return edge.length < other.length;
  };
  const std::atomic_ref best(exit);
  for (Row known = best.load(std::memory_order_acquire);
       (known == kNoRow || beats(open_[known])) &&
       !best.compare_exchange_weak(known, place);) {
  }
}

void ListedEdges::FindExits(const Row* set_of, std::int64_t sets,
                            bool both_ways) {
  ForEachIndex(context_, sets, [&](auto set) { exits_[set] = kNoRow; });
  ForRanges(context_, open_.size(), kRange, [&](auto begin, auto end) {
    std::int64_t& count = counts_[begin / kRange];
    const bool is_first = count < 0;
    if (!is_first) end = begin + count;
    std::int64_t kept = begin;
    for (std::int64_t place = begin; place < end; ++place) {
      if (constexpr int kAhead = 16; !is_first && place + kAhead < end) {
        const Row later = open_[place + kAhead].from;
        __builtin_prefetch(&ends_[later * lengths_.cols()]);
        __builtin_prefetch(&lengths_(later, 0));
      }
      Listed edge = is_first ? Listed{0, Row(place), Row(place)} : open_[place];
      if (set_of[edge.from] == set_of[edge.to])
        edge = FirstExit(edge.from, set_of);
      open_[kept] = edge;
      kept += edge.to != kNoRow ? 1 : 0;
    }
    count = kept - begin;
    for (auto place = static_cast<Row>(begin); place < kept; ++place) {
      const Listed& edge = open_[place];
      if (sets == points_ && !both_ways) {
        exits_[set_of[edge.from]] = place;  // No other point is in its set.
        continue;
      }
      Offer(place, exits_[set_of[edge.from]]);
      if (both_ways) Offer(place, exits_[set_of[edge.to]]);
    }
  });
}

}  // namespace copse::internal
