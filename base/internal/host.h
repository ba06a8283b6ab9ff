#pragma once

#include <cstdint>
#include <string>

// What the machine under this process offers.
namespace copse::internal {

// The cores that the host has, or fewer if its container has a quota.
int CoresOfHost();

// Bytes that the host, or its container, could still give without swapping.
double MemoryOfHost();

// Bytes that this process could still take within its own limit.
double MemoryOfProcess();

// As the kernel gives it, such as "AMD EPYC 9654".
std::string ProcessorName();

// The most memory that this process has held.
std::int64_t PeakResidentBytes();

}  // namespace copse::internal
