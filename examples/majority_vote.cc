// Labels each point by a vote of the others near it, and says how often the
// vote is right. Shows a kind of result of one's own, which is in
// majority_vote.h.

#include "majority_vote.h"

#include <cstdio>

#include "copse/io/generate.h"

int main() try {
  const copse::Context context;
  const copse::Matrix<double> points =
      copse::Generate(context, copse::Sample::Parse("uniform:3000"));
  // Five slabs along the first axis.
  const Eigen::VectorX<std::int64_t> labels =
      (5 * points.col(0)).cast<std::int64_t>();

  copse::KdTree tree = copse::BuildTree(context, points);
  tree.SetColumn(kLabel, labels);
  const Eigen::VectorX<std::int64_t> voted =
      copse::Run(VoteWithin{copse::Radius(0.1)}, tree, tree);

  const std::int64_t right =
      copse::AllReduce(context, (voted.array() == labels.array()).count());
  if (context.rank() == 0) std::printf("Votes that are right: %td\n", right);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
