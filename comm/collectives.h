#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "copse/comm/context.h"
#include "copse/comm/internal/byte_collectives.h"
#include "copse/comm/internal/dense.h"
#include "copse/comm/internal/exchange.h"

// These functions are collective: every rank of the context must call them, in
// the same order. They take one trivially copyable value, a std::vector of such
// values, or an Eigen matrix, array or expression, of any total size.
//
// If the ranks make different calls, the job ends with a message that names
// both calls. The last parameter, `site`, supplies the file and line for that
// message. Always leave it out.
namespace copse {

// A function that is called repeatedly while a collective waits for other
// ranks. It must not call anything in Copse that communicates. If it throws,
// the exception is rethrown when the wait is over.
using WhileWaiting = std::function<void()>;

// Returns once every rank has called it.
void Barrier(const Context& context, const WhileWaiting& meanwhile = {},
             internal::CallSite site = internal::CallSite::Here());

// Runs `step` on this rank, and makes the ranks fail together. If the step
// throws on any ranks, all ranks throw the error of the lowest of them. That is
// an InputError if the original was one, and otherwise an Error. The step must
// not make a collective call.
void Together(const Context& context, const std::function<void()>& step,
              internal::CallSite site = internal::CallSite::Here());

// Checks that every rank has enough memory for `bytes` more bytes. The requests
// of ranks on the same host are added up. If there is not enough, throws an
// InputError that names `what` and its size.
void RequireMemory(const Context& context, double bytes, std::string_view what);

// Checks that all ranks pass the same `parameters`, which is a text such as "k
// = 10". If not, throws an InputError on all of them. `call` is the name of the
// function whose parameters these are, for the message.
void RequireSame(const Context& context, std::string_view call,
                 std::string_view parameters);

namespace internal {

template <Plain T>
std::vector<T> ToVector(const Bytes& bytes) {
  const auto values = View<T>(bytes);
  return {values.begin(), values.end()};
}

// See `Mailbox::SkipsAllReduce`.
bool SkipsAllReduce(const Context& context);

// Collective. Throws InputError unless all ranks pass the same shape.
void RequireSameShape(const Context& context, std::string_view call,
                      std::int64_t rows, std::int64_t columns);

// The same check, for a reduction. The reduction itself compares the numbers of
// values, which settles the shape unless both the rows and the columns are
// chosen at run time.
template <class Dense>
void RequireSameShapeToFold(const Context& context, std::string_view call,
                            const Dense& values) {
  if (Dense::RowsAtCompileTime == Eigen::Dynamic &&
      Dense::ColsAtCompileTime == Eigen::Dynamic) {
    RequireSameShape(context, call, values.rows(), values.cols());
  }
}

// Collective. Returns the shape of all ranks' rows when they are stacked.
// Throws InputError if two ranks that have rows differ in their numbers of
// columns.
std::array<std::int64_t, 2> StackedShape(const Context& context,
                                         std::int64_t rows,
                                         std::int64_t columns, CallSite site);

// Collective. Only rank 0 gets the result, unless `for_all` is true.
Bytes FoldOverRanks(const Context& context, Bytes mine, const Combine& combine,
                    bool for_all, const WhileWaiting& meanwhile,
                    const Collective& collective);

// Describes a reduction, so that the ranks can compare their calls. The sum is
// the only operation that is named, since two different lambdas may well do the
// same thing.
template <Plain T, class Operation>
std::string DescribeFold() {
  const bool is_sum = std::is_same_v<Operation, std::plus<>> ||
                      std::is_same_v<Operation, std::plus<T>>;
  return (is_sum ? " for the sum" : " by a function") + DescribeValues<T>();
}

// Returns a function that combines two arrays of the same length, element by
// element.
template <Plain T, class Operation>
Combine PlaceByPlace(Operation& operation) {
  return [&operation](Bytes& lower, const Bytes& upper) {
    const T* next = View<T>(upper).data();
    for (T& value : View<T>(lower)) value = operation(value, *next++);
  };
}

}  // namespace internal

// Like `RequireSame` above, but takes a function that makes the text. If the
// job has only one rank, the function is not called.
void RequireSame(const Context& context, std::string_view call,
                 const std::invocable auto& parameters) {
  if (!internal::SkipsAllReduce(context))
    RequireSame(context, call, parameters());
}

// Combines the ranks' values element by element, and returns the result on
// every rank. The order in which they are combined depends only on the number
// of ranks. `operation` must be associative, and must not throw.
template <internal::Plain T, class Operation = std::plus<>>
std::vector<T> AllReduce(const Context& context, const std::vector<T>& values,
                         Operation operation = {},
                         const WhileWaiting& meanwhile = {},
                         internal::CallSite site = internal::CallSite::Here()) {
  if (internal::SkipsAllReduce(context)) return values;
  return internal::ToVector<T>(internal::FoldOverRanks(
      context, internal::PackArray(values),
      internal::PlaceByPlace<T>(operation), true, meanwhile,
      {"all-reduce", "AllReduce" + internal::DescribeFold<T, Operation>(),
       site}));
}

template <internal::OneValue T, class Operation = std::plus<>>
T AllReduce(const Context& context, const T& value, Operation operation = {},
            const WhileWaiting& meanwhile = {},
            internal::CallSite site = internal::CallSite::Here()) {
  return AllReduce(context, std::vector<T>{value}, operation, meanwhile, site)
      .front();
}

// Throws InputError if the shape is not the same on all ranks.
template <internal::EigenDense Dense, class Operation = std::plus<>>
typename Dense::PlainObject AllReduce(
    const Context& context, const Dense& values, Operation operation = {},
    const WhileWaiting& meanwhile = {},
    internal::CallSite site = internal::CallSite::Here()) {
  auto all = AllReduce(context, internal::Flattened(values), operation,
                       meanwhile, site);
  internal::RequireSameShapeToFold(context, "AllReduce", values);
  return internal::Unflattened<typename Dense::PlainObject>(all, values.rows(),
                                                            values.cols());
}

// Like AllReduce, but only rank 0 gets the result or any error.
template <internal::Plain T, class Operation = std::plus<>>
std::vector<T> Reduce(const Context& context, const std::vector<T>& values,
                      Operation operation = {},
                      const WhileWaiting& meanwhile = {},
                      internal::CallSite site = internal::CallSite::Here()) {
  return internal::ToVector<T>(internal::FoldOverRanks(
      context, internal::PackArray(values),
      internal::PlaceByPlace<T>(operation), false, meanwhile,
      {"reduce", "Reduce" + internal::DescribeFold<T, Operation>(), site}));
}

// These two return an empty optional on all ranks but 0. Here and below, the
// unnamed template parameter makes a call such as `Reduce<double>(context, {})`
// choose the overload for vectors.
template <int = 0, internal::OneValue T, class Operation = std::plus<>>
std::optional<T> Reduce(const Context& context, const T& value,
                        Operation operation = {},
                        const WhileWaiting& meanwhile = {},
                        internal::CallSite site = internal::CallSite::Here()) {
  const auto all =
      Reduce(context, std::vector<T>{value}, operation, meanwhile, site);
  return all.empty() ? std::optional<T>() : all.front();
}

template <internal::EigenDense Dense, class Operation = std::plus<>>
std::optional<typename Dense::PlainObject> Reduce(
    const Context& context, const Dense& values, Operation operation = {},
    const WhileWaiting& meanwhile = {},
    internal::CallSite site = internal::CallSite::Here()) {
  internal::RequireSameShapeToFold(context, "Reduce", values);
  const auto all =
      Reduce(context, internal::Flattened(values), operation, meanwhile, site);
  if (context.rank() > 0) return std::nullopt;
  return internal::Unflattened<typename Dense::PlainObject>(all, values.rows(),
                                                            values.cols());
}

// Returns the values of all ranks, one rank after another, on every rank.
template <internal::Plain T>
std::vector<T> AllGather(const Context& context, const std::vector<T>& values,
                         internal::CallSite site = internal::CallSite::Here()) {
  if (internal::SkipsAllReduce(context)) return values;
  return internal::ToVector<T>(internal::AllReduceBytes(
      context.mailbox(), internal::PackArray(values), internal::Concatenate,
      {"all-gather", "AllGather" + internal::DescribeValues<T>(), site}));
}

template <int = 0, internal::OneValue T>
std::vector<T> AllGather(const Context& context, const T& value,
                         internal::CallSite site = internal::CallSite::Here()) {
  return AllGather(context, std::vector<T>{value}, site);
}

// Returns the rows of all ranks, stacked in the order of the ranks.
template <internal::EigenDense Dense>
internal::Stacked<Dense> AllGather(
    const Context& context, const Dense& rows,
    internal::CallSite site = internal::CallSite::Here()) {
  const auto [total, columns] =
      internal::StackedShape(context, rows.rows(), rows.cols(), site);
  return internal::Unflattened<internal::Stacked<Dense>>(
      AllGather(context, internal::Flattened(rows), site), total, columns);
}

// Like AllGather, but only rank 0 gets the values.
template <internal::Plain T>
std::vector<T> Gather(const Context& context, const std::vector<T>& values,
                      internal::CallSite site = internal::CallSite::Here()) {
  return internal::ToVector<T>(internal::ReduceBytes(
      context.mailbox(), internal::PackArray(values), internal::Concatenate,
      {"gather", "Gather" + internal::DescribeValues<T>(), site}));
}

template <int = 0, internal::OneValue T>
std::vector<T> Gather(const Context& context, const T& value,
                      internal::CallSite site = internal::CallSite::Here()) {
  return Gather(context, std::vector<T>{value}, site);
}

template <internal::EigenDense Dense>
internal::Stacked<Dense> Gather(
    const Context& context, const Dense& rows,
    internal::CallSite site = internal::CallSite::Here()) {
  const auto [total, columns] =
      internal::StackedShape(context, rows.rows(), rows.cols(), site);
  return internal::Unflattened<internal::Stacked<Dense>>(
      Gather(context, internal::Flattened(rows), site),
      context.rank() == 0 ? total : 0, columns);
}

// Returns, on every rank, the values that the rank `root` passed.
template <internal::Plain T>
std::vector<T> Broadcast(const Context& context, const std::vector<T>& values,
                         int root = 0,
                         internal::CallSite site = internal::CallSite::Here()) {
  return internal::ToVector<T>(internal::BroadcastBytes(
      context.mailbox(), internal::PackArray(values), root,
      {"broadcast",
       "Broadcast" + internal::DescribeValues<T>() + " from rank " +
           std::to_string(root),
       site}));
}

template <int = 0, internal::OneValue T>
T Broadcast(const Context& context, const T& value, int root = 0,
            internal::CallSite site = internal::CallSite::Here()) {
  return Broadcast(context, std::vector<T>{value}, root, site).front();
}

// The object may have any shape on the ranks other than `root`.
template <internal::EigenDense Dense>
typename Dense::PlainObject Broadcast(
    const Context& context, const Dense& values, int root = 0,
    internal::CallSite site = internal::CallSite::Here()) {
  const auto [rows, columns] =
      Broadcast(context, std::array{values.rows(), values.cols()}, root, site);
  return internal::Unflattened<typename Dense::PlainObject>(
      Broadcast(context, internal::Flattened(values), root, site), rows,
      columns);
}

// Sends each vector in `outgoing` to the rank that is its key. Returns the
// vectors that were sent to this rank, keyed by their senders.
template <internal::Plain T>
std::map<int, std::vector<T>> Exchange(
    const Context& context, const std::map<int, std::vector<T>>& outgoing,
    internal::CallSite site = internal::CallSite::Here()) {
  std::map<int, internal::Bytes> packed;
  for (const auto& [rank, values] : outgoing) {
    packed[rank] = internal::PackArray(values);
  }
  std::map<int, std::vector<T>> incoming;
  for (internal::Message& message : internal::ExchangeBytes(
           context.mailbox(), std::move(packed),
           {"exchange", "Exchange" + internal::DescribeValues<T>(), site})) {
    incoming[message.source] =
        internal::ToVector<T>(std::exchange(message.bytes, {}));
  }
  return incoming;
}

// Each rank passes its number of items. Returns size() + 1 numbers: the index
// of each rank's first item when all are put end to end, and then the total.
std::vector<std::int64_t> ShareOffsets(const Context& context,
                                       std::int64_t count);

}  // namespace copse
