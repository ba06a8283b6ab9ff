// A user's program: a kernel, a rule and a formula, on a line of 100 points.

#include <iostream>

#include "copse/formulas/over.h"
#include "copse/framework/run.h"
#include "copse/io/read_points.h"
#include "copse/kernels/knn.h"

struct CountNear {
  using Result = std::int64_t;
  static constexpr int kDimensions = 1;

  copse::Radius radius;

  auto Score(const auto& query, const auto& reference) const {
    return copse::PruneIf(MinDistance(query, reference) > radius);
  }
  void BaseCase(const auto& pair, auto& count) const {
    count += copse::CountIf(pair.distance <= radius);
  }
};

int main() {
  const copse::Context context;
  const auto points = copse::ReadPoints(context, {{"line.txt"}}).points;
  const auto tree = copse::BuildTree(context, points);
  const double nearest =
      AllReduce(context, copse::Knn(tree, tree, {.k = 1}).distances.sum());
  const auto near = AllReduce(
      context, copse::Run(CountNear{copse::Radius(1)}, tree, tree).sum());
  const double steps = copse::Over(tree, tree).TotalSum([](const auto& pair) {
    return copse::Max(2 - pair.distance, 0);
  });
  if (context.rank() == 0)
    std::cout << context.size() << ' ' << nearest << ' ' << near << ' ' << steps
              << '\n';
}
