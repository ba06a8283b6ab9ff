#include "copse/kernels/regions.h"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "copse/base/lanes.h"
#include "copse/comm/collectives.h"
#include "copse/kernels/internal/magnitudes.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/pair_counting.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

using Place = std::array<double, 3>;

Place PlaceOf(const auto& coordinates, std::int64_t row, bool by_direction) {
  Place place{};
  for (int axis = 0; axis < Min(coordinates.cols(), 3); ++axis)
    place[axis] = coordinates(row, axis);
  if (!by_direction) return place;
  const double length = std::hypot(place[0], place[1], place[2]);
  for (double& coordinate : place) coordinate /= length > 0 ? length : 1;
  return place;
}

double Along(const Place& normal, const Place& place) {
  return normal[0] * place[0] + normal[1] * place[1] + normal[2] * place[2];
}

// How many of its regions a part gives to the low side of a cut across its
// longest side. The cut follows a grid of cubes, so that 27 regions of a cube
// are cubes too.
std::int64_t RegionsBelowCut(std::int64_t regions, Place sides) {
  std::ranges::sort(sides, std::greater<>());
  if (sides[1] <= 0) return regions / 2;
  const auto count = static_cast<double>(regions);
  const double second = sides[0] / sides[1];
  // The slabs that it would have as a solid, as a sheet and as a rod.
  const double slabs =
      std::min({std::cbrt(count * second * sides[0] / sides[2]),
                std::sqrt(count * second), count});
  const double whole = std::max(std::round(slabs), 2.0);
  return std::llround(count * std::floor(whole / 2) / whole);
}

}  // namespace

// Cuts all parts of one depth at a time. Its sums are of integers, so that they
// do not depend on how the ranks and threads share the points.
class RegionCutter {
 public:
  RegionCutter(const KdTree& randoms, Regions& regions)
      : context_(randoms.context()),
        parts_(regions.parts_),
        by_direction_(regions.by_direction_) {
    const auto coordinates = randoms.owned_coordinates();
    const auto weights = randoms.owned_values(kWeight);
    const double per_weight =
        internal::FactorToUnit(internal::HeaviestOf(randoms));
    if (!by_direction_) {
      grid_ = internal::FactorToUnit(
          internal::MagnitudesOf(
              context_, coordinates.leftCols(Min(coordinates.cols(), 3)))
              .largest);
    }
    Together(context_, [&] { points_.resize(weights.size()); });
    ForEachIndex(context_, weights.size(), [&](std::int64_t i) {
      points_[i] = {PlaceOf(coordinates, i, by_direction_),
                    static_cast<std::int32_t>(
                        std::ceil(std::abs(weights[i]) * per_weight * 0x1p22)),
                    0};
    });
  }

  void CutAll() {
    for (std::int64_t end = 1; begin_ < end;
         begin_ = std::exchange(end, std::ssize(parts_))) {
      std::vector<Search> searches(end - begin_);
      const std::vector<Moments> moments = Sum<Moments>(
          end - begin_, 1,
          [&](Point& point, Moments* sums) { sums->Add(point, grid_); });
      for (std::int64_t i = begin_; i < end; ++i) {
        if (moments[i - begin_].weight == 0) RefuseEmptyRegion();
        if (parts_[i].count > 1)
          searches[i - begin_] = Plan(i, moments[i - begin_]);
      }
      // Hosts may round the plan differently, so rank 0 decides.
      parts_ = Broadcast(context_, parts_);
      if (std::ssize(parts_) == end) return;
      searches = Broadcast(context_, searches);
      for (int round = 0; round < kRounds; ++round) Narrow(searches);
      for (std::int64_t i = begin_; i < end; ++i)
        parts_[i].cut = searches[i - begin_].low;
      ForEachIndex(context_, std::ssize(points_), [&](std::int64_t i) {
        const Regions::Part& part = parts_[points_[i].part];
        if (part.count == 1) return;
        points_[i].part = static_cast<std::int32_t>(
            part.child +
            CountIf(Along(part.normal, points_[i].place) >= part.cut));
      });
    }
  }

