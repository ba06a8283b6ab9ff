#pragma once

// Every kind of result that comes with Copse.
#include "copse/framework/results/best.h"
#include "copse/framework/results/by_region.h"
#include "copse/framework/results/from_neighbors.h"
#include "copse/framework/results/histogram.h"
#include "copse/framework/results/lightest_edges.h"
#include "copse/framework/results/links.h"
#include "copse/framework/results/numbers.h"
#include "copse/framework/results/records.h"
