#include "copse/cli/option.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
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

[[noreturn]] void RefuseStray(const std::string& word,
                              const std::vector<Option>& options) {
  if (!word.starts_with('-')) {
    throw InputError(
        fmt::format("{} belongs to no option. A file goes after --input, and a "
                    "glob in quotes",
                    Quoted(word)));
  }
  Words names;
  for (const Option& option : options) names.push_back("--" + option.name);
  const std::string name = word.substr(0, word.find('='));
  const std::string typed = name.starts_with("--") ? name : '-' + name;
  throw InputError(fmt::format("there is no option {} here.{}", Quoted(name),
                               internal::Suggestion(typed, names)));
}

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

Words ParseOptions(const Words& arguments, const std::vector<Option>& options,
                   std::size_t most_plain_words) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  for (const Option& option : options) {
    if (bool* const* flag = std::get_if<bool*>(&option.target)) {
      app.add_flag("--" + option.name, **flag);
    } else {
      app.add_option("--" + option.name)->take_all();
    }
  }
  try {
    app.parse(Words(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    throw InputError(internal::Printable(error.what()));
  }
  for (const Option& option : options) {
    if (std::holds_alternative<bool*>(option.target)) continue;
    const Words& given = app.get_option("--" + option.name)->results();
    if (given.size() > 1 && !std::holds_alternative<Words*>(option.target)) {
      throw InputError(
          fmt::format("--{} is given more than once", option.name));
    }
    for (const std::string& text : given) {
      if (text.empty() || text.starts_with("--")) {
        throw InputError(
            fmt::format("--{} needs a value: {}", option.name, option.value));
      }
      option.Set(text);
    }
    if (given.empty() && !option.fallback.empty()) option.Set(option.fallback);
  }
  Words plain = app.remaining();
  for (std::size_t i = 0; i < plain.size(); ++i) {
    if (plain[i].starts_with('-') || i >= most_plain_words)
      RefuseStray(plain[i], options);
  }
  return plain;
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
