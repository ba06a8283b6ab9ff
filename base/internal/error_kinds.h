#pragma once

#include "copse/base/error.h"

// Errors that a front may tell apart. Each keeps its kind between ranks.
namespace copse::internal {

// A job was refused before it began, for the memory that it would take.
class TooLargeError : public InputError {
 public:
  using InputError::InputError;
};

// An allocation has failed.
class OutOfMemoryError : public Error {
 public:
  using Error::Error;
};

// See CallControl.
class StoppedError : public Error {
 public:
  using Error::Error;
};

}  // namespace copse::internal
