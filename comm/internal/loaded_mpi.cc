#include "copse/comm/internal/loaded_mpi.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <atomic>

#include "copse/base/error.h"

namespace copse::internal {
namespace {

// It converts to a pointer to the function, of whatever type is wanted.
struct LoadedFunction {
  LoadedFunction(const LoadedMpi& mpi, const char* name) {
    void* const library = dlopen(mpi.library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library != nullptr) address = dlsym(library, name);
    if (address == nullptr)
      throw Error(fmt::format("{} was not found in {}", name, mpi.library));
  }

  template <class Function>
  operator Function*() const {  // NOLINT
    return reinterpret_cast<Function*>(address);
  }

  void* address = nullptr;
};

template <class Handle>
using LoadedCalls = MpiCalls<Handle, Handle, Handle, Handle, std::byte>;

class Endable {
 public:
  virtual ~Endable() = default;
  virtual void End() = 0;
};

template <class Handle>
class LoadedTransport final : public MpiMessages<LoadedCalls<Handle>>,
                              public Endable {
 public:
  explicit LoadedTransport(const LoadedMpi& mpi)
      : MpiMessages<LoadedCalls<Handle>>(CallsOf(mpi), kDefaultChunkBytes),
        loaded_(mpi),
        abort_(LoadedFunction(mpi, "MPI_Abort")) {}

  int rank() const override { return loaded_.rank; }
  int size() const override { return loaded_.size; }
  int max_tag() const override { return loaded_.max_tag; }
  bool is_shareable() const override { return loaded_.is_shareable; }
  bool Connected() override { return !has_ended_; }

  void BeforeLayerEnds(std::function<void()> task) override {
    before_end_ = std::move(task);
  }

  void End() override {
    if (before_end_) before_end_();
    has_ended_ = true;
  }

  void Abort(int status) override {
    const std::lock_guard lock(mpi_mutex);
    if (!has_ended_) abort_(static_cast<Handle>(loaded_.world), status);
  }

 private:
  static LoadedCalls<Handle> CallsOf(const LoadedMpi& mpi) {
    return {static_cast<Handle>(mpi.communicator),
            static_cast<Handle>(mpi.byte),
            mpi.constants,
            LoadedFunction(mpi, SendsMustWait() ? "MPI_Issend" : "MPI_Isend"),
            LoadedFunction(mpi, "MPI_Improbe"),
            LoadedFunction(mpi, "MPI_Get_count"),
            LoadedFunction(mpi, "MPI_Mrecv"),
            LoadedFunction(mpi, "MPI_Imrecv"),
            LoadedFunction(mpi, "MPI_Testsome")};
  }

  const LoadedMpi loaded_;
  int (*const abort_)(Handle, int);
  std::function<void()> before_end_;
  std::atomic<bool> has_ended_ = false;
};

}  // namespace

std::unique_ptr<Transport> MakeLoadedMpiTransport(const LoadedMpi& mpi) {
  if (mpi.handle_bytes == sizeof(unsigned))
    return std::make_unique<LoadedTransport<unsigned>>(mpi);
  return std::make_unique<LoadedTransport<std::uintptr_t>>(mpi);
}

void EndLoadedMpi(Transport& transport) {
  dynamic_cast<Endable&>(transport).End();
}

}  // namespace copse::internal
