#include "copse/io/tables/column_profile.h"

#include <algorithm>

#include "copse/io/internal/words.h"

namespace copse::internal {

bool IsPrintableAscii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

bool LooksLikeFormula(std::string_view text) {
  text = Trimmed(text);
  if (text.size() < 2 || std::string_view("=+-@").find(text[0]) > 3)
    return false;
  if (text[0] == '=' || text[0] == '@') return true;
  const auto is_of = [&](std::string_view letters) {
    return text.find_first_not_of(letters, 1) == std::string_view::npos;
  };
  return !(ParseReal(text) || is_of("-") ||
           (text[1] <= '9' && is_of("0123456789.,: dhms'\"°′″")));
}

ColumnProfile ColumnProfile::Of(const Cells& cells) {
  constexpr std::int64_t kLongestNumber = 26;
  ColumnProfile profile{.seen = cells.type, .quirks = cells.quirks};
  for (const Exact number : cells.numbers) {
    const auto rounded = static_cast<double>(number);
    profile.missing += std::isnan(rounded) ? 1 : 0;
    if (std::isinf(rounded)) profile.quirks |= kFraction;
    if (!std::isfinite(rounded)) continue;
    if (number < profile.least) profile.least = number;
    if (number > profile.most) profile.most = number;
    if (rounded != number) profile.quirks |= kBeyondDouble;
    if (rounded != std::trunc(rounded)) profile.quirks |= kFraction;
    if (rounded >= 0 && rounded < 16)
      ++profile.small_counts[static_cast<int>(rounded)];
  }
  if (!cells.is_spelled()) {
    profile.longest = cells.size() > 0 ? kLongestNumber : 0;
    return profile;
  }
  profile.all_text = std::ssize(cells.spellings);
  profile.quirks |= kSpelling;
  if (!IsPrintableAscii(cells.spellings)) {
    profile.quirks |= kBeyondAscii;
    if (cells.spellings.find('\0') != std::string::npos)
      profile.quirks |= kZeroByte;
    if (!IsUtf8(cells.spellings)) profile.quirks |= kNotUtf8;
  }
  for (std::int64_t row = 0; row < cells.size(); ++row) {
    const std::string_view text = cells.SpellingAt(row);
    profile.longest = std::max(profile.longest, std::ssize(text));
    if (cells.type == kTextCells && LooksLikeFormula(text)) ++profile.formulas;
  }
  return profile;
}

ColumnProfile ColumnProfile::operator+(const ColumnProfile& other) const {
  ColumnProfile sum{CommonType(seen, other.seen),
                    std::fmin(least, other.least),
                    std::fmax(most, other.most),
                    missing + other.missing,
                    {},
                    std::max(longest, other.longest),
                    all_text + other.all_text,
                    formulas + other.formulas,
                    quirks | other.quirks};
  std::ranges::transform(small_counts, other.small_counts,
                         sum.small_counts.begin(), std::plus());
  return sum;
}

CellType ColumnProfile::type() const {
  using enum CellType::Kind;
  if (seen.kind == kUnknown)
    return has(kWordForNone) ? kTextCells : kDoubleCells;
  if (seen.kind == kFloat && has(kBeyondDouble)) return kTextCells;
  if (!seen.is_integer()) return seen;
  for (const CellType& type : {seen, kInt64Cells, CellType{kUnsigned, 8}}) {
    if (!has(kCode) && type.Holds(least, most)) return type;
  }
  return kTextCells;
}

}  // namespace copse::internal
