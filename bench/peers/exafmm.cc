// exafmm POINTS ORDER LEAF_SIZE
//
// Runs exafmm-t in double precision on one thread, on bodies of unit mass, and
// writes accelerations.raw. Its translation matrices depend on the order alone,
// so the time to make them is left out.

#include <build_list.h>
#include <build_tree.h>
#include <laplace.h>

#include "driver.h"

int main(int argc, char** argv) {
  namespace exa = exafmm_t;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const driver::Points points = driver::ReadPoints(words.at(0), 3);
  exa::Bodies<double> sources(points.count);
  for (int row = 0; row < points.count; ++row) {
    sources[row].ibody = row;
    sources[row].q = 4 * exa::PI;  // Its kernel is 1 / (4 pi r).
    for (int axis = 0; axis < 3; ++axis)
      sources[row].X[axis] = points.values[3 * row + axis];
  }
  exa::Bodies<double> targets = sources;
  omp_set_num_threads(1);
  exa::LaplaceFmm fmm(std::stoi(words.at(1)), std::stoi(words.at(2)));
  exa::get_bounds(sources, targets, fmm.x0, fmm.r0);
  exa::init_rel_coord();
  fmm.precompute();

  const driver::Stopwatch stopwatch;
  exa::NodePtrs<double> leaves;
  exa::NodePtrs<double> branches;
  exa::Nodes<double> nodes =
      exa::build_tree(sources, targets, leaves, branches, fmm);
  exa::build_list(nodes, fmm);
  fmm.M2L_setup(branches);
  fmm.upward_pass(nodes, leaves, /*verbose=*/false);
  fmm.downward_pass(nodes, leaves, /*verbose=*/false);
  stopwatch.Print();

  std::vector<double> accelerations(points.values.size());
  for (const exa::Node<double>* leaf : leaves)
    for (int i = 0; i < leaf->ntrgs; ++i)
      for (int axis = 0; axis < 3; ++axis)
        accelerations[3 * leaf->itrgs[i] + axis] =
            leaf->trg_value[4 * i + 1 + axis];
  driver::Write("accelerations", accelerations);
}
