#pragma once

#include <functional>
#include <string>

#include "copse/io/internal/cells.h"
#include "copse/io/internal/hdf5_handle.h"

// Between HDF5's types and a table's. The caller has the lock.
namespace copse::internal {

// Truth values are h5py's enumeration of FALSE and TRUE.
CellType CellTypeOf(hid_t type);
// For text, `bytes` is its padded length.
Hdf5Id Hdf5TypeOf(CellType::Kind kind, std::int64_t bytes);

// So many values of a stored type. read(type, values) has the library put them
// there, in that type.
Cells ReadHdf5Cells(hid_t stored, std::int64_t count,
                    const std::function<void(hid_t, void*)>& read);

// Nothing, unless the object has such an attribute and it is one text.
std::string TextAttribute(hid_t object, const std::string& name);

}  // namespace copse::internal
