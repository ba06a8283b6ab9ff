#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "copse/base/internal/buffer.h"

// Messages are plain values laid end to end. All ranks run one binary, so they
// agree on layout and byte order.
namespace copse::internal {

using Bytes = Buffer<std::byte>;

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

// Room that a sender leaves for what the runtime appends to a message.
inline constexpr std::size_t kTrailerRoom = 256;

// Makes `bytes` longer, and returns the start of the new part.
inline std::byte* Extend(Bytes& bytes, std::size_t count) {
  const std::size_t size = bytes.size();
  if (size + count > bytes.capacity()) {
    // Growing by hand copies with memcpy, which the allocator would prevent.
    Bytes larger;
    larger.reserve(size + std::max(size, count) + kTrailerRoom);
    larger.resize(size);
    if (size > 0) std::memcpy(larger.data(), bytes.data(), size);
    bytes.swap(larger);
  }
  bytes.resize(size + count);
  return bytes.data() + size;
}

template <Plain T>
void AppendArray(Bytes& bytes, const T* values, std::size_t count) {
  if (count == 0) return;
  std::memcpy(Extend(bytes, count * sizeof(T)), values, count * sizeof(T));
}

template <Plain T>
void Append(Bytes& bytes, const T& value) {
  AppendArray(bytes, &value, 1);
}

// Appends a contiguous container with its length, for `Reader::ReadSized`.
template <class Container>
void AppendSized(Bytes& bytes, const Container& values) {
  Append<std::uint64_t>(bytes, values.size());
  AppendArray(bytes, values.data(), values.size());
}

template <Plain... T>
Bytes Pack(const T&... values) {
  Bytes bytes;
  (Append(bytes, values), ...);
  return bytes;
}

template <class Container>
Bytes PackArray(const Container& values) {
  Bytes bytes;
  AppendArray(bytes, values.data(), values.size());
  return bytes;
}

// The bytes as the array that they were written from.
template <Plain T>
std::span<const T> View(const Bytes& bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

template <Plain T>
std::span<T> View(Bytes& bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

// Takes values from the front of a message, which must outlive the reader.
class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }

  std::span<const std::byte> Take(std::size_t count) {
    if (count > rest_.size()) throw std::logic_error("a message ends early");
    const auto taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  template <Plain T>
  T Read() {
    std::array<std::byte, sizeof(T)> bytes;
    std::memcpy(bytes.data(), Take(sizeof(T)).data(), sizeof(T));
    return std::bit_cast<T>(bytes);
  }

  template <class Container>
  Container ReadSized() {
    const auto count = Read<std::uint64_t>();
    const auto source = Take(count * sizeof(typename Container::value_type));
    Container values;
    values.resize(count);
    if (count > 0) std::memcpy(values.data(), source.data(), source.size());
    return values;
  }

 private:
  std::span<const std::byte> rest_;
};

// Removes the value that was appended last. Envelopes go at the end of a
// message so that its contents stay aligned and need no copy.
template <Plain T>
T PopTrailer(Bytes& bytes) {
  const std::size_t rest = bytes.size() - sizeof(T);
  const T value = Reader(std::span(bytes).subspan(rest)).Read<T>();
  bytes.resize(rest);
  return value;
}

}  // namespace copse::internal
