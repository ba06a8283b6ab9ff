#pragma once

#include <string>
#include <vector>

#include "copse/io/internal/table.h"
#include "copse/io/read_points.h"

namespace copse::internal {

// What a file is read for, so that messages give the right advice.
struct Purpose {
  std::string option =
      "--columns";  // It chooses the columns. There may be none.
  bool for_coordinates = true;
  // On the sphere, what a third coordinate is: "redshift" or "distance".
  std::string radial{};
  // Values that are missing or not finite are read, and are no error.
  bool keeps_invalid = false;
  std::string option_for_invalid{};  // It would set that. There may be none.
};

// The columns that `source` asks for: its coordinates, and then its extras.
// Throws an InputError that lists the file's columns if they are not clear.
std::vector<int> ChooseColumns(const Schema& schema, const Source& source,
                               const Purpose& purpose, const std::string& file);

// The columns of these names or numbers, each once, whatever they hold.
std::vector<int> FindColumns(const Schema& schema,
                             const std::vector<std::string>& names,
                             const std::string& file);

// Its heading or name, or else its number.
std::string LabelOf(const Schema& schema, int column);

}  // namespace copse::internal
