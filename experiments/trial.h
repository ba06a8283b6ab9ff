#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "copse/framework/rows.h"
#include "copse/framework/run_options.h"

namespace copse {

// Says how much two answers may differ. The difference between two rows may
// have a length of `absolute`, plus `relative` times the sum of the row's
// length and the mean length of a row. By default, the answers must be
// identical.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

// One setting of a scaling experiment, as its ranks see it. Copse makes these,
// so do not derive from this class. Its calls are collective.
class Trial {
 public:
  virtual ~Trial() = default;

  virtual const Context& context() const = 0;
  // The options with which the work must run its rules.
  virtual const RunOptions& options() const = 0;
  // The factor by which to multiply the baseline's number of points. It is 1
  // unless the scaling is weak.
  virtual double growth() const = 0;

  // Runs the work several times, and times it. The work should build trees and
  // run rules, and `points` is its number of points on all ranks together.
  // `prepare` runs before each repeat, and is not timed.
  virtual void Time(std::int64_t points, const std::function<void()>& work,
                    const std::function<void()>& prepare) = 0;
  void Time(std::int64_t points, const std::function<void()>& work) {
    Time(points, work, {});
  }

  // Records this rank's rows of a result. All settings with the same growth
  // must agree on that result.
  template <internal::RowArray Dense>
  void Check(const std::string& name, const Dense& rows,
             Tolerance tolerance = {}) {
    CheckWords(name, rows.data(), rows.rows(), rows.cols(),
               std::integral<typename Dense::Scalar> ? Tolerance() : tolerance);
  }

  // For Copse's own use. With a tolerance, the words are doubles.
  virtual void CheckWords(const std::string& name, const void* words,
                          std::int64_t rows, std::int64_t columns,
                          Tolerance tolerance) = 0;
};

// An experiment makes or reads its points, calls `Time` once, and may then call
// `Check`.
using Experiment = std::function<void(Trial&)>;

}  // namespace copse
