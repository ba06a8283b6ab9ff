#include "copse/framework/products/product_screen.h"

#include <algorithm>
#include <cstring>

#include "copse/framework/products/near_lists.h"

namespace copse::internal {

ProductScreen::ProductScreen(const ProductPlan& plan,
                             std::unique_ptr<ScreenedRule> rule,
                             const Subtree& queries,
                             std::span<const QueryBlock> blocks)
    : plan_(plan),
      rule_(std::move(rule)),
      queries_(queries),
      blocks_(blocks),
      has_lists_(plan.lists && IsOwn(queries)),
      reference_panel_(plan.dimensions, 1),
      part_(NodeBytes(plan.dimensions)) {
  if (!has_lists_) return;
  std::memcpy(part_.data(), &plan.references->node(plan.own_root),
              part_.size());
  for (int block = 0; block < std::ssize(blocks); ++block) {
    for (int lane = 0; lane < blocks[block].size; ++lane) RunList(block, lane);
  }
}

bool ProductScreen::IsOwn(const Subtree& tree) const {
  return plan_.references != nullptr &&
         tree.coordinates == plan_.references->coordinates;
}

Reals ProductScreen::EuclideanLimit(int block) {
  return plan_.metric.EuclideanLimit(rule_->SquaredLimit(block));
}

float ProductScreen::ListLimit(int block, int lane) {
  return plan_.lists->frame().LimitOf(GetLane(EuclideanLimit(block), lane));
}

// A sum over many axes waits on each addition, and several sums hide that.
void ProductScreen::RunList(int block, int lane) {
  constexpr std::size_t kAtOnce = 4;
  const auto row_of = [&](std::int64_t point) {
    return &plan_.rows[point * plan_.dimensions];
  };
  const double* const query = row_of(FirstPointOf(block) + lane);
  auto rest = plan_.lists->Of(FirstPointOf(block) + lane);
  while (true) {
    const float limit = ListLimit(block, lane);
    std::size_t count = 0;
    while (count < std::min(kAtOnce, rest.size()) &&
           rest[count].bound() < limit)
      ++count;
    if (count == 0) return;
    std::array<const double*, kAtOnce> others;
    for (std::size_t i = 0; i < kAtOnce; ++i)
      others[i] = i < count ? row_of(rest[i].point()) : query;
    std::array<double, kAtOnce> totals{};
    for (int axis = 0; axis < plan_.dimensions; ++axis) {
      for (std::size_t i = 0; i < kAtOnce; ++i)
        totals[i] =
            plan_.metric.Add(totals[i], query[axis] - others[i][axis], axis);
    }
    for (std::size_t i = 0; i < count; ++i)
      RunListed(block, lane, rest[i].point(), plan_.metric.Squared(totals[i]));
    rest = rest.subspan(count);
  }
}

// The point is shown to the rule as a subtree of its own.
void ProductScreen::RunListed(int block, int lane, std::int64_t point,
                              double squared) {
  const Subtree& all = *plan_.references;
  Node& part = *reinterpret_cast<Node*>(part_.data());
  part.size = 1;
  Subtree one = all;
  one.axis_stride = 1;
  one.first = part.first = all.first + point;
  one.coordinates = &plan_.rows[point * plan_.dimensions];
  one.ids = all.ids + point;
  for (int i = 0; i < kMaxRuleColumns; ++i) {
    if (all.columns[i] != nullptr)
      one.columns[i] = all.columns[i] + point * kWordBytes;
  }
  rule_->MeasuredCase(block, lane, one, part, squared);
}

ProductScreen::Searchers& ProductScreen::SearchersOf(int first_block,
                                                     int end_block,
                                                     bool meets_own) {
  const std::pair key(first_block, meets_own);
  if (const auto known = searchers_.find(key); known != searchers_.end())
    return known->second;
  std::vector<std::int64_t> points;
  std::vector<int> blocks;
  for (int block = first_block; block < end_block; ++block) {
    unsigned lanes = 0;
    for (int lane = 0; lane < blocks_[block].size; ++lane) {
      const bool is_done =
          meets_own && ListLimit(block, lane) <=
                           plan_.lists->Reach(FirstPointOf(block) + lane);
      if (!is_done) lanes |= 1U << lane;
    }
    if (meets_own && lanes != 0)
      lanes = rule_->Unpruned(block, lanes, plan_.own_root);
    for (; lanes != 0; lanes &= lanes - 1) {
      points.push_back(FirstPointOf(block) + std::countr_zero(lanes));
      blocks.push_back(block);
    }
  }
  const std::int64_t count = std::ssize(points);
  Searchers made{
      {queries_, count > 0 ? plan_.dimensions : 0, FirstPointOf(first_block),
       FirstPointOf(end_block - 1) + blocks_[end_block - 1].size},
      std::move(points),
      std::move(blocks),
      std::vector<float>(count),
      {plan_.dimensions, (count + kPanelPoints - 1) / kPanelPoints}};
  for (std::int64_t at = 0; at < count; at += kPanelPoints) {
    made.panels.Pack(
        at / kPanelPoints, made.frame, queries_,
        std::span(made.points).subspan(at, Min(count - at, kPanelPoints)));
  }
  return searchers_.emplace(key, std::move(made)).first->second;
}

void ProductScreen::FindLeaves(const Subtree& references, int node) {
  const int child = references.node(node).child;
  if (child == 0) return leaves_.push_back(node);
  FindLeaves(references, child);
  FindLeaves(references, child + 1);
}

void ProductScreen::Run(int first_block, int end_block,
                        const Subtree& references, int root) {
  Searchers& searchers =
      SearchersOf(first_block, end_block, HasRunLists(references));
  const std::int64_t count = std::ssize(searchers.points);
  if (count == 0) return;
  Reals limits = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const int block = searchers.blocks[i];
    if (i == 0 || block != searchers.blocks[i - 1])
      limits = EuclideanLimit(block);
    searchers.limits[i] = searchers.frame.LimitOf(GetLane(
        limits, static_cast<int>(searchers.points[i] - FirstPointOf(block))));
  }
  leaves_.clear();
  FindLeaves(references, root);

