#include "copse/trees/internal/split_search.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "copse/base/internal/hash.h"
#include "copse/comm/collectives.h"
#include "copse/trees/distance.h"
#include "copse/trees/internal/node.h"
#include "copse/trees/internal/select_nth.h"

// In each round, every node of the deepest known level has a rank of its own,
// its leader. The leader gets a sample of the node's points from all ranks, and
// makes the next few levels of splits from it. All ranks then learn those.

namespace copse::internal {
namespace {

constexpr int kMostLevelsPerRound = 4;
// A leader gets up to so many points for each part that it makes. A part's size
// is then off by about 1% in each round.
constexpr std::int64_t kMostSampledPerPart = 1 << 13;
// Where a part has few points, the sample is a share of them, so that it costs
// less to send than they do. The error is then up to 2%.
constexpr std::int64_t kLeastStride = 8;
constexpr std::int64_t kLeastSampledPerPart = 1 << 11;
// Up to so many points are all looked at.
constexpr std::int64_t kFewPoints = 1 << 17;
// With fewer points than this for each rank, an error could leave a rank with
// none. All of them are then looked at.
constexpr std::int64_t kFewPointsPerRank = 64;
// Of more axes, the sample has only the broadest.
constexpr int kMostSampledAxes = 8;

// The head of a point's record in the sample. Its coordinates follow.
struct SampledPoint {
  double along(std::size_t axis) const {
    return reinterpret_cast<const double*>(this + 1)[axis];
  }

  std::int64_t leader;
  std::int64_t id;
  double weight;
};

// Collective.
std::vector<int> AxesToSample(const Context& context, const Pieces& points,
                              int dimensions) {
  constexpr std::int64_t kPairs = 256;
  std::vector<int> axes(dimensions);
  std::iota(axes.begin(), axes.end(), 0);
  if (dimensions <= kMostSampledAxes) return axes;
  std::vector<double> breadths(dimensions);
  for (std::int64_t pair = 0; pair < std::min(kPairs, points.count()); ++pair) {
    const auto drawn = [&](int side) {
      return points.Row(
          static_cast<std::int64_t>(SplitMix(side, pair) % points.count()));
    };
    const Rows a = drawn(0);
    const Rows b = drawn(1);
    for (const int axis : axes)
      breadths[axis] += Breadth(a.at(0, axis), b.at(0, axis));
  }
  breadths = AllReduce(context, breadths);
  std::ranges::stable_sort(axes, std::greater(),
                           [&](int axis) { return breadths[axis]; });
  axes.resize(kMostSampledAxes);
  return axes;
}

class SplitSearch {
 public:
  SplitSearch(const Context& context, const Pieces& points, int dimensions,
              const EvenShares& shares, int ranks, const DomainSplits* earlier)
      : context_(context),
        points_(points),
        shares_(shares),
        earlier_(earlier),
        axes_(AxesToSample(context, points, dimensions)),
        words_(WordsOfSampledPoint(dimensions)),
        splits_(ranks) {}

  void Run(const SearchRound& round) {
    Bytes sample;
    Together(context_, [&] { sample = DrawSample(round); });
    sample = RouteRecords(context_.mailbox(), std::move(sample), words_,
                          "the search for splits");
    const std::size_t first_node = std::size_t{1} << round.depth;
    std::vector<Split> found;
    Together(context_, [&] {
      if (std::cmp_less(context_.rank(), first_node))
        found = Lead(first_node + context_.rank(), round.levels, sample);
    });
    found = AllGather(context_, found);
    const Split* next = found.data();
    for (std::size_t node = first_node; node < 2 * first_node; ++node)
      ForEachBelow(node, round.levels, [&](Split& split) { split = *next++; });
  }

  DomainSplits& splits() { return splits_; }

 private:
  struct Keyed {
    ValueAndId key;
    const SampledPoint* point;
  };

  template <class Visit>
  void ForEachBelow(std::size_t root, int levels, Visit visit) {
    for (int level = 0; level < levels; ++level) {
      for (auto node = root << level; node < (root + 1) << level; ++node)
        visit(splits_[node]);
    }
  }

  // One point from each stretch, so that ordered input is sampled evenly.
  Bytes DrawSample(const SearchRound& round) const {
    const std::uint64_t seed = SplitMix(context_.rank(), round.depth);
    const auto drawn = [&](std::int64_t stretch) {
      return stretch * round.stride +
             static_cast<std::int64_t>(SplitMix(seed, stretch) % round.stride);
    };
    std::int64_t count = points_.count() / round.stride;
    if (drawn(count) < points_.count()) ++count;
    Bytes sample;
    Extend(sample, count * words_ * kWordBytes);
    context_.workers().ForRanges(count, 1 << 10, [&](auto begin, auto end) {
      for (std::int64_t i = begin; i < end; ++i) {
        const Rows row = points_.Row(drawn(i));
        auto* const point = new (&sample[i * words_ * kWordBytes])
            SampledPoint{0, row.id(0), row.weight(0)};
        auto* coordinate = reinterpret_cast<double*>(point + 1);
        for (const int axis : axes_) *coordinate++ = row.at(0, axis);
        point->leader = splits_.PlaceOf(row, 0, 1, round.depth);
      }
    });
    return sample;
  }

