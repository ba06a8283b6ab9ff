#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "copse/framework/rows.h"
#include "copse/framework/run_options.h"

namespace copse {

// How far two answers may differ: a row by `absolute`, plus `relative` times
// its length and that of a typical row. By default, not by a bit.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

// One setting of a scaling experiment, as its ranks see it. Copse makes it: it
// is not for deriving from. Calls are collective.
class Trial {
 public:
  virtual ~Trial() = default;

  virtual const Context& context() const = 0;
  // The work must run its rules with these.
  virtual const RunOptions& options() const = 0;
  // How many times the baseline's points to use: 1 unless scaling is weak.
  virtual double growth() const = 0;

  // Runs the work several times, which builds trees and runs rules on so many
  // points in all. `prepare` runs before each time, and is not timed.
  virtual void Time(std::int64_t points, const std::function<void()>& work,
                    const std::function<void()>& prepare) = 0;
  void Time(std::int64_t points, const std::function<void()>& work) {
    Time(points, work, {});
  }

  // This rank's rows of a result, which settings of equal growth must agree on.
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

// Makes or reads its points, calls `Time` once, and then may call `Check`.
using Experiment = std::function<void(Trial&)>;

}  // namespace copse
