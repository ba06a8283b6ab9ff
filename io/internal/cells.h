#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// A table's values as its file has them, for copying into another.
namespace copse::internal {

// It holds any double and any 64-bit integer. NaN is a missing value.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

struct CellType {
  enum class Kind {
    kUnknown,  // As in text, until a value has been seen.
    kSigned,
    kUnsigned,
    kFloat,
    kTruth,
    kText,
    kOther,  // It cannot be read.
  };

  bool operator==(const CellType&) const = default;
  bool is_integer() const {
    return kind == Kind::kSigned || kind == Kind::kUnsigned;
  }
  // For a number: whether it can be any whole number in the range.
  bool Holds(Exact least, Exact most) const;

  Kind kind = Kind::kUnknown;
  std::int64_t bytes = 0;  // Of a number.
};

inline constexpr CellType kInt64Cells = {CellType::Kind::kSigned, 8};
inline constexpr CellType kDoubleCells = {CellType::Kind::kFloat, 8};
inline constexpr CellType kTextCells = {CellType::Kind::kText, 0};

// The kind of type for the values of both.
CellType CommonType(const CellType& a, const CellType& b);

// What a column's values may have, as bits.
enum Quirk : unsigned {
  kCode = 1 << 0,           // A whole number with a zero or a plus in front.
  kWordForNone = 1 << 1,    // Such as NA.
  kDoubtfulPoint = 1 << 2,  // Among decimal commas, it may group thousands.
  kFraction = 1 << 3,       // Or an infinity.
  kBeyondDouble = 1 << 4,
  kBeyondAscii = 1 << 5,  // Its printable characters, that is.
  kZeroByte = 1 << 6,
  kNotUtf8 = 1 << 7,
  kSpelling = 1 << 8,
};

// Some rows of one column. Either all have a spelling, or none has. Text is a
// spelling, and is missing if that is empty and its number is NaN.
struct Cells {
  std::int64_t size() const { return std::ssize(numbers); }
  bool is_spelled() const { return !ends.empty(); }
  std::string_view SpellingAt(std::int64_t row) const {
    const std::size_t begin = row == 0 ? 0 : ends[row - 1];
    return std::string_view(spellings).substr(begin, ends[row] - begin);
  }
  // The spelling, or else the number in digits that read back exactly, which it
  // writes in `scratch`.
  std::string_view TextAt(std::int64_t row, std::string& scratch) const;

  void Add(Exact number, std::string_view spelling) {
    numbers.push_back(number);
    ends.push_back((spellings += spelling).size());
  }
  void AddFrom(const Cells& other, std::int64_t row) {
    if (other.is_spelled())
      return Add(other.numbers[row], other.SpellingAt(row));
    numbers.push_back(other.numbers[row]);
  }
  // For a format with no types. `real` is the number that it spells, if it is
  // one. The type grows to suit.
  void AddUntyped(std::string_view spelling, std::optional<double> real);

  CellType type{};
  std::vector<Exact> numbers{};
  std::string spellings{};  // End to end.
  std::vector<std::size_t> ends{};
  unsigned quirks = 0;  // Those of any cell.
};

// Whether people and programs write this for a value that they lack.
bool MeansMissing(std::string_view cell);

}  // namespace copse::internal
