#include "copse/experiments/internal/stand_in.h"

#include <algorithm>
#include <cmath>

#include "copse/base/internal/hash.h"

namespace copse::internal {
namespace {

constexpr int kCostBlocks = 16;

// Calls visit(copy, begin, end) for the part of a range in each copy.
template <class Visit>
void ForEachCopy(std::int64_t size, std::int64_t begin, std::int64_t end,
                 Visit visit) {
  for (std::int64_t copy = begin / size; copy * size < end; ++copy) {
    visit(copy, std::max<std::int64_t>(begin - copy * size, 0),
          std::min(end - copy * size, size));
  }
}

double Gap(const std::vector<double>& a, const std::vector<double>& b) {
  double squared = 0;
  for (std::size_t low = 0; low < a.size(); low += 2) {
    squared +=
        std::pow(std::max({0.0, a[low] - b[low + 1], b[low] - a[low + 1]}), 2);
  }
  return std::sqrt(squared);
}

}  // namespace

StandIn::StandIn(const LoggedPass& pass, double growth)
    : pass_(pass),
      growth_(growth),
      dimensions_(pass.geometry.dimensions),
      seconds_before_{0} {
  for (const LoggedGrain& grain : pass.grains) {
    firsts_.push_back(grain.queries.first);
    seconds_before_.push_back(seconds_before_.back() + grain.seconds);
  }
}

std::int64_t StandIn::Grown(std::int64_t points) const {
  return std::llround(static_cast<double>(points) * growth_);
}

std::size_t StandIn::GrainAt(std::int64_t position) const {
  return std::ranges::upper_bound(firsts_, position) - firsts_.begin() - 1;
}

double StandIn::SecondsBefore(std::int64_t position) const {
  const std::size_t at = GrainAt(position);
  const LoggedGrain& grain = pass_.grains[at];
  return seconds_before_[at] + grain.seconds *
                                   static_cast<double>(position - firsts_[at]) /
                                   static_cast<double>(grain.queries.size);
}

double StandIn::Seconds(std::int64_t begin, std::int64_t end) const {
  const std::int64_t size = pass_.queries.size;
  const EvenShares blocks{
      size, static_cast<int>(std::min<std::int64_t>(kCostBlocks, size))};
  double seconds = 0;
  ForEachCopy(size, begin, end, [&](auto copy, auto from, auto to) {
    for (int block = 0; block < blocks.holders; ++block) {
      const std::int64_t start = blocks.Start(block);
      const std::int64_t low = std::max(from, start);
      const std::int64_t high = std::min(to, blocks.Start(block + 1));
      if (low >= high) continue;
      const auto drawn = static_cast<int>(
          copy == 0 ? block : SplitMix(copy, block) % blocks.holders);
      const std::int64_t shift = blocks.Start(drawn) - start;
      seconds += SecondsBefore(std::min(high + shift, size)) -
                 SecondsBefore(std::min(low + shift, size));
    }
  });
  return seconds;
}

// The bits of a copy's number go to the axes in turn, as a kd-tree's splits do.
std::int64_t StandIn::PlaceOf(std::int64_t copy, int axis) const {
  std::int64_t place = 0;
  for (int bit = axis; bit < 63 && copy >> bit != 0; bit += dimensions_)
    place |= (copy >> bit & 1) << (bit / dimensions_);
  return place;
}

// Negative at the edge of the domain.
std::int64_t StandIn::Beyond(std::int64_t copy, int face) const {
  const int axis = face / 2;
  const std::int64_t here = PlaceOf(copy, axis);
  const std::int64_t there = here + (here % 2 != face % 2 ? 1 : -1);
  if (there < 0) return -1;
  for (int level = 0; (here ^ there) >> level != 0; ++level) {
    const int bit = level * dimensions_ + axis;
    if (bit > 40) return -1;
    copy ^= std::int64_t{1} << bit;
  }
  return static_cast<double>(copy + 1) <= growth_ ? copy : -1;
}

// A grain also reads the mirror images that lie as near as a page that it read,
// or within two spacings of its points.
void StandIn::AddTouches(const LoggedGrain& grain,
                         std::vector<Touch>& touches) const {
  const std::vector<double>& box = grain.queries.box;
  double reach = 0;
  for (int axis = 0; axis < dimensions_; ++axis) {
    reach =
        std::max(reach, 2 * (box[2 * axis + 1] - box[2 * axis]) /
                            std::pow(grain.queries.size, 1.0 / dimensions_));
  }
  for (const Stretch& page : grain.pages) {
    touches.push_back({Touch::kSameCopy, page.first, page.size});
    if (pass_.geometry.periods.empty())
      reach = std::max(reach, Gap(box, page.box));
  }
  for (int face = 0; face < 2 * dimensions_ && growth_ > 1; ++face) {
    const int low = face - face % 2;
    std::vector<double> image = box;
    image[low] = 2 * pass_.queries.box[face] - box[low + 1];
    image[low + 1] = 2 * pass_.queries.box[face] - box[low];
    for (const Stretch& page : grain.pages) {
      if (Gap(image, page.box) <= reach)
        touches.push_back({face, page.first, page.size});
    }
  }
}

const StandIn::Summary& StandIn::SummaryOf(std::int64_t begin,
                                           std::int64_t end) {
  // A logged grain counts if its middle lies in the range, or if no other does.
  std::pair range(GrainAt(begin), GrainAt(end - 1));
  const auto middle = [&](std::size_t at) {
    return firsts_[at] + pass_.grains[at].queries.size / 2;
  };
  if (range.first < range.second && middle(range.first) < begin) ++range.first;
  if (range.first < range.second && middle(range.second) >= end) --range.second;
  auto [entry, is_new] = summaries_.try_emplace(range);
  auto& [box, touches] = entry->second;
  if (!is_new) return entry->second;
  box = pass_.grains[range.first].queries.box;
  for (std::size_t at = range.first; at <= range.second; ++at) {
    const LoggedGrain& grain = pass_.grains[at];
    for (std::size_t low = 0; low < box.size(); low += 2) {
      box[low] = std::min(box[low], grain.queries.box[low]);
      box[low + 1] = std::max(box[low + 1], grain.queries.box[low + 1]);
    }
    AddTouches(grain, touches);
  }
  std::ranges::sort(touches);
  touches.erase(std::unique(touches.begin(), touches.end()), touches.end());
  return entry->second;
}

DomainMap::Box StandIn::Box(std::int64_t begin, std::int64_t end) {
  DomainMap::Box all{Coordinates(dimensions_, kInfinity),
                     Coordinates(dimensions_, -kInfinity)};
  ForEachCopy(
      pass_.queries.size, begin, end, [&](auto copy, auto from, auto to) {
        const std::vector<double>& box = SummaryOf(from, to).box;
        for (int axis = 0; axis < dimensions_; ++axis) {
          const double origin = pass_.queries.box[2 * axis];
          const double side = pass_.queries.box[2 * axis + 1] - origin;
          const std::int64_t place = PlaceOf(copy, axis);
          for (const double face : {box[2 * axis], box[2 * axis + 1]}) {
            const double x = static_cast<double>(place) * side +
                             (place % 2 == 0 ? face : 2 * origin + side - face);
            all.lows[axis] = std::min(all.lows[axis], x);
            all.highs[axis] = std::max(all.highs[axis], x);
          }
        }
      });
  return all;
}

std::vector<StandIn::Page> StandIn::Pages(std::int64_t begin,
                                          std::int64_t end) {
  std::vector<Page> pages;
  ForEachCopy(
      pass_.queries.size, begin, end, [&](auto copy, auto from, auto to) {
        for (const auto& [face, first, size] : SummaryOf(from, to).touches) {
          const std::int64_t holder =
              face == Touch::kSameCopy ? copy : Beyond(copy, face);
          const std::int64_t position = holder * pass_.references.size + first;
          if (holder >= 0 && position < references())
            pages.push_back({position, size});
        }
      });
  return pages;
}

}  // namespace copse::internal
