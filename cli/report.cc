#include "copse/cli/report.h"

#include <cmath>
#include <nlohmann/json.hpp>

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
};

Json OptionsOf(const Job& job, const std::vector<RankFigures>& ranks) {
  Json options;
  for (const Option& option : job.options()) {
    options[option.name] = std::visit(
        [](const auto* value) { return ToJson()(value); }, option.target);
  }
  options["ranks"] = ranks.size();
  options["threads"] = ranks[0].threads;
  return options;
}

Json JsonOf(const RankFigures& rank) {
  const Statistics& statistics = rank.statistics;
  return {{"threads", rank.threads},
          {"owned_points", rank.owned_points},
          {"peak_rss_bytes", rank.peak_rss_bytes},
          {"bytes_fetched", statistics.bytes_fetched},
          {"grains", statistics.grains},
          {"stolen_grains", statistics.stolen_grains},
          {"queries", statistics.points},
          {"stolen_queries", statistics.stolen_points},
          {"busy_seconds", statistics.busy_seconds},
          {"idle_seconds", statistics.idle_seconds}};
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

std::string ReportOf(const Job& job, const Inputs& inputs,
                     const std::vector<RankFigures>& ranks) {
  const auto [read, build, compute, write] = Slowest(ranks);
  Json report = {{"version", kReportVersion},
                 {"copse", kVersion},
                 {"kernel", job.name()},
                 {"points", inputs.input.size},
                 {"dimensions", inputs.input.dimensions},
                 {"options", OptionsOf(job, ranks)},
                 {"files", job.files()},
                 {"seconds",
                  {{"read", read},
                   {"build", build},
                   {"compute", compute},
                   {"write", write}}}};
  for (const Input* input : inputs.all()) {
    report["inputs"][input->role] = {{"files", input->set.files},
                                     {"columns", input->set.columns},
                                     {"points", input->size},
                                     {"notes", input->set.notes}};
  }
  for (const RankFigures& rank : ranks) report["ranks"].push_back(JsonOf(rank));
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace copse::cli
