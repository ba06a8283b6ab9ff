#include "copse/trees/internal/split_search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <mutex>
#include <optional>

#include "copse/base/internal/hash.h"
#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"

// Each round, one rank gathers a sample of the points that could still be a
// cut's splitter, and brackets it with two of them. Only the points between
// those stay candidates. Once all fit in the sample, it holds the answer.
namespace copse::internal {
namespace {

constexpr ValueAndId kBelowAll = {-kInfinity, 0};
constexpr ValueAndId kAboveAll = {kInfinity, 0};

constexpr std::int64_t kCandidatesPerTask = 1 << 16;

struct Sample {
  std::uint64_t cut;
  ValueAndId key;
};

class SplitSearch {
 public:
  SplitSearch(const Context& context, const Rows& rows,
              const std::vector<Cut>& cuts, int bit,
              std::span<std::uint32_t> paths)
      : context_(context),
        rows_(rows),
        bit_(bit),
        paths_(paths),
        open_(cuts),
        axes_(cuts.size()),
        samples_per_cut_(SamplesPerCut(std::ssize(cuts))) {
    for (Cut& cut : open_) {
      if (cut.left == cut.points) cut = {};
    }
  }

  void Run(int dimensions) {
    if (AnyOpen()) ChooseAxes(dimensions);
    while (AnyOpen()) {
      std::vector<Bracket> brackets = BracketsFromSample();
      while (!Narrow(brackets)) {
      }
    }
  }

 private:
  struct Bracket {
    ValueAndId low = kAboveAll;
    ValueAndId high = kAboveAll;  // Not included.
  };

  struct Finding {
    std::uint64_t cut;
    Bracket bracket;
    bool is_exact;  // Then both its ends are the splitter.
  };

  bool AnyOpen() const {
    return std::ranges::any_of(open_,
                               [](const Cut& cut) { return cut.points > 0; });
  }

  std::int64_t candidate_count() const {
    return candidates_ ? std::ssize(*candidates_) : rows_.count;
  }
  std::int64_t Candidate(std::int64_t i) const {
    return candidates_ ? (*candidates_)[i] : i;
  }

  std::size_t CutOf(std::int64_t row) const { return paths_[row] >> bit_ >> 1; }
  ValueAndId KeyOf(std::int64_t row) const {
    return {rows_.at(row, axes_[CutOf(row)]), rows_.id(row)};
  }

  // One candidate from each stretch of them, or all where a cut is small.
  std::vector<std::int64_t> SampleRows() {
    std::int64_t fewest = std::numeric_limits<std::int64_t>::max();
    for (const Cut& cut : open_) {
      if (cut.points > 0) fewest = std::min(fewest, cut.points);
    }
    const std::int64_t stretch =
        std::max<std::int64_t>(1, fewest / samples_per_cut_);
    const std::uint64_t seed = SplitMix(context_.rank(), ++round_);
    std::vector<std::int64_t> sample;
    for (std::int64_t at = 0; at < candidate_count(); at += stretch) {
      const std::uint64_t bits = SplitMix(seed, at);
      const auto i = at + static_cast<std::int64_t>(bits % stretch);
      if (i >= candidate_count()) break;
      const std::int64_t points = open_[CutOf(Candidate(i))].points;
      // A larger cut is thinned further.
      const double keep =
          static_cast<double>(2 * stretch * samples_per_cut_) /
          static_cast<double>(std::max<std::int64_t>(points, 1));
      if (points > 0 && UnitInterval(bits) < keep)
        sample.push_back(Candidate(i));
    }
    return sample;
  }

  void ChooseAxes(int dimensions) {
    // Lows are negated, so that one maximum serves both ends.
    std::vector<double> ends(open_.size() * dimensions * 2, -kInfinity);
    for (const std::int64_t row : SampleRows()) {
      double* end = &ends[CutOf(row) * dimensions * 2];
      for (int axis = 0; axis < dimensions; ++axis, end += 2) {
        end[0] = std::max(end[0], -rows_.at(row, axis));
        end[1] = std::max(end[1], rows_.at(row, axis));
      }
    }
    ends = AllReduce(context_, ends,
                     [](double a, double b) { return std::max(a, b); });
    for (std::size_t cut = 0; cut < open_.size(); ++cut) {
      axes_[cut] = ArgMax(dimensions, [&](int axis) {
        const double* end = &ends[(cut * dimensions + axis) * 2];
        return end[0] + end[1];
      });
    }
  }

  std::vector<Bracket> BracketsFromSample() {
    std::map<int, std::vector<Sample>> outgoing;
    for (const std::int64_t row : SampleRows()) {
      outgoing[static_cast<int>(CutOf(row) % context_.size())].push_back(
          {CutOf(row), KeyOf(row)});
    }
    std::map<std::uint64_t, std::vector<ValueAndId>> keys;
    for (const auto& [rank, samples] : Exchange(context_, outgoing)) {
      for (const Sample& sample : samples)
        keys[sample.cut].push_back(sample.key);
    }
    std::vector<Finding> found;
    found.reserve(keys.size());
    for (auto& [cut, sample] : keys) found.push_back(Examine(cut, sample));

    std::vector<Bracket> brackets(open_.size());
    for (std::size_t cut = 0; cut < open_.size(); ++cut) {
      if (open_[cut].points > 0) brackets[cut].low = kBelowAll;
    }
    for (const auto& [cut, bracket, is_exact] : AllGather(context_, found)) {
      if (is_exact) open_[cut] = {};
      brackets[cut] = bracket;
    }
    return brackets;
  }

