#include "copse/kernels/correlation.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "copse/comm/collectives.h"
#include "copse/kernels/internal/box_shares.h"
#include "copse/kernels/internal/pair_counting.h"
#include "copse/kernels/internal/pair_weights.h"
#include "copse/kernels/internal/random_pairs.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

constexpr std::int64_t kMostValuesWithCovariance = 20'000;
constexpr std::int64_t kMultipoles = 3;

// One of the counts in an estimator, such as DD.
struct Term {
  // With no region, of all pairs. See `PairWeights::SharesWithout`.
  Eigen::ArrayXd Shares(std::optional<std::int64_t> region,
                        double kept = 0) const {
    return region ? weights.SharesWithout(*region, kept, pairs.all,
                                          pairs.by_region)
                  : weights.Shares(pairs.all);
  }

  internal::PairWeights weights;
  internal::CountedPairs pairs;
};

Term CountTerm(const KdTree& first, const KdTree& second,
               const TwoPointParameters& parameters,
               const RunOptions& options) {
  // The denser set makes the tighter blocks of queries.
  const bool swaps = second.size() > first.size();
  const KdTree& queries = swaps ? second : first;
  const KdTree& references = swaps ? first : second;
  return {{queries, references, parameters.region_count},
          internal::CountInBins(queries, references,
                                {parameters.pairs, parameters.region_count},
                                options)};
}

// A tiny shell's share underflows to 0, but an empty shell needs none.
Eigen::VectorXd ExcessOver(const Eigen::ArrayXd& box,
                           const Eigen::ArrayXd& shares) {
  return (shares == 0).select(0, shares / box) - 1;
}

// Each row has what a bin of the second axis adds to wp or to a multipole.
// Without a second axis, it leaves xi as it is.
Matrix<double> ProjectionOf(const PairParameters& bins) {
  const std::int64_t count = internal::SecondBins(bins);
  Matrix<double> factors =
      Matrix<double>::Ones(bins.mu_bins > 0 ? kMultipoles : 1, count);
  // (2 l + 1) times the integral of P_l from 0 to an edge.
  const auto integrals = [&](std::int64_t edge) {
    const double mu = static_cast<double>(edge) / static_cast<double>(count);
    const double square = mu * mu;
    return Eigen::Vector3d(mu, 5 * mu * (square - 1) / 2,
                           9 * mu * ((7 * square - 10) * square + 3) / 8);
  };
  for (std::int64_t bin = 0; bin < count; ++bin) {
    if (bins.mu_bins > 0)
      factors.col(bin) = integrals(bin + 1) - integrals(bin);
    if (!bins.pi_edges.empty())
      factors(0, bin) = 2 * (bins.pi_edges[bin + 1] - bins.pi_edges[bin]);
  }
  return factors;
}

Matrix<double> Projected(const Matrix<double>& projection, const double* xi,
                         std::int64_t rows) {
  return projection.lazyProduct(
      Matrix<double>::Map(xi, rows, projection.cols()).transpose());
}

// xi_without(region) gives xi, or with no region that of the whole.
void Estimate(const TwoPointParameters& parameters, auto xi_without,
              TwoPoint& found) {
  const Matrix<double> projection = ProjectionOf(parameters.pairs);
  const std::int64_t rows = std::ssize(parameters.pairs.edges) - 1;
  found.xi = xi_without(std::nullopt);
  const Matrix<double> projected = Projected(projection, found.xi.data(), rows);
  if (parameters.pairs.mu_bins > 0) found.multipoles = projected;
  if (!parameters.pairs.pi_edges.empty()) found.wp = projected.row(0);
  if (parameters.region_count == 0) return;

  found.xi_jackknife.resize(parameters.region_count, found.xi.size());
  Eigen::MatrixXd samples(parameters.region_count, projected.size());
  for (std::int64_t region = 0; region < parameters.region_count; ++region) {
    found.xi_jackknife.row(region) = xi_without(region);
    samples.row(region) =
        Projected(projection, &found.xi_jackknife(region, 0), rows)
            .template reshaped<Eigen::RowMajor>();
  }
  samples.rowwise() -= samples.colwise().mean().eval();
  const auto count = static_cast<double>(parameters.region_count);
  found.covariance =
      samples.transpose().lazyProduct(samples) * ((count - 1) / count);
}

void CheckMeasurement(const Catalog& first, const Catalog& second,
                      const TwoPointParameters& parameters) {
  const Context& context = first.data.context();
  const auto& [bins, regions, mean_separation, rr] = parameters;
  RequireSame(
      context, "MeasureTwoPoint",
      fmt::format(
          "regions = {}, mean_separation = {}, rr = {}, randoms = {} and {}",
          regions, mean_separation, rr != nullptr, first.randoms.has_value(),
          second.randoms.has_value()));
  internal::CheckPairCall("MeasureTwoPoint", bins, first.data, second.data);
  if (first.randoms && second.randoms) {
    internal::CheckPairCall("MeasureTwoPoint", bins, *first.randoms,
                            *second.randoms);
  } else if (first.randoms || second.randoms || rr != nullptr) {
    throw InputError("both catalogues need their randoms");
  }
  if (regions == 0) return;
  internal::CheckRegionCount(regions);
  if (!first.randoms && !ShellsFitTheBox(first.data.space(), bins)) {
    throw InputError(
        "the jackknife needs randoms, or a box with every axis periodic and no "
        "bin beyond half a side");
  }
  const std::int64_t values =
      (std::ssize(bins.edges) - 1) * (bins.mu_bins > 0 ? kMultipoles : 1);
  if (values > kMostValuesWithCovariance) {
    throw InputError(
        fmt::format("a covariance may be of up to {} values, not {}",
                    kMostValuesWithCovariance, values));
  }
  RequireMemory(context, static_cast<double>(values * values * sizeof(double)),
                "the covariance");
}

