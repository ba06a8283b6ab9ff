#include "copse/io/internal/hdf5_cells.h"

#include <bit>

#include "copse/io/internal/field.h"

namespace copse::internal {

CellType CellTypeOf(hid_t type) {
  using enum CellType::Kind;
  const auto bytes =
      static_cast<std::int64_t>(std::bit_ceil(H5Tget_size(type)));
  switch (H5Tget_class(type)) {
    case H5T_STRING:
      return kTextCells;
    case H5T_FLOAT:
      return {kFloat, bytes <= 4 ? 4 : 8};
    case H5T_ENUM:
      if (bytes == 1 && H5Tget_nmembers(type) == 2 &&
          H5Tget_member_index(type, "TRUE") >= 0) {
        return {kTruth, 1};
      }
      return CellTypeOf(*Hdf5Id(H5Tget_super(type)));
    case H5T_INTEGER:
      if (bytes > 8) return {kOther};
      return {H5Tget_sign(type) == H5T_SGN_NONE ? kUnsigned : kSigned, bytes};
    default:
      return {kOther};
  }
}

Hdf5Id Hdf5TypeOf(CellType::Kind kind, std::int64_t bytes) {
  using enum CellType::Kind;
  if (kind == kFloat)
    return Hdf5Id(H5Tcopy(bytes == 4 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE));
  if (kind == kTruth) {
    Hdf5Id type(H5Tenum_create(H5T_STD_I8LE));
    for (const std::int8_t value : {0, 1})
      H5Tenum_insert(*type, value == 0 ? "FALSE" : "TRUE", &value);
    return type;
  }
  Hdf5Id type(H5Tcopy(kind == kText     ? H5T_C_S1
                      : kind == kSigned ? H5T_STD_I64LE
                                        : H5T_STD_U64LE));
  H5Tset_size(*type, bytes);
  if (kind == kText) {
    H5Tset_strpad(*type, H5T_STR_NULLPAD);
    H5Tset_cset(*type, H5T_CSET_UTF8);
  }
  return type;
}

Cells ReadHdf5Cells(hid_t stored, std::int64_t count,
                    const std::function<void(hid_t, void*)>& read) {
  Cells cells{CellTypeOf(stored)};
  if (H5Tis_variable_str(stored) > 0) {
    std::vector<char*> texts(count);
    read(*Hdf5Id(H5Tget_native_type(stored, H5T_DIR_DEFAULT)), texts.data());
    for (char* text : texts) {
      cells.Add(0, text == nullptr ? "" : text);
      H5free_memory(text);
    }
    return cells;
  }
  const CellType& type = cells.type;
  const bool is_text = type == kTextCells;
  const Hdf5Id in_memory = is_text ? Hdf5Id(H5Tcopy(stored))
                           : type.kind == CellType::Kind::kTruth
                               ? Hdf5TypeOf(CellType::Kind::kUnsigned, 1)
                               : Hdf5TypeOf(type.kind, type.bytes);
  if (is_text) H5Tset_strpad(*in_memory, H5T_STR_NULLPAD);
  const auto bytes = static_cast<std::int64_t>(H5Tget_size(*in_memory));
  std::string values(count * bytes, 0);
  read(*in_memory, values.data());
  Field{.kind = type.kind, .bytes = bytes, .stride = bytes}.Load(values.data(),
                                                                 count, cells);
  return cells;
}

std::string TextAttribute(hid_t object, const std::string& name) {
  if (H5Aexists(object, name.c_str()) <= 0) return "";
  const Hdf5Id attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  const Hdf5Id type(H5Aget_type(*attribute));
  if (H5Tget_class(*type) != H5T_STRING ||
      H5Sget_simple_extent_npoints(*Hdf5Id(H5Aget_space(*attribute))) != 1) {
    return "";
  }
  return ReadHdf5Cells(*type, 1,
                       [&](hid_t in_memory, void* text) {
                         H5Aread(*attribute, in_memory, text);
                       })
      .spellings;
}

}  // namespace copse::internal
