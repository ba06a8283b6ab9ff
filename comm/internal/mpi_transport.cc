#include "copse/comm/internal/mpi_transport.h"

#include <cstddef>
#include <mutex>
#include <utility>

#include "copse/base/error.h"
#include "copse/comm/internal/mpi_start.h"

namespace copse::internal {
namespace {

using LinkedCalls =
    MpiCalls<MPI_Comm, MPI_Datatype, MPI_Request, MPI_Message, MPI_Status>;

LinkedCalls CallsOfLinkedMpi() {
  return {MPI_COMM_NULL,
          MPI_BYTE,
          {MPI_ANY_SOURCE, MPI_ANY_TAG, sizeof(MPI_Status),
           offsetof(MPI_Status, MPI_SOURCE), offsetof(MPI_Status, MPI_TAG)},
          SendsMustWait() ? MPI_Issend : MPI_Isend,
          MPI_Improbe,
          MPI_Get_count,
          MPI_Mrecv,
          MPI_Imrecv,
          MPI_Testsome};
}

class MpiTransport final : public MpiMessages<LinkedCalls> {
 public:
  MpiTransport(MPI_Comm communicator, std::size_t chunk_bytes)
      : MpiMessages(CallsOfLinkedMpi(), chunk_bytes) {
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
    MPI_Comm_idup(communicator, &mpi_.communicator, &joining_);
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
    MPI_Comm_free(&mpi_.communicator);
  }

  MPI_Comm communicator() const { return mpi_.communicator; }
  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int max_tag() const override { return max_tag_; }
  bool is_shareable() const override { return is_shareable_; }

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
    MPI_Comm_set_errhandler(mpi_.communicator, MPI_ERRORS_ARE_FATAL);
    return true;
  }

  void Abort(int status) override {
    const std::lock_guard lock(mpi_mutex);
    if (!MpiHasEnded()) MPI_Abort(MPI_COMM_WORLD, status);
  }

 private:
  static int OnAttributeDeleted(MPI_Comm /*self*/, int /*key*/, void* transport,
                                void* /*unused*/) {
    const auto& task = static_cast<MpiTransport*>(transport)->before_finalize_;
    if (task) task();
    return MPI_SUCCESS;
  }

  MPI_Request joining_ = MPI_REQUEST_NULL;
  int rank_ = 0;
  int size_ = 0;
  int max_tag_ = 0;
  int key_ = MPI_KEYVAL_INVALID;
  bool is_shareable_ = false;
  std::function<void()> before_finalize_;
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
