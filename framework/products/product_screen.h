#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "copse/framework/products/panels.h"
#include "copse/framework/products/product_plan.h"
#include "copse/framework/result_kind.h"

namespace copse::internal {

// What the screen asks of a grain's rule. Lanes are given as bits.
class ScreenedRule {
 public:
  virtual ~ScreenedRule() = default;

  // Base cases with greater squares change nothing.
  virtual Reals SquaredLimit(int block) = 0;
  // Those of the lanes for which `Score` does not prune this node of the
  // references that are being traversed.
  virtual unsigned Unpruned(int block, unsigned lanes, int reference) = 0;
  // `part` has the positions of some points of one leaf, and that leaf's box.
  virtual void BaseCases(int block, unsigned lanes, const Subtree& references,
                         const Node& part) = 0;
  // The same for one lane and one point, whose squared distance is known.
  virtual void MeasuredCase(int block, int lane, const Subtree& references,
                            const Node& point, double squared) = 0;
};

// Chooses the base cases of one grain by matrix products. The exact distance
// still decides, so the answer is that of the tree.
class ProductScreen {
 public:
  // Of either node of a pair that `Run` is given, unless it is a leaf.
  static constexpr std::int64_t kMostPoints = 768;

  // It runs the pairs of the plan's lists at once, if the grain has any.
  ProductScreen(const ProductPlan& plan, std::unique_ptr<ScreenedRule> rule,
                const Subtree& queries, std::span<const QueryBlock> blocks);

  // Whether some pairs with these references have been run already, so that no
  // summary may stand for them.
  bool HasRunLists(const Subtree& references) const {
    return has_lists_ && IsOwn(references);
  }

  // Takes the blocks of a query node, and a node whose points are all here.
  void Run(int first_block, int end_block, const Subtree& references, int root);

 private:
  // The queries of one node that still have references to meet.
  struct Searchers {
    ProductFrame frame;
    std::vector<std::int64_t> points{};  // By their index in the subtree.
    std::vector<int> blocks{};
    std::vector<float> limits{};
    Panels panels{0, 0};
  };

  std::int64_t FirstPointOf(int block) const {
    return blocks_[block].first - queries_.first;
  }
  bool IsOwn(const Subtree& tree) const;
  Reals EuclideanLimit(int block);
  float ListLimit(int block, int lane);
  void RunList(int block, int lane);
  void RunListed(int block, int lane, std::int64_t point, double squared);
  Searchers& SearchersOf(int first_block, int end_block, bool meets_own);
  void FindLeaves(const Subtree& references, int node);
  void RunNear(Searchers& searchers, std::int64_t first_row, int rows,
               const Subtree& references, std::int64_t first);
  void RunBlock(int block, std::span<std::uint64_t, kLanes> near,
                const Subtree& references, std::int64_t first);

  const ProductPlan& plan_;
  const std::unique_ptr<ScreenedRule> rule_;
  const Subtree& queries_;
  const std::span<const QueryBlock> blocks_;
  const bool has_lists_;
  std::map<std::pair<int, bool>, Searchers> searchers_;
  std::vector<int> leaves_;  // Of the node that is being run, in order.
  Panels reference_panel_;
  PanelBounds found_;
  Bytes part_;  // A node's record.
};

}  // namespace copse::internal
