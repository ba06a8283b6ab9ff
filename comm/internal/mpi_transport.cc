#include "copse/comm/internal/mpi_transport.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "copse/base/error.h"
#include "copse/comm/internal/mpi_start.h"

namespace copse::internal {
namespace {

// A long message is an announcement and then its chunks. MPI matches one
// sender's messages in the order sent, so chunks need no numbers.
constexpr int kAnnouncementTag = 0;
constexpr int kChunkTag = 1;
struct Announcement {
  std::uint64_t bytes;
  std::int64_t tag;
};

// MPI_THREAD_SERIALIZED binds the whole process, not one communicator.
std::mutex mpi_mutex;

// Requests under way, each keeping alive the message that it moves a part of.
class Transfers {
 public:
  std::size_t size() const { return requests_.size(); }

  MPI_Request* Add(std::shared_ptr<Message> message) {
    messages_.push_back(std::move(message));
    return &requests_.emplace_back(MPI_REQUEST_NULL);
  }

  // Returns the messages to which nothing refers any more.
  std::vector<Message> Test() {
    std::vector<Message> whole;
    if (requests_.empty()) return whole;
    int finished = 0;
    indices_.resize(requests_.size());
    MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(),
                 &finished, indices_.data(), MPI_STATUSES_IGNORE);
    for (int i = 0; i < finished; ++i) {
      std::shared_ptr<Message>& message = messages_[indices_[i]];
      if (message.use_count() == 1) whole.push_back(std::move(*message));
      message.reset();
    }
    std::erase(requests_, MPI_REQUEST_NULL);
    std::erase(messages_, nullptr);
    return whole;
  }

 private:
  std::vector<MPI_Request> requests_;
  std::vector<std::shared_ptr<Message>> messages_;
  std::vector<int> indices_;
};

class MpiTransport final : public Transport {
 public:
  MpiTransport(MPI_Comm communicator, std::size_t chunk_bytes)
      : chunk_bytes_(chunk_bytes) {
    const std::lock_guard lock(mpi_mutex);
    is_shareable_ = EnsureMpi() == MPI_THREAD_MULTIPLE;
    if (communicator == MPI_COMM_NULL) {
      throw InputError("the communicator is MPI_COMM_NULL");
    }
    MPI_Comm_rank(communicator, &rank_);
    MPI_Comm_size(communicator, &size_);
    int* upper_bound = nullptr;
    int found = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &upper_bound, &found);
    max_tag_ = *upper_bound;
    MPI_Comm_idup(communicator, &communicator_, &joining_);
    // MPI_Finalize deletes the attributes of MPI_COMM_SELF before all else.
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, OnAttributeDeleted, &key_,
                           nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key_, this);
  }

  ~MpiTransport() override {
    const std::lock_guard lock(mpi_mutex);
    if (MpiHasEnded()) return;
    before_finalize_ = nullptr;
    MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
    MPI_Comm_free_keyval(&key_);
    MPI_Comm_free(&communicator_);
  }

  MPI_Comm communicator() const { return communicator_; }
  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int max_tag() const override { return max_tag_; }
  bool is_shareable() const override { return is_shareable_; }

  std::size_t unfinished_sends(Receipt receipt) const override {
    return sends_[static_cast<int>(receipt)].size();
  }

  void BeforeLayerEnds(std::function<void()> task) override {
    before_finalize_ = std::move(task);
  }

  bool Connected() override {
    const std::lock_guard lock(mpi_mutex);
    if (MpiHasEnded()) return false;
    if (joining_ == MPI_REQUEST_NULL) return true;
    int joined = 0;
    MPI_Test(&joining_, &joined, MPI_STATUS_IGNORE);
    if (joined == 0) return false;
    // Return codes go unchecked here, whatever handler the program prefers.
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
    return true;
  }

  void Send(int destination, int tag, Bytes bytes, Receipt receipt) override {
    const std::lock_guard lock(mpi_mutex);
    const std::size_t size = bytes.size();
    const auto message = Share(std::move(bytes));
    const auto post = [&](int part_tag, const std::shared_ptr<Message>& part,
                          std::size_t offset, std::size_t count) {
      start_send_(part->bytes.data() + offset, static_cast<int>(count),
                  MPI_BYTE, destination, part_tag, communicator_,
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

  void Poll(std::vector<Message>& arrived) override {
    const std::lock_guard lock(mpi_mutex);
    for (Transfers& sends : sends_) sends.Test();
    while (StartReceive()) {
    }
    for (Message& message : receives_.Test()) {
      arrived.push_back(std::move(message));
    }
  }

  void Abort(int status) override {
    const std::lock_guard lock(mpi_mutex);
    if (!MpiHasEnded()) MPI_Abort(MPI_COMM_WORLD, status);
  }

 private:
  struct Assembly {
    std::shared_ptr<Message> message;
    std::size_t filled = 0;
  };

  static std::shared_ptr<Message> Share(Bytes bytes, int source = 0,
                                        int tag = 0) {
    return std::make_shared<Message>(Message{source, tag, std::move(bytes)});
  }

  static int OnAttributeDeleted(MPI_Comm /*self*/, int /*key*/, void* transport,
                                void* /*unused*/) {
    const auto& task = static_cast<MpiTransport*>(transport)->before_finalize_;
    if (task) task();
    return MPI_SUCCESS;
  }

  bool StartReceive() {
    int found = 0;
    MPI_Message handle = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator_, &found, &handle,
                &status);
    if (found == 0) return false;
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    const int source = status.MPI_SOURCE;
    if (status.MPI_TAG == kAnnouncementTag) {
      Announcement announced{};  // So short that it came with its envelope.
      MPI_Mrecv(&announced, count, MPI_BYTE, &handle, MPI_STATUS_IGNORE);
      assemblies_[source] = {Share(Bytes(announced.bytes), source,
                                   static_cast<int>(announced.tag))};
    } else if (status.MPI_TAG == kChunkTag) {
      auto& [message, filled] = assemblies_.at(source);
      MPI_Imrecv(message->bytes.data() + filled, count, MPI_BYTE, &handle,
                 receives_.Add(message));
      filled += count;
      if (filled == message->bytes.size()) assemblies_.erase(source);
    } else {
      const auto message = Share(Bytes(count), source, status.MPI_TAG);
      MPI_Imrecv(message->bytes.data(), count, MPI_BYTE, &handle,
                 receives_.Add(message));
    }
    return true;
  }

  std::size_t chunk_bytes_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  MPI_Request joining_ = MPI_REQUEST_NULL;
  int rank_ = 0;
  int size_ = 0;
  int max_tag_ = 0;
  int key_ = MPI_KEYVAL_INVALID;
  bool is_shareable_ = false;
  std::function<void()> before_finalize_;
  // MPI may let any send wait for its receive. Tests ask that all of them do.
  const decltype(&MPI_Isend) start_send_ =
      std::getenv("COPSE_SYNCHRONOUS_SENDS") != nullptr ? MPI_Issend
                                                        : MPI_Isend;
  std::array<Transfers, 2> sends_;  // By receipt.
  Transfers receives_;
  std::map<int, Assembly> assemblies_;
};

MPI_Comm CommunicatorOf(const Transport& transport) {
  const auto* on_mpi = dynamic_cast<const MpiTransport*>(&transport);
  if (on_mpi == nullptr) throw Error("these ranks are not MPI's");
  return on_mpi->communicator();
}

// Some or all of a communicator's ranks.
class RankGroup {
 public:
  explicit RankGroup(MPI_Comm communicator) {
    MPI_Comm_group(communicator, &handle_);
  }
  RankGroup(const RankGroup& all, const std::vector<int>& ranks) {
    MPI_Group_incl(all.handle_, static_cast<int>(ranks.size()), ranks.data(),
                   &handle_);
  }
  RankGroup(const RankGroup&) = delete;
  RankGroup& operator=(const RankGroup&) = delete;
  ~RankGroup() { MPI_Group_free(&handle_); }

  MPI_Group handle() const { return handle_; }

 private:
  MPI_Group handle_ = MPI_GROUP_NULL;
};

}  // namespace

