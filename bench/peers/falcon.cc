// falcon POINTS SOFTENING THETA LEAF_SIZE
//
// Runs falcON in single precision on bodies of unit mass, and writes
// accelerations.raw. It has one thread. Its kernel P0 is Plummer's.

#include <body.h>
#include <forces.h>

#include "driver.h"

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const driver::Points points = driver::ReadPoints(words.at(0), 3);
  const unsigned counts[falcON::bodytype::NUM] = {
      0, 0, static_cast<unsigned>(points.count)};
  falcON::bodies bodies(counts);
  const double* next = points.values.data();
  for (falcON::body body = bodies.begin_all_bodies(); body; ++body) {
    for (int axis = 0; axis < 3; ++axis) body.pos()[axis] = *next++;
    body.mass() = 1;
    body.flag_as_active();
  }

  const driver::Stopwatch stopwatch;
  falcON::forces forces(&bodies, std::stod(words.at(1)), std::stod(words.at(2)),
                        falcON::p0);
  forces.grow(std::stoi(words.at(3)));
  forces.approximate_gravity(/*all=*/true);
  stopwatch.Print();

  std::vector<double> accelerations;
  for (falcON::body body = bodies.begin_all_bodies(); body; ++body)
    for (int axis = 0; axis < 3; ++axis)
      accelerations.push_back(body.acc()[axis]);
  driver::Write("accelerations", accelerations);
}
