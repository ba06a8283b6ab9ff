#include "copse/cli/run_job.h"

#include "copse/base/internal/clock.h"
#include "copse/base/internal/host.h"
#include "copse/base/internal/serial_time.h"
#include "copse/cli/job_tables.h"
#include "copse/cli/progress.h"
#include "copse/cli/report.h"
#include "copse/cli/signals.h"
#include "copse/cli/stored_counts.h"
#include "copse/cli/summary.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"
#include "copse/io/internal/csv_writer.h"
#include "copse/io/internal/hdf5_writer.h"
#include "copse/io/internal/npy_writer.h"
#include "copse/io/internal/result_folder.h"

namespace copse::cli {
namespace {

// Seconds that the step takes on this rank, from a common start.
template <class Step>
double Timed(const Context& context, const char* name, const char* phase,
             Step step) {
  context.runtime().set_phase(phase);
  Barrier(context);
  const internal::TraceSpan span(context.runtime().tracer(), "phase", name);
  const double start = internal::Now();
  step();
  return internal::Now() - start;
}

void WriteResults(const Job& job, const KernelRun& work,
                  const internal::ResultFolder& folder) {
  for (const internal::Array& result : work.results) {
    const std::string file = job.FileOf(result.name);
    const auto write = file.ends_with(".csv")      ? internal::WriteCsv
                       : file.ends_with(".h5")     ? internal::WriteHdf5
                       : file == kStoredCountsName ? WriteStoredCounts
                                                   : internal::WriteNpy;
    write(work.context, result, folder.Staged(file));
  }
}

}  // namespace

void RunJob(const Context& context, const Job& job, bool is_quiet) {
  const internal::Runtime::Call call(context.runtime());
  const CommonOptions& common = job.common();
  std::optional<internal::ResultFolder> folder;
  std::vector<FileStamp> sources;
  Words inputs;
  if (common.output || !job.tables().empty()) {
    Together(context, [&] {
      if (context.rank() == 0) inputs = job.InputFiles();
      sources = StampsOf(inputs);
    });
  }
  if (common.output)
    folder.emplace(context, *common.output, job.files(), inputs);
  JobTables tables(context, job, inputs);

  RankFigures mine{.threads = context.threads()};
  KernelRun work(context, {}, common, common.ForRun());
  if (folder) work.folder = &*folder;
  mine.seconds.read = Timed(context, "read", "reading", [&] {
    work.inputs = LoadInputs(context, common, job.kernel().extra_columns());
    tables.Prepare(work);
  });
  {
    ProgressDisplay progress(job.name());
    if (!is_quiet)
      work.run.progress = [&](double share) { progress.Show(share); };
    work.run.statistics = &mine.statistics;
    mine.seconds.compute = Timed(context, "compute", "computing", [&] {
      const internal::Traffic earlier = context.runtime().traffic();
      const double start = internal::NotSerial::SerialClock();
      job.kernel().Compute(work);
      mine.serial_seconds = internal::NotSerial::SerialClock() - start;
      mine.traffic = context.runtime().traffic() - earlier;
    });
  }
  mine.seconds.build = work.build_seconds;
  mine.seconds.compute -= work.build_seconds;
  job.kernel().Describe(work);
  if (folder || !job.tables().empty()) {
    mine.seconds.write = Timed(context, "write", "writing", [&] {
      if (folder) WriteResults(job, work, *folder);
      tables.Write(work);
    });
  }
  mine.owned_points = work.owned_points;
  mine.peak_rss_bytes = internal::PeakResidentBytes();

  const std::vector<RankFigures> ranks = Gather(context, std::vector{mine});
  std::string report;
  if (folder) {
    Words written;
    for (const std::string& file : job.files())
      written.push_back(folder->Staged(file));
    for (const std::string& table : tables.staged()) written.push_back(table);
    Together(context, [&] {
      if (context.rank() == 0)
        report = ReportOf(job, work, ranks, sources, StampsOf(written));
    });
  }
  const auto commit = [&] {
    tables.Commit();
    if (folder) folder->Commit(report);
  };
  // A quiet job is one of several.
  if (folder || !job.tables().empty())
    is_quiet ? commit() : CommitDespiteSignals(commit);
  if (context.rank() == 0) PrintNotes(work);
  if (!is_quiet) PrintSummary(job, work, ranks);
}

}  // namespace copse::cli
