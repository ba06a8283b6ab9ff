#include "copse/base/interruption.h"

#include "copse/base/internal/call_control.h"

namespace copse {

void ThrowIfInterrupted() {
  const internal::CallControl* const control = internal::CallControl::current;
  if (control != nullptr && control->stops_any_loop) control->ThrowIfStopped();
}

}  // namespace copse
