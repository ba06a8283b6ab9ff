#include "copse/scheduler/internal/remote_queue.h"

#include <utility>

namespace copse::internal {
namespace {

// A reply is the grain's page, its middle, and this.
struct ReplyTrailer {
  RankRange exhausted;
  std::int32_t owner = 0;
  std::int32_t node = 0;
  std::int64_t points = 0;  // 0 for a refusal.
  std::uint64_t page_bytes = 0;
};

Bytes Encode(WorkReply reply) {
  Grain grain = std::move(reply.grain).value_or(Grain());
  const ReplyTrailer trailer{reply.exhausted, grain.owner, grain.node,
                             grain.points, grain.packed_subtree.size()};
  AppendSized(grain.packed_subtree, grain.middle);
  Append(grain.packed_subtree, trailer);
  return std::move(grain.packed_subtree);
}

WorkReply Decode(Bytes bytes) {
  const auto trailer = PopTrailer<ReplyTrailer>(bytes);
  if (trailer.points == 0) return {.exhausted = trailer.exhausted};
  auto middle = Reader(std::span(bytes).subspan(trailer.page_bytes))
                    .ReadSized<Coordinates>();
  bytes.resize(trailer.page_bytes);
  return {Grain{trailer.owner, trailer.node, trailer.points, std::move(middle),
                std::move(bytes)}};
}

}  // namespace

int ServeQueue(RpcSession& session, WorkQueue& queue) {
  return session.Define([&queue](int caller, const Bytes& request) {
    return Encode(
        queue.GetWork({caller, Reader(request).ReadSized<Coordinates>()}));
  });
}

WorkReply RemoteQueue::GetWork(const WorkRequest& request) {
  Bytes bytes;
  AppendSized(bytes, request.place);
  std::optional<Bytes> reply = session_.CallAndWait(
      rank_, procedure_, std::move(bytes), "a request for work");
  if (!reply) return {.exhausted = {0, session_.membership().size}};
  return Decode(std::move(*reply));
}

}  // namespace copse::internal
