#pragma once

#include <cstddef>
#include <vector>

#include "copse/comm/internal/bytes.h"

namespace copse::internal {

struct Message {
  int source = 0;
  int tag = 0;
  Bytes bytes;
};

// Tags below this are a transport's own.
inline constexpr int kFirstFreeTag = 2;

// Carries messages of any size between ranks. Each arrives once, in no promised
// order. No method blocks, and one thread at a time may call them.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual int max_tag() const = 0;

  // False until all ranks have joined, and after the layer below has ended.
  virtual bool Connected() = 0;

  virtual void Send(int destination, int tag, Bytes bytes) = 0;

  // Moves transfers on, and appends the messages that have arrived whole.
  virtual void Poll(std::vector<Message>& arrived) = 0;

  // Sends that need more calls of `Poll` on this rank.
  virtual std::size_t unfinished_sends() const = 0;

  // Ends every rank with this exit status. Does not return.
  virtual void Abort(int status) = 0;
};

}  // namespace copse::internal
