#pragma once

#include <array>
#include <type_traits>
#include <utility>
#include <vector>

#include "copse/framework/results/best.h"
#include "copse/framework/results/neighborhood.h"
#include "copse/framework/results/point_copies.h"
#include "copse/framework/results/shape.h"

// The kind of result for FromNeighbors. A search runs as it would for its own
// kind, and each reference that it may keep is copied. At the end of the grain,
// the rule's `Finish` reads those copies.
namespace copse::internal {

// The search for AllOffered. It has nothing to keep beside the copies.
struct OpenSearch {
  struct Handle {
    Mask MayKeep(const Mask& condition, const auto& /*pair*/) const {
      return condition && active;
    }
    void OfferIf(const Mask& /*condition*/, const auto& /*pair*/) {}

    Mask active;
  };

  static std::size_t BytesPerQuery(int /*k*/) { return 0; }

  OpenSearch(int /*k*/, const auto& /*grain*/) {}

  void Update(int /*block*/, const Mask& active, auto step) {
    Handle all{active};
    step(all);
  }
};

template <class Choice>
using SearchFor = std::conditional_t<
    std::is_same_v<Choice, Nearest>, NearestSearch,
    std::conditional_t<std::is_same_v<Choice, Smallest>, KeySearch<1>,
                       std::conditional_t<std::is_same_v<Choice, Largest>,
                                          KeySearch<-1>, OpenSearch>>>;

// A search, with the copies. `ColumnList` names the columns to copy.
template <class Search, class ColumnList>
class CopyingSearch : public Search {
  static constexpr bool kKeepsAll = std::is_same_v<Search, OpenSearch>;

 public:
  // It passes the rule's calls on to the search's own handle.
  class Handle {
   public:
    Handle(typename Search::Handle& search, PointCopies& copies)
        : search_(search), copies_(copies) {}

    void Offer(const auto& pair, const auto&... key) {
      OfferIf(true, pair, key...);
    }

    void OfferIf(const Mask& condition, const auto& pair, const auto&... key) {
      const unsigned lanes = search_.MayKeep(condition, pair, key...).bits();
      // A short copy costs less than a branch that cannot be predicted.
      constexpr int kMostWordsInVain = 8;
      if (PointCopies::WordsPerCopy(pair.reference.dimensions(), ColumnList()) >
              kMostWordsInVain &&
          lanes == 0)
        return;
      search_.OfferIf(condition, pair, key...);
      copies_.Add(pair.reference, lanes, ColumnList());
    }

    auto worst() const { return search_.worst(); }
    void set_active(const Mask& active) { search_.set_active(active); }

   private:
    typename Search::Handle& search_;
    PointCopies& copies_;
  };

  CopyingSearch(int k, const auto& grain)
      : Search(k, grain), most_copies_(2 * std::int64_t{kLanes} * k + 128) {
    const int words =
        PointCopies::WordsPerCopy(grain.space().dimensions(), ColumnList());
    copies_.reserve(grain.blocks());
    for (int block = 0; block < grain.blocks(); ++block)
      copies_.emplace_back(
          words, std::min(most_copies_ / 2, std::int64_t{1024} / words + 8));
  }

  void Update(int block, const Mask& active, auto step) {
    Search::Update(block, active, [&](auto& search) {
      Handle copying(search, copies_[block]);
      step(copying);
    });
    if constexpr (!kKeepsAll) {
      if (!copies_[block].HasOver(most_copies_)) return;
      this->Sort(block);
      finder_.DropLosers(copies_[block], this->sorted());
    }
  }

 protected:
  // Calls visit(lane, query, neighbors) for each query of the block, and then
  // frees the block's copies.
  template <class Block>
  HWY_FLATTEN void ForEachNeighborhood(int block, const Block& queries,
                                       auto visit) {
    using References = Side<std::remove_cvref_t<decltype(queries.space())>,
                            ColumnList, Absent>;
    const PointCopies copies = std::move(copies_[block]);
    const Subtree points = copies.View(queries.dimensions(), ColumnList());
    if constexpr (kKeepsAll) {
      finder_.SortIds(copies);
    } else {
      this->Sort(block);
      finder_.HashIds(copies);
    }
    queries.ForEachQuery([&](int lane) {
      const auto query = queries.lane(lane);
      const Neighborhood<decltype(queries.lane(0)), References> neighbors(
          query, points, IndicesOf(copies, lane));
      visit(lane, query, neighbors);
    });
  }

 private:
  std::span<const std::int64_t> IndicesOf(const PointCopies& copies, int lane) {
    if constexpr (kKeepsAll) {
      return finder_.Offered(copies, lane);
    } else {
      return finder_.Best(copies, this->sorted(), lane);
    }
  }

