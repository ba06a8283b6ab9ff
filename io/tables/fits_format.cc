#include <fmt/format.h>

#include <bit>

#include "copse/io/internal/words.h"
#include "copse/io/tables/record_format.h"

// A binary table after an empty primary array, as in section 7.3 of the FITS
// Standard 4.0.
namespace copse::internal {
namespace {

constexpr std::int64_t kFitsBlockBytes = 2880;

std::string Card(std::string_view keyword, const auto& value) {
  return fmt::format("{:<8}= {:>20}{:50}", keyword, value, "");
}

std::string TextCard(std::string_view keyword, std::string_view text) {
  return fmt::format("{:<8}= {:<70}", keyword,
                     fmt::format("'{:<8}'", Replaced(text, "'", "''")));
}

std::string Ended(std::string cards) {
  cards += "END";
  cards.append(
      (kFitsBlockBytes - std::ssize(cards) % kFitsBlockBytes) % kFitsBlockBytes,
      ' ');
  return cards;
}

class BinaryFitsTable final : public RecordFormat {
 public:
  explicit BinaryFitsTable(const TablePlan& plan) : RecordFormat(plan) {
    constexpr std::size_t kMostColumns = 999;
    plan.RequireDistinctNames();
    const std::vector<ColumnGroup> groups = plan.Groups();
    if (groups.size() > kMostColumns)
      plan.Refuse(fmt::format("more than {} columns", kMostColumns));
    for (const ColumnGroup& group : groups) AddGroup(group);
  }

  std::string Header() const override {
    return Ended(Card("SIMPLE", "T") + Card("BITPIX", 8) + Card("NAXIS", 0) +
                 Card("EXTEND", "T")) +
           Ended(TextCard("XTENSION", "BINTABLE") + Card("BITPIX", 8) +
                 Card("NAXIS", 2) + Card("NAXIS1", row_bytes()) +
                 Card("NAXIS2", plan_.rows) + Card("PCOUNT", 0) +
                 Card("GCOUNT", 1) + Card("TFIELDS", count_) + cards_);
  }

  std::string Trailer() const override {
    const std::int64_t over = plan_.rows * row_bytes() % kFitsBlockBytes;
    return std::string((kFitsBlockBytes - over) % kFitsBlockBytes,
                       0);  // NOLINT
  }

 private:
  std::string Keyword(std::string_view stem) const {
    return fmt::format("{}{}", stem, count_);
  }

  void AddGroup(const ColumnGroup& group) {
    using enum CellType::Kind;
    const OutputColumn& column = group.whole;
    ++count_;
    for (const auto& [stem, text] :
         {std::pair("TTYPE", column.name), {"TUNIT", column.unit}}) {
      const std::string card = TextCard(Keyword(stem), text);
      if (card.size() > 80 || !IsPrintableAscii(text))
        plan_.Refuse(column,
                     "whose name or unit is not ASCII, or has over 68 letters");
      if (!text.empty()) cards_ += card;
    }
    const CellType type = column.type();
    Field field{.kind = type.kind, .bytes = type.bytes};
    std::int64_t repeats = group.width;
    char code = type.bytes == 4 ? 'E' : 'D';
    if (type.kind == kText) {
      if (column.profile.has(kBeyondAscii))
        plan_.Refuse(column, "whose text is not all printable ASCII");
      field = PaddedText(column);
      repeats = field.bytes;
      code = 'A';
    } else if (type.kind == kTruth) {
      // 0 and 1 are stored as the letters F and T, which are 70 and 84.
      field.scale = 1.0 / 14;
      field.shift = -5;
      code = 'L';
    } else if (type.is_integer()) {
      field = IntegerField(column);
      code = "BIJK"[std::countr_zero<std::uint64_t>(field.bytes)];
    }
    cards_ += TextCard(Keyword("TFORM"),
                       repeats == 1 ? std::string(1, code)
                                    : fmt::format("{}{}", repeats, code));
    field.big_endian = true;
    for (int i = 0; i < group.width; ++i) Append(field, group.first + i);
  }

  // A byte is unsigned and the rest are signed, unless a zero shifts them. A
  // blank is stored as a value that the column does not use.
  Field IntegerField(const OutputColumn& column) {
    using enum CellType::Kind;
    const ColumnProfile& profile = column.profile;
    CellType type = column.type();
    if (profile.missing > 0 && type.bytes < 8 &&
        !(type.kind == kSigned && type.bytes > 1 &&
          type.Holds(profile.least - 1, profile.most))) {
      type = {kSigned, 2 * type.bytes};
    }
    Field field{.kind = type.bytes == 1 ? kUnsigned : kSigned,
                .bytes = type.bytes};
    const Exact half =
        std::ldexp(Exact{1}, static_cast<int>(8 * type.bytes - 1));
    if (field.kind != type.kind) {
      field.shift = static_cast<double>(type.kind == kSigned ? -half : half);
      cards_ += Card(Keyword("TZERO"), fmt::format("{:.0f}", field.shift));
    }
    if (profile.missing == 0) return field;
    field.null = profile.least - field.shift > -half ? -half : half - 1;
    if (profile.most - field.shift == field.null)
      plan_.Refuse(column, "which leaves no value to stand for its blanks");
    cards_ += Card(Keyword("TNULL"), static_cast<std::int64_t>(*field.null));
    return field;
  }

  int count_ = 0;
  std::string cards_;  // Of the columns.
};

}  // namespace

std::unique_ptr<TableFormat> FitsFormat(const TablePlan& plan) {
  return std::make_unique<BinaryFitsTable>(plan);
}

}  // namespace copse::internal
