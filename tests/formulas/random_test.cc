// Random formulas against brute force. Each test runs 1,000 of them.

#include <algorithm>
#include <cmath>

#include "copse/tests/formulas/random_formula.h"
#include "copse/tests/support/oracle.h"

namespace copse::test {
namespace {

using Counts = Eigen::VectorX<std::int64_t>;

// The pairs of a case that meet a random condition.
struct Trial {
  void ForEachPair(
      const std::function<void(std::int64_t, std::int64_t)>& visit) const {
    of.ForEachPair([&](auto q, auto r) {
      if (test.plain(q, r)) visit(q, r);
    });
  }

  const FormulaCase& of;
  RandomFormulas& draw;
  RandomCondition test;
  PairSet pairs;
};

// Every fourth has no condition, unless the test `needs_condition`.
void ForEachTrial(bool needs_condition,
                  const std::function<void(Trial&)>& check) {
  PairStatistics figures;
  for (int seed = FirstSeed(50); seed < FirstSeed(50) + 50; ++seed) {
    FormulaCase of(seed, 100);
    of.options.statistics = &figures;
    for (int round = 0; round < 20; ++round) {
      RandomFormulas draw(of, 20 * seed + round);
      RandomCondition test = draw.Test(round % 3 + seed % 2);
      if (round % 4 == 3 && !needs_condition)
        test = {true, [](auto, auto) { return true; }, "true"};
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", round " << round
                                      << ", where " << test.text);
      Trial trial{of, draw, test, of.Pairs().Where(test.formula)};
      check(trial);
      if (AllReduce(of.context(), CountIf(testing::Test::HasFailure())) > 0)
        return;
    }
  }
  // Otherwise the bounds would go untried.
  EXPECT_GT(figures.pruned_pairs, figures.computed_pairs / 10);
}

// Sums agree to rounding, or within the tolerance. Where the order of the
// additions decides whether one overflows, anything does.
struct TrueSum {
  void Add(double term) {
    sum += term;
    mass += std::abs(term);
    if (std::isfinite(term)) finite_mass += std::abs(term);
  }

  void Expect(double found, double tolerance = 0) const {
    if (finite_mass > 1e305) return;
    if (std::isfinite(sum)) {
      EXPECT_NEAR(found, static_cast<double>(sum),
                  (tolerance + 1e-12) * static_cast<double>(mass) + 1e-300);
    } else {
      EXPECT_THAT(found,
                  testing::NanSensitiveDoubleEq(static_cast<double>(sum)));
    }
  }

