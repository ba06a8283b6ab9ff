#pragma once

namespace copse::internal {

// The widest vectors that this build uses, such as "AVX-512".
const char* InstructionSet();

// One that this build uses and this processor lacks, or null. It runs on any.
const char* MissingInstructionSet();

// Ends the program with a message if the processor lacks an instruction set
// that this build uses. It also runs before `main`.
void RequireInstructionSet();

}  // namespace copse::internal
