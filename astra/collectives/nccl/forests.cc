#include "astra/collectives/nccl/forests.h"

#include <bit>
#include <map>
#include <numeric>
#include <utility>

#include "astra/collectives/nccl/rail-rings.h"

namespace railyard {
namespace {

constexpr std::uint64_t kKib = 1024;

/// Halves a chunk, down to `leastBytes`, until `bytes` hold `count` of them.
void HalveUntil(std::uint64_t& chunkBytes, std::uint64_t bytes, double count,
                std::uint64_t leastBytes) {
  while (chunkBytes > leastBytes &&
         static_cast<double>(bytes) < count * static_cast<double>(chunkBytes)) {
    chunkBytes /= 2;
  }
}

/// Grows the trees of a forest, one after another.
class Planter {
 public:
  /// The buffer is `shares` times `shareBytes`, and each share has an equal number of the trees.
  Planter(const NcclCommunicator& comm, Protocol protocol, std::uint32_t trees,
          std::uint64_t sliceBytes, std::uint64_t shareBytes, std::uint32_t shares = 1)
      : m_layout(comm.layout), m_pacing(comm, protocol) {
    const std::uint32_t treesOfAShare = trees / shares;
    m_forest.trees = trees;
    m_forest.shares = shares;
    m_forest.slicesOfATree = static_cast<std::uint32_t>(
        DivideUp(std::max<std::uint64_t>(shareBytes, 1), treesOfAShare * sliceBytes));
    m_forest.slices = {shareBytes, treesOfAShare * m_forest.slicesOfATree};
  }

  const Pacing& GetPacing() const { return m_pacing; }
  std::uint64_t SliceBytes() const { return m_forest.slices.Largest(); }
  Forest::Vertex& operator[](std::uint32_t vertex) { return m_forest.vertices[vertex]; }

  std::uint32_t Add(std::uint32_t tree, std::uint32_t place, std::uint32_t parent,
                    ConnectionKind connection) {
    m_forest.vertices.push_back({place, tree, parent, connection});
    if (place >= m_layout.Size()) {
      m_forest.switches = std::max(m_forest.switches, place - m_layout.Size() + 1);
    }
    return static_cast<std::uint32_t>(m_forest.vertices.size() - 1);
  }

  /// Adds the member of local index `head` on every server, with the others below it: in a chain,
  /// or each as its child. Gives the heads' vertices.
  std::vector<std::uint32_t> AddServers(std::uint32_t tree, std::uint32_t head, bool inAChain,
                                        ConnectionKind connection) {
    std::vector<std::uint32_t> heads;
    for (std::uint32_t server = 0; server < m_layout.Servers(); ++server) {
      const std::vector<std::uint32_t>& members = m_layout.MembersOn(server);
      std::uint32_t last = heads.emplace_back(Add(tree, members[head], Forest::kNone, connection));
      for (std::size_t i = 1; i < members.size(); ++i) {
        last = Add(tree, members[(head + i) % members.size()], inAChain ? last : heads.back(),
                   connection);
      }
    }
    return heads;
  }

  void JoinInDoubleTree(const std::vector<std::uint32_t>& heads, std::uint32_t which) {
    for (std::uint32_t server = 0; server < heads.size(); ++server) {
      const std::uint32_t parent = ParentInDoubleTree(server, m_layout.Servers(), which);
      if (parent != Forest::kNone) (*this)[heads[server]].parent = heads[parent];
    }
  }

  /// Hangs each head under its leaf switch. Several leaves form a binary tree of their own, which
  /// stands for the reduction in the switches above them.
  void JoinInLeaves(const std::vector<std::uint32_t>& heads) {
    std::map<std::uint32_t, std::uint32_t> vertexOfLeaf;
    std::vector<std::uint32_t> leaves;
    for (const std::uint32_t head : heads) {
      const auto [entry, isNew] = vertexOfLeaf.try_emplace(m_layout.LeafOf((*this)[head].place));
      if (isNew) {
        const std::uint32_t above =
            leaves.empty() ? Forest::kNone : leaves[(leaves.size() - 1) / 2];
        entry->second = leaves.emplace_back(
            Add((*this)[head].tree, entry->first, above, ConnectionKind::CollNet));
      }
      (*this)[head].parent = entry->second;
    }
  }

