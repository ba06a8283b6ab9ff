#include "copse/io/internal/hdf5_writer.h"

#include <vector>

#include "copse/comm/collectives.h"
#include "copse/io/internal/hdf5_handle.h"
#include "copse/io/internal/shared_file.h"

namespace copse::internal {
namespace {

// For a file that is kept in `image`, which grows only as far as is written.
Hdf5Id AccessInMemory(std::string& image) {
  H5FD_file_image_callbacks_t callbacks{};
  callbacks.image_realloc = [](void* /*old*/, std::size_t size,
                               H5FD_file_image_op_t /*step*/, void* text) {
    static_cast<std::string*>(text)->resize(size);
    return static_cast<void*>(static_cast<std::string*>(text)->data());
  };
  callbacks.image_free = [](void* /*old*/, H5FD_file_image_op_t /*step*/,
                            void* /*text*/) { return 0; };
  callbacks.udata_copy = [](void* text) { return text; };
  callbacks.udata_free = [](void* /*text*/) { return 0; };
  callbacks.udata = &image;
  Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_core(*access, /*increment=*/1, /*backing_store=*/false);
  H5Pset_file_image_callbacks(*access, &callbacks);
  return access;
}

// All that comes before the values. The library never gets to the disk: a file
// that it fails to write cannot be closed, and crashes it at exit.
std::string LayOut(const Array& array, std::int64_t rows,
                   const std::filesystem::path& path) {
  const Hdf5Lock lock;
  const auto check = [&](bool went_well) {
    if (went_well) return;
    throw Error("cannot lay out " + path.string() + ": " + LastHdf5Error());
  };
  // No object bears a time, so that equal results are equal bytes.
  const Hdf5Id root(H5Pcreate(H5P_FILE_CREATE));
  const Hdf5Id creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(*root, false);
  H5Pset_obj_track_times(*creation, false);
  H5Pset_alloc_time(*creation, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(*creation, H5D_FILL_TIME_NEVER);
  const std::vector<std::int64_t> shape = array.ShapeWith(rows);
  const std::vector<hsize_t> sizes(shape.begin(), shape.end());
  const Hdf5Id space(
      H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr));
  std::string image;
  haddr_t start = HADDR_UNDEF;  // It stays so if there are no values.
  {
    const Hdf5Id access = AccessInMemory(image);
    const Hdf5Id file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, *root, *access));
    check(file.ok());
    const Hdf5Id dataset(
        H5Dcreate2(*file, array.name.c_str(),
                   array.is_integer ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE,
                   *space, H5P_DEFAULT, *creation, H5P_DEFAULT));
    check(dataset.ok());
    start = H5Dget_offset(*dataset);
  }
  if (start == HADDR_UNDEF) return image;
  check(image.size() <= start);
  image.resize(start);
  return image;
}

}  // namespace

void WriteHdf5(const Context& context, const Array& array,
               const std::filesystem::path& path) {
  const std::int64_t rows = AllReduce(context, array.rows);
  std::vector<char> header;
  Together(context, [&] {
    if (context.rank() > 0) return;
    const std::string image = LayOut(array, rows, path);
    header.assign(image.begin(), image.end());
  });
  header = Broadcast(context, header);
  WriteShared(context, path, {header.data(), header.size()},
              std::ssize(array.bytes()),
              [&](const File& file, std::int64_t offset) {
                file.Write(offset, array.bytes());
              });
}

}  // namespace copse::internal
