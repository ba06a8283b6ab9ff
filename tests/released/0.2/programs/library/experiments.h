#pragma once

#include <fstream>

#include "copse/experiments/scaling.h"
#include "copse/framework/check.h"
#include "rules.h"
#include "trees.h"

inline void CountInTrial(copse::Trial& trial) {
  const Scene scene(trial.context());
  Ids counts;
  trial.Time(kSize, [&] {
    const copse::KdTree tree = copse::BuildTree(scene.context, scene.points);
    counts = copse::RangeCounts(tree, tree, {.radius = 0.2}, trial.options());
  });
  trial.Check("counts", counts);
}

inline std::vector<std::string> LinesOf(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

// A row holds its timings, so it stays the same only if it is not run again.
inline void UseResume() {
  copse::ScalingPlan plan = {.output = "resumed",
                             .repeats = 1,
                             .warm_ups = 0,
                             .resume = true,
                             .conditions = {{"radius", "0.2"}}};
  copse::Scale(plan, CountInTrial);
  const std::vector<std::string> before = LinesOf("resumed/scaling.csv");
  plan.threads = {1, 2};
  copse::Scale(plan, CountInTrial);
  const std::vector<std::string> after = LinesOf("resumed/scaling.csv");
  EXPECT(before.size() == 2 && after.size() == 3 && after[1] == before[1]);
  plan.conditions["radius"] = "0.3";
  EXPECT_REFUSED(copse::Scale(plan, CountInTrial));
}

inline void UseChecker() {
  std::vector<std::string> parts;
  EXPECT(copse::CheckRule(TraitSum(), {.cases = 6,
                                       .sphere = false,
                                       .far_from_origin = false,
                                       .parts = &parts,
                                       .vector_width = 2})
             .empty());
  EXPECT(std::ranges::count(parts, "Summarize") == 1);
  EXPECT(std::ranges::count(parts, "Finish") == 0);
}