  std::int64_t most_copies_;
  std::vector<PointCopies> copies_;  // By block.
  CopyFinder finder_;
};

// The kind for a rule whose only output is its Global.
template <class Choice, class ColumnList>
class NeighborVisitsKind {
 protected:
  using Search = CopyingSearch<SearchFor<Choice>, ColumnList>;

 public:
  static constexpr bool kRowsOnly = true;

  struct Store : Search {
    Store(const NeighborVisitsKind& kind, const auto& grain)
        : Search(kind.k(), grain) {}

    void FinishBlock(int block, const auto& queries, auto finish) {
      this->ForEachNeighborhood(
          block, queries,
          [&](int /*lane*/, const auto& query, const auto& neighbors) {
            finish(query, neighbors);
          });
    }
  };

  NeighborVisitsKind(const auto& rule, ResultSetting& setting)
      : copy_bytes_(kWordBytes *
                    PointCopies::WordsPerCopy(setting.queries().dimensions(),
                                              ColumnList())) {
    if constexpr (requires { rule.ResultWidth(); })
      k_ = CheckedWidth(rule.ResultWidth(), setting);
  }

  int k() const { return k_; }
  std::size_t bytes_per_query() const {
    return Search::BytesPerQuery(k_) + (k_ + 8) * copy_bytes_;
  }
  static Absent Collect() { return {}; }

 private:
  // For AllOffered, it is only a guess at the number of neighbours.
  int k_ = 256;
  std::size_t copy_bytes_;
};

// The kind for a rule whose `Finish` gives values for each query.
template <class Choice, class ColumnList, class Values>
class FromNeighborsKind : public NeighborVisitsKind<Choice, ColumnList> {
  using Base = NeighborVisitsKind<Choice, ColumnList>;

 public:
  class Store : public Base::Search {
   public:
    Store(const FromNeighborsKind& kind, const auto& grain)
        : Base::Search(kind.k(), grain) {}

    void FinishBlock(int block, const auto& queries, auto finish) {
      this->ForEachNeighborhood(
          block, queries,
          [&](int lane, const auto& query, const auto& neighbors) {
            finish(query, neighbors, finished_[lane] = Values{});
          });
    }

    void Write(int /*block*/, int lane, const OutputRow& row) const {
      Shape<Values>::Write(finished_[lane], row, 0, 0);
    }

   private:
    std::array<Values, kLanes>
        finished_;  // Of the block that was finished last.
  };

  FromNeighborsKind(const auto& rule, ResultSetting& setting)
      : Base(rule, setting) {
    Shape<Values>::AddArrays(output_, setting);
  }
  typename Shape<Values>::Output Collect() { return std::move(output_); }

 private:
  typename Shape<Values>::Output output_;
};

template <class Choice, class Values, class Rule>
requires(FixedValues<Values> ||
         std::is_void_v<Values>) struct KindFor<FromNeighbors<Choice, Values>,
                                                Rule> {
  using ColumnList = ReferenceColumnsOf<Rule>;
  using Type =
      std::conditional_t<std::is_void_v<Values>,
                         NeighborVisitsKind<Choice, ColumnList>,
                         FromNeighborsKind<Choice, ColumnList, Values>>;

  static consteval bool Fits() {
    using Query = PointView<typename PlainViews<Rule>::Queries>;
    using Inputs = Types<
        const Query&,
        const Neighborhood<Query, typename PlainViews<Rule>::References>&>;
    using Own = std::conditional_t<std::is_void_v<Values>, Absent, Values>;
    constexpr bool kKeepsAll = std::is_same_v<Choice, AllOffered>;
    // clang-format off
    COPSE_REQUIRE((kKeepsAll || !std::is_same_v<SearchFor<Choice>, OpenSearch>),
        "has FromNeighbors, whose first argument must be copse::Nearest, Smallest, Largest or AllOffered.")
    COPSE_REQUIRE(!std::is_void_v<Values> || kHasGlobal<Rule>,
        "has FromNeighbors with no values, so it needs a Global.")
    COPSE_REQUIRE(CanFinish<Rule>(decltype(With<GlobalOf<Rule>>(With<Own>(Inputs())))()),
        "has FromNeighbors, so it needs `void Finish(const auto& query, const auto& neighbors, OUTPUTS) const`, with a reference to its values and then one to its Global.")
    if constexpr (kKeepsAll) return true; else return HasResultWidth<Rule>();
    // clang-format on
  }
};

}  // namespace copse::internal
