#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "copse/base/error.h"
#include "copse/base/internal/bytes.h"
#include "copse/comm/context.h"

namespace copse {

// The keys that exactly one set of ranks holds.
struct Clique {
  std::vector<int> ranks;  // Of the context, ascending. At least two.
  // Where its keys stand among those that this rank named, by ascending key.
  std::vector<std::int64_t> places;
};

// Reduces values by key, over just the ranks that hold each key.
//
// A field has `width` values for each key that this rank named, in that order.
// Those of a shared key are folded in an order that depends only on the clique,
// so its ranks all get the same bits. The others are left alone.
//
// Every rank of the context makes the reducer and starts each reduction, in the
// same order among its collective calls; but a rank waits only for its cliques.
class CliqueReducer {
 public:
  static constexpr int kMaxCommunicators = 256;

  // No rank sees all keys. A key named twice on one rank is an InputError.
  CliqueReducer(const Context& context, std::span<const std::int64_t> keys);
  // Finishes a reduction that is under way, and drops its result.
  ~CliqueReducer();

  // Those that this rank is in, ordered by their ranks.
  const std::vector<Clique>& cliques() const;
  // A clique's ranks in MPI_COMM_WORLD.
  std::vector<int> WorldRanks(int clique) const;

  // `operation` is associative. A field of the wrong size is an InputError, on
  // the rank that gave it and on those that share a key with that rank.
  template <internal::Plain T, class Operation = std::plus<>>
  void Reduce(std::vector<T>& field, int width = 1, Operation operation = {}) {
    Start(field, width, operation);
    Finish();
  }

  // Returns at once. The field must stay, and `Finish` writes its shared keys.
  // Throws Error if a reduction is under way.
  template <internal::Plain T, class Operation = std::plus<>>
  void Start(std::vector<T>& field, int width = 1, Operation operation = {}) {
    StartBytes(std::as_writable_bytes(std::span(field)),
               width < 1 ? 0 : width * sizeof(T),
               [operation](internal::Bytes& lower, const std::byte* upper) {
                 const T* next = reinterpret_cast<const T*>(upper);
                 for (T& value : internal::View<T>(lower)) {
                   value = operation(value, *next++);
                 }
               });
  }
  // Moves the reduction on, and says whether `Finish` would wait no longer for
  // others' values. Both throw Error if none was started.
  bool Test();
  void Finish();

  // Collective, for a pattern that lasts. Gives a communicator for each of
  // `cliques()`, which the reducer frees. Throws InputError, on all ranks, if
  // any would need more than kMaxCommunicators.
  std::vector<MPI_Comm> Communicators();

 private:
  struct State;
  using Fold = std::function<void(internal::Bytes&, const std::byte*)>;
  using HeldCommunicators =
      std::optional<std::vector<std::shared_ptr<const MPI_Comm>>>;

  const Context& context() const;
  HeldCommunicators& held();
  void StartBytes(std::span<std::byte> field, std::size_t key_bytes, Fold fold);

  std::unique_ptr<State> state_;
};

}  // namespace copse
