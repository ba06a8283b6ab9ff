#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "copse/comm/internal/transport.h"

namespace copse::internal {

// MPI counts bytes in an int, so a longer message travels in chunks.
inline constexpr std::size_t kDefaultChunkBytes = std::size_t{1} << 30;

// MPI_THREAD_SERIALIZED binds the whole process, not one communicator.
inline std::mutex mpi_mutex;

// MPI may let any send wait for its receive. Tests ask that all of them do.
inline bool SendsMustWait() {
  return std::getenv("COPSE_SYNCHRONOUS_SENDS") != nullptr;
}

// What differs between MPI libraries, beside the types of their handles.
struct MpiConstants {
  int any_source;
  int any_tag;
  // The size of an MPI_Status, and where two of its fields lie, all in bytes.
  int status_bytes;
  int source_offset;
  int tag_offset;
};

// The functions that carry messages, of the MPI that Copse is linked to or of
// one that is found at run time.
template <class Comm, class Datatype, class RequestHandle, class MessageHandle,
          class StatusType>
struct MpiCalls {
  using Request = RequestHandle;
  using Matched = MessageHandle;
  using Status = StatusType;

  Comm communicator;
  Datatype byte;
  MpiConstants constants;
  int (*isend)(const void*, int, Datatype, int, int, Comm, Request*);
  int (*improbe)(int, int, Comm, int*, Matched*, Status*);
  int (*get_count)(const Status*, Datatype, int*);
  int (*mrecv)(void*, int, Datatype, Matched*, Status*);
  int (*imrecv)(void*, int, Datatype, Matched*, Request*);
  int (*testsome)(int, Request*, int*, int*, Status*);
};

// The part of a transport that sends and receives through MPI.
template <class Calls>
class MpiMessages : public Transport {
 public:
  std::size_t unfinished_sends(Receipt receipt) const final {
    return sends_[static_cast<int>(receipt)].requests.size();
  }

  void Send(int destination, int tag, Bytes bytes, Receipt receipt) final {
    const std::lock_guard lock(mpi_mutex);
    const std::size_t size = bytes.size();
    const auto message = Share(std::move(bytes));
    const auto post = [&](int part_tag, const std::shared_ptr<Message>& part,
                          std::size_t offset, std::size_t count) {
      mpi_.isend(part->bytes.data() + offset, static_cast<int>(count),
                 mpi_.byte, destination, part_tag, mpi_.communicator,
                 sends_[static_cast<int>(receipt)].Add(part));
    };
    if (size <= chunk_bytes_) {
      post(tag, message, 0, size);
      return;
    }
    post(kAnnouncementTag, Share(Pack(Announcement{size, tag})), 0,
         sizeof(Announcement));
    for (std::size_t at = 0; at < size; at += chunk_bytes_) {
      post(kChunkTag, message, at, std::min(chunk_bytes_, size - at));
    }
  }

  void Poll(std::vector<Message>& arrived) final {
    const std::lock_guard lock(mpi_mutex);
    for (Transfers& sends : sends_) Test(sends);
    while (StartReceive()) {
    }
    for (Message& message : Test(receives_)) {
      arrived.push_back(std::move(message));
    }
  }

 protected:
  MpiMessages(const Calls& mpi, std::size_t chunk_bytes)
      : mpi_(mpi), chunk_bytes_(chunk_bytes) {}

  Calls mpi_;

 private:
  using Request = typename Calls::Request;

  // A long message is an announcement and then its chunks. MPI matches one
  // sender's messages in the order sent, so chunks need no numbers.
  static constexpr int kAnnouncementTag = 0;
  static constexpr int kChunkTag = 1;
  struct Announcement {
    std::uint64_t bytes;
    std::int64_t tag;
  };

  struct Assembly {
    std::shared_ptr<Message> message;
    std::size_t filled = 0;
  };

  // Requests under way, each keeping alive the message that it moves a part of.
  struct Transfers {
    Request* Add(std::shared_ptr<Message> message) {
      messages.push_back(std::move(message));
      return &requests.emplace_back();
    }

    std::vector<Request> requests;
    std::vector<std::shared_ptr<Message>> messages;
  };

  static std::shared_ptr<Message> Share(Bytes bytes, int source = 0,
                                        int tag = 0) {
    return std::make_shared<Message>(Message{source, tag, std::move(bytes)});
  }

  auto* RoomForStatuses(std::size_t count) {
    statuses_.resize(count * mpi_.constants.status_bytes);
    return reinterpret_cast<typename Calls::Status*>(statuses_.data());
  }

  int FieldOfStatus(int offset) const {
    int field = 0;
    std::memcpy(&field, &statuses_[offset], sizeof field);
    return field;
  }

  // Returns the messages to which nothing refers any more.
  std::vector<Message> Test(Transfers& transfers) {
    auto& [requests, messages] = transfers;
    std::vector<Message> whole;
    if (requests.empty()) return whole;
    int finished = 0;
    indices_.resize(requests.size());
    mpi_.testsome(static_cast<int>(requests.size()), requests.data(), &finished,
                  indices_.data(), RoomForStatuses(requests.size()));
    for (int i = 0; i < finished; ++i) {
      std::shared_ptr<Message>& message = messages[indices_[i]];
      if (message.use_count() == 1) whole.push_back(std::move(*message));
      message.reset();
    }
    std::size_t left = 0;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (messages[i]) requests[left++] = requests[i];
    }
    requests.resize(left);
    std::erase(messages, nullptr);
    return whole;
  }

  bool StartReceive() {
    const MpiConstants& constants = mpi_.constants;
    int found = 0;
    typename Calls::Matched handle{};
    auto* const status = RoomForStatuses(1);
    mpi_.improbe(constants.any_source, constants.any_tag, mpi_.communicator,
                 &found, &handle, status);
    if (found == 0) return false;
    int count = 0;
    mpi_.get_count(status, mpi_.byte, &count);
    const int source = FieldOfStatus(constants.source_offset);
    const int tag = FieldOfStatus(constants.tag_offset);
    if (tag == kAnnouncementTag) {
      Announcement announced{};  // So short that it came with its envelope.
      mpi_.mrecv(&announced, count, mpi_.byte, &handle, status);
      assemblies_[source] = {Share(Bytes(announced.bytes), source,
                                   static_cast<int>(announced.tag))};
    } else if (tag == kChunkTag) {
      auto& [message, filled] = assemblies_.at(source);
      mpi_.imrecv(message->bytes.data() + filled, count, mpi_.byte, &handle,
                  receives_.Add(message));
      filled += count;
      if (filled == message->bytes.size()) assemblies_.erase(source);
    } else {
      const auto message = Share(Bytes(count), source, tag);
      mpi_.imrecv(message->bytes.data(), count, mpi_.byte, &handle,
                  receives_.Add(message));
    }
    return true;
  }

  std::size_t chunk_bytes_;
  std::array<Transfers, 2> sends_;  // By receipt.
  Transfers receives_;
  std::map<int, Assembly> assemblies_;
  std::vector<int> indices_;
  Bytes statuses_;
};

}  // namespace copse::internal
