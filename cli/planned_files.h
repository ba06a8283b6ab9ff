#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "copse/cli/option.h"

namespace copse::cli {

// The file system as it is, with what the jobs of a batch will do to it.
class PlannedFiles {
 public:
  struct Change {
    std::string name;  // Of the file, within its folder.
    bool is_removal = false;
    bool is_future_match = false;  // A glob will match it, and does not yet.
  };
  // By the line of the job that makes them. Two are kept at most.
  using Changes = std::map<int, Change>;

  // The job on `line` writes some files in a folder, and removes the `earlier`
  // ones. Returns the first line that has that folder. All jobs are added
  // before any other call.
  int Add(int line, const std::string& folder, const Words& written,
          const std::set<std::string>& earlier);

  // The job on `line` writes one file. Returns the first line that writes it.
  // These are added after all folders.
  int AddFile(int line, const std::string& path);

  // Adds the changes to what the path leads to, or through. A hard link meets
  // none, since results are replaced and never written over.
  void Follow(const std::string& path, Changes& met);

  // The same for all that a glob matches, now or later. Returns the matches
  // that exist now.
  Words Expand(const std::string& pattern, Changes& met);

 private:
  // An absolute path with no symbolic link in it, and a slash at its end. A
  // folder has only one, even if it is mounted twice.
  using Place = std::string;
  using Inode = std::pair<dev_t, ino_t>;
  using Fates = std::map<std::string, bool>;  // Whether each is only removed.

  struct Writer {
    int line;
    const Fates* fates;
  };

  struct Match {
    std::filesystem::path path;  // As the glob would spell it.
    Place place;
    Changes met;
  };

  // The matches of a glob that is longer by one part of its path.
  std::vector<Match> Extend(const std::vector<Match>& matches,
                            const std::string& part);
  Place Walk(Place from, const std::filesystem::path& path, Changes& met,
             int& links_left);
  Place Walk(const Place& from, const std::string& path, Changes& met);
  const std::set<std::string>& NamesIn(const Place& folder);

  Place start_ = std::filesystem::current_path() / "";
  std::map<Place, Writer> writers_;
  std::map<Place, int> lone_files_;  // With the lines that write them.
  std::set<Fates> distinct_fates_;   // Most jobs share theirs.
  std::map<Inode, Place> folders_;
  std::map<Place, std::set<std::string>> listings_;
};

}  // namespace copse::cli
