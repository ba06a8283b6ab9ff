#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "copse/framework/pass/grain_task.h"
#include "copse/framework/run_options.h"
#include "copse/trees/internal/page.h"

namespace copse::internal {

// What a rule's parts say of the order in which to take its pairs.
struct PairOrder {
  // Under a bound, the order decides how many pairs are pruned.
  enum First { kAny, kNearest, kBestKey };

  First first;
  bool summarizes;
};

// One run of a rule over all queries, with the rule's type erased.
struct Pass {
  using MakeTask =
      std::function<std::unique_ptr<GrainTask>(const GrainSetting&)>;

  // What helpers in a batch need, if the rule can be sent. See `HelperPass`.
  struct ForHelpers {
    int runner;
    Bytes rule;
    std::function<void(Reader& findings)> absorb;
  };

  const PagedTree& queries;
  const PagedTree& references;
  const Destination& destination;
  std::size_t state_bytes_per_query;
  PairOrder order;
  MakeTask make_task;
  std::optional<ForHelpers> helpers{};
};

// A public call that runs a rule, as all ranks must make it.
struct RunCall {
  std::string_view name;
  std::string_view rule_type;
  bool self_pairs;
};

// Collective. Throws InputError unless all ranks make the same call, on trees
// that fit each other.
void CheckCall(const RunCall& call, const KdTree& queries,
               const KdTree& references, Scheduler scheduler);

// Throws InputError, on this rank alone, for an option that is out of range.
void CheckOptionsOfRun(const RunOptions& options);

// Collective, for two trees of one set. Whether they hold the same bits in each
// of these columns.
bool HaveSameValues(const KdTree& queries, const KdTree& references,
                    const std::vector<ColumnName>& columns);

// Collective. Returns when every result is in its row. If a task throws on any
// rank, all ranks throw, and no message of the pass is left over.
void RunPass(const Pass& pass, const RunOptions& options);

// Takes grains of a pass that another job's ranks are running, until none is
// left or `Now` is past `stop_at`. Returns when their owners have the results.
void RunPassAsHelper(const Pass& pass, PassId id, const RunOptions& options,
                     double stop_at);

}  // namespace copse::internal
