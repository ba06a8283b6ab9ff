#include "copse/io/internal/npy_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "copse/comm/collectives.h"
#include "copse/io/internal/npy_reader.h"
#include "copse/io/internal/shared_file.h"

namespace copse::internal {
namespace {

// Version 1, padded so that the data is aligned to 64 bytes.
std::string HeaderOf(const Array& array, std::int64_t rows) {
  constexpr std::size_t kLeadBytes = 10;
  std::string text = fmt::format(
      "{{'descr': '{}{}8', 'fortran_order': False, 'shape': ({}{}), }}",
      std::endian::native == std::endian::big ? '>' : '<',
      array.is_integer ? 'i' : 'f', fmt::join(array.ShapeWith(rows), ", "),
      array.is_vector ? "," : "");
  text.append(-(kLeadBytes + text.size() + 1) % 64, ' ');
  text += '\n';
  return std::string(kNpyMagic) +
         std::string{1, 0, static_cast<char>(text.size()), 0} + text;
}

}  // namespace

void WriteNpy(const Context& context, const Array& array,
              const std::filesystem::path& path) {
  const std::string_view bytes = array.bytes();
  WriteShared(context, path, HeaderOf(array, AllReduce(context, array.rows)),
              std::ssize(bytes), [&](const File& file, std::int64_t offset) {
                file.Write(offset, bytes);
              });
}

}  // namespace copse::internal
