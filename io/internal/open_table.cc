#include "copse/io/internal/open_table.h"

#include "copse/io/internal/npy_reader.h"
#include "copse/io/internal/text_reader.h"
#include "copse/io/internal/words.h"

namespace copse::internal {

std::unique_ptr<Table> OpenTable(const std::string& name) {
  File file(name);
  const std::string start = file.Read(0, 16);
  if (start.empty()) file.Refuse("the file is empty");
  if (start.starts_with(kNpyMagic)) return OpenNpy(std::move(file));
  if (start.starts_with("\x1f\x8b"))
    file.Refuse("it is compressed: unpack it with gunzip");
  if (start.starts_with("PK\x03\x04")) {
    file.Refuse(
        "it is a zip archive: unzip an .npz, or save a spreadsheet as CSV");
  }
  if (Lowered(name).ends_with(".npy"))
    file.Refuse("it does not begin as an .npy file does");
  return OpenText(std::move(file));
}

}  // namespace copse::internal