std::unique_ptr<Transport> MakeMpiTransport(MPI_Comm communicator,
                                            std::size_t chunk_bytes) {
  return std::make_unique<MpiTransport>(communicator, chunk_bytes);
}

std::vector<int> WorldRanksOf(const Transport& transport,
                              const std::vector<int>& ranks) {
  const std::lock_guard lock(mpi_mutex);
  std::vector<int> in_world(ranks.size());
  MPI_Group_translate_ranks(RankGroup(CommunicatorOf(transport)).handle(),
                            static_cast<int>(ranks.size()), ranks.data(),
                            RankGroup(MPI_COMM_WORLD).handle(),
                            in_world.data());
  return in_world;
}

std::vector<std::shared_ptr<const MPI_Comm>> SubCommunicators(
    const Transport& transport, const std::vector<std::vector<int>>& sets) {
  const auto release = [](MPI_Comm* communicator) {
    const std::lock_guard lock(mpi_mutex);
    if (!MpiHasEnded()) MPI_Comm_free(communicator);
    delete communicator;
  };
  std::vector<std::shared_ptr<const MPI_Comm>> made;
  const std::lock_guard lock(mpi_mutex);
  // `Poll` takes any tag, so it is kept away from the messages of these calls.
  MPI_Comm parent = MPI_COMM_NULL;
  MPI_Comm_dup(CommunicatorOf(transport), &parent);
  for (const std::vector<int>& ranks : sets) {
    MPI_Comm subset = MPI_COMM_NULL;
    MPI_Comm_create_group(parent, RankGroup(RankGroup(parent), ranks).handle(),
                          0, &subset);
    made.emplace_back(new MPI_Comm(subset), release);
  }
  MPI_Comm_free(&parent);
  return made;
}

}  // namespace copse::internal
