// quitefastmst POINTS MIN_SAMPLES
//
// Runs quitefastmst 0.9.2 in double precision with its defaults, and writes
// lengths.raw. Link it with the .cpp files in that package's src/.

#include <c_fastmst.h>

#include <memory>

#include "driver.h"

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  driver::Points points = driver::ReadPoints(words.at(0), 2);
  const Py_ssize_t count = points.count;
  // Its M does not count the point itself.
  const Py_ssize_t others = std::stoi(words.at(1)) - 1;

  const driver::Stopwatch stopwatch;
  const auto lengths = std::make_unique_for_overwrite<double[]>(count - 1);
  const auto ends = std::make_unique_for_overwrite<Py_ssize_t[]>(2 * count);
  std::unique_ptr<double[]> distances;
  std::unique_ptr<Py_ssize_t[]> neighbours;
  if (others > 0) {
    distances.reset(new double[count * others]);
    neighbours.reset(new Py_ssize_t[count * others]);
  }
  Cmst_euclid_kdtree(points.values.data(), count, points.dimensions, others,
                     lengths.get(), ends.get(), distances.get(),
                     neighbours.get());
  stopwatch.Print();
  driver::Write("lengths", lengths.get(), count - 1);
}
