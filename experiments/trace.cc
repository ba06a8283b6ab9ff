#include "copse/experiments/trace.h"

#include <fmt/format.h>

#include <cmath>
#include <iterator>
#include <set>

#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"
#include "copse/comm/internal/shared_clock.h"
#include "copse/io/internal/shared_file.h"

namespace copse {
namespace {

namespace fs = std::filesystem;
using internal::File;

constexpr std::string_view kTraceStart = "{\"traceEvents\":[\n";

fs::path DraftOf(const fs::path& file) {
  return file.parent_path() / ('.' + file.filename().string() + ".partial");
}

void RefuseToReplaceOtherFile(const fs::path& path) {
  if (!fs::exists(path)) return;
  const File file(path);
  if (file.size() > 0 && file.Read(0, kTraceStart.size()) != kTraceStart) {
    file.Refuse("it is there already, and is no trace: choose another name");
  }
}

// Whole nanoseconds, so that rounding cannot undo the nesting of events.
double Microseconds(double seconds) { return std::round(seconds * 1e9) / 1e3; }

// Every name is a literal of Copse's, and needs no escape. Ids count from 1,
// since Perfetto takes a process or thread 0 for the kernel's idle task.
std::string EventsText(int rank,
                       const std::vector<internal::TraceEvent>& events) {
  std::string text;
  const auto out = std::back_inserter(text);
  std::set<int> threads;
  for (const internal::TraceEvent& event : events) {
    threads.insert(event.thread);
    fmt::format_to(
        out,
        R"({{"ph":"X","cat":"{}","name":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{)",
        event.category, event.name, rank + 1, event.thread + 1,
        Microseconds(event.start),
        Microseconds(event.end) - Microseconds(event.start));
    for (const auto& [key, value] : event.details) {
      if (std::isfinite(value)) fmt::format_to(out, "\"{}\":{},", key, value);
    }
    for (const auto& [key, name] : event.names)
      fmt::format_to(out, R"("{}":"{}",)", key, name);
    if (text.ends_with(',')) text.pop_back();
    text += "}},\n";
  }
  for (const int thread : threads) {
    fmt::format_to(
        out,
        R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"thread {}"}}}},)"
        "\n",
        rank + 1, thread + 1, thread);
  }
  fmt::format_to(
      out,
      R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":"rank {}{}"}}}})",
      rank + 1, rank,
      events.size() < internal::Tracer::kMostEvents ? "" : " (cut short)");
  return text;
}

}  // namespace

Trace::Trace(const Context& context, fs::path file)
    : context_(context), file_(std::move(file)) {
  const internal::Runtime::Call call(context.runtime());
  Together(context, [&] {
    if (context.runtime().tracer().is_on()) throw Error("a trace is running");
    if (context.rank() > 0) return;
    RefuseToReplaceOtherFile(file_);
    try {
      fs::create_directories(fs::absolute(file_).parent_path());
      internal::RefreshFoldersAbove(file_);
      const File probe(DraftOf(file_), File::Mode::kCreate);
      fs::remove(DraftOf(file_));
    } catch (const std::runtime_error& error) {
      throw InputError(fmt::format("cannot write the trace {}: {}",
                                   file_.string(), error.what()));
    }
  });
  internal::SharedClock clock;
  clock.Measure(context.mailbox());
  const double zero = Broadcast(context, std::vector{clock.Time()}).front();
  context.runtime().tracer().Start(zero - clock.offset);
  Barrier(context);
}

Trace::~Trace() {
  context_.runtime().tracer().Stop();
  std::error_code ignored;
  if (context_.rank() == 0) fs::remove(DraftOf(file_), ignored);
}

void Trace::Write() {
  const internal::Runtime::Call call(context_.runtime());
  Barrier(context_);
  const int rank = context_.rank();
  const std::string text =
      EventsText(rank, context_.runtime().tracer().Stop()) +
      (rank + 1 < context_.size() ? ",\n" : "\n]}\n");
  internal::WriteShared(
      context_, DraftOf(file_), kTraceStart, std::ssize(text),
      [&](const File& file, std::int64_t offset) { file.Write(offset, text); });
  Together(context_, [&] {
    if (rank > 0) return;
    RefuseToReplaceOtherFile(file_);
    fs::rename(DraftOf(file_), file_);
  });
}

}  // namespace copse
