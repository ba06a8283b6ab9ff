#include "copse/io/internal/hdf5_writer.h"

#include <array>

#include "copse/comm/collectives.h"
#include "copse/io/internal/file.h"
#include "copse/io/internal/hdf5_handle.h"

namespace copse::internal {
namespace {

// Returns where the values go.
std::int64_t LayOut(const Array& array, std::int64_t rows,
                    const std::filesystem::path& path) {
  const Hdf5Lock lock;
  const auto check = [&](bool went_well) {
    if (went_well) return;
    throw Error("cannot write " + path.string() + ": " + LastHdf5Error());
  };
  // No object bears a time, so that equal results are equal bytes.
  const Hdf5Id root(H5Pcreate(H5P_FILE_CREATE));
  const Hdf5Id creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(*root, false);
  H5Pset_obj_track_times(*creation, false);
  const Hdf5Id access = UnlockedAccess();
  const Hdf5Id file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, *root, *access));
  check(file.ok());
  const std::array sizes{static_cast<hsize_t>(rows),
                         static_cast<hsize_t>(array.columns)};
  const Hdf5Id space(
      H5Screate_simple(array.is_vector ? 1 : 2, sizes.data(), nullptr));
  H5Pset_alloc_time(*creation, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(*creation, H5D_FILL_TIME_NEVER);
  const Hdf5Id dataset(
      H5Dcreate2(*file, array.name.c_str(),
                 array.is_integer ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE,
                 *space, H5P_DEFAULT, *creation, H5P_DEFAULT));
  check(dataset.ok() && H5Fflush(*file, H5F_SCOPE_LOCAL) >= 0);
  return rows == 0 ? 0 : static_cast<std::int64_t>(H5Dget_offset(*dataset));
}

}  // namespace

void WriteHdf5(const Context& context, const Array& array,
               const std::filesystem::path& path) {
  const auto offsets = ShareOffsets(context, array.rows);
  std::int64_t start = 0;
  Together(context, [&] {
    if (context.rank() == 0) start = LayOut(array, offsets.back(), path);
  });
  start = Broadcast(context, std::vector{start}).front();
  Together(context, [&] {
    const std::int64_t row_bytes = array.columns * std::int64_t{sizeof(double)};
    const File file(path, File::Mode::kUpdate);
    file.Write(start + offsets[context.rank()] * row_bytes,
               {static_cast<const char*>(array.data.get()),
                static_cast<std::size_t>(array.rows * row_bytes)});
    file.Sync();
  });
}

}  // namespace copse::internal
