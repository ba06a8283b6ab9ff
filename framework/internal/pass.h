#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

#include "copse/framework/internal/grain_task.h"
#include "copse/framework/run_options.h"
#include "copse/trees/internal/page.h"

namespace copse::internal {

// What a rule's parts say of the order in which to take its pairs.
struct PairOrder {
  bool has_bound;  // Then the order decides how many are pruned.
  bool summarizes;
};

// One run of a rule over all queries, with the rule's type erased.
struct Pass {
  using MakeTask =
      std::function<std::unique_ptr<GrainTask>(const GrainSetting&)>;

  // Of a rule that can travel. See `Visit`.
  struct Guests {
    int runner;
    Bytes rule;
    std::function<void(Reader& findings)> absorb;
  };

  const TreeReading& queries;
  const TreeReading& references;
  Destination destination;
  std::size_t state_bytes_per_query;
  PairOrder order;
  MakeTask make_task;
  std::optional<Guests> guests{};
};

// Collective. Throws InputError unless a pass can run on these.
void CheckPass(const TreeData& queries, const TreeData& references,
               const RunOptions& options);

// Collective. Returns when every result is in its row. If a task throws on any
// rank, all ranks throw, and no message of the pass is left over.
void RunPass(const Pass& pass, const RunOptions& options);

// Takes grains of a pass that its members keep open, until none is left or
// `Now` is past `stop_at`. Returns when their owners have the results.
void RunPassAsGuest(const Pass& pass, PassId id, const RunOptions& options,
                    double stop_at);

}  // namespace copse::internal
