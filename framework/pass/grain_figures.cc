#include "copse/framework/pass/grain_figures.h"

namespace copse::internal {

void GrainFigures::Add(const Grain& grain, const PairTotals& pairs,
                       double seconds,
                       const std::function<void(const Statistics&)>& then) {
  const std::lock_guard lock(mutex_);
  figures_.busy_seconds += seconds / context_.threads();
  ++figures_.grains;
  figures_.queries += grain.points;
  if (grain.owner != context_.rank()) {
    ++figures_.stolen_grains;
    figures_.stolen_queries += grain.points;
    figures_.bytes_fetched += std::ssize(grain.packed_subtree);
  }
  figures_.pairs += pairs.all;
  figures_.computed_pairs += pairs.computed;
  figures_.summarized_pairs += pairs.summarized;
  if (options_.after_grain) options_.after_grain(figures_);
  then(figures_);
}

void GrainFigures::Report(std::int64_t page_bytes) const {
  Statistics* const sum = options_.statistics;
  if (sum == nullptr) return;
  sum->grains += figures_.grains;
  sum->queries += figures_.queries;
  sum->stolen_grains += figures_.stolen_grains;
  sum->stolen_queries += figures_.stolen_queries;
  sum->bytes_fetched += figures_.bytes_fetched + page_bytes;
  sum->pairs += figures_.pairs;
  sum->computed_pairs += figures_.computed_pairs;
  sum->summarized_pairs += figures_.summarized_pairs;
  sum->busy_seconds += figures_.busy_seconds;
  sum->idle_seconds += Now() - start_ - figures_.busy_seconds;
}

}  // namespace copse::internal
