#include "copse/cli/inputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "copse/comm/collectives.h"
#include "copse/io/internal/words.h"

namespace copse::cli {
namespace {

// A mistyped side would otherwise go unseen.
void NoteWrapping(const Context& context, const Space& space, Input& input) {
  const std::vector<double>& sides = space.sides();
  if (sides.size() != 1 && std::ssize(sides) != input.dimensions) return;
  const auto is_outside = [&](const auto& point) {
    for (std::int64_t axis = 0; axis < input.dimensions; ++axis) {
      const double side = sides[sides.size() == 1 ? 0 : axis];
      if (side > 0 && (point[axis] < 0 || point[axis] > side)) return true;
    }
    return false;
  };
  const auto points = input.set.points.rowwise();
  const std::int64_t outside = AllReduce(
      context, std::count_if(points.begin(), points.end(), is_outside));
  if (outside == 0) return;
  input.set.notes.push_back(
      fmt::format("{}: {} of {} points lie outside the box, and were wrapped",
                  input.name, outside, input.size));
}

Input LoadSet(const Context& context, const std::string& role,
              const SetOptions& set, const CommonOptions& options,
              Words extra_columns) {
  Input input{role, options.generate.value_or(""), {}};
  const bool weights_inside = set.weights && !set.weights_file;
  if (set.is_given()) {
    if (weights_inside) extra_columns.push_back(*set.weights);
    const auto& columns = set.columns ? set.columns : options.input.columns;
    input.set = ReadPoints(
        context,
        {set.files, columns ? internal::SplitAt(',', *columns) : Words(),
         extra_columns, options.sphere});
    const std::size_t more = input.set.files.size() - 1;
    input.name = input.set.files[0] +
                 (more > 0 ? fmt::format(" and {} more", more) : "");
  } else {
    input.set.points = Generate(context, options.ForSample());
  }
  input.size = AllReduce(context, input.set.points.rows());
  input.dimensions = input.set.points.cols();
  NoteWrapping(context, options.ForTree().space, input);

  if (weights_inside) {
    Matrix<double>& extras = input.set.extras;
    input.weights = extras.rightCols<1>();
    extras = extras.leftCols(extras.cols() - 1).eval();
  } else if (set.weights_file) {
    const Matrix<double> weights = ReadBeside(
        context, input,
        {{*set.weights_file}, set.weights ? Words{*set.weights} : Words()});
    if (weights.cols() != 1) {
      throw InputError(
          fmt::format("{}: it has {} columns, so say which has the weights "
                      "with --{}weights",
                      *set.weights_file, weights.cols(),
                      role == "input" ? "" : role + "-"));
    }
    input.weights = weights;
    input.name += " with " + *set.weights_file;
  }
  return input;
}

}  // namespace

std::vector<const Input*> Inputs::all() const {
  std::vector<const Input*> sets = {&input};
  if (query) sets.push_back(&*query);
  if (randoms) sets.push_back(&*randoms);
  return sets;
}

Inputs LoadInputs(const Context& context, const CommonOptions& options,
                  const Words& extra_columns) {
  Inputs inputs{
      LoadSet(context, "input", options.input, options, extra_columns)};
  if (options.query.is_given())
    inputs.query = LoadSet(context, "query", options.query, options, {});
  if (options.randoms.is_given())
    inputs.randoms = LoadSet(context, "randoms", options.randoms, options, {});
  for (const Input* other : inputs.all()) {
    if (other->dimensions == inputs.input.dimensions) continue;
    throw InputError(fmt::format("{}: it has {} coordinates, but {} has {}",
                                 other->name, other->dimensions,
                                 inputs.input.name, inputs.input.dimensions));
  }
  return inputs;
}

Matrix<double> ReadBeside(const Context& context, const Input& input,
                          const Source& source) {
  const Matrix<double> read = ReadPoints(context, source).points;
  const auto have = ShareOffsets(context, read.rows());
  const auto want = ShareOffsets(context, input.set.points.rows());
  if (have.back() != want.back()) {
    throw InputError(fmt::format("{}: it has {} rows, but {} has {} points",
                                 source.files[0], have.back(), input.name,
                                 want.back()));
  }
  // Two files need not be divided among the ranks at the same rows.
  const std::int64_t first = have[context.rank()];
  std::map<int, std::vector<double>> outgoing;
  for (int rank = 0; rank < context.size(); ++rank) {
    const std::int64_t begin = std::max(want[rank] - first, std::int64_t{0});
    const std::int64_t end = std::min(want[rank + 1] - first, read.rows());
    if (begin < end)
      outgoing[rank].assign(read.data() + begin * read.cols(),
                            read.data() + end * read.cols());
  }
  Matrix<double> rows(input.set.points.rows(), read.cols());
  double* next = rows.data();
  for (const auto& [rank, values] : Exchange(context, outgoing))
    next = std::ranges::copy(values, next).out;
  return rows;
}

}  // namespace copse::cli
