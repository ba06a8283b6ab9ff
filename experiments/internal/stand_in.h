#pragma once

#include <map>
#include <vector>

#include "copse/framework/pass/grain_log.h"
#include "copse/scheduler/internal/domain_map.h"

namespace copse::internal {

// The queries of a logged pass, `growth` times over, as a stand-in for data too
// large to run.
//
// Copies of the logged points tile space, each the mirror image of those beside
// it. A copy's costs are drawn afresh, a sixteenth at a time, from those of the
// log. Positions run through the copies in tree order.
class StandIn {
 public:
  struct Page {
    std::int64_t position;  // Among the references. It also names the page.
    std::int64_t points;
  };

  // The pass has a grain, and outlives this.
  StandIn(const LoggedPass& pass, double growth);

  const LoggedPass& pass() const { return pass_; }
  std::int64_t queries() const { return Grown(pass_.queries.size); }
  std::int64_t references() const { return Grown(pass_.references.size); }

  // Each is of the queries from `begin` to `end`, of which there are some.
  double Seconds(std::int64_t begin, std::int64_t end) const;
  DomainMap::Box Box(std::int64_t begin, std::int64_t end);
  std::vector<Page> Pages(std::int64_t begin, std::int64_t end);

 private:
  // A page of the same copy, or of the one beyond a face: twice the axis, plus
  // 1 for its high end.
  struct Touch {
    static constexpr int kSameCopy = -1;
    int face;
    std::int64_t first;
    std::int64_t size;
    auto operator<=>(const Touch&) const = default;
  };
  struct Summary {
    std::vector<double> box;
    std::vector<Touch> touches;
  };

  std::int64_t Grown(std::int64_t points) const;
  std::size_t GrainAt(std::int64_t position) const;
  double SecondsBefore(std::int64_t position) const;
  const Summary& SummaryOf(std::int64_t begin, std::int64_t end);
  void AddTouches(const LoggedGrain& grain, std::vector<Touch>& touches) const;
  std::int64_t PlaceOf(std::int64_t copy, int axis) const;
  std::int64_t Beyond(std::int64_t copy, int face) const;

  const LoggedPass& pass_;
  const double growth_;
  const int dimensions_;
  std::vector<std::int64_t> firsts_;
  std::vector<double> seconds_before_;
  std::map<std::pair<std::size_t, std::size_t>, Summary> summaries_;
};

}  // namespace copse::internal
