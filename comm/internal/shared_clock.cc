#include "copse/comm/internal/shared_clock.h"

#include <array>
#include <limits>

#include "copse/comm/internal/mailbox.h"
#include "copse/comm/internal/membership.h"
#include "copse/comm/internal/runtime.h"

namespace copse::internal {

void SharedClock::Measure(Mailbox& mailbox) {
  constexpr std::string_view kOperation = "the comparing of clocks";
  const Runtime::Call call(mailbox.runtime());
  const int rank = mailbox.membership().rank;
  std::array<Mailbox::Step, 16> pings;
  for (Mailbox::Step& step : pings) step = mailbox.NextStep(kOperation);

  for (int span = 1; span < mailbox.membership().size; span *= 2) {
    const bool tells = rank < span && rank + span < mailbox.membership().size;
    const bool asks = rank >= span && rank < 2 * span;
    double quickest = std::numeric_limits<double>::infinity();
    for (const Mailbox::Step& step : pings) {
      if (tells) {
        mailbox.Receive(rank + span, step, kOperation);
        mailbox.Send(rank + span, step, Pack(Time()));
      }
      if (!asks) continue;
      const double sent = own();
      mailbox.Send(rank - span, step, {});
      const Bytes told = mailbox.Receive(rank - span, step, kOperation);
      const double trip = own() - sent;
      if (trip >= quickest) continue;
      quickest = trip;
      offset = Reader(told).Read<double>() - (sent + trip / 2);
    }
  }
  measured_at = Time();
  ++measurements;
}

}  // namespace copse::internal
