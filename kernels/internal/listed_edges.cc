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
      counts_(points_ / kRange + 1) {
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
    open_ = {context_, points_};
    Together(context_,
             [&] { unlisted_ = Unfilled<Eigen::VectorXd>(points_, 1); });
    ForRanges(context_, points_, kRange, [&](auto begin, auto end) {
      counts_[begin / kRange] = end - begin;
      for (; begin < end; begin += kLanes) {
        const auto count = static_cast<int>(Min(end - begin, kLanes));
        if (!ListInOrder(begin, count, nearest.indices, first))
          Reorder(begin, count);
        for (auto point = Row(begin); point < begin + count; ++point)
          open_[point] = {lengths_(point, 0), point, ends_[point * k]};
      }
    });
  }
  exits_ = {context_, points_};
}

bool ListedEdges::ListInOrder(std::int64_t first, int count,
                              const Matrix<std::int64_t>& positions,
                              std::int64_t first_position) {
  const std::int64_t k = lengths_.cols();
  const std::uint64_t points = points_;
  bool rises = !is_mutual_;
  for (std::int64_t point = first; point < first + count; ++point) {
    Row* const ends = &ends_[point * k];
    const double* const lengths = &lengths_(point, 0);
    double unlisted = lengths[k - 1];
    for (int i = 0; i < k; ++i) {
      const std::uint64_t row = positions(point, i) - first_position;
      ends[i] = static_cast<Row>(row);
      if (row >= points) [[unlikely]] {
        ends[i] = static_cast<Row>(point);
        unlisted = Min(unlisted, lengths[i]);
      }
      rises &= i == 0 || lengths[i - 1] < lengths[i];
    }
    unlisted_[point] = is_mutual_ ? Max(unlisted, cores_[point]) : unlisted;
  }
  return rises;
}

// Each point is on a lane. An edge's place is the number of those before it.
[[gnu::flatten]] void ListedEdges::Reorder(std::int64_t first, int count) {
  const auto k = static_cast<int>(lengths_.cols());
  Row* const ends = &ends_[first * k];
  double* const lengths = &lengths_(first, 0);
  const double* const cores = is_mutual_ ? cores_.data() : nullptr;
  std::array<std::array<Row, kLanes>, kLongestList> given;
  std::array<std::array<double, kLanes>, kLongestList> keys;
  std::array<std::array<std::int64_t, kLanes>, kLongestList> ids;
  for (int lane = 0; lane < kLanes; ++lane) {
    const int row = std::min(lane, count - 1);
    const double core = cores ? cores[first + row] : 0;
    for (int i = 0; i < k; ++i) {
      const Row end = given[i][lane] = ends[row * k + i];
      keys[i][lane] =
          Max(Max(lengths[row * k + i], core), cores ? cores[end] : 0);
      ids[i][lane] = ids_[end];
    }
  }
  std::array<Integers, kLongestList> places;
  for (int i = 0; i < k; ++i) {
    const Reals key = Reals::Load(keys[i].data());
    const Integers id = Integers::Load(ids[i].data());
    Integers place = i;
    for (int j = 0; j < i; ++j) {
      const Reals other = Reals::Load(keys[j].data());
      const Integers passes = CountIf(
          key < other || (key == other && id < Integers::Load(ids[j].data())));
      places[j] += passes;
      place -= passes;
    }
    places[i] = place;
  }
  for (int i = 0; i < k; ++i) {
    const auto place = places[i].ToArray();
    for (int lane = 0; lane < count; ++lane) {
      ends[lane * k + place[lane]] = given[i][lane];
      lengths[lane * k + place[lane]] = keys[i][lane];
    }
  }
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
    end = begin + count;
    std::int64_t kept = begin;
    for (std::int64_t place = begin; place < end; ++place) {
      if (constexpr int kAhead = 16; place + kAhead < end) {
        const Row later = open_[place + kAhead].from;
        __builtin_prefetch(&ends_[later * lengths_.cols()]);
        __builtin_prefetch(&lengths_(later, 0));
      }
      Listed edge = open_[place];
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
