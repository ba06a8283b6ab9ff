#include "copse/io/internal/cells.h"

#include <algorithm>
#include <charconv>

#include "copse/io/internal/words.h"

namespace copse::internal {

bool CellType::Holds(Exact least, Exact most) const {
  if (kind == Kind::kFloat)
    return std::max(-least, most) <= (bytes < 8 ? 0x1p24 : 0x1p53);
  const Exact values = std::ldexp(Exact{1}, static_cast<int>(8 * bytes));
  const Exact lowest = kind == Kind::kSigned ? -values / 2 : 0;
  return least >= lowest && most < lowest + values;
}

CellType CommonType(const CellType& a, const CellType& b) {
  using enum CellType::Kind;
  if (a == b || b.kind == kUnknown) return a;
  if (a.kind == kUnknown) return b;
  if (a.is_integer() && b.is_integer()) return kInt64Cells;
  const auto is_number = [](const CellType& type) {
    return type.is_integer() || type.kind == kFloat;
  };
  return is_number(a) && is_number(b) ? kDoubleCells : kTextCells;
}

std::string_view Cells::TextAt(std::int64_t row, std::string& scratch) const {
  if (is_spelled()) return SpellingAt(row);
  const Exact number = numbers[row];
  const bool is_real = type.kind == CellType::Kind::kFloat;
  if (std::isnan(number)) return is_real ? "nan" : "";
  if (type.kind == CellType::Kind::kTruth)
    return number != 0 ? "True" : "False";
  constexpr std::size_t kLongest = 32;
  if (scratch.size() < kLongest) scratch.resize(kLongest);
  char* const first = scratch.data();
  const auto written = [&](auto value) {
    return std::string_view(first,
                            std::to_chars(first, first + kLongest, value).ptr);
  };
  if (!is_real) {
    return number < 0 ? written(static_cast<std::int64_t>(number))
                      : written(static_cast<std::uint64_t>(number));
  }
  const std::string_view digits = written(static_cast<double>(number));
  if (digits.find_first_of(".ei") != std::string_view::npos) return digits;
  // So that it is read back as a real.
  return {first, std::copy_n(".0", 2, first + digits.size())};
}

void Cells::AddUntyped(std::string_view spelling, std::optional<double> real) {
  const std::string_view plain = Trimmed(spelling);
  // Fortran writes 1.2d3, but 12d3 is a name.
  if (plain.find_first_of("dD") < plain.size() &&
      plain.find('.') > plain.size())
    real.reset();
  if (!real || std::isnan(*real)) {
    if (!real && !plain.empty()) {
      quirks |= kWordForNone;
      if (!MeansMissing(plain)) type = kTextCells;
    }
    return Add(NAN, spelling);
  }
  const std::string_view digits =
      plain.substr(plain.starts_with('-') || plain.starts_with('+') ? 1 : 0);
  std::uint64_t size = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), size);
  const bool is_whole = end == digits.end();
  if (is_whole && (plain[0] == '+' || (digits.size() > 1 && digits[0] == '0')))
    quirks |= kCode;
  type = CommonType(type, !is_whole              ? kDoubleCells
                          : error == std::errc() ? kInt64Cells
                                                 : kTextCells);
  Add(is_whole ? std::copysign(static_cast<Exact>(size), *real) : *real,
      spelling);
}

bool MeansMissing(std::string_view cell) {
  constexpr std::size_t kLongest = 7;
  cell = Trimmed(cell);
  return cell.empty() ||
         (cell.size() <= kLongest &&
          IsAmong(Lowered(cell),
                  "na n/a #n/a <na> null none - -- ? . \\n #div/0! #value! "
                  "#num!"));
}

}  // namespace copse::internal
