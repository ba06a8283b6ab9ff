#include "copse/framework/run/execute.h"

namespace copse::internal {

void AllocateResults(std::string_view call, std::size_t other_bytes,
                     bool writes_rows, ResultSetting& setting) {
  const Context& context = setting.queries().context();
  RequireSame(context, call, setting.shared_parameters());
  const Destination& destination = setting.destination();
  if (writes_rows != destination.exists()) {
    throw InputError(
        "a kind of result must call AddArray if its Store has a Write, and "
        "only then");
  }
  const double row_bytes = static_cast<double>(setting.rows()) *
                           static_cast<double>(destination.entry_bytes);
  RequireMemory(context, row_bytes + static_cast<double>(other_bytes),
                "the results");
  if (writes_rows) Together(context, [&] { setting.AllocateArrays(); });
}

}  // namespace copse::internal
