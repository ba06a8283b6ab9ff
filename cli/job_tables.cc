#include "copse/cli/job_tables.h"

#include <fmt/format.h>

#include <filesystem>

#include "copse/io/internal/column_choice.h"
#include "copse/io/tables/matched_rows.h"

namespace copse::cli {
namespace {

bool IsSameFile(const std::filesystem::path& a,
                const std::filesystem::path& b) {
  namespace fs = std::filesystem;
  std::error_code missing;
  if (fs::equivalent(a, b, missing)) return true;
  const fs::path place = fs::weakly_canonical(fs::absolute(a), missing);
  return !missing && place == fs::weakly_canonical(fs::absolute(b), missing);
}

void RequireFreePlaces(const Job& job, const Words& inputs) {
  const CommonOptions& common = job.common();
  Words others;
  if (common.ranks.trace) others.push_back(*common.ranks.trace);
  if (const auto& folder = common.output) {
    others.push_back(*folder);
    for (const std::string& file : job.files())
      others.push_back(*folder + '/' + file);
    for (const std::string& file : internal::EarlierFilesIn(*folder))
      others.push_back(*folder + '/' + file);
  }
  for (const std::string& table : job.tables()) {
    const auto is_among = [&](const Words& files) {
      return std::ranges::any_of(
          files, [&](const auto& file) { return IsSameFile(table, file); });
    };
    std::error_code missing;
    const auto status = std::filesystem::status(table, missing);
    const char* const cause =
        is_among(inputs)   ? "an input, and a table is never written over one"
        : is_among(others) ? "also another output of this run"
        : exists(status) && !is_regular_file(status) ? "no ordinary file"
                                                     : nullptr;
    if (cause != nullptr)
      throw InputError(
          fmt::format("{} is {}: choose another name", table, cause));
    others.push_back(table);
  }
}

void RequireFewColumns(std::int64_t added) {
  constexpr std::int64_t kMostAdded = 100'000;
  if (added <= kMostAdded) return;
  throw InputError(
      fmt::format("the results would add {} columns to the table, over the "
                  "limit of {}: use --output",
                  added, kMostAdded));
}

Words NamesIn(const std::optional<std::string>& list) {
  return list ? internal::SplitAt(',', *list) : Words();
}

// A matched column, as it stands for the neighbours in one place.
internal::OutputColumn ForPlace(internal::OutputColumn column,
                                std::int64_t place) {
  for (std::string* name : {&column.name, &column.short_name}) {
    if (!name->empty()) *name += fmt::format("_{}", place);
  }
  column.is_nameless = false;
  return column;
}

}  // namespace

JobTables::JobTables(const Context& context, const Job& job,
                     const Words& inputs)
    : job_(job) {
  if (job.tables().empty()) return;
  Together(context, [&] {
    if (context.rank() == 0) RequireFreePlaces(job, inputs);
  });
  if (const auto& path = job.common().table) rows_.emplace(context, *path);
  if (const auto& path = job.common().group_table)
    clusters_.emplace(context, *path);
}

void JobTables::Prepare(KernelRun& work) {
  const CommonOptions& common = job_.common();
  const std::int64_t dimensions = work.inputs.input.dimensions;
  if (clusters_)
    clusters_->Check({}, job_.kernel().ClusterTableWidth(dimensions));
  if (!rows_) return;
  const std::int64_t results = job_.kernel().TableWidth(dimensions);
  const std::int64_t neighbors = results / 2;  // Each has an id and a distance.
  RequireFewColumns(results);
  std::vector<internal::OutputColumn> matched;
  if (common.match) {
    const auto& files = work.inputs.input.files;
    std::vector<int> columns;
    Together(work.context, [&] {
      columns = FindColumns(files->Open(files->first)->schema(),
                            NamesIn(common.match), files->names[files->first]);
    });
    RequireFewColumns(results + neighbors * std::ssize(columns));
    matched_.emplace(work.context, files, columns,
                     internal::FileColumns::Options());
    for (internal::OutputColumn column : matched_->columns()) {
      ++column.profile.missing;  // A query may have no neighbour.
      for (std::int64_t place = 0; place < neighbors; ++place)
        matched.push_back(ForPlace(column, place));
    }
  }
  const Input& set = work.queries();
  if (job_.kernel().abilities().table_of_points && set.files) {
    rows_->TakeColumns(
        set.files, NamesIn(common.keep),
        common.sky ? Words{"ra", "dec", common.radial()} : work.AxisNames(),
        results + std::ssize(matched));
  } else if (job_.kernel().abilities().table_of_points && !set.saved) {
    const Matrix<double>& points = set.set.points;
    rows_->TakePoints(
        {"points", set.kept ? set.kept->Widened(work.context, points) : points,
         work.AxisNames()});
  }
  rows_->Check(matched, results);
}

void JobTables::AddMatched(const KernelRun& work) {
  internal::FileColumns& source = matched_.value();
  auto cells = MatchRows(work.context, source,
                         work.result("indices").As<std::int64_t>());
  for (std::size_t i = 0; i < source.columns().size(); ++i) {
    std::vector<internal::OutputColumn> columns;
    std::vector<internal::Cells> own;
    for (std::int64_t place = 0; place < std::ssize(cells); ++place) {
      columns.push_back(ForPlace(source.columns()[i], place));
      own.push_back(std::move(cells[place][i]));
    }
    rows_.value().Add(std::move(columns), std::move(own));
  }
}

void JobTables::Write(KernelRun& work) {
  const auto write = [&](internal::TableFile& table) {
    for (std::string& note : table.Write())
      work.notes.push_back(std::move(note));
  };
  if (rows_) {
    for (const std::string& name : work.listed) rows_->Add(work.result(name));
    for (internal::Array column : work.by_bin) {
      if (work.context.rank() > 0) column.rows = 0;
      rows_->Add(column);
    }
    if (matched_) AddMatched(work);
    write(*rows_);
  }
  if (clusters_) {
    for (const internal::Array& column : work.by_cluster)
      clusters_->Add(column);
    write(*clusters_);
  }
}

Words JobTables::staged() const {
  Words paths;
  if (rows_) paths.push_back(rows_->staged());
  if (clusters_) paths.push_back(clusters_->staged());
  return paths;
}

void JobTables::Commit() {
  if (rows_) rows_->Commit();
  if (clusters_) clusters_->Commit();
}

}  // namespace copse::cli