  /// Gives each edge the hops of a sender that copies at `gbs` for as long as it has no more than
  /// one child, and more slowly with each further one.
  void Pace(double gbs, double branchCost) {
    std::vector<Fanout> fanouts(m_forest.vertices.size());
    for (const Forest::Vertex& vertex : m_forest.vertices) {
      if (vertex.parent == Forest::kNone) continue;
      ++fanouts[vertex.parent].children;
      fanouts[vertex.parent].hasRemoteChild |= IsRemote(vertex);
    }
    const auto rateOf = [&](const Fanout& fanout) {
      return gbs / (1 + branchCost / 2 * (std::max(fanout.children, 1U) - 1));
    };
    for (std::size_t i = 0; i < fanouts.size(); ++i) {
      Forest::Vertex& vertex = m_forest.vertices[i];
      if (vertex.parent == Forest::kNone) continue;
      const Forest::Vertex& parent = (*this)[vertex.parent];
      const Fanout& above = fanouts[vertex.parent];
      const bool isFedFromBelow = fanouts[i].children == 1 && !fanouts[i].hasRemoteChild;
      const bool isFedFromAbove =
          parent.parent != Forest::kNone && !IsRemote(parent) && above.children == 1;
      vertex.up = HopOf(vertex.place, IsRemote(vertex), isFedFromBelow, rateOf(fanouts[i]));
      vertex.down = HopOf(parent.place, IsRemote(vertex), isFedFromAbove, rateOf(above));
    }
  }

  Forest Finish() { return std::move(m_forest); }

 private:
  struct Fanout {
    std::uint32_t children = 0;
    bool hasRemoteChild = false;
  };

  /// Whether the edge to its parent is on the network.
  bool IsRemote(const Forest::Vertex& vertex) const {
    const std::uint32_t above = m_forest.vertices[vertex.parent].place;
    if (std::max(above, vertex.place) >= m_layout.Size()) {
      return std::max(above, vertex.place) >= m_layout.FirstLeaf();
    }
    return m_layout.ServerOf(above) != m_layout.ServerOf(vertex.place);
  }

  Hop HopOf(std::uint32_t sender, bool isRemote, bool isFedOverNvlink, double gbs) const {
    if (sender >= m_layout.Size()) return {};
    if (isRemote) return m_pacing.OverNetwork(SliceBytes(), gbs);
    if (isFedOverNvlink && m_pacing.Streams()) return m_pacing.Forwarded();
    return m_pacing.OverNvlink(SliceBytes(), gbs);
  }

