#include "copse/framework/run/execute.h"

namespace copse::internal {

void AllocateResults(std::string_view call, std::size_t bytes_per_query,
                     bool writes_rows, ResultSetting& setting) {
  const Context& context = setting.queries().context();
  RequireSame(context, call, setting.shared_parameters());
  const Destination& destination = setting.destination();
  if (writes_rows != destination.exists()) {
    throw InputError(
        "a kind of result must call AddArray if its Store has a Write, and "
        "only then");
  }
  const std::size_t row_bytes =
      writes_rows ? destination.entry_bytes : bytes_per_query;
  RequireMemory(
      context,
      static_cast<double>(setting.rows()) * static_cast<double>(row_bytes),
      "the results");
  if (writes_rows) Together(context, [&] { setting.AllocateArrays(); });
}

}  // namespace copse::internal
