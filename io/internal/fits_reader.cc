#include "copse/io/internal/fits_reader.h"

#include <fitsio.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <cmath>
#include <filesystem>
#include <map>
#include <mutex>

#include "copse/io/internal/field.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

// A wider cell, such as a spectrum, counts as one column that holds no numbers.
constexpr LONGLONG kMostValuesInCell = 256;

// CFITSIO is thread-safe only if it was built so.
std::mutex fits_mutex;

struct CloseFits {
  void operator()(fitsfile* file) const {
    const std::lock_guard lock(fits_mutex);
    int status = 0;
    fits_close_file(file, &status);
  }
};

class FitsTable final : public Table {
 public:
  FitsTable(File file, const std::string& inner) : file_(std::move(file)) {
    const std::lock_guard lock(fits_mutex);
    fitsfile* opened = nullptr;
    if (file_.unpacked() != nullptr) {
      schema_.is_unpacked = true;
      UnpackHeaderAt(0);
      Call(fits_open_memfile, &opened, "unpacked", READONLY, &memory_,
           &memory_bytes_, 0, nullptr);
    } else {
      // Unlike fits_open_file, this takes no name for a URL or a filter.
      Call(fits_open_diskfile, &opened,
           std::filesystem::absolute(file_.name()).c_str(), READONLY);
    }
    fits_.reset(opened);
    MoveToTable(inner.empty() ? "" : inner.substr(1));
    MeasureRows();
    int count = 0;
    Call(fits_get_num_cols, fits_.get(), &count);
    for (int number = 1; number <= count; ++number) AddColumn(number);
  }

  void Expect(std::int64_t begin, std::int64_t end,
              std::span<const int> /*columns*/) const override {
    Unpack(rows_start_ + begin * schema_.unit_bytes,
           rows_start_ + end * schema_.unit_bytes);
  }

  CellPassage ReadCells(std::int64_t begin, std::int64_t end,
                        std::span<const int> columns) const override {
    CellPassage passage{end, end - begin, std::vector<Cells>(columns.size())};
    ForEachStep(begin, end, [&](std::int64_t first, std::int64_t rows) {
      Cells whole;  // All the values of a vector, which its columns share.
      for (int held = 0, place = 0; place < std::ssize(columns); ++place) {
        const CellType& type = schema_.columns[columns[place]].type;
        const auto [number, width, index] = places_[columns[place]];
        Cells& cells = passage.columns[place];
        cells.type = type;
        if (type == kTextCells) {
          AddTexts(number, first, rows, cells);
          continue;
        }
        if (std::exchange(held, number) != number)
          whole = ReadNumbers(type, number, first, rows * width);
        for (std::int64_t row = 0; row < rows; ++row)
          cells.numbers.push_back(whole.numbers[row * width + index]);
      }
    });
    return passage;
  }

  Buffer<double> Read(std::int64_t begin, std::int64_t end,
                      std::span<const int> columns) const override {
    Buffer<double> values((end - begin) * columns.size());
    std::vector<double> cells;
    ForEachStep(begin, end, [&](std::int64_t first, std::int64_t rows) {
      for (std::size_t place = 0; place < columns.size(); ++place) {
        RequireNumeric(file_.name(), columns[place]);
        const auto [number, width, index] = places_[columns[place]];
        cells.resize(rows * width);
        int any_null = 0;
        Call(fits_read_col_dbl, fits_.get(), number, first + 1, 1, rows * width,
             NAN, cells.data(), &any_null);
        for (std::int64_t row = 0; row < rows; ++row) {
          values[(first - begin + row) * columns.size() + place] =
              cells[row * width + index];
        }
      }
    });
    RequireFinite(file_.name(), begin, columns, values);
    return values;
  }

 private:
  struct Place {
    int number;
    std::int64_t width;
    std::int64_t index;
  };

  // CFITSIO reads whole blocks, so a little more is unpacked.
  void Unpack(std::int64_t begin, std::int64_t end) const {
    constexpr std::int64_t kFitsBlock = 2880;
    if (file_.unpacked() == nullptr) return;
    file_.unpacked()->Unpack(std::max<std::int64_t>(begin - kFitsBlock, 0),
                             std::min(end + kFitsBlock, file_.size()));
  }

  void UnpackHeaderAt(std::int64_t offset) {
    constexpr std::int64_t kLongestHeader = 4 << 20;
    if (file_.unpacked() == nullptr) return;
    memory_ = const_cast<char*>(file_.unpacked()->Unpack(
        std::min(offset, file_.size()),
        std::min(offset + kLongestHeader, file_.size())));
  }

