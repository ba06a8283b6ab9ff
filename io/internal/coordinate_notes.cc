#include "copse/io/internal/coordinate_notes.h"

#include <fmt/format.h>

#include <algorithm>

#include "copse/io/internal/coordinate_names.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

// A longitude for axis 0 and a latitude for axis 1, also as in pickup_lat.
bool IsAngle(const TableColumn& column, int axis) {
  const std::string name = Lowered(column.name);
  return name.find(axis == 0 ? "longitude" : "latitude") != std::string::npos ||
         NamesAxis(name, axis, true) ||
         std::ranges::any_of(SplitAt('_', name), [&](const std::string& part) {
           return NamesAxis(part, axis, true);
         });
}

bool IsLongitude(const TableColumn& column) { return IsAngle(column, 0); }
bool IsLatitude(const TableColumn& column) { return IsAngle(column, 1); }
bool IsFlatAxis(const TableColumn& column) {
  return NamesAxis(column.name, 0, false);
}

bool IsInOtherAngularUnit(const TableColumn& column) {
  return IsAmong(Lowered(column.unit),
                 "rad radian radians h hr hour hours hourangle arcmin arcsec "
                 "mas");
}

bool IsScanAttribute(const TableColumn& column) {
  return IsAmong(Lowered(column.name),
                 "intensity reflectance red green blue rgb rgba");
}

}  // namespace

std::vector<std::string> NotesOnCoordinates(const Schema& schema,
                                            std::span<const int> coordinates,
                                            const Source& source,
                                            const Purpose& purpose) {
  std::vector<TableColumn> taken;
  for (const int column : coordinates) taken.push_back(schema.columns[column]);
  const auto first = [&](auto test) {
    const auto found = std::ranges::find_if(taken, test);
    return found == taken.end() ? nullptr : &*found;
  };
  std::vector<std::string> notes;
  const TableColumn* longitude = first(IsLongitude);
  const TableColumn* latitude = first(IsLatitude);
  if (source.on_sphere) {
    if (taken.size() >= 2 && longitude != &taken.front() &&
        (latitude == &taken.front() || longitude == &taken[1])) {
      notes.push_back(fmt::format(
          "{} was taken as the longitude and {} as the latitude, which look "
          "swapped: the longitude comes first in {}",
          Quoted(taken[0].name), Quoted(taken[1].name), purpose.option));
    }
    if (const TableColumn* column = first(IsInOtherAngularUnit)) {
      notes.push_back(fmt::format(
          "{} has the unit {}, but was taken as degrees: convert it",
          Quoted(column->name), Quoted(column->unit)));
    }
  } else if (longitude != nullptr && latitude != nullptr) {
    notes.push_back(fmt::format(
        "{} and {} look like angles, but were taken as Cartesian coordinates: "
        "take the two alone with --sphere, or with a redshift or a distance "
        "use --sky",
        Quoted(longitude->name), Quoted(latitude->name)));
  }
  const bool has_flat_axis = first(IsFlatAxis) != nullptr;
  if (const auto* column = first(IsScanAttribute); column && has_flat_axis) {
    notes.push_back(
        fmt::format("{} was taken as a coordinate, though it is no position",
                    Quoted(column->name)));
  }
  if (!source.columns.empty()) return notes;
  if (schema.names_are_doubtful && !has_flat_axis && longitude == nullptr &&
      taken.size() > 1) {
    notes.push_back(fmt::format(
        "the comment above the table names no x and y, so all {} columns of "
        "numbers were taken as coordinates: to take fewer, use {}",
        taken.size(), purpose.option));
  }
  for (const std::string& name : schema.odd_columns) {
    if (!has_flat_axis || !NamesAxis(name, 2, false)) continue;
    notes.push_back(Quoted(name) +
                    " has another number of rows than the rest, and was not "
                    "taken as a coordinate");
  }
  return notes;
}

}  // namespace copse::internal
