#include "copse/kernels/internal/pair_weights.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "copse/comm/collectives.h"
#include "copse/kernels/internal/magnitudes.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/weights.h"
#include "copse/kernels/regions.h"

namespace copse::internal {

// The pairs' products are summed directly, where (sum^2 - squares) / 2 may
// cancel.
double PairWeights::Between(const Weight& a, const Weight& b) const {
  return (a.queries * b.references + b.queries * a.references) /
         (one_set_ ? 2 : 1);
}

PairWeights::Weight PairWeights::Joined(const Weight& a,
                                        const Weight& b) const {
  return {a.queries + b.queries, a.references + b.references,
          a.pairs + b.pairs + Between(a, b)};
}

PairWeights::PairWeights(const KdTree& queries, const KdTree& references,
                         std::int64_t regions)
    : one_set_(queries == references) {
  const Context& context = queries.context();
  const KdTree ours = WithWeights(queries);
  const KdTree theirs = WithWeights(references);
  query_factor_ = FactorToUnit(HeaviestOf(ours));
  reference_factor_ = FactorToUnit(HeaviestOf(theirs));
  const auto join = [&](const Weight& a, const Weight& b) {
    return Joined(a, b);
  };

  const std::int64_t count = std::max<std::int64_t>(regions, 1);
  const auto add_points = [&](const KdTree& tree, auto weight_of) {
    const std::int64_t* labels =
        regions > 0 ? tree.owned_values(kRegion).data() : nullptr;
    const auto of_range = [&](std::int64_t begin, std::int64_t end) {
      std::vector<Weight> sums(count);
      for (std::int64_t i = begin; i < end; ++i) {
        const std::int64_t region = regions > 0 ? labels[i] : 0;
        if (region < 0 || region >= count) {
          throw InputError(
              fmt::format("row {} is in region {}, but the regions are 0 to {}",
                          tree.owned_ids()[i], region, regions - 1));
        }
        sums[region] = Joined(sums[region], weight_of(i));
      }
      return sums;
    };
    for (const auto& sums :
         MapRanges(context, tree.owned_points(),
                   std::max(kRowsPerRange, 64 * count), of_range))
      std::ranges::transform(of_region_, sums, of_region_.begin(), join);
  };
  Together(context, [&] {
    of_region_.resize(count);
    const auto first = ours.owned_values(kWeight);
    const auto second = theirs.owned_values(kWeight);
    add_points(ours, [&](std::int64_t i) {
      return Weight{first[i] * query_factor_,
                    one_set_ ? second[i] * reference_factor_ : 0};
    });
    if (one_set_) return;
    add_points(theirs, [&](std::int64_t i) {
      return Weight{0, second[i] * reference_factor_};
    });
  });
  of_region_ = AllReduce(context, of_region_, join);

  for (const Weight& weight : of_region_) {
    of_the_others_.push_back(of_all_);
    of_all_ = Joined(of_all_, weight);
  }
  Weight later;
  for (std::int64_t region = count - 1; region >= 0; --region) {
    of_the_others_[region] = Joined(of_the_others_[region], later);
    later = Joined(later, of_region_[region]);
  }
}

Eigen::ArrayXd PairWeights::Shares(const PairCounts& pairs) const {
  return pairs.weighted * query_factor_ * reference_factor_ / of_all_.pairs;
}

Eigen::ArrayXd PairWeights::SharesWithout(std::int64_t region, double kept,
                                          const PairCounts& pairs,
                                          const RegionTotals& by_region) const {
  const auto& [inside, crossing] = by_region;
  const Weight& others = of_the_others_[region];
  const double all = others.pairs + kept * Between(others, of_region_[region]);
  Eigen::ArrayXd shares(pairs.counts.size());
  for (std::int64_t bin = 0; bin < shares.size(); ++bin) {
    const double across = crossing.weighted(region, bin);
    const double within = inside.weighted(region, bin);
    double outside = pairs.weighted[bin] - within - across;
    // Where no pair with a weight is left, the difference is only rounding.
    if (pairs.counts[bin] ==
            inside.counts(region, bin) + crossing.counts(region, bin) ||
        std::abs(outside) < 1e-13 * (std::abs(within) + std::abs(across))) {
      outside = 0;
    }
    shares[bin] =
        (outside + kept * across) * query_factor_ * reference_factor_ / all;
  }
  return shares;
}

}  // namespace copse::internal
