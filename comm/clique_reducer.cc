#include "copse/comm/clique_reducer.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "copse/comm/collectives.h"
#include "copse/comm/internal/clique_search.h"
#include "copse/comm/internal/mailbox.h"
#include "copse/comm/internal/membership.h"
#include "copse/comm/internal/runtime.h"

namespace copse {
namespace {

using internal::Bytes;

// A clique folds up a binomial tree of its ranks, and spreads the result down
// again. All cliques take each level in the same round, with one message to a
// peer, so no overlap of them can deadlock.
struct Round {
  bool folds = false;
  std::map<int, std::vector<int>> sends{};  // The cliques, by peer.
  std::map<int, std::vector<int>> receives{};
};

std::vector<Round> PlanRounds(const std::vector<Clique>& cliques, int rank,
                              int ranks) {
  const auto levels =
      static_cast<int>(std::bit_width(static_cast<unsigned>(ranks - 1)));
  std::vector<Round> rounds(levels, {true});
  for (int clique = 0; clique < std::ssize(cliques); ++clique) {
    const std::vector<int>& members = cliques[clique].ranks;
    const auto place = std::ranges::find(members, rank) - members.begin();
    for (int level = 0; level < levels; ++level) {
      const int span = 1 << level;
      if ((place & span) != 0) {
        rounds[level].sends[members[place - span]].push_back(clique);
        break;
      }
      if (place + span < std::ssize(members)) {
        rounds[level].receives[members[place + span]].push_back(clique);
      }
    }
  }
  for (int level = levels - 1; level >= 0; --level) {
    rounds.push_back({false, rounds[level].receives, rounds[level].sends});
  }
  return rounds;
}

}  // namespace

struct CliqueReducer::State {
  struct Reduction {
    std::span<std::byte> field;
    std::size_t key_bytes;
    Fold fold;
    std::vector<Bytes> values{};  // Of each clique.
    std::vector<internal::Mailbox::Step> steps{};
    std::size_t round = 0;
    std::optional<std::map<int, std::vector<int>>> awaited{};
    // Once it is set, messages go out empty, which passes the error on.
    std::string error{};
  };

  Reduction& Running(std::string_view call) {
    if (running) return *running;
    throw Error(
        fmt::format("{} was called on a clique reducer with no Start", call));
  }

  void Send(Reduction& reduction) const {
    for (const auto& [peer, shared] : rounds[reduction.round].sends) {
      Bytes message;
      for (const int clique : shared) {
        if (!reduction.error.empty()) break;
        internal::Concatenate(message, reduction.values[clique]);
      }
      context.mailbox().Send(peer, reduction.steps[reduction.round],
                             std::move(message));
    }
  }

  void Take(Reduction& reduction, const Bytes& message, int peer,
            const std::vector<int>& shared) const {
    std::size_t expected = 0;
    for (const int clique : shared) expected += reduction.values[clique].size();
    if (reduction.error.empty() && message.size() != expected) {
      reduction.error = fmt::format(
          "the field of rank {}, or of one that it shares keys with, has the "
          "wrong size or another width",
          peer);
    }
    if (!reduction.error.empty()) return;
    const std::byte* next = message.data();
    for (const int clique : shared) {
      Bytes& values = reduction.values[clique];
      if (rounds[reduction.round].folds) {
        reduction.fold(values, next);
      } else {
        std::memcpy(values.data(), next, values.size());
      }
      next += values.size();
    }
  }

  // Returns whether all rounds are done.
  bool Advance(Reduction& reduction, bool wait) const {
    internal::Mailbox& mailbox = context.mailbox();
    for (; reduction.round < rounds.size(); ++reduction.round) {
      if (!reduction.awaited) {
        Send(reduction);
        reduction.awaited = rounds[reduction.round].receives;
      }
      const auto step = reduction.steps[reduction.round];
      auto& awaited = *reduction.awaited;
      for (; !awaited.empty(); awaited.erase(awaited.begin())) {
        const auto& [peer, shared] = *awaited.begin();
        if (!wait && !mailbox.Holds(peer, step)) return false;
        Take(reduction, mailbox.Receive(peer, step, "a clique's reduction"),
             peer, shared);
      }
      reduction.awaited.reset();
    }
    return true;
  }

  // Calls copy(in the field, in the clique's values) for each shared key.
  template <class Copy>
  void ForEachShared(Reduction& reduction, Copy copy) const {
    for (std::size_t clique = 0; clique < cliques.size(); ++clique) {
      const std::vector<std::int64_t>& places = cliques[clique].places;
      reduction.values[clique].resize(places.size() * reduction.key_bytes);
      std::byte* values = reduction.values[clique].data();
      for (const std::int64_t place : places) {
        copy(&reduction.field[place * reduction.key_bytes], values);
        values += reduction.key_bytes;
      }
    }
  }

  Context context;
  std::size_t keys;
  std::vector<Clique> cliques{};
  std::vector<Round> rounds{};
  std::optional<Reduction> running{};
  HeldCommunicators communicators{};
};

CliqueReducer::CliqueReducer(const Context& context,
                             std::span<const std::int64_t> keys)
    : state_(new State{context, keys.size()}) {
  const internal::Runtime::Call call(context.runtime());
  state_->cliques = internal::FindCliques(context, keys);
  state_->rounds = PlanRounds(state_->cliques, context.rank(), context.size());
}

CliqueReducer::~CliqueReducer() {
  if (!state_->running) return;
  state_->context.runtime().CallFromDestructor(
      [&] { state_->Advance(*state_->running, /*wait=*/true); });
}

const std::vector<Clique>& CliqueReducer::cliques() const {
  return state_->cliques;
}

const Context& CliqueReducer::context() const { return state_->context; }

CliqueReducer::HeldCommunicators& CliqueReducer::held() {
  return state_->communicators;
}

void CliqueReducer::StartBytes(std::span<std::byte> field,
                               std::size_t key_bytes, Fold fold) {
  if (state_->running) {
    throw Error("Start was called on a clique reducer twice with no Finish");
  }
  State::Reduction& reduction = state_->running.emplace(
      State::Reduction{field, key_bytes, std::move(fold)});
  reduction.values.resize(state_->cliques.size());
  reduction.steps.resize(state_->rounds.size());
  for (auto& step : reduction.steps) {
    step = state_->context.mailbox().NextStep("CliqueReducer::Start");
  }
  if (key_bytes == 0 || field.size() != state_->keys * key_bytes) {
    reduction.error = fmt::format(
        "the field of rank {} has the wrong size: it needs `width` values, at "
        "least one, for each of {} keys",
        state_->context.rank(), state_->keys);
    Finish();  // Tells the others, and throws.
    return;
  }
  state_->ForEachShared(reduction, [&](const std::byte* in, std::byte* out) {
    std::memcpy(out, in, key_bytes);
  });
  Test();
}

bool CliqueReducer::Test() {
  State::Reduction& reduction = state_->Running("Test");
  const internal::Runtime::NonBlockingCall call(state_->context.runtime());
  return state_->Advance(reduction, /*wait=*/false);
}

void CliqueReducer::Finish() {
  State::Reduction reduction = std::move(state_->Running("Finish"));
  state_->running.reset();
  const internal::Runtime::Call call(state_->context.runtime());
  state_->Advance(reduction, /*wait=*/true);
  if (!reduction.error.empty()) throw InputError(reduction.error);
  state_->ForEachShared(reduction, [&](std::byte* out, const std::byte* in) {
    std::memcpy(out, in, reduction.key_bytes);
  });
}

}  // namespace copse
