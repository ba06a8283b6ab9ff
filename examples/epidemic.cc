// epidemic: people walk in a periodic square, and catch an illness from those
// near them. Shows points that move with state of their own, and that come and
// go. After the first day, only those who cross into another domain are sent.

#include <array>
#include <cstdio>

#include "copse/formulas/over.h"
#include "copse/io/generate.h"

namespace {

using Numbers = Eigen::VectorX<std::int64_t>;

constexpr copse::Column<"velocity", std::array<double, 2>> kVelocity;
// 0 until a person falls ill. After kDaysOfIllness they are immune, or dead.
constexpr copse::Column<"days since infection", std::int64_t> kDays;
constexpr std::int64_t kDaysOfIllness = 6;

// So many people, at places drawn from the seed. Those near one edge are ill.
copse::KdTree People(const copse::Context& context, std::int64_t count,
                     std::uint64_t seed) {
  const copse::Matrix<double> drawn = copse::Generate(
      context, {.points = count, .dimensions = 4, .seed = seed});
  copse::KdTree people = copse::BuildTree(context, drawn.leftCols(2),
                                          {copse::Space::Periodic({1})});
  people.SetColumn(kVelocity, (drawn.rightCols(2).array() - 0.5).matrix() / 50);
  people.SetColumn(kDays, (drawn.col(0).array() < 0.01).cast<std::int64_t>());
  return people;
}

}  // namespace

int main() try {
  const copse::Context context;
  // In tree order, the rows of results and of columns are a rank's own people.
  copse::KdTree people = People(context, 2000, 0).InTreeOrder();

  for (int day = 1; day <= 30; ++day) {
    const Numbers contacts =
        copse::Over(people, people)
            .Where([](const auto& pair) {
              return pair.distance <= 0.015 && pair.reference[kDays] > 0 &&
                     pair.reference[kDays] <= kDaysOfIllness;
            })
            .Count();

    Numbers days = people.owned_values(kDays);
    copse::MoveOptions changes;
    for (std::int64_t row = 0; row < days.size(); ++row) {
      if (days[row] > 0 || contacts[row] > 0) ++days[row];
      // An id stays with its person, on whichever rank.
      if (days[row] > kDaysOfIllness && people.owned_ids()[row] % 10 == 0)
        changes.removed.push_back(row);
    }
    people.SetColumn(kDays, days);

    const copse::KdTree visitors = People(context, 20, day);
    changes.added = &visitors;
    people = people.Moved(
        people.owned_coordinates() + people.owned_values(kVelocity), changes);
  }

  const std::int64_t spared = copse::AllReduce(
      context, (people.owned_values(kDays).array() == 0).count());
  if (context.rank() == 0) {
    std::printf("Alive: %ld. Never ill: %ld\n",
                static_cast<long>(people.size()), static_cast<long>(spared));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
