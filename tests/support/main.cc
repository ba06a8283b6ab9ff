#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>

#include "copse/base/internal/workers.h"

int main(int argc, char** argv) {
  // Ranks would all write one file, and say all that goes well.
  unsetenv("XML_OUTPUT_FILE");
  GTEST_FLAG_SET(output, "");
  GTEST_FLAG_SET(brief, true);
  testing::InitGoogleMock(&argc, argv);
  const auto allowance = copse::internal::AllowThreads(16);
  return RUN_ALL_TESTS();
}
