#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "copse/comm/context.h"
#include "copse/comm/internal/byte_collectives.h"

// Every rank of the context calls these, in the same order. Values are
// trivially copyable, and of any total size.
namespace copse {

// Called again and again while a call waits for other ranks. It makes no call
// of Copse that communicates. What it throws is thrown when the wait is over.
using WhileWaiting = std::function<void()>;

void Barrier(const Context& context, const WhileWaiting& meanwhile = {});

// Runs `step` on this rank. If it throws on any rank, every rank throws the
// error of the lowest such rank: an InputError if it was one, else an Error.
// The step itself must make no collective call.
void Together(const Context& context, const std::function<void()>& step);

// Throws an InputError that names `what` and its size, unless every rank has
// memory for `bytes` more. Ranks on one host divide what it has.
void RequireMemory(const Context& context, double bytes, std::string_view what);

namespace internal {

template <Plain T>
std::vector<T> ToVector(const Bytes& bytes) {
  const auto values = View<T>(bytes);
  return {values.begin(), values.end()};
}

// Collective. Only rank 0 gets the result, unless it is `for_all`.
Bytes FoldOverRanks(const Context& context, Bytes mine, const Combine& combine,
                    bool for_all, const WhileWaiting& meanwhile);

// It is given values of equal length only.
template <Plain T, class Operation>
Combine PlaceByPlace(Operation& operation) {
  return [&operation](Bytes& lower, const Bytes& upper) {
    const T* next = View<T>(upper).data();
    for (T& value : View<T>(lower)) value = operation(value, *next++);
  };
}

}  // namespace internal

// Folds the ranks' values place by place, in an order that depends only on the
// number of ranks. `operation` is associative, and does not throw.
template <internal::Plain T, class Operation = std::plus<>>
std::vector<T> AllReduce(const Context& context, const std::vector<T>& values,
                         Operation operation = {},
                         const WhileWaiting& meanwhile = {}) {
  return internal::ToVector<T>(internal::FoldOverRanks(
      context, internal::PackArray(values),
      internal::PlaceByPlace<T>(operation), true, meanwhile));
}

template <internal::Plain T, class Operation = std::plus<>>
T AllReduce(const Context& context, const T& value, Operation operation = {},
            const WhileWaiting& meanwhile = {}) {
  return AllReduce(context, std::vector<T>{value}, operation, meanwhile)
      .front();
}

// As AllReduce, but only rank 0 gets the values, or any error.
template <internal::Plain T, class Operation = std::plus<>>
std::vector<T> Reduce(const Context& context, const std::vector<T>& values,
                      Operation operation = {},
                      const WhileWaiting& meanwhile = {}) {
  return internal::ToVector<T>(internal::FoldOverRanks(
      context, internal::PackArray(values),
      internal::PlaceByPlace<T>(operation), false, meanwhile));
}

// The ranks' values end to end, in the order of the ranks.
template <internal::Plain T>
std::vector<T> AllGather(const Context& context, const std::vector<T>& values) {
  return internal::ToVector<T>(
      internal::AllReduceBytes(context.state(), internal::PackArray(values),
                               internal::Concatenate, "all-gather"));
}

// As AllGather, but only rank 0 gets the values.
template <internal::Plain T>
std::vector<T> Gather(const Context& context, const std::vector<T>& values) {
  return internal::ToVector<T>(
      internal::ReduceBytes(context.state(), internal::PackArray(values),
                            internal::Concatenate, "gather"));
}

// The values of `root`.
template <internal::Plain T>
std::vector<T> Broadcast(const Context& context, const std::vector<T>& values,
                         int root = 0) {
  return internal::ToVector<T>(internal::BroadcastBytes(
      context.state(), internal::PackArray(values), root, "broadcast"));
}

// Sends each rank named its values. Returns what came here, by sender.
template <internal::Plain T>
std::map<int, std::vector<T>> Exchange(
    const Context& context, const std::map<int, std::vector<T>>& outgoing) {
  std::map<int, internal::Bytes> packed;
  for (const auto& [rank, values] : outgoing) {
    packed[rank] = internal::PackArray(values);
  }
  std::map<int, std::vector<T>> incoming;
  for (internal::Message& message : internal::ExchangeBytes(
           context.state(), std::move(packed), "exchange")) {
    incoming[message.source] =
        internal::ToVector<T>(std::exchange(message.bytes, {}));
  }
  return incoming;
}

// Where each rank's share starts when shares of `count` lie end to end, and
// last the total: size() + 1 numbers.
std::vector<std::int64_t> ShareOffsets(const Context& context,
                                       std::int64_t count);

}  // namespace copse
