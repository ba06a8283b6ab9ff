#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "copse/framework/internal/grain_task.h"
#include "copse/framework/run_options.h"
#include "copse/trees/internal/page.h"

namespace copse::internal {

// One run of a rule over all queries, with the rule's type erased.
struct Pass {
  const TreeReading& queries;
  const TreeReading& references;
  Destination destination;
  std::size_t state_bytes_per_query;
  bool has_bound;  // Then the order of pairs decides how many are pruned.
  std::function<std::unique_ptr<GrainTask>(const GrainSetting&)> make_task;
};

// Collective. Throws InputError unless a pass can run on these.
void CheckPass(const TreeData& queries, const TreeData& references,
               const RunOptions& options);

// Collective. Returns when every result is in its row. If a task throws on any
// rank, all ranks throw, and no message of the pass is left over.
void RunPass(const Pass& pass, const RunOptions& options);

}  // namespace copse::internal
