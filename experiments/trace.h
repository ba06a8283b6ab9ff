#pragma once

#include <filesystem>

#include "copse/comm/context.h"

namespace copse {

// Records a timeline of what Copse does on a context, and writes it as Chrome
// trace JSON. It has a row for each thread of each rank, on a shared clock.
// Only one trace can record at a time.
class Trace {
 public:
  // Collective. Starts recording. Throws InputError if the file cannot be
  // written, or if it already exists and is not a trace.
  Trace(const Context& context, std::filesystem::path file);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  // Collective. Stops recording, and writes the whole file.
  void Write();

 private:
  Context context_;
  std::filesystem::path file_;
};

}  // namespace copse
