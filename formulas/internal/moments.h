#pragma once

#include <Eigen/Core>
#include <span>
#include <tuple>
#include <vector>

#include "copse/formulas/internal/terms.h"

namespace copse::internal {

// The weighted mean and covariance of some variables over a node's points, as
// numbers in its statistic. The variables are the coordinates, measured from
// the low corner of the box; then the squared distance from their mean; then
// some terms. The squared distance from any query is a linear function of them.
class Moments {
 public:
  static constexpr int kMostVariables = 12;

  Moments() = default;
  // If `weight_term` is -1,
  // each point weighs 1.
  Moments(int dimensions, std::vector<int> terms, int weight_term)
      : dimensions_(dimensions),
        terms_(std::move(terms)),
        weight_term_(weight_term) {}

  void set_first(int first) { first_ = first; }
  int variables() const {
    return dimensions_ + 1 + static_cast<int>(terms_.size());
  }
  int square_variable() const { return dimensions_; }
  int VariableOfTerm(int term) const;

  // Where each number is in the statistic.
  int weight() const { return first_; }
  // No direction's standard deviation is greater.
  int spread() const { return first_ + 1; }
  int mean(int variable) const { return first_ + 2 + variable; }
  int deviation(int variable) const { return mean(variables()) + variable; }
  int covariance(int a, int b) const {
    return deviation(variables()) + a * variables() + b;
  }
  int end() const {
    return dimensions_ == 0 ? first_ : covariance(variables(), 0);
  }

  void OfLeaf(const auto& leaf, std::span<double> stat) const {
    if (dimensions_ == 0) return;
    std::vector<Part> points(leaf.size());
    for (int i = 0; i < leaf.size(); ++i) {
      Part& part = points[i];
      part.weight = weight_term_ < 0 ? 1 : leaf[i][kTerms][weight_term_];
      part.mean.setZero(variables());
      for (int axis = 0; axis < dimensions_; ++axis)
        part.mean[axis] = leaf[i][axis] - leaf.low(axis);
      for (int j = 0; j < std::ssize(terms_); ++j)
        part.mean[dimensions_ + 1 + j] = leaf[i][kTerms][terms_[j]];
    }
    Pool(points, stat);
  }

  void OfParent(const auto& node, const auto& left, const auto& right,
                std::span<double> stat) const {
    if (dimensions_ == 0) return;
    std::vector<Part> children;
    for (const auto* child : {&left, &right}) {
      const double* own = child->stat();
      Part& part = children.emplace_back();
      part = {own[weight()], Vector::Map(own + mean(0), variables()),
              own + covariance(0, 0)};
      for (int axis = 0; axis < dimensions_; ++axis)
        part.mean[axis] += child->low(axis) - node.low(axis);
    }
    Pool(children, stat);
  }

  auto Fields() { return std::tie(first_, dimensions_, terms_, weight_term_); }

 private:
  using Vector = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kMostVariables>;

  struct Part {
    double weight = 0;
    Vector mean;
    const double* covariance = nullptr;  // A point has none.
  };

  void Pool(std::span<const Part> parts, std::span<double> stat) const;

  int first_ = 0;
  int dimensions_ = 0;  // 0 if no moments are kept.
  std::vector<int> terms_;
  int weight_term_ = -1;
};

}  // namespace copse::internal
