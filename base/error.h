#pragma once

#include <stdexcept>

#include "copse/base/internal/language.h"

namespace copse {

// What a collective call throws: the same type and message on every rank.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An error that the caller can mend by changing the data or the arguments.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace copse
