#include "copse/cli/batch_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "copse/cli/shell_words.h"
#include "copse/io/internal/file.h"
#include "copse/io/internal/words.h"

namespace copse::cli {
namespace {

constexpr std::int64_t kMaxBatchBytes = 64 << 20;
constexpr std::size_t kMaxJobs = 100'000;
constexpr std::size_t kMostErrorsShown = 20;

ListedJob JobOf(const CommandLine& line) {
  if (line.has_open_quote) throw InputError("a quote is not closed");
  Words words = line.words;
  if (words.size() > 1 && std::filesystem::path(words[0]).filename() == "copse")
    words.erase(words.begin());
  ListedJob listed{line.number,
                   std::make_unique<Job>(internal::Lowered(words[0]))};
  words.erase(words.begin());
  Job::RefuseAny(words, {"ranks", "threads", "timeout", "trace"},
                 "is for the whole batch: give it to copse batch");
  std::optional<std::string> priority;
  listed.job->Parse(words, {{"priority", "high|low", "", &priority, "high"}});
  listed.priority = static_cast<Priority>(
      ChoiceOf("priority", priority.value_or(""), {"high", "low"}));
  return listed;
}

std::filesystem::path Resolved(const std::filesystem::path& path) {
  std::error_code unreadable;  // The job will say so.
  const auto absolute = std::filesystem::absolute(path);
  const auto resolved = std::filesystem::weakly_canonical(absolute, unreadable);
  return (unreadable ? absolute : resolved).lexically_normal() / "";
}

// Jobs run in no set order, so none may touch what another writes.
void FindClashes(const std::vector<ListedJob>& jobs,
                 std::map<int, std::string>& errors) {
  std::map<std::filesystem::path, int> writers;
  for (const auto& [line, job, priority] : jobs) {
    const auto& output = job->common().output;
    if (!output) continue;
    const auto [first, is_new] = writers.try_emplace(Resolved(*output), line);
    if (!is_new) {
      errors[line] = fmt::format("line {} writes in {} too", first->second,
                                 internal::Quoted(*output));
    }
    for (const std::string& file : job->files())
      writers.try_emplace(first->first / file / "", line);
  }
  for (const auto& [line, job, priority] : jobs) {
    for (const std::string& input : job->InputNames()) {
      const auto writer = writers.find(Resolved(input));
      if (writer == writers.end()) continue;
      errors[line] = fmt::format(
          "it reads {}, which line {} writes, and jobs run in no set order",
          internal::Quoted(input), writer->second);
    }
  }
}

}  // namespace

std::vector<ListedJob> ReadBatchFile(const std::string& name) {
  const internal::File file(name);
  if (file.size() > kMaxBatchBytes)
    file.Refuse("it is over the limit of 64 MiB");
  const std::string text = file.Read(0, file.size());
  if (text.find('\0') != std::string::npos)
    file.Refuse("it is not UTF-8 text; save UTF-16 text as UTF-8");
  const std::vector<CommandLine> lines = SplitCommandLines(text);
  if (lines.empty()) file.Refuse("it holds no jobs");
  if (lines.size() > kMaxJobs)
    file.Refuse(fmt::format("it is over the limit of {} jobs", kMaxJobs));

  std::vector<ListedJob> jobs;
  std::map<int, std::string> errors;
  for (const CommandLine& line : lines) {
    try {
      jobs.push_back(JobOf(line));
    } catch (const InputError& error) {
      errors[line.number] = error.what();
    }
  }
  FindClashes(jobs, errors);
  if (errors.empty()) return jobs;
  Words listed;
  for (const auto& [line, cause] : errors) {
    if (listed.size() == kMostErrorsShown) {
      listed.push_back(
          fmt::format("and {} more", errors.size() - listed.size()));
      break;
    }
    listed.push_back(fmt::format("{}: line {}: {}", name, line, cause));
  }
  throw InputErrors(std::move(listed));
}

}  // namespace copse::cli
