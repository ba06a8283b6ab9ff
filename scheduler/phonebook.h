#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "copse/comm/context.h"

namespace copse {

// Requests of high priority are served first. In the load of a group's queue, a
// high request counts as 1 and a low one as 0.1.
enum class Priority { kHigh, kLow };

struct PhonebookOptions {
  // A group's idleness is measured over this many seconds. A worker that has
  // moved also stays for this long, unless its group finishes.
  double window_seconds = 0.25;
  // A low request that has waited this long is treated as a high one.
  double aging_seconds = 1;
};

// Tells a ready worker what to do next.
struct Assignment {
  // The group that the worker is now in.
  int group;
  // The rank whose request the worker is to serve. If there is none, the worker
  // is to take work from the group's backlog.
  std::optional<int> client;
};

// Records that a worker has moved from one group to another.
struct WorkerMove {
  int worker;
  int from;
  int to;
  double seconds;  // Since the phonebook was made.
};

// A directory of groups of workers, where each worker is a rank. It moves ready
// workers to the groups with the highest load. docs/batches.md has the rules.
//
// Making and destroying a phonebook are collective, but its methods are not.
// Rank 0 serves it alongside its own work, so while it exists Copse may call
// MPI at any time.
class Phonebook {
 public:
  explicit Phonebook(const Context& context,
                     const PhonebookOptions& options = {});
  ~Phonebook();

  // Puts this rank in a group, and takes it out of any other.
  void Register(int group);
  void Unregister();

  // Announces that this rank is ready, and waits for work. The rank may be
  // moved to another group meanwhile. Returns nothing once the directory has
  // shut down. Throws Error if this rank is not in a group.
  std::optional<Assignment> AwaitAssignment();

  // Waits for a ready worker of the group, and returns its rank. Returns
  // nothing once the group has finished or the directory has shut down.
  std::optional<int> RequestWorker(int group,
                                   Priority priority = Priority::kHigh);

  // Reports this rank's backlog, which is the number of requests that it holds
  // for the group's workers to fetch by themselves. It does not wait, and any
  // thread may call it.
  void SetBacklog(int group, std::int64_t count,
                  Priority priority = Priority::kHigh);

  // Declares that the group has no more work, so even its last worker may
  // leave.
  void Finish(int group);
  void StopMoves();
  // Shuts the directory down. Every rank that is waiting, or that asks later,
  // gets an empty answer.
  void ShutDown();

  std::vector<int> Workers(int group);
  // Returns the highest-numbered group that has a worker.
  std::optional<int> HighestGroup();
  std::vector<WorkerMove> Moves();

 private:
  class Client;
  std::unique_ptr<Client> client_;
};

}  // namespace copse
