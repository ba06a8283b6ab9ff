#include <fmt/format.h>

#include <algorithm>

#include "copse/io/internal/words.h"
#include "copse/io/tables/table_format.h"

namespace copse::internal {
namespace {

class SeparatedText final : public TableFormat {
 public:
  explicit SeparatedText(const TablePlan& plan)
      : plan_(plan), separator_(plan.format == "TSV" ? '\t' : ',') {
    std::int64_t formulas = 0;
    bool loses_units = false;
    for (const OutputColumn& column : plan.columns) {
      is_text_.push_back(column.type() == kTextCells);
      formulas +=
          column.profile.formulas + (LooksLikeFormula(column.name) ? 1 : 0);
      loses_units = loses_units || (!column.is_result && !column.unit.empty() &&
                                    column.short_name.empty());
    }
    if (formulas > 0) {
      notes.push_back(fmt::format(
          "an apostrophe was put before {} of its texts, which a spreadsheet "
          "would run as formulas. The binary formats keep text as it is",
          formulas));
    }
    if (loses_units) {
      notes.push_back(
          plan.format +
          " has no place for the columns' units. The binary formats keep them");
    }
  }

  std::string Header() const override {
    std::string text;
    for (const OutputColumn& column : plan_.columns) {
      AddText(column.is_nameless ? "" : column.name, text);
      text += &column == &plan_.columns.back() ? '\n' : separator_;
    }
    return text;
  }

  std::string Encode(std::span<const Cells> columns) const override {
    std::string text;
    std::string scratch;
    for (std::int64_t row = 0; row < columns[0].size(); ++row) {
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const std::string_view cell = columns[i].TextAt(row, scratch);
        if (is_text_[i]) {
          AddText(cell, text);
        } else {
          const std::size_t start = text.size();
          text += Trimmed(cell);
          if (const auto comma = text.find(',', start); comma < text.size())
            text[comma] = '.';
        }
        // An empty line would be no row.
        if (columns.size() == 1 && cell.empty()) text += "\"\"";
        text += i + 1 < columns.size() ? separator_ : '\n';
      }
    }
    return text;
  }

 private:
  // Quotes also keep blanks at its ends, and what would start a comment.
  void AddText(std::string_view cell, std::string& text) const {
    const bool needs_quotes =
        Trimmed(cell) != cell || cell.find_first_of("#%/") == 0 ||
        std::ranges::any_of(cell, [&](char c) {
          return c == separator_ || c == '"' || c == '\r' || c == '\n';
        });
    if (needs_quotes) text += '"';
    if (LooksLikeFormula(cell)) text += '\'';
    needs_quotes ? text += Replaced(cell, "\"", "\"\"") + '"' : text += cell;
  }

  const TablePlan& plan_;
  char separator_;
  std::vector<bool> is_text_;
};

}  // namespace

std::unique_ptr<TableFormat> CsvFormat(const TablePlan& plan) {
  return std::make_unique<SeparatedText>(plan);
}

}  // namespace copse::internal
