#include "copse/python/native/ranks.h"

#include <pthread.h>

#include <chrono>
#include <cmath>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/loaded_mpi.h"
#include "copse/comm/internal/runtime.h"
#include "copse/comm/internal/thread_ranks.h"

namespace copse::python {
namespace {

struct NotQuick : std::exception {};

constexpr double kSecondsOfQuickCall = 0.1;

// The interpreter's lock guards this.
struct Process {
  std::set<Control*> running;
  std::map<int, internal::Workers> workers;  // By their number.
  bool is_forked = false;
  bool was_forked_in_call = false;
  std::optional<std::thread::id> exiting_thread;
};

// It is never destroyed, as threads may outlast `main`.
Process& ThisProcess() {
  static auto* const process = new Process;
  return *process;
}

void NoteFork() {
  Process& process = ThisProcess();
  process.is_forked = true;
  process.was_forked_in_call |= !process.running.empty();
}

// Python ends any thread that asks for its lock once it has begun to finalize,
// and that would abort the process. So before that, all calls are brought to an
// end, and other threads may start no more.
void EndAllCalls() {
  Process& process = ThisProcess();
  process.exiting_thread = std::this_thread::get_id();
  if (process.was_forked_in_call) return;
  for (Control* control : process.running) control->call.stop = true;
  while (!process.running.empty()) {
    {
      const py::gil_scoped_release unlocked;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  }
}

void RequireUsable(bool uses_mpi) {
  const Process& process = ThisProcess();
  if (process.was_forked_in_call) {
    throw Error(
        "this process was forked while another thread was inside Copse, so it "
        "cannot use Copse: start it by 'spawn' or 'forkserver'");
  }
  if (process.is_forked && uses_mpi)
    throw Error("a forked process cannot use its parent's communicator");
  if (process.exiting_thread.value_or(std::this_thread::get_id()) !=
      std::this_thread::get_id()) {
    PyErr_SetNone(PyExc_SystemExit);
    throw py::error_already_set();
  }
}

template <class Lock>
Lock Acquire(std::shared_timed_mutex& mutex, const Control& control) {
  Lock lock(mutex, std::try_to_lock);
  if (!lock && !control.may_wait) throw NotQuick();
  while (!lock && !lock.try_lock_for(std::chrono::milliseconds(20)))
    control.call.ThrowIfStopped();
  return lock;
}

internal::LoadedMpi MpiIn(const py::dict& facts) {
  const auto number = [&](const char* name) { return facts[name].cast<int>(); };
  const auto handle = [&](const char* name) {
    return facts[name].cast<std::uintptr_t>();
  };
  return {facts["library"].cast<std::string>(),
          number("handle_bytes"),
          handle("communicator"),
          handle("world"),
          handle("byte"),
          {number("any_source"), number("any_tag"), number("status_bytes"),
           number("source_offset"), number("tag_offset")},
          number("rank"),
          number("size"),
          number("max_tag"),
          facts["is_shareable"].cast<bool>()};
}

}  // namespace

Control::Control(int threads, bool may_wait, bool has_progress)
    : may_wait(may_wait), has_progress(has_progress) {
  if (!may_wait) call.deadline = internal::CoarseNow() + kSecondsOfQuickCall;
  if (threads > 0)
    call.workers =
        &ThisProcess().workers.try_emplace(threads, threads).first->second;
}

void Control::Watch(RunOptions& run) {
  if (!has_progress) return;
  run.progress = [this, passes = std::make_shared<double>()](double share) {
    progress = *passes + share;
    if (share >= 1) ++*passes;
  };
}

const Context& Ranks::context() const {
  if (!context_) throw Error("the tree's communicator has been freed");
  return *context_;
}

void Ranks::Run(Control& control, Access access,
                const std::function<void()>& work) {
  RequireUsable(uses_mpi_);
  ThisProcess().running.insert(&control);
  std::exception_ptr error;
  {
    const py::gil_scoped_release unlocked;
    try {
      RunLocked(control, uses_mpi_ ? Access::kAlone : access, work);
    } catch (const internal::StoppedError&) {
      error = control.may_wait ? std::current_exception()
                               : std::make_exception_ptr(NotQuick());
    } catch (...) {
      error = std::current_exception();
    }
  }
  ThisProcess().running.erase(&control);
  if (!error) return;
  RequireUsable(uses_mpi_);  // Python's exit may have been the cause.
  std::rethrow_exception(error);
}

void Ranks::RunLocked(Control& control, Access access,
                      const std::function<void()>& work) {
  std::shared_lock<std::shared_timed_mutex> shared;
  std::unique_lock<std::shared_timed_mutex> alone;
  if (access == Access::kShared) {
    shared = Acquire<decltype(shared)>(mutex_, control);
  } else {
    alone = Acquire<decltype(alone)>(mutex_, control);
  }
  control.call.stops_any_loop = context_ && context_->size() == 1;
  const internal::CallControl::Scope scope(&control.call);
  work();
}

void BindRanks(py::module_& module) {
  pthread_atfork(nullptr, nullptr, NoteFork);
  py::register_local_exception<NotQuick>(module, "NotQuick");
  module.attr("most_threads") = internal::kMaxThreads;
  module.def("end_all_calls", EndAllCalls);

  py::class_<Control>(module, "Control", py::module_local())
      .def(py::init<int, bool, bool>())
      .def("stop", [](Control& control) { control.call.stop = true; })
      .def_property_readonly("progress", [](const Control& control) {
        return control.progress.load();
      });

  py::class_<Ranks, std::unique_ptr<Ranks, py::nodelete>>(module, "Ranks",
                                                          py::module_local())
      .def(py::init<>())
      .def("start_alone",
           [](Ranks& ranks, Control& control) {
             ranks.Run(control, Access::kAlone, [&] {
               ranks.context_.emplace(internal::MakeLoneTransport(),
                                      ContextOptions{.timeout_seconds = 0});
             });
           })
      .def("start_on",
           [](Ranks& ranks, Control& control, const py::dict& facts) {
             const internal::LoadedMpi mpi = MpiIn(facts);
             ranks.uses_mpi_ = true;
             ranks.Run(control, Access::kAlone, [&] {
               ranks.context_.emplace(internal::MakeLoadedMpiTransport(mpi),
                                      ContextOptions());
             });
           })
      .def("end",
           [](Ranks& ranks, Control& control, double patience_seconds) {
             ranks.Run(control, Access::kAlone, [&] {
               internal::Runtime& runtime = ranks.context().runtime();
               runtime.StopWaitingAfter(patience_seconds);
               internal::EndLoadedMpi(runtime.transport());
               ranks.context_.reset();
             });
           })
      // Raises a ValueError on all ranks if any has a fault to report.
      .def("agree",
           [](Ranks& ranks, Control& control, const std::string& fault) {
             ranks.Run(control, Access::kAlone, [&] {
               Together(ranks.context(), [&] {
                 if (!fault.empty()) throw InputError(fault);
               });
             });
           });
}

}  // namespace copse::python
