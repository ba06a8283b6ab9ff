#include "copse/scheduler/internal/work_seeker.h"

#include <utility>

namespace copse::internal {

WorkSeeker::WorkSeeker(Scheduler policy, int rank, const DomainMap& map)
    : policy_(policy), rank_(rank), marks_(map), position_(map.MiddleOf(rank)) {
  if (policy != Scheduler::kCentroid) return;
  for (const RankRange node : PathTo(rank, map.ranks)) {
    if (node.size() > 1 && node.middle() == rank) {
      unsent_ = {node.begin, node.upper()};
    }
  }
}

std::optional<int> WorkSeeker::NextQueue() const {
  if (policy_ == Scheduler::kSimple) {
    return marks_.ExhaustedAround(0).size() == 0 ? std::optional(0)
                                                 : std::nullopt;
  }
  if (exhausted().size() == 0) return rank_;
  if (policy_ == Scheduler::kStatic) return std::nullopt;
  return marks_.Nearest(position_);
}

void WorkSeeker::Took(const Grain& grain) {
  ++taken_;
  for (std::size_t axis = 0; axis < grain.middle.size(); ++axis) {
    position_[axis] +=
        (grain.middle[axis] - position_[axis]) / static_cast<double>(taken_);
  }
}

std::optional<WorkSeeker::Notice> WorkSeeker::Learn(RankRange exhausted) {
  marks_.MarkExhausted(exhausted);
  if (!unsent_ || this->exhausted().size() < unsent_->exhausted.size()) {
    return std::nullopt;
  }
  return std::exchange(unsent_, std::nullopt);
}

}  // namespace copse::internal
