#pragma once

#include <optional>

#include "copse/cli/job.h"
#include "copse/io/tables/table_file.h"

namespace copse::cli {

// The files of a job's --table and --group-table, if it has any. They appear
// whole or not at all. Its methods are collective, and are called in order.
class JobTables {
 public:
  // Throws InputError if a table cannot be written, or would replace one of the
  // job's other files. Rank 0 gives `inputs`.
  JobTables(const Context& context, const Job& job, const Words& inputs);

  // Before the work. Throws InputError for what a format cannot hold.
  void Prepare(KernelRun& work);
  void Write(KernelRun& work);
  Words staged() const;
  void Commit();

 private:
  void AddMatched(const KernelRun& work);

  const Job& job_;
  std::optional<internal::TableFile> rows_;
  std::optional<internal::TableFile> clusters_;
  std::optional<internal::FileColumns> matched_;
};

}  // namespace copse::cli
