#include "copse/comm/internal/failure.h"

#include <string>

#include "copse/base/error.h"

namespace copse::internal {

Bytes FailureOf(const std::function<void()>& step) {
  bool bad_input = false;
  std::string message;
  try {
    step();
    return {};
  } catch (const InputError& error) {
    bad_input = true;
    message = error.what();
  } catch (const std::bad_alloc&) {
    message = "out of memory";
  } catch (const std::exception& error) {
    message = error.what();
  } catch (...) {
    message = "an exception that is no std::exception was thrown";
  }
  Bytes failure = Pack(bad_input);
  AppendSized(failure, message);
  return failure;
}

std::string MessageOf(const Bytes& failure) {
  Reader reader(failure);
  reader.Read<bool>();
  return reader.ReadSized<std::string>();
}

void ThrowIfFailure(const Bytes& failure) {
  if (failure.empty()) return;
  if (Reader(failure).Read<bool>()) throw InputError(MessageOf(failure));
  throw Error(MessageOf(failure));
}

}  // namespace copse::internal
