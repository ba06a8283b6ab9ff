#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>
#include "copse/base/error.h"

namespace copse::cli {

using Words = std::vector<std::string>;

// Several faults in one input, to be printed one a line.
struct InputErrors : InputError {
  explicit InputErrors(Words all)
      : InputError(all.at(0)), messages(std::move(all)) {}

  Words messages;
};

// A number, or else the name of a rule that finds one.
using NumberOrName = std::variant<double, std::string>;

// One option of a command, and the variable that takes its value.
struct Option {
  // A flag, a number, a text, or texts from repeating the option.
  using Target =
      std::variant<bool*, std::optional<std::int64_t>*, std::optional<double>*,
                   std::optional<std::string>*, std::optional<NumberOrName>*,
                   Words*>;

  bool is_set() const;

  // Throws InputError if the text does not suit the target.
  void Set(const std::string& text) const;

  std::string name;   // Without its dashes.
  std::string value;  // As the help shows it.
  std::string help;
  Target target;
  std::string fallback{};  // Its value if it is not given.
  // Its value on a generated sample. With an input file it is required.
  std::string for_sample{};
  bool is_rare = false;       // The short help only names it.
  std::string alternative{};  // With that option, this one is not required.
};

inline Option Rare(Option option) {
  option.is_rare = true;
  return option;
}

// Throws InputError unless the option's value is one of `choices`, in any
// letter case. Returns its place among them.
int ChoiceOf(const std::string& option, const std::string& value,
             const Words& choices);

// Throws InputError unless the value, if there is one, lies in the range.
void RequireWithin(const std::string& option, std::optional<double> value,
                   double least, double most);

}  // namespace copse::cli
