#include "copse/comm/internal/thread_ranks.h"

#include <cstdlib>
#include <exception>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "copse/base/internal/clock.h"
#include "copse/base/internal/hash.h"

namespace copse::internal {
namespace {

struct Inbox {
  std::mutex mutex;
  std::multimap<double, Message> by_arrival;
};

class ThreadTransport final : public Transport {
 public:
  ThreadTransport(int rank, std::shared_ptr<std::vector<Inbox>> inboxes,
                  const ThreadRankOptions& options)
      : rank_(rank),
        inboxes_(std::move(inboxes)),
        max_tag_(options.max_tag),
        max_delay_(options.max_delay),
        seed_(SplitMix(options.seed, rank)) {}

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(inboxes_->size()); }
  int max_tag() const override { return max_tag_; }
  bool Connected() override { return true; }
  std::size_t unfinished_sends(Receipt /*receipt*/) const override { return 0; }
  bool is_shareable() const override { return true; }
  void BeforeLayerEnds(std::function<void()> /*task*/) override {}

  void Send(int destination, int tag, Bytes bytes,
            Receipt /*receipt*/) override {
    // Cubed: most messages are quick, and a few are overtaken by many.
    const double draw = UnitInterval(SplitMix(seed_, sent_++));
    Inbox& inbox = inboxes_->at(destination);
    const std::lock_guard lock(inbox.mutex);
    inbox.by_arrival.emplace(Now() + max_delay_ * draw * draw * draw,
                             Message{rank_, tag, std::move(bytes)});
  }

  void Poll(std::vector<Message>& arrived) override {
    auto& [mutex, by_arrival] = inboxes_->at(rank_);
    const std::lock_guard lock(mutex);
    while (!by_arrival.empty() && by_arrival.begin()->first <= Now()) {
      arrived.push_back(
          std::move(by_arrival.extract(by_arrival.begin()).mapped()));
    }
  }

  void Abort(int status) override { std::_Exit(status); }

 private:
  int rank_;
  std::shared_ptr<std::vector<Inbox>> inboxes_;
  int max_tag_;
  double max_delay_;
  std::uint64_t seed_;
  std::uint64_t sent_ = 0;
};

}  // namespace

void RunThreadRanks(const ThreadRankOptions& options,
                    const std::function<void(const Context&)>& body) {
  const auto inboxes = std::make_shared<std::vector<Inbox>>(options.ranks);
  std::vector<std::exception_ptr> errors(options.ranks);
  const auto run_rank = [&](int rank) {
    try {
      body(Context(std::make_unique<ThreadTransport>(rank, inboxes, options),
                   options.context));
    } catch (...) {
      errors[rank] = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> others;
    for (int rank = 1; rank < options.ranks; ++rank) {
      others.emplace_back(run_rank, rank);
    }
    run_rank(0);
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

std::unique_ptr<Transport> MakeLoneTransport() {
  return std::make_unique<ThreadTransport>(
      0, std::make_shared<std::vector<Inbox>>(1), ThreadRankOptions());
}

}  // namespace copse::internal
