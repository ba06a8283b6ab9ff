#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "copse/comm/collectives.h"

namespace copse {

// Sends messages of your own between ranks. A channel reserves one MPI tag of
// the context for as long as it exists. If a rank waits too long on that tag,
// the report calls it by the channel's name.
//
// Every rank must make and destroy its channels in the same order. Neither step
// waits for the other ranks.
class Channel {
 public:
  // Throws InputError if the name is in use, and Error if all tags up to
  // MPI_TAG_UB are. A channel's methods throw only on the rank that calls them.
  Channel(const Context& context, const std::string& name);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  int tag() const { return tag_; }

  // Sends the values to another rank. For a long message, this waits until the
  // destination is inside some call of Copse.
  template <internal::Plain T>
  void Send(int destination, const std::vector<T>& values) {
    SendBytes(destination, internal::PackArray(values));
  }

  // Waits for the next message from `source`. Messages arrive in the order in
  // which they were sent.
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
