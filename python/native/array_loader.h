#pragma once

#include <map>

#include "copse/cli/loader.h"
#include "copse/python/native/arrays.h"
#include "copse/python/native/tree.h"

namespace copse::python {

// Each name is a keyword of the call, and stands for its array or its tree.
class ArrayLoader final : public cli::Loader {
 public:
  // `tree` may be null.
  ArrayLoader(const py::dict& arrays, const KeptTree* tree);

  // What the ranks must agree on: the arrays' names and widths.
  std::string Describe() const;

  bool Has(const std::string& name) const override {
    return arrays_.contains(name);
  }
  void LoadSet(const Context& context, const cli::SetOptions& set,
               const cli::CommonOptions& options, cli::Words extra_columns,
               cli::Input& input) const override;
  Matrix<double> LoadBeside(const Context& context, cli::Input& input,
                            const cli::SideArray& array) const override;
  std::vector<double> LoadEdges(const std::string& option,
                                const std::string& name) const override;
  cli::IndexSummary SummarizeIndex(const std::string& name) const override;
  KdTree LoadIndex(const Context& context,
                   const std::string& name) const override;

 private:
  cli::PointsView Beside(const cli::Input& input,
                         const std::string& name) const;

  std::map<std::string, BorrowedArray> arrays_;
  const KeptTree* tree_;
};

}  // namespace copse::python
