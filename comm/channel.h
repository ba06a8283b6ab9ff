#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "copse/comm/collectives.h"

namespace copse {

// A message tag of the context, reserved by name for as long as this lives, and
// the messages that travel on it. The watchdog knows the tag by that name.
//
// Every rank makes and destroys its channels in the same order. Neither waits.
class Channel {
 public:
  // Throws InputError if the name is taken, and Error if no tag up to
  // MPI_TAG_UB is left. Its methods throw on the calling rank alone.
  Channel(const Context& context, const std::string& name);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  int tag() const { return tag_; }

  // A long message waits until its destination is in some call of Copse.
  template <internal::Plain T>
  void Send(int destination, const std::vector<T>& values) {
    SendBytes(destination, internal::PackArray(values));
  }

  // The next message from `source`, in the order sent.
  template <internal::Plain T>
  std::vector<T> Receive(int source, const WhileWaiting& meanwhile = {}) {
    return internal::ToVector<T>(ReceiveBytes(source, meanwhile));
  }

 private:
  void CheckRank(int rank) const;
  void SendBytes(int destination, internal::Bytes bytes);
  internal::Bytes ReceiveBytes(int source, const WhileWaiting& meanwhile);

  Context context_;
  int tag_;
  std::uint64_t stream_;
  std::map<int, std::uint64_t> sent_;
  std::map<int, std::uint64_t> received_;
};

}  // namespace copse
