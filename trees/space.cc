#include "copse/trees/space.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <limits>

#include "copse/base/error.h"

namespace copse {
namespace {

struct NamedPower {
  std::string_view name;
  double power;
};

// The first name of a power is the one that Copse prints. The others are
// SciPy's and scikit-learn's.
constexpr std::array<NamedPower, 6> kNamedPowers = {
    {{"euclidean", 2},
     {"manhattan", 1},
     {"chebyshev", std::numeric_limits<double>::infinity()},
     {"cityblock", 1},
     {"l1", 1},
     {"l2", 2}}};

double PowerOfMetric(std::string_view name) {
  const auto* named = std::ranges::find(kNamedPowers, name, &NamedPower::name);
  if (named != kNamedPowers.end()) return named->power;
  constexpr std::string_view kMinkowski = "minkowski:";
  double power = 0;
  const char* const end = name.data() + name.size();
  if (name.starts_with(kMinkowski) &&
      std::from_chars(name.data() + kMinkowski.size(), end, power).ptr == end &&
      power >= 1) {
    return power;
  }
  throw InputError(fmt::format(
      "the metric must be euclidean, manhattan, chebyshev, cosine, or "
      "minkowski:P with a P of 1 or more, not {:?}",
      name.substr(0, 60)));
}

}  // namespace

Space Space::WithMetric(std::string_view name) const {
  std::string lowered(name);
  std::ranges::transform(lowered, lowered.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  Space space = *this;
  space.is_cosine_ = lowered == "cosine";
  space.power_ = space.is_cosine_ ? 2 : PowerOfMetric(lowered);
  return space;
}

std::string Space::metric() const {
  if (is_cosine_) return "cosine";
  const auto* named =
      std::ranges::find(kNamedPowers, power_, &NamedPower::power);
  return named != kNamedPowers.end() ? std::string(named->name)
                                     : fmt::format("minkowski:{}", power_);
}

}  // namespace copse
