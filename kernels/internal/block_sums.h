#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

#include "copse/framework/run.h"

namespace copse::internal {

// A kind of result: ResultWidth() numbers for each query, which last only until
// the rule's Finish has added them to its Global. The first ZeroedWidth() start
// as zeros.
class BlockSums {
 public:
  static constexpr bool kRowsOnly = true;

  class Store {
   public:
    struct Handle {
      double* sums;  // Those of all a block's queries.
      Mask active;   // The rule leaves the other lanes as they are.
    };

    Store(BlockSums& kind, const auto& grain)
        : width_(kind.width_),
          sums_(std::make_unique_for_overwrite<Reals[]>(grain.blocks() *
                                                        width_)) {
      for (int block = 0; block < grain.blocks(); ++block)
        std::fill_n(SumsOf(block), kind.zeroed_ * kLanes, 0);
    }

    void Update(int block, const Mask& active, auto step) {
      Handle handle{SumsOf(block), active};
      step(handle);
    }

   private:
    double* SumsOf(int block) {
      return reinterpret_cast<double*>(&sums_[block * width_]);
    }

    std::size_t width_;
    std::unique_ptr<Reals[]> sums_;
  };

  BlockSums(const auto& rule, ResultSetting& /*setting*/)
      : width_(rule.ResultWidth()), zeroed_(rule.ZeroedWidth()) {}
  std::size_t bytes_per_query() const { return width_ * sizeof(double); }
  static int Collect() { return 0; }

 private:
  std::size_t width_;
  std::size_t zeroed_;
};

}  // namespace copse::internal
