#include <map>

#include "copse/io/internal/hdf5_cells.h"
#include "copse/io/internal/hdf5_writer.h"
#include "copse/io/tables/record_format.h"

namespace copse::internal {
namespace {

// One dataset of records, as astropy and PyTables keep a table.
class Hdf5Records final : public RecordFormat {
 public:
  explicit Hdf5Records(const TablePlan& plan) : RecordFormat(plan) {
    // The type must fit in one message of the dataset's header.
    constexpr std::size_t kMostTypeBytes = 65000;
    plan.RequireDistinctNames();
    const Hdf5Lock lock;
    const Hdf5Id record(H5Tcreate(H5T_COMPOUND, 1));
    std::map<std::string, std::string> units;
    for (const auto& [column, first, width, is_vector] : plan.Groups()) {
      const Field field = column.type() == kTextCells ? PaddedText(column)
                                                      : WithoutNulls(column);
      const std::int64_t offset = row_bytes();
      for (int i = 0; i < width; ++i) Append(field, first + i);
      Hdf5Id type = Hdf5TypeOf(field.kind, field.bytes);
      const hsize_t count = width;
      if (is_vector) type = Hdf5Id(H5Tarray_create2(*type, 1, &count));
      H5Tset_size(*record, row_bytes());
      if (H5Tinsert(*record, column.name.c_str(), offset, *type) < 0)
        plan.Refuse(column, "as " + LastHdf5Error());
      if (!column.unit.empty()) units[column.name + ".unit"] = column.unit;
      std::size_t bytes = 0;
      H5Tencode(*record, nullptr, &bytes);
      if (bytes > kMostTypeBytes) plan.Refuse("so many columns in one table");
    }
    header_ = LayOutHdf5("table", *record, {plan.rows}, units);
  }

  std::string Header() const override { return header_; }

 private:
  std::string header_;
};

}  // namespace

std::unique_ptr<TableFormat> Hdf5Format(const TablePlan& plan) {
  return std::make_unique<Hdf5Records>(plan);
}

}  // namespace copse::internal
