#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "copse/io/internal/file.h"

namespace copse::internal {

inline constexpr std::string_view kZipMagic = "PK\x03\x04";

// Its members stay readable after it is gone.
class ZipArchive {
 public:
  explicit ZipArchive(const File& file);

  // Of its files, without folders and what macOS adds.
  const std::vector<std::string>& names() const { return names_; }

  // Messages call it ARCHIVE:/NAME.
  File Open(const std::string& name) const;

 private:
  struct Handle;
  class Member;

  std::shared_ptr<Handle> handle_;
  std::vector<std::string> names_;
};

}  // namespace copse::internal
