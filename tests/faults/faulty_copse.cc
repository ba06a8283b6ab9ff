// faulty_copse RANK PHASE FAULT KERNEL ARGS: `copse KERNEL ARGS`, in which that
// rank meets a fault once it is in that phase.
//
//   kill, stop   it gets that signal as it sends a message
//   slow         its first read or write takes four seconds, or in the phase
//                "summing", the end of its work
//   full         its writes find the disk full

#include <mpi.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <string>

#include "copse/cli/ranks.h"
#include "copse/cli/run_job.h"
#include "copse/comm/internal/runtime.h"

namespace {

copse::cli::Words words;
std::atomic<const copse::Context*> running = nullptr;

bool IsDue(const std::string& fault) {
  const copse::Context* context = running;
  if (context == nullptr || words[2] != fault) return false;
  const char* phase = context->runtime().phase();
  return words[0] == std::to_string(context->rank()) && phase != nullptr &&
         std::string(phase).starts_with(words[1]);
}

void Dawdle() {
  static std::atomic<bool> has_dawdled = false;
  if (!IsDue("slow") || has_dawdled.exchange(true)) return;
  std::fputs("dawdling\n", stderr);
  sleep(4);
}

}  // namespace

// NOLINTBEGIN(readability-*): these stand in for the libraries' own.
extern "C" int MPI_Isend(const void* data, int count, MPI_Datatype type,
                         int destination, int tag, MPI_Comm communicator,
                         MPI_Request* request) {
  if (IsDue("kill")) raise(SIGKILL);
  if (IsDue("stop")) {
    running = nullptr;
    raise(SIGSTOP);
  }
  return PMPI_Isend(data, count, type, destination, tag, communicator, request);
}

extern "C" ssize_t pread(int file, void* data, size_t count, off_t offset) {
  Dawdle();
  return syscall(SYS_pread64, file, data, count, offset);
}

extern "C" ssize_t pwrite(int file, const void* data, size_t count,
                          off_t offset) {
  Dawdle();
  if (!IsDue("full")) return syscall(SYS_pwrite64, file, data, count, offset);
  errno = ENOSPC;
  return -1;
}
// NOLINTEND(readability-*)

int main(int argc, char** argv) try {
  words.assign(argv + 1, argv + argc);
  copse::cli::Job job(copse::cli::KernelNamed(words.at(3)));
  job.Parse({words.begin() + 4, words.end()});
  return RunOnRanks(job.common().ranks, words,
                    [&](const copse::Context& context) {
                      const std::shared_ptr<void> reset(
                          nullptr, [](void* /*none*/) { running = nullptr; });
                      running = &context;
                      RunJob(context, job, /*is_quiet=*/false);
                      context.runtime().set_phase("summing up");
                      Dawdle();
                      return 0;
                    });
} catch (const std::exception& error) {
  return copse::cli::ReportEarly(error);
}
