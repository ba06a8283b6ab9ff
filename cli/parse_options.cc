#include "copse/cli/parse_options.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "copse/io/internal/words.h"

namespace copse::cli {
namespace {

[[noreturn]] void RefuseStray(const std::string& word,
                              const std::vector<Option>& options) {
  if (!word.starts_with('-')) {
    throw InputError(
        fmt::format("{} belongs to no option. A file goes after --input, and a "
                    "glob in quotes",
                    internal::Quoted(word)));
  }
  Words names;
  for (const Option& option : options) names.push_back("--" + option.name);
  const std::string name = word.substr(0, word.find('='));
  const std::string typed = name.starts_with("--") ? name : '-' + name;
  throw InputError(fmt::format("there is no option {} here.{}",
                               internal::Quoted(name),
                               internal::Suggestion(typed, names)));
}

}  // namespace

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

}  // namespace copse::cli
