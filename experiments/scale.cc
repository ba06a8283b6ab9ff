#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>

#include "copse/comm/internal/failure.h"
#include "copse/comm/internal/thread_ranks.h"
#include "copse/experiments/internal/relaunch.h"
#include "copse/experiments/internal/scaling_table.h"
#include "copse/experiments/internal/timed_trial.h"
#include "copse/experiments/scaling.h"
#include "copse/io/internal/file.h"

namespace copse {
namespace internal {
namespace {

namespace fs = std::filesystem;

// The driver tells the ranks their setting, and a folder in which to answer.
constexpr const char* kSettingVariable = "COPSE_TRIAL";
constexpr const char* kFolderVariable = "COPSE_TRIAL_FOLDER";
constexpr const char* kTraceFile = "trace.json";
constexpr int kMostLaunchedRanks = 1 << 20;

std::string AnswerFile(int number) { return "trial" + std::to_string(number); }

void AnswerAsRank(const ScalingPlan& plan, const std::string& order,
                  const fs::path& folder, const Experiment& experiment) {
  Setting setting;
  int number = 0;
  int scheduler = 0;
  int is_traced = 0;
  std::uint64_t growth = 0;
  std::istringstream words(order);
  for (int* value :
       {&number, &setting.ranks, &setting.threads, &scheduler, &is_traced}) {
    (words >> *value).ignore();
  }
  words >> growth;
  setting.scheduler = static_cast<Scheduler>(scheduler);
  setting.growth = std::bit_cast<double>(growth);

  const Context context({setting.threads, plan.timeout_seconds});
  const std::string trace = is_traced != 0 ? folder / kTraceFile : "";
  Bytes found;
  const Bytes failure = FailureOf([&] {
    try {
      found = Measure(context, plan, setting, trace, experiment).Packed();
    } catch (const Error&) {
      throw;  // All ranks have it.
    } catch (const std::exception& error) {
      context.Abort(error.what());
    }
  });
  Bytes answer;
  AppendSized(answer, failure);
  Concatenate(answer, found);
  if (context.rank() > 0) return;
  try {
    const auto text = View<char>(answer);
    File(folder / AnswerFile(number), File::Mode::kCreate)
        .Write(0, {text.data(), text.size()});
  } catch (const Error& error) {
    context.Abort(error.what() +
                  std::string(". The ranks must share the output folder"));
  }
}

Measurement AskRanks(const ScalingPlan& plan, const Setting& setting,
                     int number, bool is_traced, const fs::path& folder) {
  std::ostringstream order;
  order << kSettingVariable << '=' << number << ',' << setting.ranks << ','
        << setting.threads << ',' << static_cast<int>(setting.scheduler) << ','
        << is_traced << ',' << std::bit_cast<std::uint64_t>(setting.growth);
  Relaunch(plan.launcher, setting,
           {order.str(), kFolderVariable + ('=' + folder.string())});
  if (!fs::exists(folder / AnswerFile(number))) {
    throw Error("the launcher ran no ranks for " + Describe(setting));
  }
  const File file(folder / AnswerFile(number));
  const Bytes answer = PackArray(file.Read(0, file.size()));
  Reader reader(answer);
  ThrowIfFailure(reader.ReadSized<Bytes>());
  return Measurement::Unpack(reader);
}

void Drive(const Context& alone, const ScalingPlan& plan) {
  const std::vector<Setting> settings = SettingsOf(plan, kMostLaunchedRanks);
  const auto traced = std::ranges::max_element(settings, {}, &Setting::cores);
  const std::vector<std::string> files = {kScalingFile, kTraceFile};
  ResultFolder folder(alone, plan.output, files, OwnCommand());
  ScalingTable table(plan, std::nullopt);
  std::map<double, std::vector<Digest>> answers;  // By growth.
  std::string differing;
  Measurement found;
  for (auto setting = settings.begin(); setting != settings.end(); ++setting) {
    found =
        AskRanks(plan, *setting, static_cast<int>(setting - settings.begin()),
                 setting == traced, fs::absolute(folder.Staged("")));
    const auto& first =
        answers.try_emplace(setting->growth, found.digests).first->second;
    found.timing.same_answer =
        std::ranges::equal(first, found.digests, &Digest::Agrees);
    if (!found.timing.same_answer) differing = Describe(*setting);
    table.Add(*setting, found.timing);
  }
  table.Commit(folder, files, found.processor, found.cores);
  if (differing.empty()) return;
  throw Error("on the same input, " + differing +
              " gave another answer than the first setting");
}

}  // namespace
}  // namespace internal

void Scale(const ScalingPlan& plan, const Experiment& experiment) {
  const char* order = std::getenv(internal::kSettingVariable);
  const char* folder = std::getenv(internal::kFolderVariable);
  if (order != nullptr && folder != nullptr) {
    internal::AnswerAsRank(plan, order, folder, experiment);
    std::exit(0);
  }
  internal::RunThreadRanks({.context = {1, 0}}, [&](const Context& alone) {
    internal::Drive(alone, plan);
  });
}

}  // namespace copse
