#pragma once

// Programs may include this header by either path.
#include "copse/base/lanes.h"
