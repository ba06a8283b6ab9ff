#include "copse/cli/report.h"

#include <sys/stat.h>
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include "copse/base/internal/version.h"
#include "copse/io/internal/result_folder.h"

namespace copse::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kReportVersion = 1;

struct ToJson {
  template <class Value>
  Json operator()(const Value* value) const {
    return *value;
  }

  template <class Value>
  Json operator()(const std::optional<Value>* value) const {
    if (!*value) return nullptr;
    if constexpr (std::is_same_v<Value, double>) {
      if (std::isinf(**value)) return "inf";  // JSON has no such number.
    }
    return **value;
  }

  Json operator()(const std::optional<NumberOrName>* value) const {
    if (!*value) return nullptr;
    return std::visit([](const auto& held) { return Json(held); }, **value);
  }
};

Json OptionsOf(const Job& job) {
  Json options;
  for (const Option& option : job.options()) {
    options[option.name] = std::visit(
        [](const auto* value) { return ToJson()(value); }, option.target);
  }
  return options;
}

Json JsonOf(const std::vector<FileStamp>& stamps, bool with_paths) {
  Json all = Json::array();
  for (const auto& [path, bytes, modified] : stamps) {
    all.push_back({{"bytes", bytes}, {"modified", modified}});
    if (with_paths) all.back()["path"] = path;
  }
  return all;
}

std::string TextOf(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

bool DecidesWork(std::string_view option) {
  return option != "ranks" && option != "threads" && option != "timeout" &&
         option != "trace" && option != "output" && option != "resume" &&
         option != "checkpoint-every";
}

// An option that is newer than the report must have been left out.
bool HasSameOptions(const Job& job, const Json& reported) {
  const Json options = OptionsOf(job);
  return std::ranges::all_of(job.options(), [&](const Option& option) {
    if (!DecidesWork(option.name)) return true;
    if (!reported.contains(option.name)) return !option.is_set();
    return TextOf(reported[option.name]) == TextOf(options[option.name]);
  });
}

// Of the stamps of what a job may read, those that are of files.
std::string ExistingOf(const Json& stamps) {
  std::string text;
  for (const Json& stamp : stamps) {
    if (stamp.at("bytes") >= 0) text += TextOf(stamp);
  }
  return text;
}

Json JsonOf(const RankFigures& rank) {
  const Statistics& statistics = rank.statistics;
  return {{"threads", rank.threads},
          {"owned_points", rank.owned_points},
          {"peak_rss_bytes", rank.peak_rss_bytes},
          {"bytes_fetched", statistics.bytes_fetched},
          {"grains", statistics.grains},
          {"stolen_grains", statistics.stolen_grains},
          {"queries", statistics.queries},
          {"stolen_queries", statistics.stolen_queries},
          {"busy_seconds", statistics.busy_seconds},
          {"idle_seconds", statistics.idle_seconds},
          {"serial_seconds", rank.serial_seconds},
          {"bytes_sent", rank.traffic.bytes},
          {"messages_sent", rank.traffic.messages}};
}

}  // namespace

PhaseSeconds Slowest(const std::vector<RankFigures>& ranks) {
  PhaseSeconds slowest;
  for (const RankFigures& rank : ranks) {
    for (const auto phase : {&PhaseSeconds::read, &PhaseSeconds::build,
                             &PhaseSeconds::compute, &PhaseSeconds::write}) {
      slowest.*phase = std::max(slowest.*phase, rank.seconds.*phase);
    }
  }
  return slowest;
}

std::string ReportOf(const Job& job, const KernelRun& work,
                     const std::vector<RankFigures>& ranks,
                     const std::vector<FileStamp>& sources,
                     const std::vector<FileStamp>& written) {
  const auto [read, build, compute, write] = Slowest(ranks);
  const Inputs& inputs = work.inputs;
  Json report = {
      {"version", kReportVersion},
      {"copse", internal::kVersion},
      {"kernel", job.name()},
      {"points", inputs.input.size},
      {"dimensions", inputs.input.dimensions},
      {"options", OptionsOf(job)},
      {"working_directory", std::filesystem::current_path().string()},
      {"stamps",
       {{"read", JsonOf(sources, true)}, {"written", JsonOf(written, false)}}},
      {"files", job.files()},
      {"remarks", work.remarks},
      {"notes", work.notes},
      {"seconds",
       {{"read", read},
        {"build", build},
        {"compute", compute},
        {"write", write}}},
      {"serial_seconds",
       std::ranges::max(ranks, {}, &RankFigures::serial_seconds)
           .serial_seconds}};
  report["options"]["ranks"] = ranks.size();
  report["options"]["threads"] = ranks[0].threads;
  for (const Input* input : inputs.all()) {
    report["inputs"][input->role] = {{"files", input->set.files},
                                     {"columns", input->set.columns},
                                     {"points", input->size},
                                     {"notes", input->set.notes}};
  }
  for (const RankFigures& rank : ranks) report["ranks"].push_back(JsonOf(rank));
  return TextOf(report);
}

std::vector<FileStamp> StampsOf(const Words& files) {
  std::vector<FileStamp> stamps;
  for (const std::string& file : files) {
    struct stat status {};
    if (stat(file.c_str(), &status) != 0) status.st_size = -1;
    stamps.push_back(
        {status.st_size < 0 ? file : std::filesystem::canonical(file).string(),
         status.st_size,
         status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec});
  }
  return stamps;
}

bool IsDone(const Job& job) {
  if (!job.common().output) return false;
  const std::filesystem::path folder = *job.common().output;
  Words written;
  for (const std::string& file : job.files()) written.push_back(folder / file);
  for (const std::string& table : job.tables()) written.push_back(table);
  try {
    Json report = Json::parse(std::ifstream(folder / internal::kReportName));
    return report["version"] == kReportVersion &&
           report["kernel"] == job.name() &&
           HasSameOptions(job, report["options"]) &&
           ExistingOf(report["stamps"]["read"]) ==
               ExistingOf(JsonOf(StampsOf(job.InputFiles()), true)) &&
           report["stamps"]["written"] == JsonOf(StampsOf(written), false);
  } catch (const std::exception&) {
    return false;  // The job will say what is wrong with its folder.
  }
}

std::map<std::string, std::string> ConditionsOf(const Job& job) {
  std::map<std::string, std::string> conditions;
  const Json options = OptionsOf(job);
  // Options that are not given are left out, so that a new one changes nothing.
  for (const Option& option : job.options()) {
    if (DecidesWork(option.name) && option.is_set())
      conditions["--" + option.name] = TextOf(options[option.name]);
  }
  for (const auto& [path, bytes, modified] : StampsOf(job.InputFiles()))
    conditions["the file " + path] = TextOf({bytes, modified});
  return conditions;
}

}  // namespace copse::cli
