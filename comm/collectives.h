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

// Every rank of the context calls these, in the same order. They take one
// trivially copyable value, a std::vector of such values, or an Eigen matrix,
// array or expression, of any total size. If the ranks come to different
// calls, the job ends with a message that names both. The last parameter,
// `site`, gives that message its file and line, and is always left out.
namespace copse {

// Called again and again while a call waits for other ranks. It makes no call
// of Copse that communicates. What it throws is thrown when the wait is over.
using WhileWaiting = std::function<void()>;

void Barrier(const Context& context, const WhileWaiting& meanwhile = {},
             internal::CallSite site = internal::CallSite::Here());

// Runs `step` on this rank. If it throws on any rank, every rank throws the
// error of the lowest such rank: an InputError if it was one, else an Error.
// The step itself must make no collective call.
void Together(const Context& context, const std::function<void()>& step,
              internal::CallSite site = internal::CallSite::Here());

// Throws an InputError that names `what` and its size, unless every rank has
// memory for `bytes` more. What the ranks of one host ask for is added up.
void RequireMemory(const Context& context, double bytes, std::string_view what);

// Throws an InputError on all ranks unless they all give the same `parameters`,
// a text such as "k = 10". `call` names the function that was given them.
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

// Collective. Throws InputError unless all ranks give the same shape.
void RequireSameShape(const Context& context, std::string_view call,
                      std::int64_t rows, std::int64_t columns);

// The same for a fold, which itself compares the numbers of values.
// That settles the shape unless both sides are chosen at run time.
template <class Dense>
void RequireSameShapeToFold(const Context& context, std::string_view call,
                            const Dense& values) {
  if (Dense::RowsAtCompileTime == Eigen::Dynamic &&
      Dense::ColsAtCompileTime == Eigen::Dynamic) {
    RequireSameShape(context, call, values.rows(), values.cols());
  }
}

// Collective. The shape of the ranks' rows, one below the other. Throws
// InputError if two ranks that have rows differ in their columns.
std::array<std::int64_t, 2> StackedShape(const Context& context,
                                         std::int64_t rows,
                                         std::int64_t columns, CallSite site);

// Collective. Only rank 0 gets the result, unless it is `for_all`.
Bytes FoldOverRanks(const Context& context, Bytes mine, const Combine& combine,
                    bool for_all, const WhileWaiting& meanwhile,
                    const Collective& collective);

// Of operations, only the sum has a name: two lambdas may well do the same.
template <Plain T, class Operation>
std::string DescribeFold() {
  const bool is_sum = std::is_same_v<Operation, std::plus<>> ||
                      std::is_same_v<Operation, std::plus<T>>;
  return (is_sum ? " for the sum" : " by a function") + DescribeValues<T>();
}

// It is given values of equal length only.
template <Plain T, class Operation>
Combine PlaceByPlace(Operation& operation) {
  return [&operation](Bytes& lower, const Bytes& upper) {
    const T* next = View<T>(upper).data();
    for (T& value : View<T>(lower)) value = operation(value, *next++);
  };
}

}  // namespace internal

// `RequireSame` with a function that makes the text. A job of one rank does not
// call it.
void RequireSame(const Context& context, std::string_view call,
                 const std::invocable auto& parameters) {
  if (!internal::SkipsAllReduce(context))
    RequireSame(context, call, parameters());
}

// Folds the ranks' values place by place, in an order that depends only on the
// number of ranks. `operation` is associative, and does not throw.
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

// Ranks that differ in shape get an InputError.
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

// As AllReduce, but only rank 0 gets the values, or any error.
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

// These two give nothing on the other ranks. Here and below, the unnamed
// parameter keeps a call such as `Reduce<double>(context, {})` for the vector
// form.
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

// The ranks' values end to end, in the order of the ranks.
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

// The ranks' rows, one below the other.
template <internal::EigenDense Dense>
internal::Stacked<Dense> AllGather(
    const Context& context, const Dense& rows,
    internal::CallSite site = internal::CallSite::Here()) {
  const auto [total, columns] =
      internal::StackedShape(context, rows.rows(), rows.cols(), site);
  return internal::Unflattened<internal::Stacked<Dense>>(
      AllGather(context, internal::Flattened(rows), site), total, columns);
}

// As AllGather, but only rank 0 gets the values.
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

// The values of `root`.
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

// The other ranks' objects may have any shape.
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

// Sends each rank named its values. Returns what came here, by sender.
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

// Where each rank's share starts when shares of `count` lie end to end, and
// last the total: size() + 1 numbers.
std::vector<std::int64_t> ShareOffsets(const Context& context,
                                       std::int64_t count);

}  // namespace copse
