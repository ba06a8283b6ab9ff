#include "copse/kernels/internal/random_pairs.h"

#include <fmt/format.h>

#include <bit>
#include <numeric>

#include "copse/comm/collectives.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/pair_counting.h"
#include "copse/kernels/internal/weights.h"

namespace copse::internal {
namespace {

enum DigestOf { kBins, kSight, kSpace, kPlaces, kWeights, kRegions };

// The digest of a sequence, from that of all but its last value.
std::uint64_t Chained(std::uint64_t digest, std::uint64_t value) {
  digest = (std::rotl(digest, 23) + value + 1) * 0x9e3779b97f4a7c15;
  digest = (digest ^ (digest >> 32)) * 0xbf58476d1ce4e5b9;
  return digest ^ (digest >> 29);
}

// The two zeros are one number.
std::uint64_t WordOf(double value) {
  return std::bit_cast<std::uint64_t>(value + 0.0);
}

std::uint64_t DigestOfList(const std::vector<double>& values) {
  std::uint64_t digest = values.size();
  for (const double value : values) digest = Chained(digest, WordOf(value));
  return digest;
}

// Collective. It gives those from kPlaces on.
std::vector<std::uint64_t> DigestsOfPoints(const KdTree& given,
                                           bool has_regions) {
  const KdTree tree = WithWeights(given);
  const auto coordinates = tree.owned_coordinates();
  const auto weights = tree.owned_values(kWeight);
  const std::int64_t* regions =
      has_regions ? tree.owned_values(kRegion).data() : nullptr;
  const auto of_range = [&](std::int64_t begin, std::int64_t end) {
    std::array<std::uint64_t, 3> sums{};
    for (std::int64_t i = begin; i < end; ++i) {
      std::uint64_t place = 0;
      for (const double value : coordinates.row(i))
        place = Chained(place, WordOf(value));
      sums[0] += place;
      sums[1] += Chained(place, WordOf(weights[i]));
      if (has_regions) sums[2] += Chained(place, regions[i]);
    }
    return sums;
  };
  std::vector<std::uint64_t> total(3);
  for (const auto& sums :
       MapRanges(tree.context(), weights.size(), kRowsPerRange, of_range))
    std::ranges::transform(total, sums, total.begin(), std::plus<>());
  return AllReduce(tree.context(), total);
}

std::uint64_t DigestOfSpace(const Space& space) {
  const std::uint64_t digest =
      Chained(DigestOfList(space.sides()), space.on_sphere() ? 1 : 0);
  if (space.is_euclidean()) return digest;
  return Chained(digest, DigestOfList({space.is_cosine() ? 0 : space.power()}));
}

}  // namespace

RandomDigests DigestsOfRandoms(const KdTree& first, const KdTree& second,
                               const TwoPointParameters& parameters) {
  const PairParameters& bins = parameters.pairs;
  const Space space = first.space();
  RandomDigests digests = {
      Chained(Chained(DigestOfList(bins.edges), DigestOfList(bins.pi_edges)),
              bins.mu_bins),
      HasSecondAxis(bins)
          ? static_cast<std::uint64_t>(LineOfSightIn(space, bins))
          : 0,
      DigestOfSpace(space),
      0,
      0,
      static_cast<std::uint64_t>(parameters.region_count)};
  const auto add = [&](const KdTree& randoms) {
    const auto sums = DigestsOfPoints(randoms, parameters.region_count > 0);
    for (int i = kPlaces; i <= kRegions; ++i)
      digests[i] = Chained(digests[i], sums[i - kPlaces]);
  };
  add(first);
  if (second != first) add(second);
  return digests;
}

void RequireFittingCounts(const Context& context, const RandomDigests& digests,
                          const TwoPointParameters& parameters) {
  static constexpr std::array kOthers = {
      "other bins",
      "another line of sight",
      "another box or space, or another metric",
      "randoms in other places, or converted in another way",
      "randoms with other weights",
      "other regions, or none"};
  const RandomPairs& stored = *parameters.rr;
  const std::int64_t bins =
      (std::ssize(parameters.pairs.edges) - 1) * SecondBins(parameters.pairs);
  const auto fits = [&](const BinTotals& part) {
    const auto shape = std::pair(parameters.region_count, bins);
    return parameters.region_count == 0 ||
           (std::pair(part.counts.rows(), part.counts.cols()) == shape &&
            std::pair(part.weighted.rows(), part.weighted.cols()) == shape);
  };
  Together(context, [&] {
    for (int i = kBins;
         i <= (parameters.region_count > 0 ? kRegions : kWeights); ++i) {
      if (stored.digests[i] == digests[i]) continue;
      throw InputError(fmt::format(
          "the stored counts of the randoms are of {}: count them again",
          kOthers[i]));
    }
    if (stored.all.counts.size() != bins ||
        stored.all.weighted.size() != bins || !fits(stored.by_region.inside) ||
        !fits(stored.by_region.crossing)) {
      throw InputError("the stored counts of the randoms have the wrong size");
    }
  });
}

}  // namespace copse::internal
