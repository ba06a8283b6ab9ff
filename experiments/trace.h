#pragma once

#include <filesystem>

#include "copse/comm/context.h"

namespace copse {

// A timeline of what Copse does on a context, as Chrome trace JSON: a row for
// each thread of each rank, on a shared clock. One runs at a time.
class Trace {
 public:
  // Collective. Starts recording. Throws InputError if the file cannot be
  // written, or is there already and is no trace.
  Trace(const Context& context, std::filesystem::path file);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  // Collective. Ends the recording, and writes the file whole.
  void Write();

 private:
  Context context_;
  std::filesystem::path file_;
};

}  // namespace copse
