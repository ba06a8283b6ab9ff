#include "copse/comm/internal/mpi_transport.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "copse/comm/error.h"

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

bool MpiHasEnded() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

// A rank that fails alone must not wait in MPI_Finalize for the others: leaving
// without it makes the launcher end them.
void EndMpi(int exit_status, void* /*unused*/) {
  if (exit_status == 0 && !MpiHasEnded()) MPI_Finalize();
}

void EnsureMpi() {
  if (MpiHasEnded()) throw Error("MPI has already been finalized");
  int started = 0;
  int level = 0;
  MPI_Initialized(&started);
  if (started != 0) {
    MPI_Query_thread(&level);
  } else {
    // Spares a process that runs alone Open MPI's helper daemon.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", /*replace=*/0);
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
    on_exit(EndMpi, nullptr);
  }
  if (level < MPI_THREAD_SERIALIZED) {
    throw Error(
        "Copse needs the thread level MPI_THREAD_SERIALIZED or higher: start "
        "MPI with MPI_Init_thread, or leave that to Copse");
  }
}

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
    EnsureMpi();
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
  }

  ~MpiTransport() override {
    const std::lock_guard lock(mpi_mutex);
    if (!MpiHasEnded()) MPI_Comm_free(&communicator_);
  }

  MPI_Comm communicator() const { return communicator_; }
  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int max_tag() const override { return max_tag_; }
  std::size_t unfinished_sends() const override { return sends_.size(); }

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

  void Send(int destination, int tag, Bytes bytes) override {
    const std::lock_guard lock(mpi_mutex);
    const std::size_t size = bytes.size();
    const auto message = Share(std::move(bytes));
    if (size <= chunk_bytes_) {
      Post(destination, tag, message, 0, size);
      return;
    }
    Post(destination, kAnnouncementTag, Share(Pack(Announcement{size, tag})), 0,
         sizeof(Announcement));
    for (std::size_t at = 0; at < size; at += chunk_bytes_) {
      Post(destination, kChunkTag, message, at,
           std::min(chunk_bytes_, size - at));
    }
  }

  void Poll(std::vector<Message>& arrived) override {
    const std::lock_guard lock(mpi_mutex);
    sends_.Test();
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

  void Post(int destination, int tag, const std::shared_ptr<Message>& message,
            std::size_t offset, std::size_t count) {
    MPI_Isend(message->bytes.data() + offset, static_cast<int>(count), MPI_BYTE,
              destination, tag, communicator_, sends_.Add(message));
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
  Transfers sends_;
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

std::string MpiVersion() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, 0);
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.substr(0, text.find_first_of(std::string_view(",\n\0", 3)));
}

}  // namespace copse::internal
