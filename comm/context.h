#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <string>
#include <typeindex>

#include "copse/base/error.h"

namespace copse {

namespace internal {
struct HostShare;
class Mailbox;
struct Membership;
struct RankState;
class Rpc;
class Runtime;
class Transport;
class Workers;
}  // namespace internal

struct ContextOptions {
  // The number of threads on this rank. With 0, the rank takes its share of the
  // cores that it is allowed to run on.
  int threads = 0;
  // The job is ended if a rank is silent for this long, or if all ranks wait
  // for this long without progress. 0 means never. The environment variable
  // COPSE_TIMEOUT overrides it.
  double timeout_seconds = 300;
};

// Stands for the ranks (MPI processes) that work together, and for this rank's
// threads.
//
// Copies refer to the same context. Making a context is collective, which means
// that all its ranks must do it together. So is destroying its last copy, and
// so is every call that takes it or a tree that was built on it. Only one
// thread at a time may make such calls. Between them Copse does not call MPI,
// unless a Phonebook exists. If the context has one rank, several threads may
// also search at once: see `BuildQueries`.
class Context {
 public:
  // Uses all ranks of the job. If the program has not started MPI, this starts
  // it, and it is finalized at exit.
  explicit Context(const ContextOptions& options = {});

  // Uses the ranks of `communicator`. Copse works on a duplicate of it.
  explicit Context(MPI_Comm communicator, const ContextOptions& options = {});

  int rank() const;
  int size() const;
  int threads() const;

  // Returns one line that says what this rank is doing or waiting for, and
  // which messages are pending. It is not collective, and any thread may call
  // it.
  std::string Status() const;

  // Prints the reason, and ends every process of the job. It is not collective.
  [[noreturn]] void Abort(const std::string& reason, int exit_status = 1) const;

  // Collective. Throws Error if a message on some Channel has not been
  // received. The same check is made when the context ends, but then it only
  // warns.
  void CheckAllReceived() const;

  // For Copse's own use.
  Context(std::unique_ptr<internal::Transport> transport,
          const ContextOptions& options);
  internal::Runtime& runtime() const;
  internal::Mailbox& mailbox() const;
  internal::Rpc& rpc() const;
  internal::Workers& workers() const;
  const internal::Membership& membership() const;
  const internal::HostShare& host() const;

  // Returns the ranks from `begin` to `end` as a context of their own. This
  // sends nothing, and uses up no communicator or tag. See `Membership::Part`.
  Context Part(std::uint64_t name, int begin, int end) const;

  // Returns the context's single object of type T, which is made on first use.
  // Higher layers use this to keep state from one call to the next.
  template <class T>
  T& Attached() const {
    return *static_cast<T*>(AttachmentOf(typeid(T), [] {
      return std::shared_ptr<void>(std::make_shared<T>());
    }));
  }

 private:
  explicit Context(std::shared_ptr<internal::RankState> state)
      : state_(std::move(state)) {}

  void* AttachmentOf(std::type_index type,
                     std::shared_ptr<void> (*make)()) const;

  std::shared_ptr<internal::RankState> state_;
};

// While a TimeoutPause exists, the job is not ended because this rank is silent
// or waiting. It is not collective, and any thread may make one.
class TimeoutPause {
 public:
  explicit TimeoutPause(const Context& context);
  TimeoutPause(const TimeoutPause&) = delete;
  TimeoutPause& operator=(const TimeoutPause&) = delete;
  ~TimeoutPause();

 private:
  Context context_;
};

}  // namespace copse
