#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "copse/comm/context.h"

namespace copse {

// High requests are served first. In a group's queue they weigh 1, and low 0.1.
enum class Priority { kHigh, kLow };

struct PhonebookOptions {
  // Idleness is judged over this long, and a worker that has moved stays for
  // this long unless its group finishes.
  double window_seconds = 0.25;
  // A low request that has waited this long ranks as a high one.
  double aging_seconds = 1;
};

// What a ready worker is to do.
struct Assignment {
  int group;  // The one that it is in now.
  // The rank whose request it serves. Without one, it works on the backlog.
  std::optional<int> client;
};

struct WorkerMove {
  int worker;
  int from;
  int to;
  double seconds;  // Since the phonebook was made.
};

// A directory of worker groups, which moves ready workers to where the load is.
// A worker is a rank. docs/batches.md has the rules.
//
// Making and destroying it are collective, and its methods are not. Rank 0
// serves it beside its own work, so while it lives Copse calls MPI at any time.
class Phonebook {
 public:
  explicit Phonebook(const Context& context,
                     const PhonebookOptions& options = {});
  ~Phonebook();

  // This rank joins a group, and leaves any other.
  void Register(int group);
  void Unregister();

  // Says that this rank is ready, and waits for work, moving to other groups as
  // it is told. Nothing once the directory has shut down. Throws Error if this
  // rank is in no group.
  std::optional<Assignment> AwaitAssignment();

  // Waits for a ready worker of the group, and returns its rank. Nothing once
  // the group has finished or the directory has shut down.
  std::optional<int> RequestWorker(int group,
                                   Priority priority = Priority::kHigh);

  // How many requests this rank holds that the group's workers take from it by
  // themselves. It does not wait, and any thread may call it.
  void SetBacklog(int group, std::int64_t count,
                  Priority priority = Priority::kHigh);

  // The group has no more work, and may lose its last worker.
  void Finish(int group);
  void StopMoves();
  // Answers everyone who waits, or asks later.
  void ShutDown();

  std::vector<int> Workers(int group);
  // The largest number of a group that has a worker.
  std::optional<int> HighestGroup();
  std::vector<WorkerMove> Moves();

 private:
  class Client;
  std::unique_ptr<Client> client_;
};

}  // namespace copse
