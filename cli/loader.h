#pragma once

#include "copse/cli/inputs.h"

namespace copse::cli {

// An array with a row for each row of a set, such as its velocities.
struct SideArray {
  std::string name;       // As its option gives it.
  Words columns{};        // Those that the user has chosen.
  std::string option{};   // The one that chooses them, if any does.
  Words usual_columns{};  // Otherwise these are taken, where it has them.
};

// Fetches the data that a kernel's options name: files for the `copse` program,
// and the caller's arrays for Python. What takes a context is collective.
class Loader {
 public:
  virtual ~Loader() = default;

  virtual bool Has(const std::string& name) const = 0;

  // Gives `input` its name, its points unless they have been generated, and any
  // weights. `extra_columns` go in its `set.extras`.
  virtual void LoadSet(const Context& context, const SetOptions& set,
                       const CommonOptions& options, Words extra_columns,
                       Input& input) const = 0;

  // This rank's rows, with those that `input` has dropped.
  virtual Matrix<double> LoadBeside(const Context& context, Input& input,
                                    const SideArray& array) const = 0;

  virtual std::vector<double> LoadEdges(const std::string& option,
                                        const std::string& name) const = 0;

  virtual IndexSummary SummarizeIndex(const std::string& name) const = 0;
  virtual KdTree LoadIndex(const Context& context,
                           const std::string& name) const = 0;
};

}  // namespace copse::cli
