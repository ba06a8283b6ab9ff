#include "copse/framework/products/near_lists.h"

#include <Eigen/Core>

#include <algorithm>

#include "copse/base/internal/workers.h"

namespace copse::internal {

// The points are cut into groups of a few panels, and a task multiplies two
// groups. In round r, group i meets group i ^ r. So no two tasks of a round
// touch one list, and groups that are near in the tree meet first.
class NearLists::Builder {
 public:
  Builder(NearLists& lists, const TreeData& tree, const Subtree& points)
      : lists_(lists),
        points_(points),
        count_(tree.own().size),
        dimensions_(tree.dimensions()),
        workers_(tree.context.workers()),
        panel_count_((count_ - 1) / kPanelPoints + 1),
        group_panels_(PanelsOfGroup()),
        groups_((panel_count_ - 1) / group_panels_ + 1),
        panels_(dimensions_, panel_count_),
        limits_(panel_count_ * kPanelPoints, 0),
        boxes_(groups_ * 2 * dimensions_) {}

  void Run() {
    workers_.ForEach(groups_, [&](std::int64_t group) {
      Prepare(group);
      Multiply(group, group);
    });
    std::vector<std::int64_t> firsts;
    const auto rounds =
        static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(groups_));
    for (std::int64_t round = 1; round < rounds; ++round) {
      firsts.clear();
      for (std::int64_t group = 0; group < groups_; ++group) {
        if ((group ^ round) < group) firsts.push_back(group);
      }
      workers_.ForEach(std::ssize(firsts), [&](std::int64_t i) {
        if (MayBeNear(firsts[i], firsts[i] ^ round))
          Multiply(firsts[i], firsts[i] ^ round);
      });
    }
    workers_.ForRanges(count_, 1 << 10, [&](auto begin, auto end) {
      for (std::int64_t point = begin; point < end; ++point)
        std::sort(HeapOf(point), HeapOf(point + 1));
    });
  }

 private:
  // A group stays in the second-level cache, and each thread has some tasks.
  std::int64_t PanelsOfGroup() const {
    constexpr std::int64_t kGroupBytes = 600 << 10;
    const std::int64_t panel_bytes =
        std::int64_t{kPanelPoints} * sizeof(float) * dimensions_;
    return std::clamp<std::int64_t>(
        std::min(kGroupBytes / panel_bytes,
                 panel_count_ / (16 * workers_.threads())),
        1, 8);
  }

  std::int64_t FirstPanel(std::int64_t group) const {
    return std::min(group * group_panels_, panel_count_);
  }
  std::int64_t FirstPoint(std::int64_t group) const {
    return std::min(FirstPanel(group) * kPanelPoints, count_);
  }
  int PointsIn(std::int64_t panel) const {
    return static_cast<int>(Min(count_ - panel * kPanelPoints, kPanelPoints));
  }
  Entry* HeapOf(std::int64_t point) {
    return lists_.entries_.data() + point * lists_.length_;
  }
  static Entry EntryOf(float bound, std::int64_t point) {
    return {std::uint64_t{std::bit_cast<std::uint32_t>(bound)} << 32 |
            static_cast<std::uint32_t>(point)};
  }

  void Prepare(std::int64_t group) {
    const float limit = lists_.frame_.LimitOf(lists_.squared_radius_);
    for (auto panel = FirstPanel(group); panel < FirstPanel(group + 1); ++panel)
      panels_.Pack(panel, lists_.frame_, points_, panel * kPanelPoints,
                   PointsIn(panel));
    const std::int64_t begin = FirstPoint(group);
    const std::int64_t end = FirstPoint(group + 1);
    std::fill(HeapOf(begin), HeapOf(end), EntryOf(limit, -1));
    std::fill(limits_.begin() + begin, limits_.begin() + end, limit);
    double* box = &boxes_[group * 2 * dimensions_];
    for (int axis = 0; axis < dimensions_; ++axis) {
      const auto values = Eigen::VectorXd::Map(
          points_.coordinates + axis * points_.axis_stride + begin,
          end - begin);
      *box++ = values.minCoeff();
      *box++ = values.maxCoeff();
    }
  }

  bool MayBeNear(std::int64_t first, std::int64_t second) const {
    const double* a = &boxes_[first * 2 * dimensions_];
    const double* b = &boxes_[second * 2 * dimensions_];
    double squared = 0;
    for (int axis = 0; axis < dimensions_; ++axis, a += 2, b += 2) {
      const double gap =
          Max(Max(a[0] - b[1], b[0] - a[1]), 0) * lists_.frame_.scale();
      squared += gap * gap;
    }
    const auto reaches = [&, bound = 0.499 * squared](std::int64_t group) {
      return std::any_of(limits_.begin() + FirstPoint(group),
                         limits_.begin() + FirstPoint(group + 1),
                         [&](float limit) { return limit >= bound; });
    };
    return reaches(first) || reaches(second);
  }

  void Multiply(std::int64_t first, std::int64_t second) {
    PanelBounds found;
    for (auto b = FirstPanel(second); b < FirstPanel(second + 1); ++b) {
      for (auto a = Max(FirstPanel(first), b); a < FirstPanel(first + 1); ++a) {
        const std::int64_t rows = a * kPanelPoints;
        const std::int64_t columns = b * kPanelPoints;
        found.Compute(dimensions_, panels_[a], PointsIn(a), &limits_[rows],
                      panels_[b], &limits_[columns]);
        for (int row = 0; row < PointsIn(a); ++row) {
          for (auto near = found.near[row]; near != 0; near &= near - 1) {
            const int column = std::countr_zero(near);
            const float bound = found.bounds[row][column];
            Offer(rows + row, bound, columns + column);
            if (a != b) Offer(columns + column, bound, rows + row);
          }
        }
      }
    }
  }

  // Each list is a heap, with the highest bound on top.
  void Offer(std::int64_t point, float bound, std::int64_t other) {
    if (bound >= limits_[point]) return;
    Entry* const heap = HeapOf(point);
    const Entry entry = EntryOf(bound, other);
    const int last = lists_.length_ - 1;
    int hole = 0;
    for (int child = 1; child <= last; child = 2 * hole + 1) {
      child += int{heap[std::min(child + 1, last)].bits > heap[child].bits};
      if (heap[child].bits <= entry.bits) break;
      heap[std::exchange(hole, child)] = heap[child];
    }
    heap[hole] = entry;
    limits_[point] = heap[0].bound();
  }

  NearLists& lists_;
  const Subtree& points_;
  const std::int64_t count_;
  const int dimensions_;
  Workers& workers_;
  const std::int64_t panel_count_;
  const std::int64_t group_panels_;
  const std::int64_t groups_;
  Panels panels_;
  std::vector<float> limits_;  // The tops of the heaps.
  std::vector<double> boxes_;  // Of the groups: low and high for each axis.
};

double NearLists::BytesToMake(const TreeData& tree, int length) {
  return static_cast<double>(
      tree.own().size *
      ((tree.dimensions() + 2) * sizeof(float) + length * sizeof(Entry)));
}

NearLists::NearLists(const TreeData& tree, const Subtree& points, int length,
                     double squared_radius)
    : frame_(points, tree.dimensions(), 0, tree.own().size),
      length_(length),
      squared_radius_(squared_radius),
      entries_(tree.own().size * length) {
  Builder(*this, tree, points).Run();
}

}  // namespace copse::internal
