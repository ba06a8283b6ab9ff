// What the drivers of the hand-built peers share. Each takes a .npy file of
// doubles in row order, prints its seconds last, and writes its results where
// it is started, as bare arrays of doubles.

#ifndef COPSE_BENCH_PEERS_DRIVER_H_
#define COPSE_BENCH_PEERS_DRIVER_H_

#include <chrono>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

namespace driver {

struct Points {
  int count = 0;
  int dimensions = 0;
  std::vector<double> values;
};

// Every driver takes 3 dimensions, and some take 2 as well.
inline Points ReadPoints(const std::string& path, int least_dimensions) {
  std::ifstream file(path, std::ios::binary);
  std::string header;
  std::getline(file.ignore(10), header);
  Points points;
  std::sscanf(header.c_str(),
              "{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d)",
              &points.count, &points.dimensions);
  if (points.dimensions < least_dimensions || points.dimensions > 3)
    throw std::runtime_error(path + " has no points that this peer takes");
  points.values.resize(std::size_t{1} * points.count * points.dimensions);
  if (!file.read(reinterpret_cast<char*>(points.values.data()),
                 points.values.size() * sizeof(double)))
    throw std::runtime_error(path + " is cut short");
  return points;
}

template <class Number>
void Write(const std::string& name, const Number* values, std::size_t count) {
  const std::vector<double> doubles(values, values + count);
  std::ofstream(name + ".raw", std::ios::binary)
      .write(reinterpret_cast<const char*>(doubles.data()),
             count * sizeof(double));
}

inline void Write(const std::string& name, const std::vector<double>& values) {
  Write(name, values.data(), values.size());
}

class Stopwatch {
 public:
  void Print() const {
    const std::chrono::duration<double> seconds = Clock::now() - start_;
    std::cout << seconds.count() << std::endl;
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

}  // namespace driver

#endif  // COPSE_BENCH_PEERS_DRIVER_H_
