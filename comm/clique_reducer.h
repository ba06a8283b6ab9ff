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

// A clique is all the keys that are shared by exactly the same set of ranks.
struct Clique {
  // Those ranks of the context, in ascending order. There are at least two.
  std::vector<int> ranks;
  // The index of each of its keys in this rank's list, in ascending order of
  // key.
  std::vector<std::int64_t> places;
};

// Combines each key's values among only those ranks that hold the key.
//
// A field is a vector with `width` values for each key that this rank listed,
// in the order of that list. The values of a shared key are combined in an
// order that depends only on the clique, so all its ranks get the same bits.
// The values of keys that are not shared are left alone.
//
// Every rank of the context must make the reducer and start each reduction, at
// the same place in its sequence of collective calls. But a rank waits only for
// the ranks in its own cliques.
class CliqueReducer {
 public:
  static constexpr int kMaxCommunicators = 256;

  // Finds the cliques, without gathering all the keys on any rank. Throws
  // InputError if a rank lists a key twice.
  CliqueReducer(const Context& context, std::span<const std::int64_t> keys);
  // If a reduction is under way, finishes it and discards its result.
  ~CliqueReducer();

  // The cliques that this rank belongs to, ordered by their ranks.
  const std::vector<Clique>& cliques() const;
  // The ranks of a clique, as they are numbered in MPI_COMM_WORLD.
  std::vector<int> WorldRanks(int clique) const;

  // Reduces the field in place. `operation` must be associative. A field of the
  // wrong size causes an InputError on the rank that passed it, and on the
  // ranks that share a key with that one.
  template <internal::Plain T, class Operation = std::plus<>>
  void Reduce(std::vector<T>& field, int width = 1, Operation operation = {}) {
    Start(field, width, operation);
    Finish();
  }

  // Starts a reduction and returns at once. Keep the field alive until
  // `Finish`, which writes the values of its shared keys. Throws Error if a
  // reduction is already under way.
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
  // `Test` makes progress, and returns true once `Finish` would not have to
  // wait for other ranks' values. Both throw Error if no reduction was started.
  bool Test();
  void Finish();

  // Collective. Returns an MPI communicator for each of `cliques()`, for use
  // when the cliques stay the same for long. The reducer frees them. Throws
  // InputError on all ranks if any rank would need more than kMaxCommunicators.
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
