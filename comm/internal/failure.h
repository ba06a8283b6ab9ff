#pragma once

#include <functional>
#include <string>

#include "copse/base/internal/bytes.h"

// An exception, as it travels between ranks.
namespace copse::internal {

// Runs the step. Empty if it went well.
Bytes FailureOf(const std::function<void()>& step);

// Of a failure that is not empty.
std::string MessageOf(const Bytes& failure);

// Throws an InputError if the step threw one, and else an Error. The kinds of
// error_kinds.h are kept.
void ThrowIfFailure(const Bytes& failure);

}  // namespace copse::internal
