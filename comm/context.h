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
  // Threads on this rank. 0 takes its share of the cores that it may run on.
  int threads = 0;
  // How long a rank may stay silent, or all ranks wait with no progress, before
  // the job is ended. 0 for never. The variable COPSE_TIMEOUT overrides it.
  double timeout_seconds = 300;
};

// The ranks that work together, and this rank's threads.
//
// Copies share one context. Making it is collective, as are the destruction of
// its last copy and every call that takes it or a tree built on it. One thread
// at a time may make such calls; between them, only a Phonebook calls MPI. If
// the context has one rank, several threads may also search at once: see
// `BuildQueries`.
class Context {
 public:
  // All ranks of the job. If the program has not started MPI, starts it, and
  // ends it at exit.
  explicit Context(const ContextOptions& options = {});

  // The ranks of `communicator`, which is duplicated.
  explicit Context(MPI_Comm communicator, const ContextOptions& options = {});

  int rank() const;
  int size() const;
  int threads() const;

  // Not collective, and for any thread. One line on what this rank is doing or
  // waiting for, with its pending messages.
  std::string Status() const;

  // Not collective. Prints the reason, and ends every process of the job.
  [[noreturn]] void Abort(const std::string& reason, int exit_status = 1) const;

  // Collective. Throws Error if any rank has left a channel's message
  // unreceived. The end of the context makes the same check, and only warns.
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

  // The ranks from `begin` to `end`, as a context of their own. It sends
  // nothing, and takes no communicator or tag. See `Membership::Part`.
  Context Part(std::uint64_t name, int begin, int end) const;

  // The context's one T, made on first use. Higher layers keep there what
  // outlasts a call.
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

// While one lives, the job is not ended for this rank's silence or waiting. Not
// collective, and for any thread.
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
