#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <filesystem>
#include <span>

#include "copse/comm/context.h"
#include "copse/io/read_points.h"

// The stored form of a simulation part way, as docs/files.md lays it out.
namespace copse::internal {

// All that decides the orbits.
struct OrbitConditions {
  std::int64_t bodies;
  std::int64_t dimensions;
  double dt;
  double softening;
  double accuracy;  // The opening angle, or else minus the tolerance.
  // Digests of what the run began with.
  std::uint64_t positions;
  std::uint64_t velocities;
  std::uint64_t masses;
};

struct CheckpointHeader {
  OrbitConditions conditions;
  std::int64_t step;
  std::uint64_t digest;  // Of all that follows the header.
};

struct OrbitState {
  Matrix<double> positions;  // This rank's rows, in the order of the input.
  Matrix<double> velocities;
  Eigen::VectorXd energy{};  // At the start and after each step, on all ranks.
};

// Collective. The digest of the ranks' values end to end, however they are
// divided.
std::uint64_t DigestOfShares(const Context& context,
                             std::span<const double> values);

// Collective. The file is on the disk when it returns. `energy` tells the step.
void WriteCheckpoint(const Context& context, const std::filesystem::path& path,
                     const OrbitConditions& conditions,
                     const Matrix<double>& positions,
                     const Matrix<double>& velocities,
                     const Eigen::VectorXd& energy);

// Collective. These two throw InputError for a file that is damaged, or of
// another version.
CheckpointHeader ReadCheckpointHeader(const Context& context,
                                      const std::filesystem::path& path);

// This rank takes so many `rows`, after those of the ranks below. Together they
// take all.
OrbitState ReadCheckpoint(const Context& context,
                          const std::filesystem::path& path,
                          const CheckpointHeader& header, std::int64_t rows);

}  // namespace copse::internal
