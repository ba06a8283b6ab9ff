#include "copse/scheduler/internal/work_seeker.h"

#include <utility>

#include <bit>

#include "copse/base/internal/hash.h"

namespace copse::internal {
namespace {

constexpr int kRefusalsNearby = 16;
constexpr int kVainDrawsPerLevel = 1;

}  // namespace

WorkSeeker::WorkSeeker(Scheduler policy, int rank, const DomainMap& map)
    : policy_(policy),
      rank_(rank),
      ranks_(map.ranks),
      marks_(map, rank),
      place_(map.MiddleOf(rank % map.ranks)) {
  if (policy != Scheduler::kCentroid || rank >= ranks_) return;
  for (const RankRange node : PathTo(rank, map.ranks)) {
    if (node.size() > 1 && node.middle() == rank) {
      unsent_ = {node.begin, node.upper()};
    }
  }
}

bool WorkSeeker::AsksItself() const {
  return rank_ < (policy_ == Scheduler::kSimple ? 1 : ranks_) &&
         exhausted().size() == 0;
}

std::optional<int> WorkSeeker::NextQueue() const {
  if (AsksItself()) return rank_;
  if (policy_ == Scheduler::kSimple) {
    return marks_.ExhaustedAround(0).size() == 0 ? std::optional(0)
                                                 : std::nullopt;
  }
  if (policy_ == Scheduler::kStatic) return std::nullopt;
  if (refusals_ < kRefusalsNearby) return marks_.Nearest(place_);
  if (last_giver_ && marks_.ExhaustedAround(*last_giver_).size() == 0)
    return last_giver_;
  const auto levels =
      static_cast<int>(std::bit_width(static_cast<unsigned>(ranks_)));
  if (vain_draws_ >= kVainDrawsPerLevel * levels) return std::nullopt;
  return marks_.Drawn(SplitMix(rank_, refusals_));
}

void WorkSeeker::CountRefusal(int by) {
  if (marks_.ExhaustedAround(by).size() > 0) return;  // Another thread had it.
  if (refusals_++ >= kRefusalsNearby) ++vain_draws_;
}

void WorkSeeker::Took(const Grain& grain) {
  ++taken_;
  vain_draws_ = 0;
  last_giver_ = grain.owner;
  for (std::size_t axis = 0; axis < grain.middle.size(); ++axis) {
    place_[axis] +=
        (grain.middle[axis] - place_[axis]) / static_cast<double>(taken_);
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
