#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

// The limits that a container or a scheduler puts on this process, through
// Linux's control groups of version 1 or 2. `root` stands for "/".
namespace copse::internal {

// The quota of processor time, in cores, rounded up.
std::optional<int> CoresOfControlGroups(
    const std::filesystem::path& root = "/");

// The limit on memory, less what is held and cannot be dropped.
std::optional<std::int64_t> MemoryOfControlGroups(
    const std::filesystem::path& root = "/");

// The number after `key` in one of the kernel's files of words, or with no key
// its first word.
std::optional<std::int64_t> NumberIn(const std::filesystem::path& path,
                                     const std::string& key = "");

}  // namespace copse::internal
