#include "copse/comm/internal/failure.h"

#include <cstdint>
#include <string>

#include "copse/base/internal/error_kinds.h"

namespace copse::internal {
namespace {

enum class FailureKind : std::uint8_t {
  kOther,
  kInput,
  kTooLarge,
  kOutOfMemory,
  kStopped
};

Bytes PackFailure(FailureKind kind, const std::string& message) {
  Bytes failure = Pack(kind);
  AppendSized(failure, message);
  return failure;
}

}  // namespace

Bytes FailureOf(const std::function<void()>& step) {
  try {
    step();
    return {};
  } catch (const TooLargeError& error) {
    return PackFailure(FailureKind::kTooLarge, error.what());
  } catch (const InputError& error) {
    return PackFailure(FailureKind::kInput, error.what());
  } catch (const StoppedError& error) {
    return PackFailure(FailureKind::kStopped, error.what());
  } catch (const OutOfMemoryError& error) {
    return PackFailure(FailureKind::kOutOfMemory, error.what());
  } catch (const std::bad_alloc&) {
    return PackFailure(FailureKind::kOutOfMemory, "out of memory");
  } catch (const std::exception& error) {
    return PackFailure(FailureKind::kOther, error.what());
  } catch (...) {
    return PackFailure(FailureKind::kOther,
                       "an exception that is no std::exception was thrown");
  }
}

std::string MessageOf(const Bytes& failure) {
  Reader reader(failure);
  reader.Read<FailureKind>();
  return reader.ReadSized<std::string>();
}

void ThrowIfFailure(const Bytes& failure) {
  if (failure.empty()) return;
  const std::string message = MessageOf(failure);
  switch (Reader(failure).Read<FailureKind>()) {
    case FailureKind::kInput:
      throw InputError(message);
    case FailureKind::kTooLarge:
      throw TooLargeError(message);
    case FailureKind::kOutOfMemory:
      throw OutOfMemoryError(message);
    case FailureKind::kStopped:
      throw StoppedError(message);
    default:
      throw Error(message);
  }
}

}  // namespace copse::internal
