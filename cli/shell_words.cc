#include "copse/cli/shell_words.h"

#include <algorithm>
#include <utility>

namespace copse::cli {
namespace {

class WordCutter {
 public:
  // Returns whether the command goes on in the next line.
  bool TakeLine(std::string_view line, CommandLine& command) {
    for (std::size_t at = 0; at < line.size(); ++at) {
      const char c = line[at];
      if (c == '\\' && quote_ != '\'') {
        if (line.find_first_not_of(" \t", at + 1) == std::string_view::npos)
          return true;
        if (quote_ == 0 || line[at + 1] == '"' || line[at + 1] == '\\') ++at;
        Word(command) += line[at];
      } else if (quote_ != 0 ? c == quote_ : c == '"' || c == '\'') {
        Word(command);
        quote_ = quote_ == 0 ? c : '\0';
      } else if (quote_ == 0 && (c == ' ' || c == '\t')) {
        in_word_ = false;
      } else if (c == '#' && !in_word_) {
        break;
      } else {
        Word(command) += c;
      }
    }
    command.has_open_quote = std::exchange(quote_, 0) != 0;
    in_word_ = false;
    return false;
  }

 private:
  std::string& Word(CommandLine& command) {
    if (!std::exchange(in_word_, true)) command.words.emplace_back();
    return command.words.back();
  }

  char quote_ = 0;
  bool in_word_ = false;
};

}  // namespace

std::vector<CommandLine> SplitCommandLines(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<CommandLine> commands;
  WordCutter cutter;
  bool goes_on = false;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    if (!goes_on) commands.push_back({number});
    goes_on = cutter.TakeLine(text.substr(0, end), commands.back());
    text.remove_prefix(end);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
    if (commands.back().words.empty() && (!goes_on || text.empty()))
      commands.pop_back();
  }
  return commands;
}

}  // namespace copse::cli
