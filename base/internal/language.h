#pragma once

// Every public header comes here first. After an #error the compiler would go
// on for thousands of lines, and after a missing file it stops.
#if __cplusplus <= 201703L
#include "Copse needs C++20: compile with -std=c++20"
#endif