  // Returns CFITSIO's status.
  int MoveToNextExtension(int& type) {
    LONGLONG end = 0;
    Call(fits_get_hduaddrll, fits_.get(), nullptr, nullptr, &end);
    UnpackHeaderAt(end);
    int status = 0;
    return fits_movrel_hdu(fits_.get(), 1, &type, &status);
  }

  // Calls read(first, rows) under the lock, for as many as the buffers hold.
  void ForEachStep(std::int64_t begin, std::int64_t end, auto read) const {
    Expect(begin, end, {});
    const std::lock_guard lock(fits_mutex);
    long step = 0;
    Call(fits_get_rowsize, fits_.get(), &step);
    for (std::int64_t first = begin; first < end; first += step)
      read(first, std::min<std::int64_t>(step, end - first));
  }

  Cells ReadNumbers(const CellType& type, int number, std::int64_t first,
                    std::int64_t count) const {
    using enum CellType::Kind;
    const std::int64_t bytes = type.kind == kTruth ? 1 : 8;
    std::string stored(count * bytes, 0);
    std::vector<char> is_null(count);
    int any_null = 0;
    if (type.kind == kFloat) {
      // With 0 it looks for no nulls, among which it would count infinities.
      double null = is_converted_[number] ? NAN : 0;
      Call(fits_read_col, fits_.get(), TDOUBLE, number, first + 1, 1, count,
           &null, stored.data(), &any_null);
    } else {
      Call(fits_read_colnull, fits_.get(),
           type.kind == kTruth      ? TLOGICAL
           : type.kind == kUnsigned ? TULONGLONG
                                    : TLONGLONG,
           number, first + 1, 1, count, stored.data(), is_null.data(),
           &any_null);
    }
    Cells cells;
    Field{.kind = type.kind,
          .bytes = bytes,
          .big_endian = std::endian::native == std::endian::big,
          .stride = bytes}
        .Load(stored.data(), count, cells);
    for (std::int64_t i = 0; i < count; ++i) {
      if (is_null[i] != 0) cells.numbers[i] = NAN;
    }
    return cells;
  }

  void AddTexts(int number, std::int64_t first, std::int64_t rows,
                Cells& cells) const {
    std::string text(schema_.unit_bytes + 1, 0);
    for (std::int64_t row = first; row < first + rows; ++row) {
      char* place = text.data();
      int any_null = 0;
      Call(fits_read_col_str, fits_.get(), number, row + 1, 1, 1, nullptr,
           &place, &any_null);
      const std::string_view cell = place;
      cells.Add(0, cell.substr(0, cell.find_last_not_of(' ') + 1));
    }
  }

  // With its scale and zero applied.
  CellType TypeOf(int number, int stored, LONGLONG repeats,
                  LONGLONG bytes) const {
    using enum CellType::Kind;
    if (stored == TSTRING)
      return repeats <= bytes ? kTextCells : CellType{kOther};
    if (stored < 0 || stored == TBIT || repeats < 1 ||
        repeats > kMostValuesInCell)
      return {kOther};
    int type = 0;
    Call(fits_get_eqcoltypell, fits_.get(), number, &type, nullptr, nullptr);
    static const std::map<int, CellType> types = {
        {TLOGICAL, {kTruth, 1}},   {TBYTE, {kUnsigned, 1}},
        {TSBYTE, {kSigned, 1}},    {TUSHORT, {kUnsigned, 2}},
        {TSHORT, {kSigned, 2}},    {TULONG, {kUnsigned, 4}},
        {TLONG, {kSigned, 4}},     {TULONGLONG, {kUnsigned, 8}},
        {TLONGLONG, {kSigned, 8}}, {TFLOAT, {kFloat, 4}},
        {TDOUBLE, {kFloat, 8}}};
    if (!types.contains(type)) return {kOther};
    if (!is_converted_[number]) return types.at(type);
    // These are read in double precision, and as wide as their text may be.
    return types.at(type).kind == kFloat ? kDoubleCells
           : is_text_ && type == TLONG   ? kInt64Cells
                                         : types.at(type);
  }

  template <class Function, class... Arguments>
  void Call(Function function, Arguments... arguments) const {
    int status = 0;
    function(arguments..., &status);
    Check(status);
  }

  void Check(int status) const {
    if (status == 0) return;
    std::array<char, FLEN_STATUS> text{};
    fits_get_errstatus(status, text.data());
    fits_clear_errmsg();
    file_.Refuse(fmt::format("it is damaged or cut short: CFITSIO says {}",
                             text.data()));
  }

  std::string Keyword(const std::string& name) const {
    std::array<char, FLEN_VALUE> value{};
    int status = 0;
    fits_read_key_str(fits_.get(), name.c_str(), value.data(), nullptr,
                      &status);
    fits_clear_errmsg();
    return value.data();
  }

