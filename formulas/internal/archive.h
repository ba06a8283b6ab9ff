#pragma once

#include <cstddef>
#include <cstring>
#include <tuple>
#include <type_traits>
#include <vector>

#include "copse/formulas/internal/program.h"

// Goes through the members of a rule. A field is trivially copyable, or is a
// std::vector of fields, or has a method `Fields` that ties its own.
namespace copse::internal {

// Calls visit(field) for it and for all that it holds. A vector's size is
// visited before its elements, and may be changed.
template <class Field, class Visit>
void ForEachField(Field& field, const Visit& visit) {
  visit(field);
  if constexpr (std::is_trivially_copyable_v<Field>) {
    return;
  } else if constexpr (requires { field.Fields(); }) {
    std::apply([&](auto&... inner) { (ForEachField(inner, visit), ...); },
               field.Fields());
  } else {
    std::size_t size = field.size();
    visit(size);
    field.resize(size);
    for (auto& element : field) ForEachField(element, visit);
  }
}

template <class Whole>
std::vector<std::byte> ToBytes(Whole whole) {
  std::vector<std::byte> bytes;
  ForEachField(whole, [&]<class Field>(Field& field) {
    if constexpr (std::is_trivially_copyable_v<Field>) {
      bytes.resize(bytes.size() + sizeof(field));
      std::memcpy(&bytes[bytes.size() - sizeof(field)], &field, sizeof(field));
    }
  });
  return bytes;
}

template <class Whole>
Whole FromBytes(const std::vector<std::byte>& bytes) {
  Whole whole;
  const std::byte* next = bytes.data();
  ForEachField(whole, [&]<class Field>(Field& field) {
    if constexpr (std::is_trivially_copyable_v<Field>) {
      std::memcpy(&field, next, sizeof(field));
      next += sizeof(field);
    }
  });
  return whole;
}

template <class Whole>
void TranslatePrograms(Whole& whole) {
  ForEachField(whole, []<class Field>(Field& field) {
    if constexpr (std::is_same_v<Field, Program>)
      field.TranslateToMachineCode();
  });
}

}  // namespace copse::internal
