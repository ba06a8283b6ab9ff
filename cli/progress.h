#pragma once

#include <string>

namespace copse::cli {

// Shows a long run's progress on the standard error: a bar on a terminal, and
// else a line every 5%. A short run shows nothing.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(std::string label);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  // A share of 1 ends a pass, and another may follow.
  void Show(double share);

 private:
  std::string label_;
  bool on_terminal_;
  double pass_start_;
  int pass_ = 1;
  int steps_shown_ = 0;
  bool has_bar_ = false;
};

}  // namespace copse::cli
