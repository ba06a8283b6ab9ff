#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>

#include "copse/comm/internal/rpc.h"

namespace copse::internal {

// Sums the queries that are done up a binary tree of ranks, a few times a
// second, and reports their share on rank 0. Thread-safe.
class ProgressMeter {
 public:
  // Before the session opens. With no `report`, nothing is sent.
  ProgressMeter(RpcSession& session, std::int64_t total,
                std::function<void(double)> report);

  // Also passes on what the ranks below have told, so a rank that waits adds 0
  // from time to time. Throws what `report` throws.
  void Add(std::int64_t points);

 private:
  RpcSession& session_;
  const std::int64_t total_;
  const std::function<void(double)> report_;
  const int procedure_;

  std::array<std::atomic<std::int64_t>, 2> of_children_{};

  std::atomic<std::int64_t> own_ = 0;
  std::mutex mutex_;  // Held by the one thread that reports.
  std::int64_t told_ = 0;
  double told_at_;
};

}  // namespace copse::internal
