// Uses the public names that Copse 0.2 added, and checks the answers.
//
//   library               the calls that take a context
//   library experiments   those that start ranks themselves

#include <cstdio>
#include <string>

#include "library/comm.h"
#include "library/correlations.h"
#include "library/experiments.h"
#include "library/formulas.h"
#include "library/kernels.h"
#include "library/rules.h"
#include "library/trees.h"

int main(int argc, char** argv) {
  if (argc > 1 && std::string(argv[1]) == "experiments") {
    UseResume();
    UseChecker();
    std::puts("All agree.");
    return 0;
  }
  const copse::Context context({.threads = 2, .timeout_seconds = 120});
  UseCollectives(context);
  UseRows(context);
  UseLanes();
  UseSky(context);
  const Scene scene(context);
  UseTrees(scene);
  UseSpaces(scene);
  UseMoved(scene);
  UseSavedTree(scene);
  UseReductions(scene);
  UseOperations(scene);
  UseOverOptions(scene);
  UseFormulasBuiltAtRunTime(scene);
  UseMetrics(scene);
  UsePreparedRuns(scene);
  UseOwnResult(scene);
  UseBest(scene);
  UseHistograms(scene);
  UseOptionalParts(scene);
  UseTwoSets(scene);
  UseDensities(scene);
  UseGravity(scene);
  UseClusters(scene);
  UseScans(scene);
  UseLineOfSight(scene);
  UseTwoPoint(scene);
  UseTriples(scene);
  copse::Barrier(context);
  if (context.rank() == 0) std::puts("All agree.");
}
