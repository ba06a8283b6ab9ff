// `copse KERNEL`, as a target of its own for `bazel run`.

#include "copse/cli/program.h"

int main(int argc, char** argv) {
  return copse::cli::Main(argc, argv, COPSE_KERNEL);
}