  const GroupLayout& m_layout;
  Pacing m_pacing;
  Forest m_forest;
};

std::uint64_t NvlsChunkBytes(const NcclCommunicator& comm, std::uint64_t bytes, bool hasTrees) {
  const NcclOptions& options = comm.setup.options;
  const double atOnce = comm.nvlsChannels * comm.heads;
  std::uint64_t chunkBytes = options.nvlsChunkBytes;
  if (hasTrees) {
    const bool isSmall = comm.layout.Servers() >= 4;
    chunkBytes =
        std::min(chunkBytes, options.nvlsTreeChunkBytes.value_or(isSmall ? 64 * kKib : chunkBytes));
    HalveUntil(chunkBytes, bytes, 16 * atOnce, 128 * kKib);
    HalveUntil(chunkBytes, bytes, 4 * atOnce, 64 * kKib);
    HalveUntil(chunkBytes, bytes, atOnce, 32 * kKib);
  } else {
    HalveUntil(chunkBytes, bytes, 64 * atOnce, 64 * kKib);
    HalveUntil(chunkBytes, bytes, 8 * atOnce, 32 * kKib);
    HalveUntil(chunkBytes, bytes, 2 * atOnce, 16 * kKib);
  }
  return chunkBytes;
}

/// Adds a head, its NVSwitch below it, and below that every GPU of the server, itself included.
std::uint32_t AddNvlsServer(Planter& planter, const GroupLayout& layout, std::uint32_t tree,
                            std::uint32_t head) {
  const std::uint32_t server = layout.ServerOf(head);
  const std::uint32_t top = planter.Add(tree, head, Forest::kNone, ConnectionKind::Nvls);
  const std::uint32_t nvSwitch = planter.Add(
      tree, layout.NvSwitchOf(server, tree % layout.NvSwitches()), top, ConnectionKind::Nvls);
  for (const std::uint32_t member : layout.MembersOn(server)) {
    const std::uint32_t gpu = planter.Add(tree, member, nvSwitch, ConnectionKind::NvlsBuffer);
    if (member == head) planter[gpu].actionUp = ChunkAction::Discard;
  }
  return top;
}

/// A channel moves a chunk for each head into the buffers, one after another, and later out again.
void PaceNvls(Forest& forest, const NcclCommunicator& comm) {
  const HardwareProfile& gpu = comm.setup.hardware;
  const auto rateOf = [](double gbs) { return static_cast<std::uint64_t>(8e9 * gbs); };
  const double channelsOfATree = static_cast<double>(comm.nvlsChannels) / forest.trees;
  const Hop throughBuffer{FromMicroseconds(gpu.simpleStepUs + comm.heads * gpu.nvlsChunkUs),
                          rateOf(gpu.nvlsChannelGbs * channelsOfATree), true};
  // About a quarter of a channel's threads reduce for their own head, and as many multicast.
  const Hop inSwitch{FromMicroseconds(gpu.nvlsStepUs),
                     rateOf(gpu.simpleChannelGbs / 4 * channelsOfATree * comm.heads)};
  for (Forest::Vertex& vertex : forest.vertices) {
    if (vertex.connection == ConnectionKind::NvlsBuffer) {
      vertex.up = vertex.down = throughBuffer;
    } else if (vertex.connection == ConnectionKind::Nvls && vertex.place >= comm.layout.Size()) {
      vertex.up = vertex.down = inSwitch;
    }
  }
}

}  // namespace

std::uint32_t ParentInDoubleTree(std::uint32_t server, std::uint32_t servers, std::uint32_t tree) {
  if (tree == 1) {
    // The mirror image of the first tree, or that tree moved on by one.
    const bool mirrors = servers % 2 == 0;
    const std::uint32_t parent = ParentInDoubleTree(
        mirrors ? servers - 1 - server : (server + servers - 1) % servers, servers, 0);
    if (parent == Forest::kNone) return parent;
    return mirrors ? servers - 1 - parent : (parent + 1) % servers;
  }
  if (server == 0) return Forest::kNone;
  // Servers are numbered in order, so a server's height is its count of trailing zeros.
  const std::uint32_t span = 1U << static_cast<std::uint32_t>(std::countr_zero(server));
  const bool isLeftChild = (server & 2 * span) == 0 && server + span < servers;
  return isLeftChild ? server + span : server - span;
}

Forest RingChains(const CollectiveRequest& request, const NcclCommunicator& comm,
                  Protocol protocol) {
  const std::uint32_t ranks = comm.layout.Size();
  const std::uint32_t channels = comm.ChannelsFor(
      request.bytes, LeastChannelBytes(protocol) * (protocol == Protocol::Ll ? ranks : 1));
  Planter planter(comm, protocol, channels, comm.SlotBytes(protocol), request.bytes);
  const RailRings rings(comm);
  for (std::uint32_t channel = 0; channel < channels; ++channel) {
    std::uint32_t member = request.root;
    std::uint32_t last = Forest::kNone;
    for (std::uint32_t i = 0; i < ranks; ++i) {
      last = planter.Add(channel, member, last, ConnectionKind::Ring);
      member = request.kind == CollectiveKind::Broadcast ? rings.Next(member, channel)
                                                         : rings.Previous(member, channel);
    }
  }
  planter.Pace(planter.GetPacing().ChannelGbs(), 0);
  return planter.Finish();
}

Forest DoubleBinaryTrees(const CollectiveRequest& request, const NcclCommunicator& comm,
                         Protocol protocol) {
  const GroupLayout& layout = comm.layout;
  const std::uint32_t channels = comm.ChannelsFor(request.bytes, LeastChannelBytes(protocol));
  std::uint64_t chunkBytes = comm.SlotBytes(protocol);
  if (protocol == Protocol::Ll128) {
    const double gpus = static_cast<double>(layout.Size()) / layout.Servers();
    const double depth = static_cast<double>(std::bit_width(layout.Servers())) + gpus / 10;
    HalveUntil(chunkBytes, request.bytes, channels * depth * 64 / gpus, 128 * kKib);
    HalveUntil(chunkBytes, request.bytes, channels * depth * 16 / gpus, 32 * kKib);
  }
  Planter planter(comm, protocol, channels, chunkBytes, request.bytes);
  for (std::uint32_t channel = 0; channel < channels; ++channel) {
    planter.JoinInDoubleTree(
        planter.AddServers(channel, channel % comm.entrances, true, ConnectionKind::Tree),
        channel / comm.entrances % 2);
  }
  // A channel's threads are split between the way up and the way down.
  planter.Pace(planter.GetPacing().ChannelGbs() / 2, comm.setup.hardware.treeBranchCost);
  return planter.Finish();
}

// Every channel works for every head. The chunks that the channels handle at one time for one head
// and one tree are simulated as one slice, on one connection.
Forest NvlsTrees(const CollectiveRequest& request, const NcclCommunicator& comm,
                 NcclAlgorithm algorithm) {
  const GroupLayout& layout = comm.layout;
  const bool hasTrees = algorithm == NcclAlgorithm::NvlsTree;
  const std::uint32_t trees = std::lcm(comm.heads * (hasTrees ? 2 : 1), layout.NvSwitches());
  const std::uint32_t treesOfAHead = trees / comm.heads;
  const std::uint32_t shares = HasShares(request.kind) ? layout.Size() : 1;
  Planter planter(
      comm, Protocol::Simple, trees,
      DivideUp(NvlsChunkBytes(comm, request.bytes, hasTrees) * comm.nvlsChannels, treesOfAHead),
      request.bytes / shares, shares);
  for (std::uint32_t tree = 0; tree < trees; ++tree) {
    std::vector<std::uint32_t> heads;
    for (std::uint32_t server = 0; server < layout.Servers(); ++server) {
      heads.push_back(
          AddNvlsServer(planter, layout, tree, layout.MembersOn(server)[tree / treesOfAHead]));
    }
    if (hasTrees) {
      planter.JoinInDoubleTree(heads, tree % 2);
    } else if (comm.SpansServers()) {
      planter.JoinInLeaves(heads);
    }
  }
  planter.Pace(planter.GetPacing().ChannelGbs() / 2 * comm.nvlsChannels / treesOfAHead, 0);
  Forest forest = planter.Finish();
  PaceNvls(forest, comm);
  return forest;
}

Forest CollNetTrees(const CollectiveRequest& request, const NcclCommunicator& comm,
                    NcclAlgorithm algorithm) {
  const bool inAChain = algorithm == NcclAlgorithm::CollNetChain;
  const std::uint32_t gpus = comm.layout.Size() / comm.layout.Servers();
  const auto channels = static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>(request.bytes / (256 * kKib), 1, comm.collNetChannels));
  const std::uint32_t heads = inAChain ? comm.entrances : comm.heads;
  // Under Direct every channel works for every head, and a slice is their chunks for one head.
  const std::uint32_t trees = inAChain ? channels : heads;
  const double atOnce = inAChain ? channels * gpus : channels * heads;
  std::uint64_t chunkBytes = std::min(comm.SlotBytes(Protocol::Simple), 256 * kKib);
  HalveUntil(chunkBytes, request.bytes, 64 * atOnce, 128 * kKib);
  HalveUntil(chunkBytes, request.bytes, 8 * atOnce, 64 * kKib);
  HalveUntil(chunkBytes, request.bytes, atOnce, 32 * kKib);
  Planter planter(comm, Protocol::Simple, trees, chunkBytes * (inAChain ? 1 : channels),
                  request.bytes);
  for (std::uint32_t tree = 0; tree < trees; ++tree) {
    planter.JoinInLeaves(planter.AddServers(tree, tree % heads, inAChain, ConnectionKind::CollNet));
  }
  planter.Pace(planter.GetPacing().ChannelGbs() / 2 * channels / trees, 0);
  return planter.Finish();
}

}  // namespace railyard
