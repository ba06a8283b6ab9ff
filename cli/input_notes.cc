#include "copse/cli/input_notes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "copse/comm/collectives.h"
#include "copse/comm/threads.h"
#include "copse/io/internal/words.h"

namespace copse::cli {
namespace {

// Position, intensity, colour and normal.
constexpr std::int64_t kMostScanColumns = 10;

// What was seen among a column's values, as bits.
enum Seen { kFraction = 1, kBeyondOne = 2, kBeyondTen = 4 };

int SeenIn(double value) {
  return (value != std::trunc(value) ? kFraction : 0) |
         (std::abs(value) > 1 ? kBeyondOne : 0) |
         (std::abs(value) > 10 ? kBeyondTen : 0);
}

// Intensities and colours are whole numbers, or else lie within 1 as normals
// do.
bool HasScanValues(const Context& context, const Input& input) {
  std::vector<int> seen(input.dimensions);
  for (const auto& point : input.set.points.rowwise()) {
    for (std::int64_t axis = 0; axis < input.dimensions; ++axis)
      seen[axis] |= SeenIn(point[axis]);
  }
  seen = AllReduce(context, seen, std::bit_or<>());
  const int position = seen[0] | seen[1] | seen[2];
  return std::any_of(seen.begin() + 3, seen.end(), [&](int other) {
    return (position & ~other & kFraction) != 0 ||
           ((position & kBeyondTen) != 0 && (other & kBeyondOne) == 0);
  });
}

}  // namespace

void NoteWrapping(const Context& context, const Space& space, Input& input) {
  const std::vector<double>& sides = space.sides();
  if (sides.size() != 1 && std::ssize(sides) != input.dimensions) return;
  const PointsView points = input.points();
  const auto is_outside = [&](const auto& point) {
    for (std::int64_t axis = 0; axis < input.dimensions; ++axis) {
      const double side = sides[sides.size() == 1 ? 0 : axis];
      if (side > 0 && (point[axis] < 0 || point[axis] > side)) return true;
    }
    return false;
  };
  const std::vector<std::int64_t> counts =
      MapRanges(context, points.rows(), 1 << 14, [&](auto begin, auto end) {
        std::int64_t count = 0;
        for (auto row = begin; row < end; ++row)
          count += is_outside(points.row(row)) ? 1 : 0;
        return count;
      });
  const std::int64_t outside =
      AllReduce(context, std::reduce(counts.begin(), counts.end()));
  if (outside == 0) return;
  input.set.notes.push_back(
      fmt::format("{}: {} of {} points lie outside the box, and were wrapped",
                  input.name, outside, input.size));
}

void NoteScanAttributes(const Context& context, Input& input) {
  if (input.dimensions <= 3 || input.dimensions > kMostScanColumns ||
      !internal::ParseInteger(input.set.columns[0])) {
    return;
  }
  const std::string ending = internal::Lowered(
      std::filesystem::path(input.set.files[0]).extension().string());
  if (ending != ".pts" && !ending.starts_with(".xyz") &&
      !HasScanValues(context, input)) {
    return;
  }
  const Words& columns = input.set.columns;
  input.set.notes.push_back(fmt::format(
      "{}: all {} columns were taken as coordinates, but the later ones may be "
      "a scan's intensity, colour or normals: if so, give {} {},{},{}",
      input.name, input.dimensions, input.OptionFor("columns"), columns[0],
      columns[1], columns[2]));
}

void NoteHighRedshifts(const Context& context, Input& input) {
  constexpr double kHighestOfGalaxies = 15;
  const std::int64_t high = AllReduce(
      context, (input.set.points.col(2).array() > kHighestOfGalaxies).count());
  if (high == 0) return;
  input.set.notes.push_back(
      fmt::format("{}: {} of the redshifts are above {}: if they are cz in "
                  "km/s, divide them by 299792.458",
                  input.name, high, kHighestOfGalaxies));
}

void NoteUnweighted(Inputs& inputs) {
  if (inputs.input.weights_origin.empty()) return;
  for (Input* other : inputs.all()) {
    if (!other->weights_origin.empty()) continue;
    other->set.notes.push_back(fmt::format(
        "{}: these points have no weights, as --weights is for --input alone: "
        "to weight them, give {}",
        other->name, other->OptionFor("weights")));
  }
}

}  // namespace copse::cli
