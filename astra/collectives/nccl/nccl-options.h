#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <optional>

#include "common/collective-kind.h"

namespace railyard {

enum class NcclAlgorithm : std::uint8_t {
  Tree,
  Ring,
  CollNetDirect,
  CollNetChain,
  Nvls,
  NvlsTree,
  Pat
};
inline constexpr std::size_t kNcclAlgorithms = 7;

enum class Protocol : std::uint8_t { Ll, Ll128, Simple };
inline constexpr std::size_t kProtocols = 3;

/// The collectives for which the tuner chooses. The rest are groups of sends and receives.
inline constexpr std::array kTunedCollectives = {
    CollectiveKind::Broadcast, CollectiveKind::Reduce, CollectiveKind::AllGather,
    CollectiveKind::ReduceScatter, CollectiveKind::AllReduce};

inline constexpr std::uint32_t kMostChannels = 64;

/// The algorithms or the protocols that NCCL_ALGO or NCCL_PROTO allows, by collective.
class Permissions {
 public:
  Permissions() { m_allowed.fill(~std::bitset<kNcclAlgorithms>()); }

  template <typename Choice>
  bool Allows(CollectiveKind kind, Choice choice) const {
    return m_allowed[IndexOf(kind)][static_cast<std::size_t>(choice)];
  }
  void Set(CollectiveKind kind, std::bitset<kNcclAlgorithms> allowed) {
    m_allowed[IndexOf(kind)] = allowed;
  }

 private:
  static std::size_t IndexOf(CollectiveKind kind) {
    return static_cast<std::size_t>(std::ranges::find(kTunedCollectives, kind) -
                                    kTunedCollectives.begin());
  }

  std::array<std::bitset<kNcclAlgorithms>, kTunedCollectives.size()> m_allowed;
};

/// NCCL's environment variables, with its defaults. An empty value is left to NCCL.
struct NcclOptions {
  Permissions algorithms;
  Permissions protocols;
  bool nvls = true;
  bool collNet = false;
  bool pat = true;
  bool pxn = true;
  bool pxnForSends = true;
  /// A ring may leave a server by another NIC than it entered by.
  bool crossNic = true;
  /// By protocol: a connection's buffer, flags included.
  std::array<std::uint64_t, kProtocols> bufferBytes = {512 << 10, 4800 << 10, 4 << 20};
  std::uint32_t leastChannels = 1;
  std::uint32_t mostChannels = kMostChannels;
  /// These bound NVLS's channels too.
  std::uint32_t leastCtas = 1;
  std::uint32_t mostCtas = kMostChannels;
  std::uint32_t leastSendChannels = 1;
  std::uint32_t mostSendChannels = kMostChannels;
  std::optional<std::uint32_t> nvlsChannels;
  std::optional<std::uint32_t> channelsPerNetworkPeer;
  std::optional<std::uint64_t> nvlsChunkBytes;
  std::optional<std::uint64_t> nvlsTreeChunkBytes;
  std::uint64_t networkSendChunkBytes = 128 << 10;
  std::uint64_t nvlinkSendChunkBytes = 512 << 10;
  /// The most that a send gives each channel under LL.
  std::uint64_t sendLlBytes = 16 << 10;
};

}  // namespace railyard
