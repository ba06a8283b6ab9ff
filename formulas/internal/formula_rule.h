#pragma once

#include <array>
#include <span>
#include <vector>

#include "copse/formulas/internal/archive.h"
#include "copse/formulas/internal/filter.h"
#include "copse/framework/prepared_run.h"

namespace copse::internal {

using TermStatistics = std::array<double, kStatisticsPerTerm>;

// What a rule holds if its formulas are only a reach.
struct ReachBasis {
  auto BasisFields() { return std::tie(filter, self_pairs); }
  Distance<double> BaseCaseRadius() const { return {filter.squared, false}; }

  Reach filter{};
  bool self_pairs = false;
};

// What it holds otherwise.
struct FilterBasis {
  using QueryColumns = Columns<kTerms>;
  using ReferenceColumns = Columns<kTerms>;
  using QueryStat = Row<TermStatistics>;
  using ReferenceStat = Row<TermStatistics>;

  int QueryStatWidth() const { return query_terms; }
  int ReferenceStatWidth() const { return reference_terms; }

  Distance<double> BaseCaseRadius() const {
    return {filter.reach.squared, false};
  }

  void LeafStat(const auto& leaf, std::span<TermStatistics> terms) const {
    for (int term = 0; term < std::ssize(terms); ++term) {
      TermStatistics all = {kInfinity, -kInfinity, 0};
      for (int i = 0; i < leaf.size(); ++i) {
        const double value = leaf[i][kTerms][term];
        all = Merged({value, value, value}, all);
      }
      terms[term] = all;
    }
  }

  void MergeStats(const auto& /*node*/, const auto& left, const auto& right,
                  std::span<TermStatistics> terms) const {
    for (std::size_t term = 0; term < terms.size(); ++term) {
      terms[term] =
          Merged(reinterpret_cast<const TermStatistics*>(left.stat())[term],
                 reinterpret_cast<const TermStatistics*>(right.stat())[term]);
    }
  }

  auto BasisFields() {
    return std::tie(filter, query_terms, reference_terms, self_pairs,
                    machine_code);
  }

  Filter filter{};
  int query_terms = 0;
  int reference_terms = 0;
  bool self_pairs = false;
  bool machine_code = true;

 private:
  // Min and Max give their second operand if the first is NaN.
  static TermStatistics Merged(const TermStatistics& a,
                               const TermStatistics& b) {
    return {Min(a[kLeast], b[kLeast]), Max(a[kGreatest], b[kGreatest]),
            a[kTotal] + b[kTotal]};
  }
};

// It lets a rule travel to the helpers of a batch. A rule that has members of
// its own ties them in `OwnFields`.
template <class Rule, class Basis = FilterBasis>
struct FormulaRule : Basis {
  static constexpr bool kRunsPrograms = std::is_same_v<Basis, FilterBasis>;
  static constexpr bool kAnyMetric = true;

  auto OwnFields() { return std::tie(); }
  // What decides the references' statistics, beside their terms.
  std::vector<std::byte> StatParameters() const { return {}; }
  auto Fields() {
    return std::tuple_cat(this->BasisFields(),
                          static_cast<Rule*>(this)->OwnFields());
  }

  // Each process does this for itself, before the rule runs.
  void Prepare() {
    if constexpr (kRunsPrograms) {
      if (this->machine_code) TranslatePrograms(*static_cast<Rule*>(this));
    }
  }

  std::vector<std::byte> Parameters() const {
    return ToBytes(static_cast<const Rule&>(*this));
  }

  static Rule FromParameters(const std::vector<std::byte>& bytes) {
    Rule rule = FromBytes<Rule>(bytes);
    rule.Prepare();
    return rule;
  }
};

}  // namespace copse::internal
