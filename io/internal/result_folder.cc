#include "copse/io/internal/result_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "copse/comm/collectives.h"
#include "copse/io/internal/file.h"

namespace copse::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStagingName = ".copse-partial";
// Lists old and new files while they change places, so that the next run can
// clear up after one that was killed just then.
constexpr std::string_view kJournalName = ".copse-replacing";

bool IsThere(const fs::path& path) {
  return fs::exists(fs::symlink_status(path));
}

// Adds the files that a report or journal lists. False if it is neither.
bool AddListed(const fs::path& report, std::set<std::string>& files) {
  if (!fs::is_regular_file(report)) return false;
  const auto json =
      nlohmann::json::parse(std::ifstream(report), nullptr, false);
  if (!json.is_object() || !json.contains("kernel") ||
      !json.contains("version") || !json.contains("files")) {
    return false;
  }
  for (const auto& name : json["files"]) {
    // Nothing outside the folder is ever removed, whatever a report says.
    if (name.is_string() &&
        name.get<std::string>().find('/') == std::string::npos &&
        !fs::is_directory(report.parent_path() / name.get<std::string>())) {
      files.insert(name.get<std::string>());
    }
  }
  return true;
}

void WriteWhole(const fs::path& path, const std::string& text) {
  const File file(path, File::Mode::kCreate);
  file.Write(0, text);
  file.Sync();
}

}  // namespace

ResultFolder::ResultFolder(const Context& context, fs::path folder,
                           std::vector<std::string> files,
                           const std::vector<std::string>& inputs)
    : context_(context),
      folder_(std::move(folder)),
      staging_(folder_ / kStagingName),
      files_(std::move(files)) {
  try {
    Together(context, [&] {
      try {
        if (context.rank() == 0) Claim(inputs);
      } catch (const fs::filesystem_error& error) {
        throw InputError(fmt::format("cannot write in {}: {}", folder_.string(),
                                     error.code().message()));
      }
    });
    Together(context, [&] {
      if (access(staging_.c_str(), W_OK) == 0) return;
      throw InputError(fmt::format(
          "rank {} cannot write in {}: all ranks must share the folder",
          context.rank(), folder_.string()));
    });
  } catch (...) {
    Release();
    throw;
  }
}

ResultFolder::~ResultFolder() { Release(); }

void ResultFolder::Claim(const std::vector<std::string>& inputs) {
  made_folder_ = fs::create_directories(folder_);
  lock_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // Some cluster file systems have no locks. There the check is skipped.
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(std::exchange(lock_, -1));
    throw InputError(
        fmt::format("another run is writing in {}", folder_.string()));
  }
  const std::set<std::string> earlier = EarlierFiles();
  std::vector<std::string> wanted = files_;
  wanted.emplace_back(kReportName);
  for (const std::string& file : wanted) {
    if (earlier.contains(file) || !IsThere(folder_ / file)) continue;
    throw InputError(
        fmt::format("{} is there already, and is no earlier result of Copse: "
                    "move it, or choose another folder",
                    (folder_ / file).string()));
  }
  for (const std::string& file : earlier) {
    for (const std::string& input : inputs) {
      std::error_code missing;
      if (!fs::equivalent(folder_ / file, input, missing)) continue;
      throw InputError(
          fmt::format("{} is an input, and part of the earlier result that "
                      "this run would replace: choose another folder",
                      input));
    }
  }
  fs::remove_all(staging_);
  fs::create_directory(staging_);
}

void ResultFolder::Release() {
  if (lock_ < 0) return;
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
  if (made_folder_) fs::remove(folder_, ignored);  // Only if it is empty.
  close(std::exchange(lock_, -1));
}

std::set<std::string> ResultFolder::EarlierFiles() const {
  std::set<std::string> files;
  if (AddListed(folder_ / kReportName, files)) files.emplace(kReportName);
  AddListed(folder_ / kJournalName, files);
  return files;
}

void ResultFolder::Commit(const std::string& report) {
  Together(context_, [&] {
    if (context_.rank() != 0) return;
    const std::set<std::string> earlier = EarlierFiles();
    std::set<std::string> all = earlier;
    all.insert(files_.begin(), files_.end());
    WriteWhole(Staged(kReportName), report);
    WriteWhole(
        Staged(kJournalName),
        nlohmann::json{{"version", 1}, {"kernel", nullptr}, {"files", all}}
            .dump());

    const auto move_up = [&](std::string_view file) {
      fs::rename(Staged(file), folder_ / file);
    };
    move_up(kJournalName);
    fs::remove(folder_ / kReportName);
    for (const std::string& file : earlier) fs::remove(folder_ / file);
    for (const std::string& file : files_) move_up(file);
    move_up(kReportName);
    fs::remove(folder_ / kJournalName);
  });
}

}  // namespace copse::internal
