// For each galaxy, the radius of the narrowest cylinder that holds five others.
// The cylinder is long, because distances along the line of sight are
// uncertain. Shows a metric of one's own, which is in cylinder.h.

#include "cylinder.h"

#include <cstdio>

#include "copse/io/generate.h"

int main() try {
  const copse::Context context;
  const copse::KdTree galaxies = copse::BuildTree(
      context, copse::Generate(context, copse::Sample::Parse("clustered:3000")),
      {copse::Space::Periodic({1})});
  const copse::Neighbors nearest = copse::Run(
      copse::WithMetric(NearestFew{5}, Cylinder{0.2}), galaxies, galaxies);
  const double sum = copse::AllReduce(context, nearest.distances.col(4).sum());
  if (context.rank() == 0)
    std::printf("Mean radius: %.12g\n",
                sum / static_cast<double>(galaxies.size()));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
