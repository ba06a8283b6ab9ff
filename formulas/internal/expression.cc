#include "copse/formulas/internal/expression.h"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <set>
#include <unordered_map>
#include <utility>

#include "copse/base/interruption.h"

namespace copse::internal {
namespace {

// The expressions that are alive in this process.
class ExpressionTable {
 public:
  // It is never destroyed, since a formula may be a static variable.
  static ExpressionTable& Instance() {
    static auto* const table = new ExpressionTable;
    return *table;
  }

  Formula Find(Expression expression) {
    const std::lock_guard lock(mutex_);
    for (auto [entry, end] = entries_.equal_range(expression.hash);
         entry != end; ++entry) {
      if (!AreAlike(*entry->second.expression, expression)) continue;
      if (auto alive = entry->second.owners.lock())
        return Formula(std::move(alive));
    }
    std::shared_ptr<const Expression> made(
        new Expression(std::move(expression)),
        [this](const Expression* dead) { Delete(dead); });
    entries_.emplace(made->hash, Entry{made.get(), made});
    return Formula(std::move(made));
  }

 private:
  // The expression lasts as long as its entry, even if it has no owner left.
  struct Entry {
    const Expression* expression;
    std::weak_ptr<const Expression> owners;
  };

  static bool AreAlike(const Expression& a, const Expression& b) {
    return a.operation == b.operation && a.role == b.role &&
           a.index == b.index &&
           std::bit_cast<std::uint64_t>(a.number) ==
               std::bit_cast<std::uint64_t>(b.number) &&
           a.name == b.name &&
           std::ranges::equal(a.operands, b.operands, AreSame);
  }

  // To delete an expression may end its operands' lives. They wait in a list,
  // so that a long chain does not overflow the stack.
  void Delete(const Expression* dead) {
    thread_local std::vector<const Expression*>* waiting = nullptr;
    if (waiting != nullptr) return waiting->push_back(dead);
    std::vector<const Expression*> list = {dead};
    waiting = &list;
    while (!list.empty()) {
      const std::unique_ptr<const Expression> next(list.back());
      list.pop_back();
      const std::lock_guard lock(mutex_);
      for (auto [entry, end] = entries_.equal_range(next->hash); entry != end;
           ++entry) {
        if (entry->second.expression != next.get()) continue;
        entries_.erase(entry);
        break;
      }
    }
    waiting = nullptr;
  }

  // If `Find` runs out of memory, it deletes what it has made under this lock.
  std::recursive_mutex mutex_;
  std::unordered_multimap<std::uint64_t, Entry> entries_;  // By their hashes.
};

std::uint64_t HashOf(const Expression& of) {
  const std::hash<std::string_view> hash;
  std::array<std::uint64_t, 8> words = {
      hash(of.name), static_cast<std::uint64_t>(of.operation),
      static_cast<std::uint64_t>(of.role), static_cast<std::uint64_t>(of.index),
      std::bit_cast<std::uint64_t>(of.number)};
  std::ranges::transform(of.operands, words.begin() + 5,
                         [](const Formula& operand) { return operand->hash; });
  return hash({reinterpret_cast<const char*>(words.data()), sizeof words});
}

}  // namespace

Formula Intern(Expression expression) {
  // To derive the bounds of a long formula can take seconds.
  ThrowIfInterrupted();
  for (const Formula& operand : expression.operands)
    expression.reads = static_cast<Reads>(expression.reads | operand->reads);
  expression.hash = HashOf(expression);
  return ExpressionTable::Instance().Find(std::move(expression));
}

Formula Input(Operation operation, PairRole role, int index,
              std::string_view name) {
  const bool is_of_point =
      operation >= Operation::kCoordinate && operation <= Operation::kTerm;
  const Reads own = role == PairRole::kQuery ? kReadsQuery : kReadsReference;
  return Intern({.operation = operation,
                 .role = role,
                 .index = index,
                 .name = std::string(name),
                 .reads = is_of_point ? own : kReadsBoth});
}

std::vector<Formula> PartsOf(const std::vector<Formula>& formulas,
                             const std::function<bool(const Formula&)>& stops) {
  std::vector<Formula> parts;
  std::set<Formula, ByAddress> seen;
  // Each entry has the number of its operands that have been visited.
  std::vector<std::pair<Formula, std::size_t>> path;
  const auto enter = [&](const Formula& part) {
    if (!seen.insert(part).second) return;
    path.emplace_back(part, stops && stops(part) ? part->operands.size() : 0);
  };
  for (const Formula& formula : formulas) {
    enter(formula);
    while (!path.empty()) {
      auto& [part, visited] = path.back();
      if (visited < part->operands.size()) {
        enter(part->operands[visited++]);
      } else {
        parts.push_back(std::move(part));
        path.pop_back();
      }
    }
  }
  return parts;
}

std::vector<Formula> Replace(
    const std::vector<Formula>& formulas,
    const std::function<std::optional<Formula>(const Formula&)>& replace) {
  FormulaMap<Formula> replaced;
  const auto all_of = [&](std::vector<Formula> parts) {
    for (Formula& part : parts) part = replaced.at(part);
    return parts;
  };
  const auto is_replaced = [&](const Formula& part) {
    const std::optional<Formula> other = replace(part);
    if (other) replaced.emplace(part, *other);
    return other.has_value();
  };
  for (const Formula& part : PartsOf(formulas, is_replaced)) {
    if (replaced.contains(part)) continue;
    replaced.emplace(part,
                     part->operands.empty()
                         ? part
                         : Apply(part->operation, all_of(part->operands)));
  }
  return all_of(formulas);
}

Formula Mirrored(const Formula& formula) {
  const auto mirror = [](const Formula& part) -> std::optional<Formula> {
    // Unlike a negation, this keeps an offset of 0 free of a sign.
    if (part->is(Operation::kOffset)) return 0 - part;
    if (!part->operands.empty() || !part->reads_one_point()) return {};
    return Input(part->operation,
                 part->role == PairRole::kQuery ? PairRole::kReference
                                                : PairRole::kQuery,
                 part->index, part->name);
  };
  return Replace({formula}, mirror)[0];
}

}  // namespace copse::internal
