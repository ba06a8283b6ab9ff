#pragma once

#include <optional>

#include "copse/io/internal/text_header.h"

// Headers that a format prescribes, and that take several lines.
namespace copse::internal {

// That of an IPAC table or a PCD file, if the sample is one.
std::optional<TextHeader> DeclaredHeader(const TextSample& sample);

// The columns, if comments among the first `end` rows list them by number, one
// a line, as SExtractor's do. Otherwise none.
std::vector<TableColumn> ListedColumns(const TextSample& sample,
                                       std::size_t end);

// If the sample is astropy's ECSV, gives the columns the units that it
// declares, and marks those that it declares to be text.
void AddEcsvFacts(const TextSample& sample, std::vector<TableColumn>& columns);

}  // namespace copse::internal
