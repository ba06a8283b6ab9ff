#include "copse/cli/program.h"

int main(int argc, char** argv) { return copse::cli::Main(argc, argv); }