void CompareWithRandoms(const Catalog& first, const Catalog& second,
                        const TwoPointParameters& parameters,
                        const RunOptions& options, TwoPoint& found) {
  const KdTree& ours = first.randoms.value();
  const KdTree& theirs = second.randoms.value();
  const auto digests = internal::DigestsOfRandoms(ours, theirs, parameters);
  const RandomPairs* stored = parameters.rr;
  if (stored != nullptr)
    internal::RequireFittingCounts(ours.context(), digests, parameters);

  const Term dd = CountTerm(first.data, second.data, parameters, options);
  const Term dr = CountTerm(first.data, theirs, parameters, options);
  std::optional<Term> rd;
  if (first.data.Fingerprint() != second.data.Fingerprint() ||
      ours.Fingerprint() != theirs.Fingerprint())
    rd = CountTerm(ours, second.data, parameters, options);
  Term rr = stored != nullptr ? Term{{ours, theirs, parameters.region_count},
                                     {stored->all, stored->by_region}}
                              : CountTerm(ours, theirs, parameters, options);
  const auto landy_szalay = [&](std::optional<std::int64_t> region) {
    const Eigen::ArrayXd random = rr.Shares(region);
    const Eigen::ArrayXd mixed =
        dr.Shares(region) + (rd ? *rd : dr).Shares(region);
    return Eigen::VectorXd(
        (random == 0)
            .select(NAN, (dd.Shares(region) - mixed + random) / random));
  };
  Together(ours.context(), [&] {
    Estimate(parameters, landy_szalay, found);
    found.dd = dd.pairs.all;
    found.dr = dr.pairs.all;
    found.rd = (rd ? *rd : dr).pairs.all;
  });
  found.rr = {std::move(rr.pairs.all), std::move(rr.pairs.by_region),
              stored != nullptr ? stored->digests : digests};
}

void CompareWithBox(const KdTree& first, const KdTree& second,
                    const TwoPointParameters& parameters,
                    const RunOptions& options, TwoPoint& found) {
  Term dd = CountTerm(first, second, parameters, options);
  Together(first.context(), [&] {
    const Eigen::ArrayXd box = internal::SharesOfBox(first, parameters.pairs);
    Estimate(
        parameters,
        [&](std::optional<std::int64_t> region) {
          return ExcessOver(box, dd.Shares(region, 0.5));
        },
        found);
  });
  found.dd = std::move(dd.pairs.all);
}

}  // namespace

TwoPoint MeasureTwoPoint(const Catalog& first, const Catalog& second,
                         const TwoPointParameters& parameters,
                         const RunOptions& options) {
  CheckMeasurement(first, second, parameters);
  const PairParameters& bins = parameters.pairs;
  TwoPoint found;
  if (first.randoms) {
    CompareWithRandoms(first, second, parameters, options, found);
  } else if (ShellsFitTheBox(first.data.space(), bins)) {
    CompareWithBox(first.data, second.data, parameters, options, found);
  } else {
    found.dd =
        internal::CountInBins(second.data, first.data, {bins}, options).all;
  }
  if (parameters.mean_separation) {
    const Eigen::ArrayXd sums =
        internal::CountInBins(second.data, first.data,
                              {.bins = bins, .weighs_separations = true},
                              options)
            .all.weighted;
    const auto weights = found.dd.weighted.array();
    found.mean_separation = (weights == 0).select(NAN, sums / weights);
  }
  return found;
}

Correlation Correlate(const KdTree& data, const KdTree& randoms,
                      const PairParameters& parameters,
                      const RunOptions& options) {
  internal::CheckPairCall("Correlate", parameters, data, randoms);
  const Catalog catalog{data, randoms};
  TwoPoint found = MeasureTwoPoint(catalog, catalog, {parameters}, options);
  return {std::move(found.dd), std::move(found.dr), std::move(found.rr.all),
          std::move(found.xi)};
}

Correlation Correlate(const Context& context, const Points& data,
                      const Points& randoms, const PairParameters& parameters,
                      const KernelOptions& options) {
  const auto [first, second] = internal::BuildBoth(
      context, data, randoms, options, internal::Weighable::kBoth);
  return Correlate(first, second, parameters, options.run);
}

Eigen::VectorXd CorrelateInBox(const KdTree& queries, const KdTree& references,
                               const PairParameters& parameters,
                               const PairCounts& pairs) {
  RequireSame(queries.context(), "CorrelateInBox",
              fmt::format("counts = {}", pairs.weighted.size()));
  internal::CheckPairCall("CorrelateInBox", parameters, queries, references);
  if (!ShellsFitTheBox(references.space(), parameters) ||
      pairs.weighted.size() != (std::ssize(parameters.edges) - 1) *
                                   internal::SecondBins(parameters)) {
    throw InputError(
        "with no randoms, xi needs every axis periodic, no edge beyond half "
        "the shortest side, and a count for each bin");
  }
  return ExcessOver(internal::SharesOfBox(references, parameters),
                    internal::PairWeights(queries, references).Shares(pairs));
}

}  // namespace copse