 private:
  static constexpr int kCells = 256;
  static constexpr int kRounds = 3;
  static constexpr double kGridSteps = 0x1p29;

  struct Point {
    Place place;
    std::int32_t weight;
    std::int32_t part;
  };

  struct Moments {
    void Add(const Point& point, double grid) {
      std::array<std::int64_t, 3> at;
      weight += point.weight;
      for (int i = 0; i < 3; ++i) {
        at[i] = static_cast<std::int64_t>(point.place[i] * grid * kGridSteps);
        const __int128 weighted = at[i] * point.weight;
        first[i] += weighted;
        for (int j = 0; j <= i; ++j) second[i][j] += weighted * at[j];
      }
    }
    friend Moments operator+(Moments a, const Moments& b) {
      a.weight += b.weight;
      for (int i = 0; i < 3; ++i) {
        a.first[i] += b.first[i];
        for (int j = 0; j <= i; ++j) a.second[i][j] += b.second[i][j];
      }
      return a;
    }

    std::int64_t weight = 0;
    std::array<__int128, 3> first{};
    std::array<std::array<__int128, 3>, 3> second{};
  };

  // The cut is to lie from `low` to `low + width`, with so much weight below
  // it.
  struct Search {
    double low = 0;
    double width = 1;
    std::int64_t weight = 0;
  };

  [[noreturn]] void RefuseEmptyRegion() const {
    throw InputError(fmt::format(
        "the randoms have too few places with weight to fill {} regions",
        parts_[0].count));
  }

  // Over all ranks. Each part of this depth has `width` sums, and add(point,
  // sums) is called with those of the point's part.
  template <class T>
  std::vector<T> Sum(std::int64_t parts, std::int64_t width, auto add) {
    const std::int64_t count = std::ssize(points_);
    std::vector<T> total;
    Together(context_, [&] {
      total.resize(parts * width);
      const auto of_range = [&](std::int64_t begin, std::int64_t end) {
        std::vector<T> sums(total.size());
        for (std::int64_t i = begin; i < end; ++i) {
          const std::int64_t part = points_[i].part - begin_;
          if (part >= 0) add(points_[i], &sums[part * width]);
        }
        return sums;
      };
      for (const auto& sums :
           MapRanges(context_, count, count / context_.threads() + 1, of_range))
        std::ranges::transform(total, sums, total.begin(), std::plus<>());
    });
    return AllReduce(context_, total);
  }

  // Chooses the direction of a part's cut, and adds its children.
  Search Plan(std::int64_t index, const Moments& moments) {
    const auto mean_of = [&](__int128 sum) {
      return static_cast<double>(sum) / static_cast<double>(moments.weight);
    };
    Place mean;
    Eigen::Matrix3d scatter = Eigen::Matrix3d::Zero();
    for (int i = 0; i < 3; ++i) {
      mean[i] = mean_of(moments.first[i]);
      // Only on the sky do cuts leave the axes.
      for (int j = by_direction_ ? 0 : i; j <= i; ++j)
        scatter(i, j) = mean_of(moments.second[i][j]) - mean[i] * mean[j];
    }
    const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> axes(scatter);
    const Eigen::Vector3d spread = axes.eigenvalues().cwiseMax(0).cwiseSqrt();
    Regions::Part& part = parts_[index];
    Eigen::Vector3d::Map(part.normal.data()) = axes.eigenvectors().col(2);
    const std::int64_t below = RegionsBelowCut(
        part.count, {spread[2], spread[1], by_direction_ ? 0 : spread[0]});
    // By Cantelli's inequality, the cut is within two standard deviations of
    // the mean. The rest is for rounding.
    const double reach = 2 * spread[2] + 64;
    const Search search{(Along(part.normal, mean) - reach) / kGridSteps / grid_,
                        2 * reach / kGridSteps / grid_,
                        static_cast<std::int64_t>(__int128{moments.weight} *
                                                  below / part.count)};
    Regions::Split(parts_, index, below);
    return search;
  }

