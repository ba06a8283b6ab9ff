#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Names and numbers as people type them.

namespace copse::internal {

std::string Lowered(std::string_view text);
std::string_view Trimmed(std::string_view text);
std::vector<std::string> SplitAt(char separator, std::string_view text);

// The parts between runs of blanks.
std::vector<std::string_view> WordsIn(std::string_view text);
void WordsIn(std::string_view text, std::vector<std::string_view>& words);

// Whether `word` is among `words`, which are separated by single spaces.
bool IsAmong(std::string_view word, std::string_view words);

// With each `from` in it, which is not empty, replaced.
std::string Replaced(std::string_view text, std::string_view from,
                     std::string_view to);

// Up to the first code that is no letter.
std::string Utf8Of(std::u32string_view letters);
bool IsUtf8(std::string_view text);

// A file's ending in lower case, such as ".csv", before any of gzip or zstd.
std::string EndingOf(std::string_view name);

// With control characters made harmless, for a terminal.
std::string Printable(std::string_view text);

// Printable, cut short if long, and in quotes.
std::string Quoted(std::string_view text);

// " Did you mean 'x'?" if one of `known` is close to `typed`, else nothing.
std::string Suggestion(std::string_view typed,
                       const std::vector<std::string>& known);

// The whole text as a double, with an optional plus sign, typeset minus sign or
// Fortran exponent. It may be infinite or NaN.
std::optional<double> ParseReal(std::string_view text);

// The whole text as an integer, which may be written as 1e6.
std::optional<std::int64_t> ParseInteger(std::string_view text);

}  // namespace copse::internal
