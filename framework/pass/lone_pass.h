#pragma once

#include "copse/framework/pass/pass.h"

// A search by a rank that is alone in its job needs no messages, queues or
// pages. Without them a small one is much quicker, and several threads can each
// run one at once.
namespace copse::internal {

// It takes two sets, and no trace or log for the simulator.
bool IsLonePass(const Pass& pass);

void RunLonePass(const Pass& pass, const RunOptions& options);

}  // namespace copse::internal
