#pragma once

#include "copse/base/interruption.h"
#include "copse/base/lane_math.h"
#include "copse/base/lanes.h"
#include "copse/comm/threads.h"
#include "copse/framework/rows.h"
#include "scene.h"

inline void UseCollectives(const copse::Context& context) {
  const int rank = context.rank();
  const int size = context.size();
  EXPECT(!IsRefused([&] {
    copse::ThrowIfInterrupted();
    copse::RequireSame(context, "Mine", "k = 1");
  }));
  const auto differs = [&] { return std::to_string(rank); };
  EXPECT(IsRefused([&] { copse::RequireSame(context, "Mine", differs()); }) ==
         (size > 1));
  EXPECT(IsRefused([&] { copse::RequireSame(context, "Mine", differs); }) ==
         (size > 1));

  std::vector<int> ranks(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  EXPECT(copse::AllGather(context, rank) == ranks);
  EXPECT(copse::Gather(context, rank) ==
         (rank == 0 ? ranks : std::vector<int>()));
  EXPECT(copse::Broadcast(context, rank, size - 1) == size - 1);
  EXPECT(copse::Reduce(context, 1) ==
         (rank == 0 ? std::optional(size) : std::nullopt));

  const Table row = Table::Constant(1, 2, rank);
  const double sum = size * (size - 1) / 2;
  EXPECT(copse::AllReduce(context, 2 * row)(0, 1) == 2 * sum);
  const std::optional<Table> reduced = copse::Reduce(context, row);
  EXPECT(rank == 0 ? reduced.value()(0, 1) == sum : !reduced);
  const Table stacked = copse::AllGather(context, row);
  EXPECT(stacked.rows() == size && stacked(size - 1, 1) == size - 1);
  EXPECT(copse::Gather(context, row).rows() == (rank == 0 ? size : 0));
  EXPECT(copse::Broadcast(context, row, size - 1)(0, 1) == size - 1);

  const auto length = [](Id begin, Id end) { return end - begin; };
  EXPECT(copse::MapRanges(context, 10, 4, length) == std::vector<Id>{4, 4, 2});
}

inline void UseRows(const copse::Context& context) {
  const Table unfilled = copse::Unfilled<Table>(2, 3);
  EXPECT(unfilled.rows() == 2 && unfilled.cols() == 3);
  EXPECT(copse::Filled<Ids>(context, 2, 1, 7) == Ids{{7, 7}});

  // Each rank sends its number to every rank.
  const Id size = context.size();
  std::vector<Id> starts(size + 1);
  std::iota(starts.begin(), starts.end(), 0);
  const Ids mine = Ids::Constant(size, context.rank());
  const Ids received = copse::SendRows(context, mine, starts);
  EXPECT(received.size() == size);
  for (Id i = 0; i < size; ++i) EXPECT(received[i] == i);
}

inline void UseLanes() {
  using copse::kLanes;
  std::array<double, kLanes * kLanes> numbers;
  std::iota(numbers.begin(), numbers.end(), 1);
  std::array<copse::Reals, kLanes> rows;
  for (int i = 0; i < kLanes; ++i)
    rows[i] = copse::Reals::Load(&numbers[i * kLanes]);

  const auto roots = copse::RoughInverseSqrt(rows[0]).ToArray();
  for (int i = 0; i < kLanes; ++i)
    EXPECT(Near(roots[i], 1 / std::sqrt(i + 1), copse::kRoughInverseSqrtError));
  EXPECT(Near(copse::RoughInverseSqrt(4.0), 0.5, 7e-5));
  std::vector<int> lanes;
  copse::ForEachLane(rows[0] < 3.0 && true,
                     [&](int lane) { lanes.push_back(lane); });
  EXPECT(lanes == std::vector{0, 1});

  copse::Transpose(rows);
  std::array<double, kLanes> column;
  rows[2].Store(column.data());
  for (int i = 0; i < kLanes; ++i) EXPECT(column[i] == numbers[i * kLanes + 2]);
}
