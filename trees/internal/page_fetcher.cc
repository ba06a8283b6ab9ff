#include "copse/trees/internal/page_fetcher.h"

#include <algorithm>
#include <utility>

#include "copse/comm/internal/rpc.h"
#include "copse/trees/internal/skeleton.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kLeastPagesPerThread = 4;

struct PageRequest {
  std::int32_t handle;
  std::uint32_t parts;
};

}  // namespace

PageFetcher::PageFetcher(RpcSession& session, const PagedTree& paged,
                         std::int64_t budget_bytes)
    : session_(session),
      paged_(paged),
      cache_(paged.tree().context.Attached<PageCache>()),
      procedure_(session.Define([this](int /*caller*/, const Bytes& request) {
        const auto pages = View<PageRequest>(request);
        Bytes reply;
        reply.reserve(pages.size() * paged_.page_bytes());
        for (const auto [handle, parts] : pages) {
          paged_.WritePage(NodeOfHandle(paged_.tree(), handle), false, parts,
                           reply);
        }
        return reply;
      })) {
  cache_.StartPass(
      std::max(budget_bytes, kLeastPagesPerThread * paged.page_bytes() *
                                 paged.tree().context.threads()));
}

std::shared_ptr<const PageCache::Page> PageFetcher::Request(PageId id,
                                                            bool urgent,
                                                            Batch& batch) {
  const PageCache::Claim claim = cache_.ClaimPage(paged_, id, urgent);
  if (claim.parts_to_fetch != 0) {
    Batch::Wanted& wanted = batch.by_owner_[id.owner];
    Append(wanted.request, PageRequest{id.handle, claim.parts_to_fetch});
    wanted.claims.push_back(claim);
  }
  return claim.page;
}

void PageFetcher::Send(Batch& batch) {
  for (auto& [owner, wanted] : std::exchange(batch.by_owner_, {})) {
    session_.Call(
        owner, procedure_, std::move(wanted.request),
        [this, claims = std::move(wanted.claims)](std::optional<Bytes> reply) {
          if (!reply) return;
          bytes_fetched_ += std::ssize(*reply);
          std::size_t at = 0;
          for (const auto& claim : claims) {
            cache_.Fill(paged_, claim, *reply, at);
          }
        });
  }
}

}  // namespace copse::internal