  long double sum = 0;
  long double mass = 0;
  long double finite_mass = 0;
};

TEST(RandomFormulas, Count) {
  ForEachTrial(true, [](Trial& trial) {
    Counts expected = Counts::Zero(trial.of.queries.rows());
    trial.ForEachPair([&](auto q, auto) { ++expected[q]; });
    EXPECT_EQ(WholeFlat(trial.of.context(), trial.pairs.Count()),
              Flat(expected));
  });
}

TEST(RandomFormulas, List) {
  ForEachTrial(true, [](Trial& trial) {
    const RandomNumber value = trial.draw.Number(2);
    std::vector<std::int64_t> ids;
    std::vector<double> values;
    trial.ForEachPair([&](auto q, auto r) {
      ids.push_back(r);
      values.push_back(value.plain(q, r));
    });
    const auto lists = trial.pairs.List(value.formula);
    EXPECT_EQ(WholeFlat(trial.of.context(), lists.indices), ids);
    const auto is_same = [](double a, double b) {
      return std::isnan(a) ? std::isnan(b)
                           : a == b && std::signbit(a) == std::signbit(b);
    };
    EXPECT_TRUE(std::ranges::equal(WholeFlat(trial.of.context(), lists.values),
                                   values, is_same))
        << value.text;
  });
}

TEST(RandomFormulas, Link) {
  ForEachTrial(true, [](Trial& trial) {
    if (!trial.of.one_set) return;
    // Most conditions alone would join all points.
    const double reach =
        trial.of.distances.maxCoeff() / (1 + trial.draw.Below(8));
    const auto is_linked = [&](std::int64_t a, std::int64_t b) {
      return trial.of.distances(a, b) < reach &&
             (trial.test.plain(a, b) || trial.test.plain(b, a));
    };
    const auto near =
        trial.pairs.Where([&](const auto& p) { return p.distance < reach; });
    EXPECT_EQ(WholeFlat(trial.of.context(), near.Link()),
              LowestLinked(trial.of.queries.rows(), is_linked));
  });
}

TEST(RandomFormulas, SmallestAndLargest) {
  ForEachTrial(false, [](Trial& trial) {
    const RandomNumber key = trial.draw.Number(trial.draw.Below(4));
    const int k = 1 + trial.draw.Below(4);
    const double sign = trial.draw.Below(3) == 0 ? -1 : 1;
    std::vector<std::vector<std::pair<double, std::int64_t>>> offers(
        trial.of.queries.rows());
    trial.ForEachPair([&](auto q, auto r) {
      if (const double value = key.plain(q, r); !std::isnan(value))
        offers[q].emplace_back(sign * value, r);
    });
    std::vector<std::int64_t> ids;
    std::vector<double> keys;
    for (auto& best : offers) {
      std::ranges::sort(best);
      best.resize(k, {kInfinity, -1});
      for (const auto& [value, id] : best) {
        ids.push_back(id);
        keys.push_back(sign * value);
      }
    }
    const Neighbors found = sign > 0 ? trial.pairs.Smallest(k, key.formula)
                                     : trial.pairs.Largest(k, key.formula);
    EXPECT_EQ(WholeFlat(trial.of.context(), found.indices), ids) << key.text;
    EXPECT_EQ(WholeFlat(trial.of.context(), found.distances), keys) << key.text;
  });
}

TEST(RandomFormulas, Sum) {
  ForEachTrial(false, [](Trial& trial) {
    const double tolerance =
        std::array{0.0, 0.0, 1e-3, 0.3}[trial.draw.Below(4)];
    std::vector<RandomNumber> values;
    std::vector<Formula> formulas;
    for (int i = trial.draw.Below(3); i >= 0; --i) {
      values.push_back(trial.draw.Number(trial.draw.Below(4)));
      formulas.push_back(values.back().formula);
    }
    const Matrix<double> found =
        AllGather(trial.of.context(),
                  trial.pairs.Sum(formulas, {.tolerance = tolerance}));
    for (int i = 0; i < found.cols(); ++i) {
      SCOPED_TRACE(testing::Message()
                   << "within " << tolerance << " of " << values[i].text);
      std::vector<TrueSum> sums(found.rows());
      trial.ForEachPair(
          [&](auto q, auto r) { sums[q].Add(values[i].plain(q, r)); });
      for (int q = 0; q < found.rows() && !testing::Test::HasFailure(); ++q)
        sums[q].Expect(found(q, i), tolerance);
    }
  });
}

TEST(RandomFormulas, Histogram) {
  ForEachTrial(false, [](Trial& trial) {
    std::vector<RandomNumber> values;
    std::vector<Axis<Formula>> axes;
    std::string text;
    for (int i = trial.draw.Below(3); i >= 0; --i) {
      const RandomNumber& value =
          values.emplace_back(trial.draw.Number(trial.draw.Below(3)));
      std::vector<double> edges(4);
      for (double& edge : edges)
        edge = Max(trial.draw.SomeValue(value), -kInfinity);
      std::ranges::sort(edges);
      axes.emplace_back(value.formula, edges);
      text += "by " + value.text + "; ";
    }
    const RandomNumber weight = trial.draw.Number(trial.draw.Below(3));
    const bool is_weighted = trial.draw.Below(2) == 0;
    SCOPED_TRACE(text + (is_weighted ? "weighing " + weight.text : ""));
    const BinTotals found = is_weighted
                                ? trial.pairs.Histogram(axes, weight.formula)
                                : trial.pairs.Histogram(axes);

    std::vector<std::int64_t> counts(found.counts.size());
    std::vector<TrueSum> sums(counts.size());
    trial.ForEachPair([&](auto q, auto r) {
      if (trial.of.one_set && q > r) return;
      std::int64_t bin = 0;
      for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        const double value = values[axis].plain(q, r);
        const auto reached = std::ranges::count_if(
            axes[axis].edges, [&](double edge) { return edge <= value; });
        if (reached == 0 || reached == 4) return;
        bin = 3 * bin + reached - 1;
      }
      ++counts[bin];
      sums[bin].Add(is_weighted ? weight.plain(q, r) : 1);
    });
    EXPECT_EQ(Flat(found.counts), counts);
    for (std::size_t bin = 0; bin < sums.size(); ++bin)
      sums[bin].Expect(found.weighted.data()[bin]);
  });
}

}  // namespace
}  // namespace copse::test
