// fgt POINTS BANDWIDTH EPS
//
// Runs the Flatiron Institute's point fast Gauss transform, and writes
// log_density.raw.
//
// In its commit cd741ca, the threads of pfgt_compute_modified_list1 race, and
// some points lose neighbours. Make that loop over the boxes serial.

#include <cmath>
#include <numbers>

#include "driver.h"

extern "C" void pfgt_(const int& transforms, const int& dimensions,
                      const double& delta, const double& eps,
                      const int& periodic, double& side, double* centre,
                      const int& count, const double* sources,
                      const int& has_charges, const double* charges,
                      const int& has_dipoles, const double* normals,
                      const double* dipoles, const int& wanted, double* sums,
                      double* gradients, double* hessians,
                      const int& target_count, const double* targets,
                      const int& wanted_at_targets, double* target_sums,
                      double* target_gradients, double* target_hessians);

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const driver::Points points = driver::ReadPoints(words.at(0), 2);
  // Its kernel is exp(-r^2 / delta).
  const double delta = 2 * std::pow(std::stod(words.at(1)), 2);
  const double volume =
      std::pow(std::numbers::pi * delta, points.dimensions / 2.0);
  const std::vector<double> charges(points.count, 1 / volume / points.count);
  std::vector<double> density(points.count);
  double side = 0;
  double centre[3] = {};
  double unused[6] = {};

  const driver::Stopwatch stopwatch;
  pfgt_(1, points.dimensions, delta, std::stod(words.at(2)), 0, side, centre,
        points.count, points.values.data(), 1, charges.data(), 0, unused,
        unused, 1, density.data(), unused, unused, 0, unused, 0, unused, unused,
        unused);
  stopwatch.Print();
  for (double& value : density) value = std::log(value);
  driver::Write("log_density", density);
}