  // Extensions are numbered from 1, after the primary array.
  void MoveToTable(const std::string& wanted) {
    std::vector<std::string> labels;
    int chosen = 0;
    int status = 0;
    for (int number = 1, type = 0; (status = MoveToNextExtension(type)) == 0;
         ++number) {
      if (type == IMAGE_HDU) continue;
      const std::string name = Keyword("EXTNAME");
      labels.push_back(name.empty() ? std::to_string(number) : Printable(name));
      if (chosen == 0 && (wanted.empty() || Lowered(wanted) == Lowered(name) ||
                          wanted == std::to_string(number))) {
        chosen = number;
      }
    }
    if (chosen == 0 && status != END_OF_FILE) Check(status);
    fits_clear_errmsg();
    if (labels.empty()) RefuseImages();
    if (chosen == 0) {
      throw AbsentData(fmt::format("{}: it has no table {}. It has: {}",
                                   file_.name(), Quoted(wanted),
                                   fmt::join(labels, ", ")));
    }
    if (wanted.empty() && labels.size() > 1) {
      schema_.notes.push_back(fmt::format(
          "{}: the first of its tables {} was taken; FILE:/NAME takes another",
          file_.name(), fmt::join(labels, ", ")));
    }
    int type = 0;
    Call(fits_movabs_hdu, fits_.get(), chosen + 1, &type);
    is_text_ = type == ASCII_TBL;
  }

  [[noreturn]] void RefuseImages() const {
    LONGLONG end = 0;
    Call(fits_get_hduaddrll, fits_.get(), nullptr, nullptr, &end);
    file_.Refuse(end == file_.size()
                     ? "it holds only images, and Copse reads FITS tables"
                     : "it holds no FITS table, or is cut short");
  }

  void MeasureRows() {
    if (Keyword("ZTABLE") == "T")
      file_.Refuse("its table is compressed: unpack it with funpack");
    LONGLONG rows = 0;
    LONGLONG row_bytes = 0;
    LONGLONG start = 0;
    Call(fits_get_num_rowsll, fits_.get(), &rows);
    Call(fits_read_key_lnglng, fits_.get(), "NAXIS1", &row_bytes, nullptr);
    Call(fits_get_hduaddrll, fits_.get(), nullptr, &start, nullptr);
    rows_start_ = start;
    schema_.units = rows;
    schema_.unit_bytes = std::max<LONGLONG>(row_bytes, 1);
    if (rows > (file_.size() - start) / schema_.unit_bytes) {
      file_.Refuse(fmt::format(
          "it is cut short: its header counts {} rows of {} bytes, but it has "
          "{} bytes",
          rows, row_bytes, file_.size()));
    }
  }

  void AddColumn(int number) {
    int type = 0;
    LONGLONG width = 0;
    LONGLONG bytes = 0;
    Call(fits_get_coltypell, fits_.get(), number, &type, &width, &bytes);
    const std::string name = Keyword(fmt::format("TTYPE{}", number));
    const std::string unit = Keyword(fmt::format("TUNIT{}", number));
    // A negative type is an array of varying length.
    const bool numeric = type > 0 && type != TBIT && type != TLOGICAL &&
                         type != TSTRING && type != TCOMPLEX &&
                         type != TDBLCOMPLEX && width >= 1 &&
                         width <= kMostValuesInCell;
    is_converted_.resize(number + 1);
    is_converted_[number] = is_text_ || (type != TFLOAT && type != TDOUBLE) ||
                            !Keyword(fmt::format("TSCAL{}", number)).empty() ||
                            !Keyword(fmt::format("TZERO{}", number)).empty();
    const CellType cells = TypeOf(number, type, width, bytes);
    // Several truth values in a cell would change the later columns' numbers.
    const bool is_carried = numeric || width == 1 || type == TSTRING;
    if (!numeric) width = 1;
    for (LONGLONG index = 0; index < width; ++index) {
      schema_.columns.push_back(
          {.name = width == 1 ? name : fmt::format("{}[{}]", name, index),
           .numeric = numeric,
           .unit = unit,
           .type = is_carried ? cells : CellType{CellType::Kind::kOther}});
      places_.push_back({number, width, index});
    }
  }

  File file_;
  // CFITSIO keeps the addresses of these two.
  void* memory_ = nullptr;
  std::size_t memory_bytes_ = file_.size();
  std::int64_t rows_start_ = 0;
  bool is_text_ = false;
  // By a column's number: whether its values are not stored as plain floats.
  std::vector<bool> is_converted_;
  std::unique_ptr<fitsfile, CloseFits> fits_;
  std::vector<Place> places_;
};

}  // namespace

std::unique_ptr<Table> OpenFits(File file, const std::string& inner) {
  return std::make_unique<FitsTable>(std::move(file), inner);
}

}  // namespace copse::internal
