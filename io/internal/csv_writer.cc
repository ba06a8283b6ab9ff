#include "copse/io/internal/csv_writer.h"

#include <algorithm>
#include <charconv>

#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"
#include "copse/io/internal/shared_file.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kCellsPerTask = 1 << 16;
constexpr std::int64_t kLongestCell = 25;  // With its separator.
constexpr std::int64_t kBytesPerWrite = 8 << 20;

template <class T>
std::string FormatCells(const Array& array, std::int64_t begin,
                        std::int64_t end) {
  const T* values = static_cast<const T*>(array.data.get());
  std::string text((end - begin) * kLongestCell, 0);
  char* at = text.data();
  for (std::int64_t cell = begin; cell < end; ++cell) {
    at = std::to_chars(at, at + kLongestCell, values[cell]).ptr;
    *at++ = (cell + 1) % array.columns == 0 ? '\n' : ',';
  }
  text.resize(at - text.data());
  return text;
}

// Gives `take` the text of this rank's rows, piece by piece and in order.
void FormatRows(const Array& array, Workers& workers,
                const std::function<void(const std::string&)>& take) {
  const auto format =
      array.is_integer ? FormatCells<std::int64_t> : FormatCells<double>;
  const std::int64_t cells = array.rows * array.columns;
  std::vector<std::string> pieces(std::size_t{4} * workers.threads());
  for (std::int64_t first = 0; first < cells;
       first += std::ssize(pieces) * kCellsPerTask) {
    workers.ForEach(std::ssize(pieces), [&](std::int64_t i) {
      const std::int64_t begin = std::min(cells, first + i * kCellsPerTask);
      pieces[i] = format(array, begin, std::min(cells, begin + kCellsPerTask));
    });
    std::ranges::for_each(pieces, take);
  }
}

}  // namespace

std::string CsvCell(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of(",\"\r\n") == std::string::npos ? cell
                                                            : '"' + cell + '"';
}

void WriteCsv(const Context& context, const Array& array,
              const std::filesystem::path& path) {
  std::string header;
  for (std::int64_t column = 0; column < array.columns; ++column) {
    header += CsvCell(array.HeaderOf(column)) +
              (column + 1 < array.columns ? ',' : '\n');
  }
  // Formatting twice costs less than holding all the text.
  Workers& workers = context.workers();
  std::int64_t bytes = 0;
  Together(context, [&] {
    if (context.size() == 1) return;
    FormatRows(array, workers,
               [&](const std::string& text) { bytes += std::ssize(text); });
  });
  WriteShared(
      context, path, header, bytes, [&](const File& file, std::int64_t offset) {
        std::string held;
        FormatRows(array, workers, [&](const std::string& text) {
          held += text;
          if (std::ssize(held) < kBytesPerWrite) return;
          file.Write(std::exchange(offset, offset + std::ssize(held)), held);
          held.clear();
        });
        file.Write(offset, held);
      });
}

}  // namespace copse::internal
