#include "copse/comm/context.h"

#include <fmt/format.h>

#include <utility>

#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/rank_state.h"

namespace copse {

Context::Context(std::unique_ptr<internal::Transport> transport,
                 const ContextOptions& options)
    : state_(std::make_shared<internal::RankState>(std::move(transport),
                                                   options)) {
  Together(*this, [&] { state_->workers.CheckThreadsCanStart(); });
}

int Context::rank() const { return state_->membership.rank; }
int Context::size() const { return state_->membership.size; }
int Context::threads() const { return state_->workers.threads(); }

internal::Runtime& Context::runtime() const { return state_->runtime; }
internal::Mailbox& Context::mailbox() const { return state_->mailbox; }
internal::Rpc& Context::rpc() const { return state_->rpc; }
internal::Workers& Context::workers() const { return state_->workers; }
const internal::Membership& Context::membership() const {
  return state_->membership;
}
const internal::HostShare& Context::host() const { return state_->host; }

Context Context::Part(std::uint64_t name, int begin, int end) const {
  return Context(std::make_shared<internal::RankState>(
      state_, membership().Part(name, begin, end)));
}

void* Context::AttachmentOf(std::type_index type,
                            std::shared_ptr<void> (*make)()) const {
  const std::lock_guard lock(state_->attachments_mutex);
  std::shared_ptr<void>& slot = state_->attachments[type];
  if (!slot) slot = make();
  return slot.get();
}

std::string Context::Status() const { return state_->runtime.Status(); }

void Context::Abort(const std::string& reason, int exit_status) const {
  state_->runtime.Abort(reason, exit_status);
}

void Context::CheckAllReceived() const {
  const internal::Runtime::Call call(state_->runtime);
  const std::string left = state_->SettleChannels("CheckAllReceived");
  Together(*this, [&] {
    if (left.empty()) return;
    throw Error(
        fmt::format("rank {} has left messages unreceived: {}", rank(), left));
  });
}

TimeoutPause::TimeoutPause(const Context& context) : context_(context) {
  context_.runtime().CountPauses(1);
}

TimeoutPause::~TimeoutPause() { context_.runtime().CountPauses(-1); }

}  // namespace copse
