#include "copse/io/internal/coordinate_names.h"

#include <algorithm>

#include "copse/io/internal/words.h"

namespace copse::internal {

const std::vector<std::vector<std::string>>& CoordinateNames(bool on_sphere) {
  const auto sets_of = [](std::string_view text) {
    std::vector<std::vector<std::string>> sets;
    for (const std::string& set : SplitAt(',', text))
      sets.push_back(SplitAt(' ', set));
    return sets;
  };
  static const auto flat =
      sets_of("x y z, x y, xc yc zc, x_image y_image, xwin_image ywin_image");
  static const auto round = sets_of(
      "ra dec, lon lat, longitude latitude, lng lat, long lat, "
      "raj2000 dej2000, raj2000 decj2000, _raj2000 _dej2000, ra_icrs de_icrs, "
      "radeg dedeg, alpha_j2000 delta_j2000, glon glat");
  return on_sphere ? round : flat;
}

std::vector<std::string> RadialNames(std::string_view radial) {
  return SplitAt(' ', radial == "redshift"
                          ? "redshift z zspec z_spec"
                          : "distance dist comoving_distance chi r d");
}

bool NamesAxis(std::string_view name, int axis, bool on_sphere) {
  const std::string lowered = Lowered(name);
  return std::ranges::any_of(CoordinateNames(on_sphere), [&](const auto& set) {
    return axis < std::ssize(set) && set[axis] == lowered;
  });
}

bool NamesAxis(std::string_view name, int axis) {
  return NamesAxis(name, axis, false) || NamesAxis(name, axis, true);
}

}  // namespace copse::internal
