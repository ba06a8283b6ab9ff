#include "copse/io/internal/open_table.h"

#include "copse/io/internal/file_list.h"
#include "copse/io/internal/fits_reader.h"
#include "copse/io/internal/hdf5_reader.h"
#include "copse/io/internal/las_reader.h"
#include "copse/io/internal/npy_reader.h"
#include "copse/io/internal/ply_reader.h"
#include "copse/io/internal/text_reader.h"
#include "copse/io/internal/words.h"

namespace copse::internal {

std::unique_ptr<Table> OpenTable(const std::string& name) {
  const auto [path, inner] = SplitName(name);
  File file(path);
  const std::string start = file.Read(0, 16);
  if (start.empty()) file.Refuse("the file is empty");
  if (start.starts_with(kFitsMagic)) return OpenFits(std::move(file), inner);
  if (IsHdf5(file)) return OpenHdf5(std::move(file), inner);
  if (!inner.empty())
    file.Refuse("only an HDF5 or FITS file has parts such as " + Quoted(inner));
  if (start.starts_with(kNpyMagic)) return OpenNpy(std::move(file));
  if (start.starts_with(kLasMagic)) return OpenLas(std::move(file));
  if (StartsAsPly(start)) return OpenPly(std::move(file));
  if (start.starts_with("\x1f\x8b"))
    file.Refuse("it is compressed: unpack it with gunzip");
  if (start.starts_with("PK\x03\x04")) {
    file.Refuse(
        "it is a zip archive: unzip an .npz, or save a spreadsheet as CSV");
  }
  for (const std::string ending :
       {".npy", ".h5", ".hdf5", ".fits", ".las", ".laz", ".ply"}) {
    if (Lowered(path).ends_with(ending))
      file.Refuse("it does not begin as " + ending + " files do");
  }
  return OpenText(std::move(file));
}

}  // namespace copse::internal
