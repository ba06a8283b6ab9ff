#include "copse/kernels/internal/pair_counting.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "copse/kernels/internal/bin_edges.h"
#include "copse/kernels/internal/magnify.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/pairs_rule.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/sight_counts.h"
#include "copse/kernels/internal/weights.h"

namespace copse::internal {
namespace {

bool HasPeriodicAxis(const Space& space) {
  return std::ranges::any_of(space.sides(),
                             [](double side) { return side > 0; });
}

// A line of sight takes the fourth power of lengths, which must stay in range.
MagnifiedTrees InUnitForSight(const KdTree& queries, const KdTree& references,
                              const PairParameters& bins) {
  constexpr double kLeastShare = 1e-40;
  Magnitudes lengths = LengthsIn(references);
  if (queries != references) lengths = Spanning(lengths, LengthsIn(queries));
  double edge = FirstPositiveEdge(bins.edges);
  if (!bins.pi_edges.empty())
    edge = Min(edge, FirstPositiveEdge(bins.pi_edges));
  if (edge < kLeastShare * lengths.largest) {
    throw InputError(fmt::format(
        "with a line of sight, an edge must be 0 or at least {} of the largest "
        "coordinate, which is {}, but one is {}",
        kLeastShare, lengths.largest, edge));
  }
  const int exponent = ExponentToUnit(lengths.largest);
  return ScaleBoth(queries, references,
                   std::abs(exponent) > 100 ? exponent : 0);
}

CountedPairs CountByDistance(const MagnifiedTrees& trees, const PairTask& task,
                             bool is_weighted, const RunOptions& options) {
  const auto run = [&]<class Totals>(Totals /*kind*/) {
    return RunPairTask<PairsRule<Totals>>(trees.queries, trees.references, task,
                                          options);
  };
  if (task.regions > 0) {
    return is_weighted ? run(ByRegion<WeightedHistogram>())
                       : run(ByRegion<Histogram>());
  }
  if (is_weighted) return run(WeightedHistogram());
  return AsCounted(trees.Pairs(options).Histogram(
      Axis([](const auto& pair) { return pair.distance; }, task.bins.edges)));
}

CountedPairs CountInAnyUnit(const KdTree& queries, const KdTree& references,
                            PairTask task, bool is_weighted,
                            const RunOptions& options) {
  PairParameters& bins = task.bins;
  bins.line_of_sight = LineOfSightIn(references.space(), bins);
  const MagnifiedTrees trees =
      HasSecondAxis(bins)
          ? InUnitForSight(queries, references, bins)
          : Magnify(queries, references,
                    {FirstPositiveEdge(bins.edges), task.weighs_separations});
  for (double& edge : bins.edges) edge *= trees.factor;
  for (double& edge : bins.pi_edges) edge *= trees.factor;
  CountedPairs pairs = HasSecondAxis(bins)
                           ? CountAlongSight(trees.queries, trees.references,
                                             task, is_weighted, options)
                           : CountByDistance(trees, task, is_weighted, options);
  if (task.weighs_separations) trees.UnscaleDistances(pairs.all.weighted);
  return pairs;
}

// Collective. Whether one set has other values as queries than as references.
bool SidesDifferIn(auto column, const KdTree& queries,
                   const KdTree& references) {
  const Context& context = queries.context();
  return queries == references &&
         AllReduce(
             context,
             CountOf(context, queries.owned_values(column).array() !=
                                  references.owned_values(column).array())) > 0;
}

CountedPairs WeighInBins(const KdTree& queries, const KdTree& references,
                         const PairTask& task, const RunOptions& options) {
  const bool one_set = queries == references;
  // The engine then visits each pair both ways round.
  const bool sides_differ = SidesDifferIn(kWeight, queries, references);
  CountedPairs pairs =
      CountInAnyUnit(one_set && !sides_differ ? references : queries,
                     references, task, true, options);
  if (sides_differ) {
    pairs.all.counts /= 2;
    pairs.all.weighted /= 2;
    for (BinTotals* part :
         {&pairs.by_region.inside, &pairs.by_region.crossing}) {
      part->counts /= 2;
      part->weighted /= 2;
    }
  }

  const double ours = HeaviestOf(queries);
  const double theirs = HeaviestOf(references);
  const bool underflows = ours > 0 && theirs > 0 && ours * theirs < 1e-305;
  if (pairs.all.weighted.allFinite() &&
      (!underflows || pairs.all.counts.maxCoeff() == 0))
    return pairs;
  throw InputError(fmt::format(
      "the products of weights of up to {} and {} leave the range of doubles: "
      "scale the weights to be nearer 1",
      ours, theirs));
}

}  // namespace

std::vector<double> PairTask::Packed() const {
  std::vector<double> packed = bins.edges;
  packed.insert(packed.end(), bins.pi_edges.begin(), bins.pi_edges.end());
  for (const std::int64_t number :
       {std::ssize(bins.edges), bins.mu_bins,
        static_cast<std::int64_t>(bins.line_of_sight), regions,
        CountIf(weighs_separations)}) {
    packed.push_back(static_cast<double>(number));
  }
  return packed;
}

PairTask PairTask::Unpacked(const std::vector<double>& packed) {
  const auto end = packed.end() - 5;
  const auto number = [&](int i) { return static_cast<std::int64_t>(end[i]); };
  const auto middle = packed.begin() + number(0);
  return {{{packed.begin(), middle},
           {middle, end},
           number(1),
           static_cast<LineOfSight>(number(2))},
          number(3),
          number(4) != 0};
}

bool HasSecondAxis(const PairParameters& parameters) {
  return !parameters.pi_edges.empty() || parameters.mu_bins != 0;
}

std::int64_t SecondBins(const PairParameters& parameters) {
  return Max(Max(std::ssize(parameters.pi_edges) - 1, parameters.mu_bins), 1);
}

LineOfSight LineOfSightIn(const Space& space,
                          const PairParameters& parameters) {
  if (parameters.line_of_sight != LineOfSight::kDefault)
    return parameters.line_of_sight;
  return HasPeriodicAxis(space) ? LineOfSight::kZ : LineOfSight::kMidpoint;
}

void CheckPairCall(std::string_view call, const PairParameters& parameters,
                   const KdTree& queries, const KdTree& references) {
  const auto& [edges, pi_edges, mu_bins, line] = parameters;
  std::string text = DescribeBinEdges(edges);
  if (!pi_edges.empty()) text += ", pi_" + DescribeBinEdges(pi_edges);
  if (mu_bins != 0) text += fmt::format(", mu_bins = {}", mu_bins);
  if (line != LineOfSight::kDefault)
    text += fmt::format(", line_of_sight = {}", static_cast<int>(line));
  RequireSameCall(call, text, queries, references);

  CheckBinEdges(edges);
  if (!HasSecondAxis(parameters)) {
    if (line == LineOfSight::kDefault) return;
    throw InputError("a line of sight is for bins of pi or of mu");
  }
  if (!pi_edges.empty() && mu_bins != 0)
    throw InputError("give bins of pi or of mu, not both");
  if (!pi_edges.empty()) CheckBinEdges(pi_edges);
  if (mu_bins < 0 || mu_bins > kMaxBins) {
    throw InputError(fmt::format("there must be 1 to {} bins of mu, not {}",
                                 kMaxBins, mu_bins));
  }
  RequireThreeDimensions("bins of pi or of mu", references);
  if (line == LineOfSight::kMidpoint && HasPeriodicAxis(references.space())) {
    throw InputError(
        "a pair in a periodic box has no one midpoint: take x, y or z as the "
        "line of sight");
  }
}

void CheckRegionCount(std::int64_t count) {
  if (count >= 2 && count <= kMaxRegions) return;
  throw InputError(
      fmt::format("there must be 2 to {} regions, not {}", kMaxRegions, count));
}

CountedPairs CountInBins(const KdTree& queries, const KdTree& references,
                         const PairTask& task, const RunOptions& options) {
  if (task.regions > 0 && SidesDifferIn(kRegion, queries, references))
    throw InputError("two copies of one tree must have the same regions");
  return queries.HasColumn(kWeight) || references.HasColumn(kWeight) ||
                 task.weighs_separations
             ? WeighInBins(WithWeights(queries), WithWeights(references), task,
                           options)
             : CountInAnyUnit(queries, references, task, false, options);
}

}  // namespace copse::internal
