#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "copse/base/internal/bytes.h"

namespace copse::internal {

struct Message {
  int source = 0;
  int tag = 0;
  Bytes bytes;
};

// Tags below this are a transport's own.
inline constexpr int kFirstFreeTag = 2;

// Whether the destination stays in Copse until it has a message. If not, it may
// be in its own program for any time, and MPI lets a send wait for as long.
enum class Receipt { kAwaited, kUnawaited };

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

  virtual void Send(int destination, int tag, Bytes bytes, Receipt receipt) = 0;

  // Moves transfers on, and appends the messages that have arrived whole.
  virtual void Poll(std::vector<Message>& arrived) = 0;

  // Sends that need more calls of `Poll` on this rank.
  virtual std::size_t unfinished_sends(Receipt receipt) const = 0;

  // Whether the program may use the layer below while another thread is here.
  virtual bool is_shareable() const = 0;

  // Whether a thread of Copse's own may call it. A simulator may forbid that.
  virtual bool allows_service_thread() const { return true; }

  // `task` is run if the layer below ends first, while that can still be used.
  virtual void BeforeLayerEnds(std::function<void()> task) = 0;

  // Ends every rank with this exit status. Does not return.
  virtual void Abort(int status) = 0;
};

}  // namespace copse::internal
