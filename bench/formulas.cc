// formulas JOB WAY INPUT: one job on two threads, done in one way.
// Prints the seconds without the building of the tree, and writes answer.npy.
//
// WAY is `rule` for a rule that was written by hand, `lambda` for a formula as
// a lambda, `graph` for one that is built at run time, and `interpreted` for
// the same without machine code. For the Gaussian sum, `rule` is the formula
// unpruned.

#include <fmt/format.h>

#include <functional>
#include <map>
#include <string>

#include "copse/base/internal/clock.h"
#include "copse/bench/hand_written_rules.h"
#include "copse/formulas/over.h"
#include "copse/io/internal/npy_writer.h"
#include "copse/io/read_points.h"
#include "copse/kernels/knn.h"
#include "copse/kernels/pairs.h"

namespace copse::bench {
namespace {

class Job {
 public:
  Job(const Matrix<double>& points, std::string way)
      : points_(points),
        way_(std::move(way)),
        tree_(BuildTree(context_, points)) {}

  void Nearest() {
    Time(
        [&] {
          return Run(NearestByHand{{}, 10}, tree_, tree_).distances;
        },
        [](const auto& p) { return p.distance.value(); },
        [](const PairSet& pairs, const auto& key) {
          return pairs.Smallest(10, key).distances;
        });
  }

  void Range() {
    Time(
        [&] {
          return Run(CountByHand{{}, Radius(5)}, tree_, tree_);
        },
        [](const auto& p) { return p.distance <= 5; },
        [](const PairSet& pairs, const auto& near) {
          return pairs.Where(near).Count();
        });
  }

  void Pairs() {
    Time(
        [&] {
          return Run(PairsByHand{{}, DistanceBins(Edges())}, tree_, tree_)
              .counts;
        },
        [](const auto& p) { return p.distance.value(); },
        [](const PairSet& pairs, const auto& value) {
          return pairs.Histogram(Axis(value, Edges())).counts;
        });
  }

  void WeightedPairs() {
    tree_.SetColumn(kWeight, 1 + points_.col(0).array().sin() / 2);
    Time([&] { return CountPairs(tree_, tree_, {Edges()}).weighted; },
         [](const auto& p) { return p.query[kWeight] * p.reference[kWeight]; },
         [](const PairSet& pairs, const auto& weight) {
           return pairs.Histogram(Axis(pairs.pair().distance, Edges()), weight)
               .weighted;
         });
  }

  void Friends() {
    Time(
        [&] {
          return Run(FriendsByHand{{}, Radius(0.78)}, tree_, tree_);
        },
        [](const auto& p) { return p.distance <= 0.78; },
        [](const PairSet& pairs, const auto& near) {
          return pairs.Where(near).Link();
        });
  }

  void Cylinders() {
    Time(
        [&] {
          return Run(CylinderByHand{{}, 2, 20}, tree_, tree_);
        },
        [](const auto& p) {
          return p.offset(0) * p.offset(0) + p.offset(1) * p.offset(1) <= 4 &&
                 Abs(p.offset(2)) <= 20;
        },
        [](const PairSet& pairs, const auto& inside) {
          return pairs.Where(inside).Count();
        });
  }

  void Unlike() {
    tree_.SetOwnedValues(
        kLabel, tree_.owned_ids().unaryExpr([](auto id) { return id % 3; }));
    Time(
        [&] {
          return Run(UnlikeByHand{{{}, 1}}, tree_, tree_).distances;
        },
        [](const auto& p) { return p.query[kLabel] != p.reference[kLabel]; },
        [](const PairSet& pairs, const auto& unlike) {
          return pairs.Where(unlike)
              .Smallest(1, pairs.pair().distance)
              .distances;
        });
  }

  void Density() {
    tree_.SetColumn(kLength, Knn(tree_, tree_, {32}).distances.col(31));
    Time([&] { return Run(DensityByHand(), tree_, tree_); },
         [](const auto& p) { return SplineDensity(p); },
         [](const PairSet& pairs, const auto& value) {
           return pairs.Sum(value);
         });
  }

  // Unpruned, each query costs the same. So a hundredth of them are run, and
  // the time is that for all, as predicted from those.
  void Gaussian() {
    constexpr int kShare = 100;
    constexpr double kWidth = 0.005;
    const auto gaussian = [](const auto& p) {
      return Exp(-p.distance.squared() / (2 * kWidth * kWidth));
    };
    const KdTree few =
        BuildTree(context_, points_.topRows(points_.rows() / kShare));
    Time([&] { return Over(few, tree_, {.prune = false}).Sum(gaussian); },
         gaussian,
         [&](const PairSet& /*pairs*/, const auto& value) {
           return Over(tree_, tree_, {.self_pairs = true})
               .Sum(value, {.tolerance = 1e-3});
         });
    if (way_ == "rule") seconds_ *= kShare;
  }

  void Report() {
    fmt::print("{}\n", seconds_);
    WriteNpy(context_, internal::Array("answer", std::move(answer_)),
             "answer.npy");
  }

 private:
  static std::vector<double> Edges() {
    const Eigen::ArrayXd edges =
        Eigen::ArrayXd::LinSpaced(15, std::log(0.167536), std::log(23.8755))
            .exp();
    return {edges.begin(), edges.end()};
  }

  void Time(auto by_hand, auto formula, auto reduce) {
    const PairSet pairs =
        Over(tree_, tree_, {.machine_code = way_ != "interpreted"});
    const auto time = [&](auto step) {
      const double start = internal::Now();
      const auto answer = step();
      seconds_ = internal::Now() - start;
      answer_ = answer.template cast<double>();
    };
    if (way_ == "rule") return time(by_hand);
    if (way_ == "lambda") return time([&] { return reduce(pairs, formula); });
    time([&] { return reduce(pairs, formula(pairs.pair())); });
  }

  const Context context_{{.threads = 2}};
  const Matrix<double>& points_;
  std::string way_;
  KdTree tree_;
  double seconds_ = 0;
  Matrix<double> answer_;
};

}  // namespace
}  // namespace copse::bench

int main(int argc, char** argv) try {
  using copse::bench::Job;
  const std::map<std::string, void (Job::*)()> jobs = {
      {"knn", &Job::Nearest},      {"range", &Job::Range},
      {"pairs", &Job::Pairs},      {"weighted", &Job::WeightedPairs},
      {"fof", &Job::Friends},      {"cylinders", &Job::Cylinders},
      {"unlike", &Job::Unlike},    {"sph", &Job::Density},
      {"gaussian", &Job::Gaussian}};
  if (argc != 4 || !jobs.contains(argv[1]))
    throw copse::InputError("usage: formulas JOB WAY INPUT");
  const copse::Matrix<double> points =
      copse::ReadPoints(copse::Context(), {{argv[3]}}).points;
  Job job(points, argv[2]);
  std::invoke(jobs.at(argv[1]), job);
  job.Report();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
