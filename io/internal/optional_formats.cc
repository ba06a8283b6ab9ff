#include "copse/io/internal/optional_formats.h"

#include <fmt/format.h>

namespace copse::internal {

std::string OptionalFormats() {
  std::string names;
#ifdef COPSE_HAS_PARQUET
  names += " Parquet";
#endif
#ifdef COPSE_HAS_LASZIP
  names += " LAZ";
#endif
  return names.empty() ? "none" : names.substr(1);
}

std::string HowToBuildIn(std::string_view format, std::string_view library) {
  return fmt::format(
      "it is {}, which needs a Copse that was built with {}: build it in the "
      "conda environment of docs/installing.md",
      format, library);
}

}  // namespace copse::internal
