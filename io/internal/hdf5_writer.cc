#include "copse/io/internal/hdf5_writer.h"

#include <vector>

#include "copse/comm/collectives.h"
#include "copse/io/internal/hdf5_cells.h"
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

}  // namespace

// The library never gets to the disk: a file that it fails to write cannot be
// closed, and crashes it at exit.
std::string LayOutHdf5(const std::string& name, hid_t type,
                       const std::vector<std::int64_t>& shape,
                       const std::map<std::string, std::string>& texts) {
  const Hdf5Lock lock;
  const auto check = [&](bool went_well) {
    if (went_well) return;
    throw Error("HDF5 cannot lay out " + name + ": " + LastHdf5Error());
  };
  // No object bears a time, so that equal results are equal bytes.
  const Hdf5Id root(H5Pcreate(H5P_FILE_CREATE));
  const Hdf5Id creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(*root, false);
  H5Pset_obj_track_times(*creation, false);
  H5Pset_alloc_time(*creation, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(*creation, H5D_FILL_TIME_NEVER);
  const std::vector<hsize_t> sizes(shape.begin(), shape.end());
  const Hdf5Id space(
      H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr));
  // The library tries the name on the disk first, where it must find nothing.
  constexpr const char* kNoFile = "/dev/null/table";
  std::string image;
  haddr_t start = HADDR_UNDEF;  // It stays so if there are no values.
  {
    const Hdf5Id access = AccessInMemory(image);
    if (H5Tget_class(type) == H5T_COMPOUND) {
      // The attributes are made after the values' place, and must lie before
      // it.
      std::size_t bytes = 0;
      H5Tencode(type, nullptr, &bytes);
      for (const auto& [key, text] : texts)
        bytes += 256 + key.size() + text.size();
      H5Pset_meta_block_size(*access, 4096 + 2 * bytes);
      H5Pset_small_data_block_size(*access, 0);
    }
    const Hdf5Id file(H5Fcreate(kNoFile, H5F_ACC_TRUNC, *root, *access));
    check(file.ok());
    const Hdf5Id dataset(H5Dcreate2(*file, name.c_str(), type, *space,
                                    H5P_DEFAULT, *creation, H5P_DEFAULT));
    check(dataset.ok());
    for (const auto& [key, text] : texts) {
      const Hdf5Id letters =
          Hdf5TypeOf(CellType::Kind::kText, std::ssize(text));
      const Hdf5Id attribute(H5Acreate2(*dataset, key.c_str(), *letters,
                                        *Hdf5Id(H5Screate(H5S_SCALAR)),
                                        H5P_DEFAULT, H5P_DEFAULT));
      check(attribute.ok() && H5Awrite(*attribute, *letters, text.data()) >= 0);
    }
    start = H5Dget_offset(*dataset);
  }
  if (start == HADDR_UNDEF) return image;
  check(image.size() <= start);
  image.resize(start);
  return image;
}

void WriteHdf5(const Context& context, const Array& array,
               const std::filesystem::path& path) {
  const std::int64_t rows = AllReduce(context, array.rows);
  std::vector<char> header;
  Together(context, [&] {
    if (context.rank() > 0) return;
    const Hdf5Lock lock;
    const std::string image = LayOutHdf5(
        array.name, array.is_integer ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE,
        array.ShapeWith(rows));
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
