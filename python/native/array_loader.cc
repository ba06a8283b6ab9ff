#include "copse/python/native/array_loader.h"

#include <fmt/format.h>

#include "copse/io/internal/words.h"
#include "copse/kernels/options.h"

namespace copse::python {

ArrayLoader::ArrayLoader(const py::dict& arrays, const KeptTree* tree)
    : tree_(tree) {
  for (const auto& [name, array] : arrays)
    arrays_.emplace(name.cast<std::string>(), array.cast<py::buffer>());
}

std::string ArrayLoader::Describe() const {
  std::string text = tree_ != nullptr ? tree_->tree.Fingerprint() : "";
  for (const auto& [name, array] : arrays_) {
    text += fmt::format("{}{} of {} columns", text.empty() ? "" : ", ", name,
                        array.view().cols());
  }
  return text;
}

cli::PointsView ArrayLoader::Beside(const cli::Input& input,
                                    const std::string& name) const {
  const cli::PointsView values = arrays_.at(name).view();
  const std::int64_t rows =
      input.kept ? input.kept->rows : input.points().rows();
  if (values.rows() == rows) return values;
  throw InputError(fmt::format("{} has {} rows, but {} has {}", name,
                               values.rows(), input.name, rows));
}

void ArrayLoader::LoadSet(const Context& context, const cli::SetOptions& set,
                          const cli::CommonOptions& /*options*/,
                          cli::Words /*extra_columns*/,
                          cli::Input& input) const {
  if (set.is_given()) {
    input.name = set.files[0];
    input.borrowed.emplace(arrays_.at(input.name).view());
    input.set.extras.resize(input.borrowed->rows(), 0);
    // So that one array is known if it is given for two sets.
    input.set.files = {fmt::format("{} {} {}", fmt::ptr(input.borrowed->data()),
                                   input.borrowed->rows(),
                                   input.borrowed->row_stride())};
  }
  if (!set.weights_file) return;
  const std::string& name = input.weights_origin = *set.weights_file;
  Together(context, [&] {
    const Eigen::VectorXd& weights =
        input.weights.emplace(Beside(input, name).col(0));
    if (input.drops_invalid || weights.allFinite()) return;
    const auto bad = std::ranges::find_if(
        weights, [](double weight) { return !std::isfinite(weight); });
    throw InputError(fmt::format("{}: row {} is {}, not a finite number", name,
                                 bad - weights.begin(), *bad));
  });
}

Matrix<double> ArrayLoader::LoadBeside(const Context& context,
                                       cli::Input& input,
                                       const cli::SideArray& array) const {
  Matrix<double> rows;
  Together(context, [&] { rows = Beside(input, array.name); });
  return rows;
}

std::vector<double> ArrayLoader::LoadEdges(const std::string& option,
                                           const std::string& name) const {
  if (!Has(name) || arrays_.at(name).view().cols() != 1) {
    throw InputError(fmt::format(
        "--{} takes 'log:LO:HI:N', 'lin:LO:HI:N' or a flat array of edges{}",
        option, Has(name) ? "" : ", not " + internal::Quoted(name)));
  }
  const Eigen::VectorXd edges = arrays_.at(name).view().col(0);
  return {edges.begin(), edges.end()};
}

cli::IndexSummary ArrayLoader::SummarizeIndex(
    const std::string& /*name*/) const {
  const KdTree& tree = tree_->tree;
  return {tree.space(), tree.dimensions(), tree.HasColumn(kWeight),
          tree_->note};
}

KdTree ArrayLoader::LoadIndex(const Context& /*context*/,
                              const std::string& /*name*/) const {
  return tree_->tree;
}

}  // namespace copse::python
