// small_calls POINTS QUERIES JOB COUNT: searches a tree that is built already,
// with COUNT queries a call, and prints the seconds of one call. It writes the
// answers where it is started.

#include <fmt/format.h>

#include <chrono>
#include <fstream>
#include <functional>
#include <map>

#include "copse/formulas/over.h"
#include "copse/io/read_points.h"
#include "copse/kernels/knn.h"
#include "copse/kernels/range.h"

int main(int argc, char** argv) try {
  using copse::KdTree;
  using Answer = copse::Matrix<double>;
  if (argc != 5) throw copse::InputError("see the top of bench/small_calls.cc");
  const copse::Context context({.threads = 2});
  const Answer points = copse::ReadPoints(context, {{argv[1]}}).points;
  const Answer queries = copse::ReadPoints(context, {{argv[2]}}).points;
  KdTree tree = copse::BuildTree(context, points);
  tree.SetColumn(copse::kWeight, points.col(0));

  static constexpr double kRadius = 0.015;
  const auto near = [](const auto& pair) { return pair.distance <= kRadius; };
  const auto weight = [](const auto& pair) {
    return pair.reference[copse::kWeight];
  };
  const copse::PairSet kept = copse::Over(tree, tree).Where(near);
  const std::map<std::string, std::function<Answer(const KdTree&)>> jobs = {
      {"knn",
       [&](const KdTree& some) {
         return copse::Knn(some, tree, {.k = 10}).distances;
       }},
      {"range",
       [&](const KdTree& some) -> Answer {
         return copse::RangeCounts(some, tree, {kRadius}).cast<double>();
       }},
      {"sum", [&](const KdTree& some) -> Answer {
         return kept.For(some).Sum(weight);
       }}};
  const auto& job = jobs.at(argv[3]);
  const std::int64_t count = std::stoi(argv[4]);

  const std::int64_t calls = queries.rows() / count;
  std::vector<Answer> answers;
  answers.reserve(calls);
  job(copse::BuildQueries(tree, points.topRows(count)));
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t call = 0; call < calls; ++call)
    answers.push_back(job(
        copse::BuildQueries(tree, queries.middleRows(call * count, count))));
  const std::chrono::duration<double> taken =
      std::chrono::steady_clock::now() - start;

  std::ofstream file("answer.raw");
  for (const Answer& answer : answers) {
    file.write(reinterpret_cast<const char*>(answer.data()),
               static_cast<std::streamsize>(answer.size() * sizeof(double)));
  }
  fmt::print("{}\n", taken.count() / static_cast<double>(calls));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
