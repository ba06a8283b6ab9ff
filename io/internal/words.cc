#include "copse/io/internal/words.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <locale>
#include <numeric>
#include <utility>

namespace copse::internal {
namespace {

constexpr std::size_t kLongestQuoted = 40;

constexpr auto kIsSpace = [](char c) {
  return c == ' ' || c == '\t' || c == '\r';
};

std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = std::exchange(
          row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

const auto& Utf8Converter() {
  return std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(
      std::locale::classic());
}

}  // namespace

std::string Lowered(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    letter =
        static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return lowered;
}

std::string_view Trimmed(std::string_view text) {
  while (!text.empty() && kIsSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && kIsSpace(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string> SplitAt(char separator, std::string_view text) {
  std::vector<std::string> parts;
  for (std::size_t at = 0; at <= text.size();) {
    const std::size_t end = std::min(text.find(separator, at), text.size());
    parts.emplace_back(Trimmed(text.substr(at, end - at)));
    at = end + 1;
  }
  return parts;
}

void WordsIn(std::string_view text, std::vector<std::string_view>& words) {
  words.clear();
  for (const char* at = text.begin(); at != text.end();) {
    const char* const first = std::find_if_not(at, text.end(), kIsSpace);
    at = std::find_if(first, text.end(), kIsSpace);
    if (at != first) words.emplace_back(first, at);
  }
}

std::vector<std::string_view> WordsIn(std::string_view text) {
  std::vector<std::string_view> words;
  WordsIn(text, words);
  return words;
}

bool IsAmong(std::string_view word, std::string_view words) {
  for (std::size_t at = 0, end = 0; at < words.size(); at = end + 1) {
    end = std::min(words.find(' ', at), words.size());
    if (words.substr(at, end - at) == word) return true;
  }
  return false;
}

std::string Replaced(std::string_view text, std::string_view from,
                     std::string_view to) {
  std::string replaced;
  for (std::size_t at = 0; (at = text.find(from)) < text.size();
       text.remove_prefix(at + from.size())) {
    replaced.append(text.substr(0, at)).append(to);
  }
  return replaced.append(text);
}

std::string Utf8Of(std::u32string_view letters) {
  std::u8string bytes(4 * letters.size(), 0);
  std::mbstate_t state{};
  const char32_t* taken = nullptr;
  char8_t* end = bytes.data();
  Utf8Converter().out(state, letters.begin(), letters.end(), taken, end,
                      end + bytes.size(), end);
  return {bytes.data(), end};
}

bool IsUtf8(std::string_view text) {
  const auto* const bytes = reinterpret_cast<const char8_t*>(text.data());
  std::mbstate_t state{};
  return Utf8Converter().length(state, bytes, bytes + text.size(),
                                text.size()) == std::ssize(text);
}

std::string EndingOf(std::string_view name) {
  const std::filesystem::path path = Lowered(name);
  return (IsAmong(path.extension().string(), ".gz .zst .zstd") ? path.stem()
                                                               : path)
      .extension();
}

std::string Printable(std::string_view text) {
  std::string printable(text);
  std::ranges::replace_if(
      printable, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return printable;
}

std::string Quoted(std::string_view text) {
  return '\'' + Printable(text.substr(0, kLongestQuoted)) +
         (text.size() > kLongestQuoted ? "...'" : "'");
}

std::string Suggestion(std::string_view typed,
                       const std::vector<std::string>& known) {
  const std::string wanted = Lowered(typed.substr(0, kLongestQuoted));
  std::string suggestion;
  std::size_t least = std::min<std::size_t>(3, (wanted.size() + 1) / 2);
  for (const std::string& name : known) {
    const std::string lowered = Lowered(name.substr(0, kLongestQuoted));
    const std::size_t distance =
        wanted.size() > 2 && lowered.starts_with(wanted)
            ? 1
            : EditDistance(wanted, lowered);
    if (distance >= least) continue;
    least = distance;
    suggestion = " Did you mean " + Quoted(name) + "?";
  }
  return suggestion;
}

std::optional<double> ParseReal(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument) {
    constexpr std::string_view kTypesetMinus = "\u2212";
    if (!text.starts_with(kTypesetMinus)) return std::nullopt;
    return ParseReal(Replaced(text, kTypesetMinus, "-"));
  }
  if (end == text.end() && error == std::errc()) return value;
  std::string copy(text);
  // Out of range: strtod tells too small, which is 0, from too large.
  if (end == text.end()) return std::strtod(copy.c_str(), nullptr);
  if (*end != 'D' && *end != 'd') return std::nullopt;
  if (copy.find_first_of("Dd", end - text.begin() + 1) != std::string::npos) {
    return std::nullopt;
  }
  copy[end - text.begin()] = 'e';
  return ParseReal(copy);
}

std::optional<std::int64_t> ParseInteger(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc() && end == text.end()) return value;
  const auto real = ParseReal(text);
  if (!real || std::trunc(*real) != *real || std::abs(*real) > 0x1p53) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(*real);
}

}  // namespace copse::internal
