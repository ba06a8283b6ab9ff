#include "copse/python/native/tree.h"

#include "copse/cli/index_facts.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"
#include "copse/io/internal/index_reader.h"
#include "copse/io/internal/index_writer.h"
#include "copse/python/native/arrays.h"
#include "copse/trees/internal/tree_data.h"

namespace copse::python {
namespace {

KeptTree Open(Control& control, Ranks& ranks, const std::string& path,
              bool keeps_file) {
  return ranks.Compute(control, Access::kAlone, [&] {
    KeptTree opened{&ranks,
                    internal::OpenIndex(ranks.context(), path, keeps_file), ""};
    Together(ranks.context(),
             [&] { opened.note = cli::SummaryOfIndex(path).note; });
    return opened;
  });
}

// Unless it is `in_place`, an older file is replaced only by a whole one.
void Save(const KeptTree& kept, Control& control, const std::string& path,
          bool in_place) {
  kept.ranks->Run(control, Access::kAlone, [&] {
    const Context& context = kept.ranks->context();
    const internal::Runtime::Call call(context.runtime());
    if (in_place) return internal::WriteIndex(kept.tree, kept.note, path);
    internal::StagedFile file = internal::StageIndex(context, path);
    internal::WriteIndex(kept.tree, kept.note, file.staged());
    file.Commit();
  });
}

KeptTree WithColumn(const KeptTree& kept, Control& control,
                    const std::string& name, const py::buffer& values) {
  const BorrowedArray array(values);
  return kept.ranks->Compute(control, Access::kShared, [&] {
    kept.ranks->context();
    KeptTree copy = kept;
    array.is_integer() ? copy.tree.SetColumn(name, array.view<std::int64_t>())
                       : copy.tree.SetColumn(name, array.view());
    return copy;
  });
}

KeptTree QueriesFor(const KeptTree& kept, Control& control,
                    const py::buffer& points) {
  const BorrowedArray array(points);
  return kept.ranks->Compute(control, Access::kShared, [&] {
    kept.ranks->context();
    return KeptTree{kept.ranks, BuildQueries(kept.tree, array.view()), ""};
  });
}

py::object IdsInTreeOrder(const KeptTree& kept, Control& control) {
  return ToNumpy(kept.ranks->Compute(control, Access::kShared, [&] {
    return Eigen::VectorX<std::int64_t>(kept.tree.owned_ids());
  }));
}

std::map<std::string, int> WidthsOfColumns(const KeptTree& kept) {
  std::map<std::string, int> widths;
  for (const auto& [name, column] : kept.tree.columns())
    widths[name] = column->width;
  return widths;
}

}  // namespace

void BindTrees(py::module_& module) {
  py::class_<KeptTree>(module, "Tree", py::module_local())
      .def_static("open", Open)
      .def("save", Save)
      .def("with_column", WithColumn)
      .def("queries", QueriesFor)
      .def("ids_in_tree_order", IdsInTreeOrder)
      .def("columns", WidthsOfColumns)
      .def_readonly("note", &KeptTree::note)
      .def_property_readonly(
          "size", [](const KeptTree& kept) { return kept.tree.size(); })
      .def_property_readonly(
          "nodes",
          [](const KeptTree& kept) { return kept.tree.outline().node_count(); })
      .def_property_readonly(
          "dimensions",
          [](const KeptTree& kept) { return kept.tree.dimensions(); })
      .def_property_readonly("on_sphere", [](const KeptTree& kept) {
        return kept.tree.outline().geometry.on_sphere;
      });
}

}  // namespace copse::python
