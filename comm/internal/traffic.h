#pragma once

#include <cstdint>

namespace copse::internal {

// What has been sent to other ranks, envelopes included.
struct Traffic {
  Traffic operator+(const Traffic& other) const {
    return {messages + other.messages, bytes + other.bytes};
  }
  Traffic operator-(const Traffic& other) const {
    return {messages - other.messages, bytes - other.bytes};
  }

  std::int64_t messages = 0;
  std::int64_t bytes = 0;
};

}  // namespace copse::internal