  const Node& node = references.node(root);
  const std::int64_t end = node.first + node.size;
  for (std::int64_t first = node.first; first < end; first += kPanelPoints) {
    reference_panel_.Pack(0, searchers.frame, references,
                          first - references.first,
                          static_cast<int>(Min(end - first, kPanelPoints)));
    for (std::int64_t row = 0; row < count; row += kPanelPoints) {
      const auto rows = static_cast<int>(Min(count - row, kPanelPoints));
      found_.Compute(plan_.dimensions, searchers.panels[row / kPanelPoints],
                     rows, &searchers.limits[row], reference_panel_[0],
                     nullptr);
      RunNear(searchers, row, rows, references, first);
    }
  }
}

// Runs the pairs in `found_`, whose columns begin at the position `first`.
void ProductScreen::RunNear(Searchers& searchers, std::int64_t first_row,
                            int rows, const Subtree& references,
                            std::int64_t first) {
  const std::int64_t* const points = &searchers.points[first_row];
  const int* const blocks = &searchers.blocks[first_row];
  for (int row = 0; row < rows;) {
    if (found_.near[row] == 0) {
      ++row;
      continue;
    }
    const int block = blocks[row];
    const int begin = row;
    const auto lane_of = [&](int i) {
      return static_cast<int>(points[i] - FirstPointOf(block));
    };
    std::array<std::uint64_t, kLanes> near{};
    for (; row < rows && blocks[row] == block; ++row)
      near[lane_of(row)] = found_.near[row];
    RunBlock(block, near, references, first);
    const Reals limits = EuclideanLimit(block);
    for (int i = begin; i < row; ++i) {
      searchers.limits[first_row + i] =
          searchers.frame.LimitOf(GetLane(limits, lane_of(i)));
    }
  }
}

// `near` has for each lane a bit for each position from `first` on.
void ProductScreen::RunBlock(int block, std::span<std::uint64_t, kLanes> near,
                             const Subtree& references, std::int64_t first) {
  // `Score` costs about as much as one base case.
  constexpr int kLeastWorthScoring = 3;
  const bool skips_listed = HasRunLists(references);
  std::uint64_t left = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    if (skips_listed && near[lane] != 0) {
      for (const auto& entry : plan_.lists->Of(FirstPointOf(block) + lane)) {
        const auto bit = static_cast<std::uint64_t>(references.first +
                                                    entry.point() - first);
        if (bit < kPanelPoints) near[lane] &= ~(std::uint64_t{1} << bit);
      }
    }
    left |= near[lane];
  }
  const auto lanes_of = [&](std::uint64_t bits) {
    unsigned lanes = 0;
    for (int lane = 0; lane < kLanes; ++lane)
      lanes |= unsigned{(near[lane] & bits) != 0} << lane;
    return lanes;
  };
  Node& part = *reinterpret_cast<Node*>(part_.data());
  while (left != 0) {
    const int low = std::countr_zero(left);
    const int index = *std::ranges::partition_point(leaves_, [&](int leaf) {
      const Node& node = references.node(leaf);
      return node.first + node.size <= first + low;
    });
    const Node& leaf = references.node(index);
    const std::int64_t end = Min(leaf.first + leaf.size - first, kPanelPoints);
    std::uint64_t bits = left & ((std::uint64_t{1} << end) - 1);
    left ^= bits;
    unsigned lanes = lanes_of(bits);
    if (std::popcount(bits) >= kLeastWorthScoring)
      lanes = rule_->Unpruned(block, lanes, index);
    if (lanes == 0) continue;
    std::memcpy(part_.data(), &leaf, part_.size());
    // A run of points is quicker for each than single ones are.
    const auto width = static_cast<int>(std::bit_width(bits)) - low;
    if (!skips_listed && 2 * std::popcount(bits) > width) {
      part.first = first + low;
      part.size = width;
      rule_->BaseCases(block, lanes, references, part);
      continue;
    }
    for (part.size = 1; bits != 0; bits &= bits - 1) {
      part.first = first + std::countr_zero(bits);
      if (const unsigned some = lanes & lanes_of(bits & -bits); some != 0)
        rule_->BaseCases(block, some, references, part);
    }
  }
}

}  // namespace copse::internal
