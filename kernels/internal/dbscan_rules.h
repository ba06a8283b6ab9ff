#pragma once

#include <cstdint>

#include "copse/framework/run.h"

// The passes of DBSCAN, as Ester et al. define it (KDD 1996).
namespace copse::internal {

// Only a point with some neighbour, but too few, can be on a border.
enum Role : std::int64_t { kAlone, kSparse, kCore };

inline constexpr Column<"role", std::int64_t> kRole;
inline constexpr Column<"position", std::int64_t> kPosition;

// Counts each point's neighbours until it has enough, and gives its role.
struct RoleRule {
  using Result = std::int64_t;
  using Bound = double;  // 1 while neighbours are lacking, and then 0.
  static constexpr bool kSelfContained = true;
  static constexpr bool kAnyMetric = true;

  Radius eps;
  std::int64_t enough;

  Radius BaseCaseRadius() const { return eps; }

  auto BoundOf(const auto& /*query*/, const auto& count) const {
    return Select(count < enough, 1.0, 0.0);
  }

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(query.bound() == 0 || MinDistance(query, reference) > eps)
        .OrSummarizeIf(MaxDistance(query, reference) <= eps);
  }

  void Summarize(const auto& /*query*/, const auto& reference,
                 auto& count) const {
    count += reference.size();
  }

  void BaseCase(const auto& pair, auto& count) const {
    count += CountIf(pair.distance <= eps);
  }

  void Finish(const auto& /*query*/, auto& count) const {
    count = Select(count >= enough, std::int64_t{kCore}, CountIf(count > 0));
  }
};

// The roles that a node's points have, as bits.
struct KnowsRoles {
  using QueryStat = unsigned;
  using ReferenceStat = unsigned;

  void LeafStat(const auto& leaf, unsigned& roles) const {
    for (int i = 0; i < leaf.size(); ++i) roles |= 1U << leaf[i][kRole];
  }
  void MergeStats(const auto& /*node*/, const auto& left, const auto& right,
                  unsigned& roles) const {
    roles = left.stat() | right.stat();
  }

  static bool Lacks(const auto& node, Role role) {
    return (node.stat() >> role & 1) == 0;
  }
  static Mask Lacks(const OnLanes auto& block, Role role) {
    return block[kRole] != std::int64_t{role};
  }
};

struct CoreLinkRule : KnowsRoles {
  using Result = Links;
  using QueryColumns = Columns<kRole>;
  using ReferenceColumns = Columns<kRole>;
  static constexpr bool kSymmetric = true;
  static constexpr bool kSelfContained = true;
  static constexpr bool kAnyMetric = true;

  Radius eps;

  Radius BaseCaseRadius() const { return eps; }

  auto Score(const auto& query, const auto& reference) const {
    const bool all_core = (query.stat() | reference.stat()) == 1U << kCore;
    return PruneIf(Lacks(query, kCore) || Lacks(reference, kCore) ||
                   MinDistance(query, reference) > eps)
        .OrSummarizeIf(all_core && MaxDistance(query, reference) <= eps);
  }

  void BaseCase(const auto& pair, auto& links) const {
    links.LinkIf(pair.distance <= eps && !Lacks(pair.query, kCore) &&
                     Integers(pair.reference[kRole]) == std::int64_t{kCore},
                 pair);
  }
};

// An edge from each border point to its nearest core point.
struct BorderRule : KnowsRoles {
  using Result = LightestEdges<kPosition>;
  using QueryColumns = Columns<kRole, kPosition>;
  using ReferenceColumns = Columns<kRole>;
  static constexpr bool kSelfContained = true;
  static constexpr bool kAnyMetric = true;

  Radius eps;

  Radius BaseCaseRadius() const { return eps; }

  // It needs no bound: a border point has few neighbours.
  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(Lacks(query, kSparse) || Lacks(reference, kCore) ||
                   MinDistance(query, reference) > eps);
  }

  void BaseCase(const auto& pair, auto& edges) const {
    edges.OfferIf(pair.distance <= eps && !Lacks(pair.query, kSparse) &&
                      Integers(pair.reference[kRole]) == std::int64_t{kCore},
                  pair);
  }
};

}  // namespace copse::internal
