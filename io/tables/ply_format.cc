#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "copse/io/internal/words.h"
#include "copse/io/tables/record_format.h"

namespace copse::internal {
namespace {

class PlyVertices final : public RecordFormat {
 public:
  explicit PlyVertices(const TablePlan& plan) : RecordFormat(plan) {
    plan.RequireNoText();
    int normals = -1;
    for (int i = 0; i < std::ssize(plan.columns); ++i) {
      const OutputColumn& column = plan.columns[i];
      Add(column.short_name.empty() || IsOneWord(column.name)
              ? column.name
              : column.short_name,
          FieldOf(column), i);
      if (column.is_result && column.name.ends_with("normals_0")) normals = i;
      if (column.name == "rgb" ||
          (column.name == "red" && column.profile.most > 255))
        notes.push_back(Quoted(column.name) +
                        " keeps its values, but viewers expect red, green and "
                        "blue from 0 to 255");
    }
    const bool are_new = normals >= 0;
    if (!are_new) normals = FirstOfPcdNormals();
    if (normals < 0) return;
    // Viewers know normals by these names alone.
    const std::array<std::string, 3> names = {"nx", "ny", "nz"};
    if (std::ranges::any_of(
            names, [&](const auto& name) { return names_.contains(name); })) {
      if (are_new)
        notes.emplace_back(
            "nx, ny and nz are still the input's, and viewers show those: to "
            "replace them, leave them out of --keep");
      return;
    }
    for (int axis = 0; axis < 3; ++axis)
      Add(names[axis], {.kind = Field::Kind::kFloat, .bytes = 4},
          normals + axis);
  }

  std::string Header() const override {
    return fmt::format(
        "ply\nformat binary_little_endian 1.0\n{}element vertex "
        "{}\n{}end_header\n",
        comments_, plan_.rows, properties_);
  }

 private:
  static bool IsOneWord(const std::string& name) {
    return Printable(name) == name && name.find(' ') == std::string::npos;
  }

  // Or -1.
  int FirstOfPcdNormals() const {
    const std::vector<OutputColumn>& all = plan_.columns;
    for (int i = 0; i + 2 < std::ssize(all); ++i) {
      if (all[i].name == "normal_x" && all[i + 1].name == "normal_y" &&
          all[i + 2].name == "normal_z")
        return i;
    }
    return -1;
  }

  // PLY has no integers of 64 bits.
  Field FieldOf(const OutputColumn& column) {
    using enum CellType::Kind;
    const CellType own = column.type();
    if (own.is_integer() && own.bytes == 8) {
      const ColumnProfile& profile = column.profile;
      if (profile.missing == 0 &&
          CellType{kSigned, 4}.Holds(profile.least, profile.most))
        return {.kind = kSigned, .bytes = 4};
      if (!kDoubleCells.Holds(profile.least, profile.most))
        plan_.Refuse(column, "whose integers need 64 bits");
      return {.kind = kFloat, .bytes = 8};
    }
    return WithoutNulls(column);
  }

  void Add(const std::string& name, const Field& field, int place) {
    const OutputColumn& column = plan_.columns[place];
    if (!IsOneWord(name)) plan_.Refuse(column, "whose name is not one word");
    if (!names_.insert(name).second)
      plan_.Refuse("two columns named " + Quoted(name));
    const int width = std::countr_zero<std::uint64_t>(field.bytes);
    properties_ +=
        field.kind == Field::Kind::kFloat
            ? fmt::format("property {} {}\n", width == 2 ? "float" : "double",
                          name)
            : fmt::format("property {}{} {}\n",
                          field.kind == Field::Kind::kSigned ? "" : "u",
                          std::array{"char", "short", "int"}[width], name);
    if (!column.unit.empty())
      comments_ +=
          fmt::format("comment unit of {}: {}\n", name, Printable(column.unit));
    Append(field, place);
  }

  std::set<std::string> names_;
  std::string comments_;
  std::string properties_;
};

}  // namespace

std::unique_ptr<TableFormat> PlyFormat(const TablePlan& plan) {
  return std::make_unique<PlyVertices>(plan);
}

}  // namespace copse::internal
