#pragma once

#include <stdexcept>

#include "copse/base/internal/language.h"

namespace copse {

// The base class of Copse's errors. A collective call throws the same type,
// with the same message, on every rank.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An error that the caller can fix by changing the data or the arguments.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace copse
