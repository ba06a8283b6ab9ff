#include "copse/io/internal/open_table.h"

#include "copse/io/internal/file_list.h"
#include "copse/io/internal/fits_reader.h"
#include "copse/io/internal/hdf5_files.h"
#include "copse/io/internal/hdf5_reader.h"
#include "copse/io/internal/las_header.h"
#include "copse/io/internal/las_reader.h"
#include "copse/io/internal/npy_reader.h"
#include "copse/io/internal/npz_reader.h"
#include "copse/io/internal/other_formats.h"
#include "copse/io/internal/parquet_reader.h"
#include "copse/io/internal/pcd_reader.h"
#include "copse/io/internal/ply_reader.h"
#include "copse/io/internal/scan_reader.h"
#include "copse/io/internal/text_reader.h"
#include "copse/io/internal/words.h"
#include "copse/io/unpacking/streams.h"

namespace copse::internal {
namespace {

std::unique_ptr<Table> OpenByFirstBytes(File file, const std::string& inner);

// One of NumPy's, or one of a single file.
std::unique_ptr<Table> OpenZip(const File& file, const std::string& inner) {
  const ZipArchive archive(file);
  const std::vector<std::string>& names = archive.names();
  if (!names.empty() && names[0].ends_with(".npy"))
    return OpenNpz(file, archive, inner);
  if (names.size() == 1) return OpenByFirstBytes(archive.Open(names[0]), inner);
  file.Refuse(
      "it is a zip archive of several files, which Copse does not read: unzip "
      "it, or save a spreadsheet as CSV");
}

std::unique_ptr<Table> OpenByFirstBytes(File file, const std::string& inner) {
  const std::string start = file.Read(0, 16);
  if (start.empty()) file.Refuse("the file is empty");
  if (start.starts_with(kFitsMagic)) return OpenFits(std::move(file), inner);
  const bool is_zip = start.starts_with(kZipMagic);
  if (is_zip || IsHdf5(file)) {
    if (file.unpacked() != nullptr)
      file.Refuse("an HDF5 or zip file cannot be read compressed: unpack it");
    return is_zip ? OpenZip(file, inner) : OpenHdf5(std::move(file), inner);
  }
  if (!inner.empty()) {
    file.Refuse("only an HDF5, FITS or .npz file has parts such as " +
                Quoted(inner));
  }
  if (start.starts_with(kNpyMagic)) return OpenNpy(std::move(file));
  if (start.starts_with(kLasMagic)) return OpenLas(std::move(file));
  if (StartsAsPly(start)) return OpenPly(std::move(file));
  if (IsParquet(file)) return OpenParquet(std::move(file));
  if (IsBinaryPcd(file)) return OpenBinaryPcd(std::move(file));
  if (IsPtsOrPtx(file)) return OpenPtsOrPtx(std::move(file));
  RefuseOtherFormats(file);
  const std::string ending = EndingOf(file.name());
  if (IsAmong(ending, ".npy .npz .h5 .hdf5 .fits .parquet .las .laz .ply .ptx"))
    file.Refuse("it does not begin as " + ending + " files do");
  return OpenText(std::move(file));
}

}  // namespace

std::unique_ptr<Table> OpenTable(const std::string& name) {
  const auto [path, inner] = SplitName(name);
  return OpenByFirstBytes(Uncompressed(File(path)), inner);
}

std::vector<std::string> FilesBehind(const std::string& name) {
  const auto [path, inner] = SplitName(name);
  try {
    if (IsHdf5(File(path))) return FilesBehindHdf5(path, inner);
  } catch (const InputError&) {
    // Reading it will say what is wrong.
  }
  return {};
}

}  // namespace copse::internal
