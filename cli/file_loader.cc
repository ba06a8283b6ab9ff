#include "copse/cli/file_loader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "copse/comm/collectives.h"
#include "copse/io/internal/file_list.h"
#include "copse/io/internal/open_table.h"
#include "copse/io/internal/point_reader.h"
#include "copse/io/internal/words.h"
#include "copse/io/saved_tree.h"
#include "copse/kernels/internal/bin_edges.h"

namespace copse::cli {
namespace {

constexpr const char* kDropOption = "--drop-invalid";

// Collective. The columns whose product --weights names. A column may itself
// have a star in its name.
Words FactorsOf(const Context& context, const SetOptions& set) {
  if (!set.weights) return {};
  const std::string& text = *set.weights;
  Words factors = internal::SplitAt('*', text);
  for (std::string& factor : factors)
    factor = std::string(internal::Trimmed(factor));
  if (factors.size() < 2 || std::ranges::count(factors, "") > 0) return {text};
  bool is_one_name = false;
  Together(context, [&] {
    if (context.rank() > 0) return;
    const Words files = internal::ExpandGlobs(
        set.weights_file ? Words{*set.weights_file} : set.files);
    try {
      const auto table = internal::OpenTable(files[0]);
      is_one_name =
          std::ranges::any_of(table->schema().columns, [&](const auto& column) {
            return internal::Lowered(column.name) == internal::Lowered(text) ||
                   internal::Lowered(column.heading) == internal::Lowered(text);
          });
    } catch (const internal::AbsentData&) {
      // This piece is empty, and reading will go on to the next.
    }
  });
  return Broadcast(context, int{is_one_name}) != 0 ? Words{text} : factors;
}

// From left to right, so that the product is the same on any machine.
Eigen::VectorXd ProductOfLast(const Matrix<double>& table,
                              std::int64_t columns) {
  Eigen::VectorXd product = table.col(table.cols() - columns);
  for (std::int64_t i = table.cols() - columns + 1; i < table.cols(); ++i)
    product.array() *= table.col(i).array();
  return product;
}

// Collective. Reads a file with a row for each row of `input`, and returns this
// rank's rows, valid or not.
Matrix<double> ReadAllBeside(const Context& context, Input& input,
                             const Source& source, const std::string& option) {
  const PointSet set = internal::ReadPointsFor(
      {option, false, "", input.drops_invalid || input.kept,
       option.ends_with("weights") ? kDropOption : ""},
      context, source);
  const Matrix<double>& read = set.points;
  Words& notes = input.set.notes;
  notes.insert(notes.end(), set.notes.begin(), set.notes.end());
  // Columns such as x, y and z may be the positions over again.
  if (source.columns.empty() && set.columns.size() > 1 &&
      !internal::ParseInteger(set.columns[0])) {
    notes.push_back(fmt::format("{}: its columns {} were taken", set.files[0],
                                fmt::join(set.columns, ", ")));
  }
  const std::int64_t own_rows =
      input.kept ? input.kept->rows : input.set.points.rows();
  const auto have = ShareOffsets(context, read.rows());
  const auto want = ShareOffsets(context, own_rows);
  if (have.back() != want.back()) {
    throw InputError(
        fmt::format("{}: it has {} rows, but {} has {} points{}",
                    source.files[0], have.back(), input.name, want.back(),
                    notes.empty() ? "" : ". Note that " + notes.back()));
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
  Matrix<double> rows(own_rows, read.cols());
  double* next = rows.data();
  for (const auto& [rank, values] : Exchange(context, outgoing))
    next = std::ranges::copy(values, next).out;
  return rows;
}

void LoadWeights(const Context& context, const SetOptions& set,
                 const Words& factors, Input& input) {
  if (set.weights)
    input.weights_origin =
        (factors.size() > 1 ? "columns " : "column ") + *set.weights;
  if (!set.weights_file) {
    Matrix<double>& extras = input.set.extras;
    input.weights = ProductOfLast(extras, std::ssize(factors));
    extras = extras.leftCols(extras.cols() - std::ssize(factors)).eval();
    return;
  }
  const Matrix<double> weights =
      ReadAllBeside(context, input, {{*set.weights_file}, factors},
                    input.OptionFor("weights"));
  if (weights.cols() != std::max<std::int64_t>(std::ssize(factors), 1)) {
    throw InputError(fmt::format(
        "{}: it has {} columns, so say which has the weights with {}",
        *set.weights_file, weights.cols(), input.OptionFor("weights")));
  }
  input.weights = ProductOfLast(weights, weights.cols());
  input.weights_origin += (set.weights ? " of " : "") + *set.weights_file;
}

std::vector<double> EdgesInFile(const std::string& option,
                                const std::string& file) {
  constexpr std::int64_t kMostBytes = 64 << 20;
  if (access(internal::SplitName(file).file.c_str(), F_OK) != 0) {
    throw InputError(
        fmt::format("--{} takes log:LO:HI:N, lin:LO:HI:N or a file of edges, "
                    "and there is no file {}",
                    option, internal::Quoted(file)));
  }
  const auto table = internal::OpenTable(file);
  const internal::Schema& schema = table->schema();
  if (schema.units * schema.unit_bytes > kMostBytes) {
    throw InputError(fmt::format("{}: it is too large for up to {} bins", file,
                                 internal::kMaxBins));
  }
  std::vector<int> columns;
  for (int column = 0; column < std::ssize(schema.columns); ++column) {
    if (schema.columns[column].numeric) columns.push_back(column);
  }
  const auto values = table->Read(0, schema.units, columns);
  if (columns.size() <= 1 || values.size() <= columns.size()) {
    return {values.begin(), values.end()};
  }
  if (columns.size() > 2) {
    throw InputError(
        fmt::format("{}: a line of bins has an edge, or a low and a high, but "
                    "it has {} numbers",
                    file, columns.size()));
  }
  std::vector<double> edges = {std::min(values[0], values[1])};
  for (std::size_t at = 0; at < values.size(); at += 2) {
    const auto [low, high] = std::minmax(values[at], values[at + 1]);
    if (low != edges.back()) {
      throw InputError(fmt::format(
          "{}: the bin in row {} starts at {}, but the one before ends at {}",
          file, at / 2, low, edges.back()));
    }
    edges.push_back(high);
  }
  return edges;
}

// Collective. Those of the names that the file has, as it spells them.
Words ColumnsAmong(const Context& context, const std::string& file,
                   const Words& names) {
  Words columns;
  Together(context, [&] {
    if (names.empty() || file.find(":/") != std::string::npos) return;
    const auto table = internal::OpenTable(internal::ExpandGlobs({file})[0]);
    for (const std::string& name : names) {
      for (const internal::TableColumn& column : table->schema().columns) {
        if (internal::Lowered(column.name) == name)
          columns.push_back(column.name);
      }
    }
  });
  return columns;
}

class FileLoader final : public Loader {
 public:
  bool Has(const std::string& name) const override {
    return std::filesystem::exists(name);
  }

  void LoadSet(const Context& context, const SetOptions& set,
               const CommonOptions& options, Words extra_columns,
               Input& input) const override {
    const Words factors = FactorsOf(context, set);
    if (set.is_given()) {
      const auto& columns = set.columns ? set.columns : options.input.columns;
      if (!set.weights_file)
        extra_columns.insert(extra_columns.end(), factors.begin(),
                             factors.end());
      input.set = internal::ReadPointsFor(
          {.option = input.OptionFor("columns"),
           .radial = options.radial(),
           .keeps_invalid = options.drop_invalid,
           .option_for_invalid = kDropOption},
          context,
          {set.files, columns ? internal::SplitAt(',', *columns) : Words(),
           extra_columns, options.sphere || options.sky},
          options.table ? &input.files : nullptr);
      const std::size_t more = input.set.files.size() - 1;
      input.name = input.set.files[0] +
                   (more > 0 ? fmt::format(" and {} more", more) : "");
    }
    if (set.has_weights()) LoadWeights(context, set, factors, input);
  }

  Matrix<double> LoadBeside(const Context& context, Input& input,
                            const SideArray& array) const override {
    const Words columns =
        array.columns.empty()
            ? ColumnsAmong(context, array.name, array.usual_columns)
            : array.columns;
    return ReadAllBeside(context, input, {{array.name}, columns}, array.option);
  }

  std::vector<double> LoadEdges(const std::string& option,
                                const std::string& name) const override {
    return EdgesInFile(option, name);
  }

  IndexSummary SummarizeIndex(const std::string& name) const override {
    return SummaryOfIndex(name);
  }

  KdTree LoadIndex(const Context& context,
                   const std::string& name) const override {
    return OpenTree(context, name);
  }
};

}  // namespace

const Loader& FromFiles() {
  static const FileLoader loader;
  return loader;
}

}  // namespace copse::cli
