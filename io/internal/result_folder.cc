#include "copse/io/internal/result_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <mutex>
#include <nlohmann/json.hpp>

#include "copse/comm/collectives.h"
#include "copse/io/internal/plots.h"
#include "copse/io/internal/shared_file.h"
#include "copse/io/internal/staged_file.h"

namespace copse::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStagingName = ".copse-partial";
// Lists old and new files while they change places, so that the next run can
// clear up after one that was killed just then.
constexpr std::string_view kJournalName = ".copse-replacing";

// The folders that this process holds. Never destroyed, as a signal may come
// while it exits.
struct Holdings {
  std::mutex mutex;
  std::set<const ResultFolder*> folders;
};
Holdings& holdings = *new Holdings;

bool IsThere(const fs::path& path) {
  return fs::exists(fs::symlink_status(path));
}

// Adds the files that a report or journal lists. False if it is neither.
bool AddListed(const fs::path& report, std::set<std::string>& files) {
  std::error_code unreadable;
  if (!fs::is_regular_file(report, unreadable)) return false;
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
        !fs::is_directory(report.parent_path() / name.get<std::string>(),
                          unreadable)) {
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

std::set<std::string> EarlierFilesIn(const fs::path& folder) {
  std::set<std::string> files;
  if (AddListed(folder / kReportName, files)) files.emplace(kReportName);
  AddListed(folder / kJournalName, files);
  return files;
}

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
      RefreshFoldersAbove(staging_);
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
  const std::set<std::string> earlier = EarlierFilesIn(folder_);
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
  const std::lock_guard lock(holdings.mutex);
  holdings.folders.insert(this);
  fs::create_directory(staging_);
}

std::string ResultFolder::AbandonAll() {
  StagedFile::AbandonAll();
  static std::once_flag once;
  static std::string kept;
  std::call_once(once, [] {
    holdings.mutex.lock();
    for (const ResultFolder* folder : holdings.folders) {
      folder->RemoveStaging();
      if (folder->committed_) continue;
      kept = fmt::format("{} is as it was{}", folder->folder_.string(),
                         folder->has_new_checkpoint_
                             ? ", but for a new checkpoint to --resume from"
                             : "");
    }
  });
  return kept;
}

void ResultFolder::RemoveStaging() const {
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
  if (made_folder_) fs::remove(folder_, ignored);  // Only if it is empty.
}

void ResultFolder::Release() {
  if (lock_ < 0) return;
  RemoveStaging();
  const std::lock_guard lock(holdings.mutex);
  holdings.folders.erase(this);
  close(std::exchange(lock_, -1));
}

void ResultFolder::KeepAsCheckpoint(const fs::path& staged) {
  Together(context_, [&] {
    if (context_.rank() != 0) return;
    bool is_first = false;
    {
      const std::lock_guard lock(holdings.mutex);
      fs::rename(staged, folder_ / kCheckpointName);
      is_first = !std::exchange(has_new_checkpoint_, true);
    }
    SyncFolder(folder_);
    if (!is_first) return;
    // The folder may be new itself, and so may those above it.
    for (fs::path above = fs::canonical(folder_); above.has_relative_path();) {
      above = above.parent_path();
      SyncFolder(above);
    }
  });
}

void ResultFolder::Commit(const std::string& report) {
  Together(context_, [&] {
    if (context_.rank() != 0) return;
    const std::set<std::string> earlier = EarlierFilesIn(folder_);
    std::set<std::string> all = earlier;
    all.insert(files_.begin(), files_.end());
    WriteWhole(Staged(kReportName), report);
    WriteWhole(
        Staged(kJournalName),
        nlohmann::json{{"version", 1}, {"kernel", nullptr}, {"files", all}}
            .dump());

    const std::lock_guard lock(holdings.mutex);
    Replace(earlier);
    committed_ = true;
    RemovePlots(folder_);
  });
}

// By renaming alone, which is quick, and is undone if any step fails.
void ResultFolder::Replace(const std::set<std::string>& earlier) const {
  const fs::path aside = Staged("earlier");
  fs::create_directory(aside);
  std::vector<std::pair<fs::path, fs::path>> moves;
  const auto move = [&](const fs::path& from, const fs::path& to,
                        std::string_view file) {
    if (&from == &folder_ && !IsThere(from / file)) return;
    fs::rename(from / file, to / file);
    moves.emplace_back(from / file, to / file);
  };
  try {
    move(folder_, aside, kJournalName);
    move(staging_, folder_, kJournalName);
    move(folder_, aside, kReportName);
    for (const std::string& file : earlier) move(folder_, aside, file);
    for (const std::string& file : files_) move(staging_, folder_, file);
    move(staging_, folder_, kReportName);
  } catch (const fs::filesystem_error&) {
    std::error_code ignored;
    for (; !moves.empty(); moves.pop_back()) {
      fs::rename(moves.back().second, moves.back().first, ignored);
    }
    throw;
  }
  fs::remove(folder_ / kJournalName);
}

}  // namespace copse::internal