  std::vector<Split> Lead(std::size_t root, int levels, const Bytes& records) {
    Buffer<Keyed> sample(records.size() / (words_ * kWordBytes));
    for (std::size_t i = 0; i < sample.size(); ++i) {
      sample[i].point = reinterpret_cast<const SampledPoint*>(
          &records[i * words_ * kWordBytes]);
    }
    SplitLevels(context_.workers(), std::span(sample), root, levels,
                [&](auto node, auto part) { return SplitNode(node, part); });
    std::vector<Split> found;
    ForEachBelow(root, levels, [&](Split& split) { found.push_back(split); });
    return found;
  }

  std::int64_t SplitNode(std::size_t node, std::span<Keyed> sample) {
    const RankRange ranks = splits_.RanksOf(node);
    const std::int64_t count = std::ssize(sample);
    if (ranks.size() < 2 || shares_.Count(ranks.upper()) == 0 || count < 2)
      return count;
    const int axis = ChooseAxis(node, sample);
    bool is_weighted = false;
    for (auto& [key, point] : sample) {
      key = {point->along(axis), point->id};
      is_weighted = is_weighted || point->weight != 1;
    }

    const double share = static_cast<double>(shares_.Count(ranks.lower())) /
                         static_cast<double>(shares_.Count(ranks));
    std::int64_t left = is_weighted
                            ? LeftByWeight(sample, share)
                            : std::llround(share * static_cast<double>(count));
    if (count >= shares_.Holders(ranks)) {
      left = std::clamp<std::int64_t>(left, shares_.Holders(ranks.lower()),
                                      count - shares_.Holders(ranks.upper()));
    }
    left = std::min(left, count - 1);
    SelectNth(sample, left);
    splits_[node] = {sample[left].key, axes_[axis]};
    return left;
  }

  // As an index into `axes_`.
  int ChooseAxis(std::size_t node, std::span<const Keyed> sample) const {
    const std::int64_t kept = earlier_ != nullptr ? (*earlier_)[node].axis : -1;
    return DomainAxis(std::ssize(sample), static_cast<int>(axes_.size()),
                      [&](std::int64_t i, int axis) {
                        return sample[i].point->along(axis) *
                               (axes_[axis] == kept ? 2 : 1);
                      });
  }

  static std::int64_t LeftByWeight(std::span<Keyed> sample, double share) {
    std::sort(sample.begin(), sample.end(),
              [](const Keyed& a, const Keyed& b) { return a.key < b.key; });
    double rest = 0;
    for (const Keyed& keyed : sample) rest += share * keyed.point->weight;
    std::int64_t left = 0;
    for (; rest > 0 && left < std::ssize(sample); ++left)
      rest -= sample[left].point->weight;
    return left;
  }

  const Context& context_;
  const Pieces& points_;
  const EvenShares shares_;
  const DomainSplits* const earlier_;
  const std::vector<int> axes_;
  const int words_;
  DomainSplits splits_;
};

}  // namespace

std::vector<SearchRound> SearchRounds(std::int64_t points, int ranks) {
  const auto levels = static_cast<int>(std::bit_width(ranks - 1U));
  std::vector<SearchRound> rounds;
  int left = (levels + kMostLevelsPerRound - 1) / kMostLevelsPerRound;
  for (int depth = 0; left > 0; depth += rounds.back().levels, --left) {
    const int step = (levels - depth) / left;
    const std::int64_t wanted =
        std::clamp(points / kLeastStride, kLeastSampledPerPart << step << depth,
                   kMostSampledPerPart << step << depth);
    const bool are_few =
        points <= std::max(kFewPoints, kFewPointsPerRank * ranks);
    rounds.push_back({depth, step, are_few ? 1 : (points - 1) / wanted + 1});
  }
  return rounds;
}

int WordsOfSampledPoint(int dimensions) {
  return static_cast<int>(sizeof(SampledPoint) / kWordBytes) +
         std::min(dimensions, kMostSampledAxes);
}

DomainSplits FindSplits(const Context& context, const Pieces& points,
                        int dimensions, const EvenShares& shares, int ranks,
                        const DomainSplits* earlier) {
  if (ranks == 1) return DomainSplits();
  SplitSearch search(context, points, dimensions, shares, ranks, earlier);
  for (const SearchRound& round : SearchRounds(shares.total, ranks))
    search.Run(round);
  return std::move(search.splits());
}

}  // namespace copse::internal
