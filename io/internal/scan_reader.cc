#include "copse/io/internal/scan_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "copse/io/internal/line_table.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

// The number of values on each line of the header.
constexpr std::array<std::size_t, 10> kPtxHeader = {1, 1, 3, 3, 3,
                                                    3, 4, 4, 4, 4};

bool IsScanComment(const LineWords& words) {
  return words[0].starts_with('#') || words[0].starts_with("//");
}

// Without the byte-order mark that a file may start with.
std::string_view Unmarked(std::string_view word) {
  return word.substr(word.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

std::optional<std::int64_t> CountIn(const LineWords& words) {
  const auto count = ParseInteger(Unmarked(words[0]));
  return words.size() == 1 && count >= 0 ? count : std::nullopt;
}

// How many values each of the first lines has, while all are numbers.
std::vector<std::size_t> WidthsOfFirstLines(const File& file) {
  const std::string head = file.Read(0, 1 << 12);
  std::vector<std::size_t> widths;
  for (const std::string& line : SplitAt('\n', Unmarked(head))) {
    const LineWords words = WordsIn(line);
    if (words.empty() || IsScanComment(words)) continue;
    if (!std::ranges::all_of(
            words, [](auto word) { return ParseReal(word).has_value(); }))
      break;
    widths.push_back(words.size());
  }
  return widths;
}

bool StartsAsPtx(const std::vector<std::size_t>& widths) {
  return std::ranges::mismatch(kPtxHeader, widths).in1 == kPtxHeader.end();
}

// The landmarks are these, end to end.
struct Scan {
  double header_at;
  double points_at;
  // For PTX: the images of the three axes, and of the origin.
  std::array<std::array<double, 3>, 4> matrix;
};

class ScanTable final : public LineTable {
 public:
  explicit ScanTable(File file)
      : LineTable(std::move(file)),
        is_ptx_(StartsAsPtx(WidthsOfFirstLines(file_))) {
    start_ = 1;  // The first byte is of no row.
    schema_.units = file_.size() - start_;
    std::size_t skipped = is_ptx_ ? kPtxHeader.size() : 1;
    ForEachLine(file_, 0, [&](std::string_view line, std::int64_t /*at*/) {
      const LineWords words = WordsIn(Unmarked(line));
      if (words.empty() || IsScanComment(words)) return true;
      if (skipped > 0) return --skipped, true;
      if (words.size() < 3 || IsMissing(words)) return true;
      width_ = words.size();
      return false;
    });
    const char* const names = width_ == 4   ? "x y z intensity"
                              : width_ == 6 ? "x y z red green blue"
                              : width_ == 7 ? "x y z intensity red green blue"
                                            : "x y z";
    for (const std::string& name : SplitAt(' ', names)) {
      const bool is_colour = IsAmong(name, "red green blue");
      schema_.columns.push_back(
          {.name = name,
           .type = is_colour          ? CellType{CellType::Kind::kUnsigned, 1}
                   : name.size() == 1 ? kDoubleCells
                                      : CellType{}});
    }
    schema_.columns.resize(width_);
    schema_.columns.push_back({.name = "scan", .type = kInt64Cells});
  }

  std::vector<double> CountUnits() override {
    std::vector<Scan> scans;
    std::size_t header_line = 0;  // The next, or 0 among the points.
    std::int64_t counted = 0;
    std::int64_t found = 0;
    const auto mismatch = [&] {
      return fmt::format(
          "line {}: its scan counts {} points, but has {}",
          file_.LineAt(static_cast<std::int64_t>(scans.back().header_at)),
          counted, found);
    };
    LineWords words;
    ForEachLine(file_, 0, [&](std::string_view line, std::int64_t at) {
      WordsIn(Unmarked(line), words);
      if (words.empty() || IsScanComment(words)) return true;
      if (header_line == 0 && words.size() > 1 && !scans.empty())
        return ++found, true;
      if (header_line == 0) {
        if (found != counted) file_.Refuse(mismatch());
        scans.push_back({static_cast<double>(at), 0, {}});
        counted = 1;
        found = 0;
      }
      TakeHeaderLine(words, at, header_line++, counted, scans.back());
      if (!is_ptx_ || header_line == kPtxHeader.size()) header_line = 0;
      scans.back().points_at = static_cast<double>(at + std::ssize(line));
      return true;
    });
    if (header_line > 0)
      file_.Refuse("it is cut short in the header of a scan");
    // People cut a lone scan down by hand, and leave its count.
    if (found != counted && (is_ptx_ || scans.size() > 1))
      file_.Refuse(mismatch());
    if (found != counted)
      schema_.notes.push_back(file_.name() + ": " + mismatch());
    const auto* const numbers = reinterpret_cast<const double*>(scans.data());
    return {numbers, numbers + scans.size() * sizeof(Scan) / sizeof(double)};
  }

  void SetLandmarks(std::span<const double> landmarks) override {
    const auto* const scans = reinterpret_cast<const Scan*>(landmarks.data());
    scans_.assign(scans, scans + landmarks.size_bytes() / sizeof(Scan));
  }

 private:
  void TakeHeaderLine(const LineWords& words, std::int64_t at, std::size_t line,
                      std::int64_t& count, Scan& scan) const {
    constexpr std::size_t kMatrixLine = 6;
    bool is_sound = words.size() == kPtxHeader[line];
    if (line < 2) {
      const auto factor = CountIn(words);
      is_sound = factor && !__builtin_mul_overflow(count, *factor, &count);
    }
    for (int axis = 0; axis < 3 && is_sound && line >= kMatrixLine; ++axis) {
      double& entry = scan.matrix[line - kMatrixLine][axis];
      is_sound = std::isfinite(entry = ParseReal(words[axis]).value_or(NAN));
    }
    if (!is_sound)
      RefuseLine(at, "it is no point, and no part of a scan's header");
  }

  bool IsMissing(const LineWords& words) const {
    return is_ptx_ && words.size() >= 3 &&
           std::all_of(words.begin(), words.begin() + 3,
                       [](auto word) { return ParseReal(word) == 0; });
  }

  // -1 above the first.
  std::int64_t ScanAt(std::int64_t at) const {
    return std::ranges::upper_bound(scans_, static_cast<double>(at), {},
                                    &Scan::header_at) -
           scans_.begin() - 1;
  }

  bool IsRow(const LineWords& words, std::int64_t at) const override {
    const std::int64_t scan = ScanAt(at);
    if (scan < 0 || static_cast<double>(at) < scans_[scan].points_at ||
        IsScanComment(words))
      return false;
    if (words.size() == width_ || IsMissing(words)) return true;
    RefuseLine(at, fmt::format("it has {} values, where the first point has {}",
                               words.size(), width_));
  }

  std::optional<double> Derived(const LineWords& words, int column,
                                std::int64_t at) const override {
    if (column + 1 == std::ssize(schema_.columns)) return ScanAt(at);
    if (!is_ptx_ || column >= 3) return std::nullopt;
    const auto& matrix = scans_[ScanAt(at)].matrix;
    double sum = 0;
    bool is_missing = true;
    for (int axis = 0; axis < 3; ++axis) {
      const auto value = ParseReal(words[axis]);
      if (!value) RefuseLine(at, Quoted(words[axis]) + " is not a number");
      is_missing = is_missing && *value == 0;
      sum += *value * matrix[axis][column];
    }
    return is_missing ? NAN : sum + matrix[3][column];
  }

  bool is_ptx_;
  std::size_t width_ = 3;  // Of a point's line.
  std::vector<Scan> scans_;
};

}  // namespace

// Nothing but its name tells PTS from a table with a count above it.
bool IsPtsOrPtx(const File& file) {
  const std::vector<std::size_t> widths = WidthsOfFirstLines(file);
  return StartsAsPtx(widths) ||
         (EndingOf(file.name()) == ".pts" && widths.size() > 1 &&
          widths[0] == 1 && widths[1] >= 3);
}

std::unique_ptr<Table> OpenPtsOrPtx(File file) {
  return std::make_unique<ScanTable>(std::move(file));
}

}  // namespace copse::internal
