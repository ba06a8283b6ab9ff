#include "copse/cli/progress.h"

#include <fmt/format.h>

#include <cstdio>

#include "copse/base/internal/clock.h"
#include "copse/cli/supervisor.h"

namespace copse::cli {
namespace {

constexpr double kSecondsBeforeBar = 0.5;
constexpr double kSecondsBeforeLines = 2;
constexpr int kLinesPerPass = 20;
constexpr int kBarWidth = 40;

}  // namespace

ProgressDisplay::ProgressDisplay(std::string label)
    : label_(std::move(label)),
      on_terminal_(ErrorsGoToTerminal()),
      pass_start_(internal::Now()) {}

ProgressDisplay::~ProgressDisplay() {
  if (has_bar_) std::fputs("\r\x1b[K", stderr);
}

void ProgressDisplay::Show(double share) {
  const double seconds = internal::Now() - pass_start_;
  const std::string name =
      pass_ == 1 ? label_ : fmt::format("{}, pass {}", label_, pass_);
  const auto steps = static_cast<int>(share * kLinesPerPass);
  if (on_terminal_ && (has_bar_ || seconds > kSecondsBeforeBar)) {
    has_bar_ = true;
    fmt::print(stderr, "\r{} [{:<{}}] {:3.0f}%\x1b[K", name,
               std::string(static_cast<int>(share * kBarWidth), '#'), kBarWidth,
               100 * share);
  } else if (!on_terminal_ && seconds > kSecondsBeforeLines &&
             steps > steps_shown_) {
    steps_shown_ = steps;
    fmt::print(stderr, "{}: {}% after {:.0f} s\n", name,
               steps * 100 / kLinesPerPass, seconds);
  }
  if (share < 1) return;
  ++pass_;
  steps_shown_ = 0;
  pass_start_ = internal::Now();
}

}  // namespace copse::cli
