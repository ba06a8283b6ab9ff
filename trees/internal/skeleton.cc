#include "copse/trees/internal/skeleton.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "copse/comm/internal/byte_collectives.h"
#include "copse/comm/internal/mailbox.h"

namespace copse::internal {
namespace {

// Ranks number their skeletons differently, so a stub from one names the depth
// on the owner's path. Stubs made by the owner hold plain indices.
int HandleOfDepth(int depth) { return -1 - depth; }

Bytes PackValues(const TreeData& tree, const NodeValues& values,
                 RankRange within, int depth) {
  Bytes bytes;
  for (int node = 0; node < std::ssize(tree.skeleton); ++node) {
    const SkeletonNode& known = tree.skeleton[node];
    if (known.depth <= std::max(depth, tree.layout.skeleton_levels) &&
        known.ranks.begin >= within.begin && known.ranks.end <= within.end) {
      Append(bytes, known.ranks);
      AppendArray(bytes, values.at(node), values.bytes);
    }
  }
  return bytes;
}

void UnpackValues(const TreeData& tree, const NodeValues& values,
                  const Bytes& bytes) {
  for (Reader reader(bytes); !reader.empty();) {
    const auto ranks = reader.Read<RankRange>();
    int node = 0;
    while (tree.skeleton[node].ranks != ranks) {
      const bool upper = ranks.begin >= tree.skeleton[node].ranks.middle();
      node = tree.node(node).child + (upper ? 1 : 0);
    }
    std::memcpy(values.at(node), reader.Take(values.bytes).data(),
                values.bytes);
  }
}

}  // namespace

void LayOutSkeleton(TreeData& tree) {
  const int rank = tree.context.rank();
  tree.skeleton = {{{0, tree.context.size()}, 0}};
  for (int index = 0; index < std::ssize(tree.skeleton); ++index) {
    const auto [ranks, depth] = tree.skeleton[index];
    Extend(tree.nodes, NodeBytes(tree.dimensions()));
    Node& node = tree.node(index);
    node = {
        .first = tree.owned_offsets[ranks.begin],
        .size = tree.owned_offsets[ranks.end] - tree.owned_offsets[ranks.begin],
        .lowest_id = std::numeric_limits<std::int64_t>::max()};
    for (int end = 0; end < 2 * tree.dimensions(); ++end) {
      node.box()[end] =
          std::numeric_limits<double>::infinity() * (end % 2 == 0 ? 1 : -1);
    }
    if (ranks.Contains(rank)) tree.path.push_back(index);
    if (ranks.size() > 1 &&
        (depth < tree.layout.skeleton_levels || ranks.Contains(rank))) {
      node.child = static_cast<int>(tree.skeleton.size());
      tree.skeleton.push_back({ranks.lower(), depth + 1});
      tree.skeleton.push_back({ranks.upper(), depth + 1});
    } else if (!ranks.Contains(rank)) {
      node.owner = ranks.begin;
      node.child = HandleOfDepth(depth);
    }
  }
}

void SpreadOverSkeleton(const TreeData& tree, const NodeValues& values) {
  constexpr std::string_view kOperation = "the sharing of the skeleton";
  Mailbox& mailbox = tree.context.mailbox();
  const Mailbox::Step up = mailbox.NextStep(kOperation);
  const Mailbox::Step down = mailbox.NextStep(kOperation);
  const auto ranks_at = [&](int depth) {
    return tree.skeleton[tree.path[depth]].ranks;
  };

  // Upwards through the nodes that this rank speaks for, and then down again.
  int depth = static_cast<int>(tree.path.size()) - 1;
  while (depth > 0 && ranks_at(depth - 1).begin == tree.context.rank()) {
    --depth;
    UnpackValues(tree, values,
                 mailbox.Receive(ranks_at(depth).middle(), up, kOperation));
    values.merge_children(tree.path[depth]);
  }
  if (depth > 0) {
    const int parent = ranks_at(depth - 1).begin;
    mailbox.Send(parent, up, PackValues(tree, values, ranks_at(depth), depth));
    UnpackValues(tree, values, mailbox.Receive(parent, down, kOperation));
  }
  for (; ranks_at(depth).size() > 1; ++depth) {
    mailbox.Send(ranks_at(depth).middle(), down,
                 PackValues(tree, values, ranks_at(0), depth + 1));
  }
}

void CompleteSkeleton(TreeData& tree) {
  // Whole records travel, but their stubs hold only where they were made.
  const std::size_t bytes = NodeBytes(tree.dimensions());
  Bytes records;
  AppendArray(records, tree.nodes.data(), tree.skeleton.size() * bytes);
  const auto record = [&](int node) -> Node& {
    return *reinterpret_cast<Node*>(&records[node * bytes]);
  };
  SpreadOverSkeleton(tree,
                     {bytes, [&](int node) { return &records[node * bytes]; },
                      [&](int node) {
                        const int child = tree.node(node).child;
                        EncloseChildren(record(node), record(child),
                                        record(child + 1), tree.dimensions());
                      }});
  for (int node = 0; node < std::ssize(tree.skeleton); ++node) {
    record(node).child = tree.node(node).child;
    record(node).owner = tree.node(node).owner;
  }
  std::ranges::copy(records, tree.nodes.begin());
}

void DescribeSkeleton(const TreeData& tree, Bytes& out) {
  Append(out, tree.dimensions());
  Append(out, tree.geometry.on_sphere);
  AppendSized(out, tree.geometry.periods);
  Concatenate(out, Pack(tree.leaf_size, tree.layout, tree.shares, tree.epoch));
  AppendSized(out, tree.skeleton);

  const std::size_t node_bytes = NodeBytes(tree.dimensions());
  Bytes nodes =
      PackArray(std::span(tree.nodes).first(tree.skeleton.size() * node_bytes));
  Node& own = *reinterpret_cast<Node*>(&nodes[tree.own_root() * node_bytes]);
  own.owner = tree.context.rank();
  own.child = tree.own_root();
  AppendSized(out, nodes);
}

std::shared_ptr<TreeData> HelperTree(const Context& helper,
                                     Reader& description) {
  auto made = std::make_shared<TreeData>(TreeData{helper});
  TreeData& tree = *made;
  tree.geometry.dimensions = description.Read<int>();
  tree.geometry.on_sphere = description.Read<bool>();
  tree.geometry.periods = description.ReadSized<std::vector<double>>();
  tree.leaf_size = description.Read<int>();
  tree.layout = description.Read<TreeLayout>();
  tree.shares = description.Read<EvenShares>();
  tree.epoch = description.Read<std::uint64_t>();
  tree.skeleton = description.ReadSized<std::vector<SkeletonNode>>();
  tree.nodes = description.ReadSized<Bytes>();
  tree.given_offsets = tree.owned_offsets = {tree.shares.total};

  // Its own subtree is an empty leaf that no node leads to.
  tree.path = {static_cast<int>(tree.skeleton.size())};
  const std::size_t node_bytes = NodeBytes(tree.dimensions());
  std::fill_n(Extend(tree.nodes, node_bytes), node_bytes, std::byte{0});
  tree.node(tree.own_root()) = {.first = tree.shares.total};
  return made;
}

int NodeOfHandle(const TreeData& tree, int handle) {
  return handle >= 0 ? handle : tree.path.at(-1 - handle);
}

}  // namespace copse::internal
