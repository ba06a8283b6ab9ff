#include "copse/io/internal/field.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

// Calls use(T()) for the type that the field stores, if there is one.
bool WithStoredType(const Field& field, auto use) {
  const auto among = [&](auto... zeros) {
    return ((field.bytes == sizeof(zeros) && (use(zeros), true)) || ...);
  };
  switch (field.kind) {
    case Field::Kind::kSigned:
      return among(std::int8_t(), std::int16_t(), std::int32_t(),
                   std::int64_t());
    case Field::Kind::kUnsigned:
    case Field::Kind::kTruth:
      return among(std::uint8_t(), std::uint16_t(), std::uint32_t(),
                   std::uint64_t());
    case Field::Kind::kFloat:
      return among(Eigen::half(0), 0.0F, 0.0, 0.0L);
    default:
      return false;
  }
}

template <class T>
void CopyInOrder(const Field& field, const void* from, void* to) {
  std::array<char, sizeof(T)> bytes{};
  std::memcpy(bytes.data(), from, sizeof(T));
  if (field.big_endian != (std::endian::native == std::endian::big))
    std::ranges::reverse(bytes);
  std::memcpy(to, bytes.data(), sizeof(T));
}

template <class Value>
void LoadNumbers(const Field& field, const char* from, std::int64_t rows,
                 Value* to, std::int64_t to_stride) {
  const bool scaled = field.scale != 1 || field.shift != 0;
  WithStoredType(field, [&]<class T>(T stored) {
    // Nothing but an integer keeps more digits than a double's.
    using Plain = std::conditional_t<std::integral<T>, Value, double>;
    for (std::int64_t row = 0; row < rows; ++row) {
      CopyInOrder<T>(field, from + row * field.stride, &stored);
      if constexpr (std::is_same_v<T, std::uint8_t>) {
        if (field.mask != 0)
          stored = (stored & field.mask) >> std::countr_zero(field.mask);
      }
      Value& value = to[row * to_stride];
      if (field.null && static_cast<Exact>(stored) == *field.null) {
        value = NAN;
      } else if (scaled) {
        value = static_cast<double>(stored) * field.scale + field.shift;
      } else {
        value = static_cast<Plain>(stored);
      }
    }
  });
}

std::string FromUtf32(const Field& field, std::string_view stored) {
  std::u32string letters(stored.size() / 4, 0);
  for (std::size_t i = 0; i < letters.size(); ++i)
    CopyInOrder<char32_t>(field, &stored[4 * i], &letters[i]);
  return Utf8Of(letters.c_str());
}

}  // namespace

bool Field::is_numeric() const {
  return WithStoredType(*this, [](auto /*zero*/) {});
}

CellType Field::type() const {
  if (kind == Kind::kText) return kTextCells;
  if (!is_numeric()) return {Kind::kOther};
  if (scale != 1 || shift != 0) return kDoubleCells;
  return {kind,
          kind == Kind::kFloat ? std::clamp<std::int64_t>(bytes, 4, 8) : bytes};
}

void Field::Load(const char* stored, std::int64_t rows, double* to,
                 std::int64_t to_stride) const {
  LoadNumbers(*this, stored, rows, to, to_stride);
}

double Field::ValueAt(const char* stored) const {
  double value = 0;
  Load(stored, 1, &value, 1);
  return value;
}

void Field::Load(const char* stored, std::int64_t rows, Cells& cells) const {
  cells.type = type();
  if (kind != Kind::kText) {
    cells.numbers.resize(cells.size() + rows);
    return LoadNumbers(*this, stored, rows,
                       cells.numbers.data() + cells.size() - rows, 1);
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::string_view text(stored + row * stride, bytes);
    is_utf32 ? cells.Add(0, FromUtf32(*this, text))
             : cells.Add(0, text.substr(0, text.find_last_not_of('\0') + 1));
  }
}

void Field::Store(const Cells& cells, char* stored) const {
  if (kind == Kind::kText) {
    std::string scratch;
    for (std::int64_t row = 0; row < cells.size(); ++row)
      cells.TextAt(row, scratch).copy(stored + row * stride, bytes);
    return;
  }
  const bool scaled = scale != 1 || shift != 0;
  WithStoredType(*this, [&]<class T>(T narrow) {
    for (std::int64_t row = 0; row < cells.size(); ++row) {
      Exact value = cells.numbers[row];
      if (std::integral<T> ? !std::isfinite(value) : std::isnan(value)) {
        value = null.value_or(std::integral<T> ? 0 : value);
      } else if (scaled) {
        value = (value - shift) / scale;
        if (std::integral<T>) value = std::rint(value);
      }
      narrow = static_cast<T>(value);
      char* const place = stored + row * stride;
      if constexpr (std::is_same_v<T, std::uint8_t>) {
        if (mask != 0)
          narrow = (*place & ~mask) | narrow << std::countr_zero(mask);
      }
      CopyInOrder<T>(*this, &narrow, place);
    }
  });
}

}  // namespace copse::internal