  Finding Examine(std::uint64_t cut, std::vector<ValueAndId>& keys) const {
    const auto [points, left] = open_[cut];
    const std::int64_t count = std::ssize(keys);
    const auto nth = [&](std::int64_t place) {
      if (place < 0) return kBelowAll;
      if (place >= count) return kAboveAll;
      std::nth_element(keys.begin(), keys.begin() + place, keys.end());
      return keys[place];
    };
    if (count == points) return {cut, {nth(left), nth(left)}, true};
    const auto margin =
        static_cast<std::int64_t>(kBracketDeviations * std::sqrt(count) / 2) +
        1;
    const std::int64_t place = count * left / points;
    return {cut, {nth(place - margin), nth(place + margin)}, false};
  }

  // A bracket by its values alone, which place most points.
  struct Span {
    double low;
    double high;
    std::int64_t offset;  // Of the axis, in a row.
  };

  // Sets the paths of some candidates, as if those within the brackets went
  // left, and returns those. Adds to each cut's count of the ones below.
  std::vector<std::uint32_t> Sort(std::int64_t begin, std::int64_t end,
                                  const std::vector<Bracket>& brackets,
                                  const Span* spans,
                                  std::int64_t* below) const {
    std::vector<std::uint32_t> close(end - begin);
    std::size_t found = 0;
    const auto by_value = [&, rows = rows_, bit = bit_,
                           paths = paths_.data()](std::int64_t row) {
      const std::uint32_t cut = paths[row] >> bit >> 1;
      const auto [low, high, offset] = spans[cut];
      const double value = rows.data[row * rows.row_stride + offset];
      const std::uint32_t is_below = value < low;
      const std::uint32_t is_above = value > high;
      paths[row] = (2 * cut + is_above) << bit;
      below[cut] += is_below;
      close[found] = static_cast<std::uint32_t>(row);
      found += 1 - is_below - is_above;
    };
    if (candidates_) {
      for (std::int64_t i = begin; i < end; ++i) by_value((*candidates_)[i]);
    } else {
      for (std::int64_t row = begin; row < end; ++row) by_value(row);
    }
    close.resize(found);
    std::erase_if(close, [&](std::uint32_t row) {
      const ValueAndId key = KeyOf(row);
      const auto& [low, high] = brackets[CutOf(row)];
      if (key < low) {
        ++below[CutOf(row)];
      } else if (key < high) {
        return false;
      } else {
        paths_[row] |= 1U << bit_;
      }
      return true;
    });
    return close;
  }

  // Keeps the candidates within the brackets. If a bracket misses its splitter,
  // it is moved to the side that has it instead, and false is returned.
  bool Narrow(std::vector<Bracket>& brackets) {
    std::vector<Span> spans;
    spans.reserve(brackets.size());
    for (const auto& [low, high] : brackets) {
      spans.push_back(
          {low.value, high.value, axes_[spans.size()] * rows_.axis_stride});
    }
    std::vector<std::int64_t> counts(2 * open_.size());  // Below, and within.
    std::vector<std::uint32_t> kept;
    std::mutex mutex;
    const auto sort_some = [&](std::int64_t begin, std::int64_t end) {
      std::vector<std::int64_t> below(open_.size());
      const auto within =
          Sort(begin, end, brackets, spans.data(), below.data());
      const std::lock_guard lock(mutex);
      for (std::size_t cut = 0; cut < below.size(); ++cut) {
        counts[2 * cut] += below[cut];
      }
      for (const std::uint32_t row : within) ++counts[2 * CutOf(row) + 1];
      kept.insert(kept.end(), within.begin(), within.end());
    };
    Together(context_, [&] {
      context_.workers().ForRanges(candidate_count(), kCandidatesPerTask,
                                   sort_some);
    });
    if (!AnyOpen()) return true;
    counts = AllReduce(context_, counts);

    std::vector<Cut> narrowed = open_;
    bool all_hit = true;
    for (std::size_t cut = 0; cut < open_.size(); ++cut) {
      if (open_[cut].points == 0) continue;
      const Cut rest = {counts[2 * cut + 1], open_[cut].left - counts[2 * cut]};
      narrowed[cut] = rest;
      if (rest.left >= 0 && rest.left < rest.points) continue;
      all_hit = false;
      brackets[cut] = rest.left < 0 ? Bracket{kBelowAll, brackets[cut].low}
                                    : Bracket{brackets[cut].high, kAboveAll};
    }
    if (all_hit) {
      open_ = narrowed;
      candidates_ = std::move(kept);
    }
    return all_hit;
  }

  const Context& context_;
  const Rows rows_;
  int bit_;
  std::span<std::uint32_t> paths_;
  std::vector<Cut> open_;  // Of the candidates; empty once settled.
  std::vector<int> axes_;
  std::int64_t samples_per_cut_;
  std::optional<std::vector<std::uint32_t>> candidates_;  // At first, all rows.
  std::uint64_t round_ = 0;
};

}  // namespace

void MakeCuts(const Context& context, const Rows& rows, int dimensions,
              const std::vector<Cut>& cuts, int bit,
              std::span<std::uint32_t> paths) {
  SplitSearch(context, rows, cuts, bit, paths).Run(dimensions);
}

}  // namespace copse::internal