  // Each search goes on in the cell at which the weight passes its goal.
  void Narrow(std::vector<Search>& searches) {
    const auto weights = Sum<std::int64_t>(
        std::ssize(searches), kCells,
        [&](const Point& point, std::int64_t* cells) {
          const Search& search = searches[point.part - begin_];
          const double share =
              (Along(parts_[point.part].normal, point.place) - search.low) /
              search.width;
          cells[static_cast<int>(
              std::clamp(share * kCells, 0.0, kCells - 1.0))] += point.weight;
        });
    for (std::size_t i = 0; i < searches.size(); ++i) {
      int cell = 0;
      for (std::int64_t below = 0; cell < kCells - 1; ++cell) {
        below += weights[i * kCells + cell];
        if (below > searches[i].weight) break;
      }
      searches[i].width /= kCells;
      searches[i].low += cell * searches[i].width;
    }
  }

  const Context& context_;
  std::vector<Regions::Part>& parts_;
  const bool by_direction_;
  double grid_ = 1;  // It brings the places to below 2.
  std::vector<Point> points_;
  std::int64_t begin_ = 0;  // The first part of this depth.
};

Regions::Regions(const KdTree& tree, std::int64_t count, bool by_direction)
    : parts_{{0, count}}, by_direction_(by_direction) {
  internal::RequireSameCall(
      "Regions", fmt::format("count = {}, on_sky = {}", count, by_direction),
      tree, tree);
  internal::CheckRegionCount(count);
}

void Regions::Split(std::vector<Part>& parts, std::int64_t index,
                    std::int64_t below) {
  const Part whole = parts[index];
  parts[index].child = std::ssize(parts);
  parts.push_back({whole.first, below});
  parts.push_back({whole.first + below, whole.count - below});
}

Regions Regions::OfBox(const KdTree& tree, std::int64_t count) {
  Regions regions(tree, count, false);
  const std::vector<double> box = tree.space().sides();
  if (box.empty() || std::ranges::min(box) == 0)
    throw InputError("regions of a box need every axis to be periodic");
  struct Cell {
    Place corner;
    Place sides;
  };
  std::vector<Cell> cells(1);  // One for each part.
  std::copy_n(box.begin(), Min(box.size(), 3), cells[0].sides.begin());
  std::vector<Part>& parts = regions.parts_;
  for (std::int64_t i = 0; i < std::ssize(parts); ++i) {
    if (parts[i].count == 1) continue;
    Cell low = cells[i];
    Cell high = low;
    const auto axis = std::ranges::max_element(low.sides) - low.sides.begin();
    const std::int64_t below = RegionsBelowCut(parts[i].count, low.sides);
    low.sides[axis] = low.sides[axis] * static_cast<double>(below) /
                      static_cast<double>(parts[i].count);
    high.sides[axis] -= low.sides[axis];
    high.corner[axis] += low.sides[axis];
    parts[i].normal[axis] = 1;
    parts[i].cut = high.corner[axis];
    Split(parts, i, below);
    cells.insert(cells.end(), {low, high});
  }
  parts = Broadcast(tree.context(), parts);
  return regions;
}

Regions Regions::OfEqualWeight(const KdTree& randoms, std::int64_t count,
                               bool on_sky) {
  Regions regions(randoms, count, on_sky || randoms.space().on_sphere());
  RegionCutter(internal::WithWeights(randoms), regions).CutAll();
  return regions;
}

KdTree Regions::Assign(const KdTree& tree) const {
  const auto coordinates = tree.owned_coordinates();
  Eigen::VectorX<std::int64_t> labels;
  Together(tree.context(), [&] { labels.resize(coordinates.rows()); });
  ForEachIndex(tree.context(), labels.size(), [&](std::int64_t i) {
    const Place place = PlaceOf(coordinates, i, by_direction_);
    const Part* part = parts_.data();
    while (part->count > 1)
      part = &parts_[part->child +
                     CountIf(Along(part->normal, place) >= part->cut)];
    labels[i] = part->first;
  });
  KdTree labelled = tree;
  labelled.SetOwnedValues(kRegion, labels);
  return labelled;
}

}  // namespace copse
