#include "copse/cli/option.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "copse/base/error.h"
#include "copse/io/internal/words.h"

namespace copse::cli {
namespace {

using internal::Quoted;

struct Setter {
  void operator()(bool* flag) const { *flag = true; }
  void operator()(Words* texts) const { texts->push_back(text); }
  void operator()(std::optional<std::string>* value) const { *value = text; }

  void operator()(std::optional<std::int64_t>* value) const {
    *value = internal::ParseInteger(text);
    if (!*value) Refuse("a whole number");
  }

  void operator()(std::optional<double>* value) const {
    *value = internal::ParseReal(text);
    if (std::isnan(value->value_or(NAN))) Refuse("a number");
  }

  void operator()(std::optional<NumberOrName>* value) const {
    const double number = internal::ParseReal(text).value_or(NAN);
    *value = std::isnan(number) ? NumberOrName(text) : number;
  }

  [[noreturn]] void Refuse(std::string_view kind) const {
    throw InputError(
        fmt::format("--{} takes {}, not {}", name, kind, Quoted(text)));
  }

  const std::string& name;
  const std::string& text;
};

}  // namespace

bool Option::is_set() const {
  return std::visit(
      []<class Value>(const Value* held) {
        if constexpr (std::is_same_v<Value, Words>) {
          return !held->empty();
        } else {
          return static_cast<bool>(*held);
        }
      },
      target);
}

void Option::Set(const std::string& text) const {
  std::visit(Setter{name, text}, target);
}

int ChoiceOf(const std::string& option, const std::string& value,
             const Words& choices) {
  const auto found = std::ranges::find(choices, internal::Lowered(value));
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  throw InputError(fmt::format("--{} takes {}, not {}.{}", option,
                               fmt::join(choices, " or "), Quoted(value),
                               internal::Suggestion(value, choices)));
}

void RequireWithin(const std::string& option, std::optional<double> value,
                   double least, double most) {
  if (!value || (*value >= least && *value <= most)) return;
  throw InputError(std::isinf(most)
                       ? fmt::format("--{} must be {} or more, not {}", option,
                                     least, *value)
                       : fmt::format("--{} must be from {} to {}, not {}",
                                     option, least, most, *value));
}

}  // namespace copse::cli
