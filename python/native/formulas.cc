#include "copse/formulas/over.h"
#include "copse/python/native/arrays.h"
#include "copse/python/native/tree.h"

namespace copse::python {
namespace {

using internal::Operation;
using internal::PairSelection;

// Conditions are formulas too, whose values are 0 or 1.
void BindOperations(py::module_& module) {
  const auto unary = [&](const char* name, Operation operation) {
    module.def(name, [=](const Formula& a) {
      return internal::Apply(operation, {a});
    });
  };
  const auto binary = [&](const char* name, Operation operation) {
    module.def(name, [=](const Formula& a, const Formula& b) {
      return internal::Apply(operation, {a, b});
    });
  };
  unary("negative", Operation::kNegate);
  unary("absolute", Operation::kAbs);
  unary("sqrt", Operation::kSqrt);
  unary("exp", Operation::kExp);
  unary("log", Operation::kLog);
  unary("sin", Operation::kSin);
  unary("cos", Operation::kCos);
  unary("tan", Operation::kTan);
  unary("arcsin", Operation::kAsin);
  unary("arccos", Operation::kAcos);
  unary("arctan", Operation::kAtan);
  unary("logical_not", Operation::kNot);
  binary("add", Operation::kAdd);
  binary("subtract", Operation::kSubtract);
  binary("multiply", Operation::kMultiply);
  binary("divide", Operation::kDivide);
  binary("minimum", Operation::kMin);
  binary("maximum", Operation::kMax);
  binary("power", Operation::kPow);
  binary("arctan2", Operation::kAtan2);
  binary("less", Operation::kLess);
  binary("less_equal", Operation::kLessOrEqual);
  binary("equal", Operation::kEqual);
  binary("logical_and", Operation::kAnd);
  binary("logical_or", Operation::kOr);
  module.def("select",
             [](const Formula& test, const Formula& yes, const Formula& no) {
               return Select(Condition::Of(test), yes, no);
             });
  module.def("squared", &Formula::squared);
}

void BindInputs(py::module_& module) {
  const auto point = [](bool is_query) {
    using enum internal::PairRole;
    return FormulaPoint(is_query ? kQuery : kReference, 0);
  };
  module.def("real", [](double value) { return Formula(value); });
  module.def("integer", [](std::int64_t value) { return Formula(value); });
  module.def("distance", [] { return FormulaPair(0).distance; });
  module.def("offset", FormulaPair::offset);
  module.def("id", [=](bool is_query) { return point(is_query).id(); });
  module.def("coordinate",
             [=](bool is_query, int axis) { return point(is_query)[axis]; });
  module.def("column", [=](bool is_query, const std::string& name, int part) {
    return point(is_query).column(name, part);
  });
}

// Where a reduction is given points, they take the place of the queries.
using MaybePoints = std::optional<py::buffer>;

struct Pairs {
  template <class Reduction>
  auto Reduce(Control& control, const MaybePoints& points,
              Reduction reduction) const {
    std::optional<BorrowedArray> array;
    if (points) array.emplace(*points);
    const bool is_one_set = !array && selection.queries == selection.references;
    return ranks->Compute(
        control, is_one_set ? Access::kAlone : Access::kShared, [&] {
          ranks->context();
          PairSelection pairs = selection;
          if (array) {
            pairs.queries = BuildQueries(pairs.references, array->view());
            pairs.keeps = true;
          }
          control.Watch(pairs.options.run);
          return reduction(pairs);
        });
  }

  Ranks* ranks;
  PairSelection selection;
};

Pairs MakePairs(const KeptTree& queries, const KeptTree& references,
                bool self_pairs, bool prune, bool explains) {
  OverOptions options{.self_pairs = self_pairs, .prune = prune};
  if (!explains) options.explain_after_seconds = kInfinity;
  return {references.ranks, {queries.tree, references.tree, options}};
}

Pairs Where(Pairs pairs, const Formula& condition) {
  pairs.selection.condition &= Condition::Of(condition);
  return pairs;
}

Pairs WithQueries(Pairs pairs, const KeptTree& queries) {
  pairs.selection.queries = queries.tree;
  pairs.selection.keeps = true;
  return pairs;
}

py::object Count(const Pairs& pairs, Control& control,
                 const MaybePoints& points) {
  return ToNumpy(pairs.Reduce(control, points, internal::CountOver));
}

py::object Link(const Pairs& pairs, Control& control) {
  return ToNumpy(pairs.Reduce(control, {}, internal::LinkOver));
}

py::tuple List(const Pairs& pairs, Control& control, const MaybePoints& points,
               const Formula& value) {
  auto [offsets, indices, values] = pairs.Reduce(
      control, points, [&](const auto& some) { return ListOver(some, value); });
  return py::make_tuple(ToNumpy(std::move(offsets)),
                        ToNumpy(std::move(indices)),
                        ToNumpy(std::move(values)));
}

// Those of all queries end to end, as a list of Python's.
py::list ListIndices(const Pairs& pairs, Control& control,
                     const MaybePoints& points, const Formula& value) {
  const auto lists = pairs.Reduce(
      control, points, [&](const auto& some) { return ListOver(some, value); });
  py::list indices(lists.indices.size());
  for (std::int64_t i = 0; i < lists.indices.size(); ++i)
    indices[i] = lists.indices[i];
  return indices;
}

py::tuple SmallestKeys(const Pairs& pairs, Control& control,
                       const MaybePoints& points, std::int64_t k,
                       const Formula& key) {
  Neighbors best = pairs.Reduce(control, points, [&](const auto& some) {
    return SmallestOver(some, k, key);
  });
  return py::make_tuple(ToNumpy(std::move(best.indices)),
                        ToNumpy(std::move(best.distances)));
}

py::object Sum(const Pairs& pairs, Control& control,
               const std::vector<Formula>& values, double tolerance) {
  return ToNumpy(pairs.Reduce(control, {}, [&](const auto& some) {
    return SumOver(some, values, {tolerance});
  }));
}

py::tuple Bin(const Pairs& pairs, Control& control,
              const std::vector<std::pair<Formula, std::vector<double>>>& given,
              const std::optional<Formula>& weight) {
  std::vector<internal::FormulaAxis> axes;
  axes.reserve(given.size());
  for (const auto& [value, edges] : given) axes.push_back({value, edges});
  BinTotals totals = pairs.Reduce(control, {}, [&](const auto& some) {
    return HistogramOver(some, axes, weight);
  });
  return py::make_tuple(ToNumpy(std::move(totals.counts)),
                        ToNumpy(std::move(totals.weighted)));
}

}  // namespace

void BindFormulas(py::module_& module) {
  const py::class_<Formula> formula(module, "Formula", py::module_local());
  py::module_ operations = module.def_submodule("operations");
  BindOperations(operations);
  BindInputs(operations);
  py::class_<Pairs>(module, "Pairs", py::module_local())
      .def(py::init(&MakePairs))
      .def("where", Where)
      .def("with_queries", WithQueries)
      .def("count", Count)
      .def("link", Link)
      .def("list", List)
      .def("list_indices", ListIndices)
      .def("smallest", SmallestKeys)
      .def("sum", Sum)
      .def("histogram", Bin);
}

}  // namespace copse::python
