#include "copse/io/internal/npz_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <list>

#include "copse/io/internal/coordinate_names.h"
#include "copse/io/internal/npy_reader.h"
#include "copse/io/internal/record_table.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

constexpr std::size_t kMostNpzArrays = 1000;

struct NpzArray {
  bool is_vector() const { return layout.form == NpyLayout::Form::kVector; }

  std::string name;
  File file;
  NpyLayout layout;
};

// The one that has the points, or with `is_group` the first of their vectors.
NpzArray& ChooseArray(const File& file, std::list<NpzArray>& arrays,
                      const std::string& wanted, bool& is_group) {
  std::vector<std::string> names;
  std::vector<NpzArray*> tables;
  for (NpzArray& array : arrays) {
    if (array.name == wanted) return array;
    names.push_back(Printable(array.name));
    if (!array.is_vector()) tables.push_back(&array);
  }
  if (!wanted.empty() || arrays.empty()) {
    throw AbsentData(fmt::format(
        "{}: it has no array {}.{} It has: {}", file.name(), Quoted(wanted),
        Suggestion(wanted, names), fmt::join(names, ", ")));
  }
  const auto axis = std::ranges::find_if(arrays, [](const NpzArray& array) {
    return array.is_vector() && NamesAxis(array.name, 0);
  });
  is_group = axis != arrays.end() || tables.empty();
  if (is_group) return axis != arrays.end() ? *axis : arrays.front();
  if (tables.size() == 1) return *tables[0];
  file.Refuse(
      fmt::format("say which array has the points, as FILE:/NAME. It has: {}",
                  fmt::join(names, ", ")));
}

}  // namespace

std::unique_ptr<Table> OpenNpz(const File& file, const ZipArchive& archive,
                               const std::string& inner) {
  if (archive.names().size() > kMostNpzArrays)
    file.Refuse(fmt::format("it has over {} arrays", kMostNpzArrays));
  const std::string wanted = inner.substr(inner.empty() ? 0 : 1);
  auto table = std::make_unique<RecordTable>(file.name());
  Schema& schema = table->schema();
  std::list<NpzArray> arrays;
  for (const std::string& member : archive.names()) {
    const std::string name = member.substr(0, member.rfind(".npy"));
    // Damage or a lack of memory is an error, whatever the array.
    File stored = archive.Open(member);
    stored.Read(0, 1);
    try {
      NpyLayout layout = ReadNpyHeader(stored);
      arrays.push_back({name, std::move(stored), std::move(layout)});
    } catch (const InputError&) {
      if (name == wanted || archive.names().size() == 1) throw;
      schema.beside.push_back("the array " + Quoted(name));
    }
  }
  bool is_group = false;
  NpzArray& chosen = ChooseArray(file, arrays, wanted, is_group);
  const std::int64_t rows = chosen.layout.rows;
  if (!is_group) {
    if (wanted.empty() && arrays.size() > 1)
      schema.found_at = '/' + chosen.name;
    table->Add(std::move(chosen.file), rows, chosen.layout.fields);
  }
  for (NpzArray& array : arrays) {
    if (&array == &chosen && !is_group) continue;
    if (array.layout.rows != rows) {
      if (is_group) schema.odd_columns.push_back(array.name);
      schema.beside.push_back("the array " + Quoted(array.name));
      continue;
    }
    for (int index = 0; Field & field : array.layout.fields) {
      if (!field.name.empty()) continue;
      field.name = array.is_vector()
                       ? array.name
                       : fmt::format("{}[{}]", array.name, index++);
    }
    table->Add(std::move(array.file), rows, array.layout.fields, !is_group);
  }
  return table;
}

}  // namespace copse::internal
