#include "copse/comm/internal/failure.h"

#include <string>

#include "copse/comm/error.h"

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

void ThrowIfFailure(const Bytes& failure) {
  if (failure.empty()) return;
  Reader reader(failure);
  const bool bad_input = reader.Read<bool>();
  const auto message = reader.ReadSized<std::string>();
  if (bad_input) throw InputError(message);
  throw Error(message);
}

}  // namespace copse::internal
