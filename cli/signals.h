#pragma once

#include <csignal>
#include <functional>

#include "copse/comm/context.h"

// What the program does about the process as a whole, and the library may not.
namespace copse::cli {

// SIGINT, SIGTERM, SIGHUP and SIGUSR1, but for any that is ignored, as under
// nohup.
sigset_t SignalsOfUser();

// Starts a thread that takes the signals: SIGINT, SIGTERM and SIGHUP clear away
// unfinished results and end the process, and SIGUSR1 prints the rank's status.
// To be called before any other thread starts.
void StartSignalThread();

// The watchdog cannot see into MPI's own start and end, so the signal thread
// ends the process if such a step outlasts the seconds. 0 is no limit.
void LimitTime(const char* step, double seconds);

// Runs the step that puts the run's one result in place. A signal that comes
// too late to keep the earlier result is then no failure, and lets the run
// finish.
void CommitDespiteSignals(const std::function<void()>& commit);

// The work is over, and a signal now ends the process with this status and no
// word. A launcher sends one as soon as another rank has exited with an error.
void Conclude(int status);

// While it lives, the signal thread speaks for this rank.
class SignalContext {
 public:
  explicit SignalContext(const Context& context);
  SignalContext(const SignalContext&) = delete;
  SignalContext& operator=(const SignalContext&) = delete;
  ~SignalContext();
};

}  // namespace copse::cli
