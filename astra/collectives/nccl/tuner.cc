// The figures in this file are the defaults of NCCL 2.30.7's tuner.

#include "astra/collectives/nccl/tuner.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

namespace railyard {
namespace {

using ByProtocol = std::array<double, kProtocols>;
/// For one server, two, and more.
using ByServers = std::array<double, 3>;

/// In microseconds.
struct TunerLatencies {
  ByProtocol base;
  ByProtocol nvlinkHop;
  ByProtocol networkHop;
};

/// In the order of NcclAlgorithm.
constexpr std::array<TunerLatencies, kNcclAlgorithms> kTunerLatencies = {{
    {{6.8, 14, 8.4}, {0.6, 1.25, 4}, {5, 8.5, 14}},
    {{6.6, 14, 8.4}, {0.6, 1.9, 3.4}, {2.7, 4, 14}},
    {{}, {0, 0, 3.7}, {0, 0, 31}},
    {{}, {0, 0, 2.8}, {0, 0, 30}},
    {{}, {0, 0, 25}, {0, 0, 18}},
    {{}, {0, 0, 25}, {0, 0, 20.9}},
    {{0, 0, 8}, {0, 0, 4}, {0, 0, 14}},
}};

/// Rates are in GB/s, and for one path except under LL. Servers of A100s are taken to have AMD
/// processors, and later ones Intel's.
struct TunerLimits {
  ByServers ll;
  double ringLl128;
  ByServers tree;
  ByServers treeLl128;
  ByServers nvlsTree;
  double nvlsEfficiency;
  double fastestNvlsPath;
  double leastHopUs;
};

/// In the order of GpuGeneration.
constexpr std::array<TunerLimits, 3> kTunerLimits = {{
    {{87.7, 22.5, 19}, 20, {24, 23.6, 17.8}, {20, 20, 20}, {}, 0, 0, 2},
    {{141, 39, 20.4}, 36.7, {38.7, 41.4, 36}, {36.7, 36.7, 29}, {0, 57.7, 45.5}, 0.85, 60, 1},
    {{282, 39, 20.4}, 40, {70, 42.8, 24}, {55.6, 31.67, 20}, {0, 96, 80}, 0.74, 90, 1},
}};

/// The tenths of its rate that the tuner credits a tree with, by protocol and for each power of two
/// from 64 bytes. An X is all ten.
constexpr std::array<std::string_view, kProtocols> kTreeTenths = {
    "XXXX987777654456789", "XXXXX9888766666689999", "999999987665555678778999"};

/// It has that many `powers` for an algorithm.
double TreeDerating(std::uint64_t bytes, Protocol protocol, std::size_t powers) {
  const std::string_view tenths =
      kTreeTenths.at(static_cast<std::size_t>(protocol)).substr(0, powers);
  const auto power = static_cast<std::size_t>(std::bit_width(bytes / 128));
  return power >= tenths.size() || tenths[power] == 'X' ? 1 : (tenths[power] - '0') / 10.0;
}

class Estimate {
 public:
  Estimate(const NcclCommunicator& comm, CollectiveKind kind, NcclChoice choice)
      : m_comm(comm),
        m_kind(kind),
        m_algorithm(choice.algorithm),
        m_protocol(choice.protocol),
        m_limits(kTunerLimits.at(static_cast<std::size_t>(comm.setup.hardware.generation))),
        m_column(std::min(comm.layout.Servers(), 3U) - 1),
        m_ranks(comm.layout.Size()),
        m_servers(comm.layout.Servers()),
        m_steps(kind == CollectiveKind::AllReduce ? 2 * (m_ranks - 1)
                                                  : m_ranks - (HasShares(kind) ? 1 : 0)) {}

  double TimeUs(std::uint64_t bytes) const {
    double latencyUs = LatencyUs();
    double gbs = AlgorithmGbs();
    if (m_algorithm == NcclAlgorithm::Tree) gbs *= TreeDerating(bytes, m_protocol, 23);
    if (m_algorithm == NcclAlgorithm::NvlsTree && m_comm.Is(GpuGeneration::Blackwell) &&
        !m_comm.IsGraceBlackwell()) {
      gbs *= TreeDerating(bytes, m_protocol, 24);
    }
    if (m_algorithm == NcclAlgorithm::Ring && m_protocol == Protocol::Simple && m_servers > 1 &&
        m_kind == CollectiveKind::AllReduce &&
        static_cast<double>(bytes) >= 64 * m_ranks * m_comm.channels) {
      latencyUs *= 1.4;
    }
    return latencyUs + static_cast<double>(bytes) / (1000 * gbs);
  }

 private:
  double AlgorithmGbs() const {
    const double busGbs = m_comm.paths * m_comm.pathGbs;
    switch (m_algorithm) {
      case NcclAlgorithm::Ring:
        return RingBusGbs(busGbs) * m_ranks / m_steps;
      case NcclAlgorithm::Tree:
        return TreeBusGbs() / 2 * (m_comm.SpansServers() && !m_comm.HasBalancedTrees() ? 0.85 : 1);
      case NcclAlgorithm::CollNetDirect: {
        if (HasShares(m_kind)) return m_ranks / m_servers * 0.9 * m_comm.nicGbs;
        const double gpusOnANic = m_ranks / m_servers / m_comm.heads;
        return OneWayGbs() / (gpusOnANic + 1) * (m_comm.Is(GpuGeneration::Ampere) ? 1 : 0.85);
      }
      case NcclAlgorithm::CollNetChain:
        return OneWayGbs() / 2;
      case NcclAlgorithm::Nvls:
      case NcclAlgorithm::NvlsTree:
        return NvlsBusGbs() * (m_kind == CollectiveKind::AllReduce ? m_ranks / m_steps : 1);
      case NcclAlgorithm::Pat:
        break;
    }
    return 0.75 * TreePathsGbs();
  }

  double RingBusGbs(double busGbs) const {
    if (m_protocol == Protocol::Simple) return busGbs;
    if (m_protocol == Protocol::Ll) return std::min(busGbs / 2, m_limits.ll.at(m_column));
    return std::min(0.92 * busGbs, m_comm.paths * m_limits.ringLl128);
  }

  /// Where a server sends the buffer only once, NVLink may carry up to twice the NICs' rate.
  double OneWayGbs() const {
    const double busGbs = m_comm.paths * m_comm.pathGbs;
    return std::clamp(m_comm.nvlinkGbs, busGbs, 2 * busGbs);
  }

  double TreePathsGbs() const {
    return m_servers <= 2 ? OneWayGbs() : m_comm.paths * m_comm.pathGbs;
  }

  double TreeBusGbs() const {
    const double busGbs =
        std::min(0.92 * TreePathsGbs(), m_comm.paths * m_limits.tree.at(m_column));
    if (m_protocol == Protocol::Simple) return busGbs;
    if (m_protocol == Protocol::Ll) return std::min(busGbs / 3.8, m_limits.ll.at(m_column));
    return std::min(busGbs * (m_servers > 1 ? 120.0 / 128 : 7.0 / 9),
                    m_comm.paths * m_limits.treeLl128.at(m_column));
  }

  double NvlsBusGbs() const {
    const double heads = m_comm.heads;
    const double gpus = m_ranks / m_servers;
    // Between servers, the search settles on a path that is no faster inside than its NIC.
    const double fastestGbs = m_servers > 1 ? m_comm.nicGbs : m_limits.fastestNvlsPath;
    double pathGbs = std::min(m_comm.nvlinkGbs / (heads + 1), fastestGbs) *
                     m_limits.nvlsEfficiency * (heads - 1) / heads *
                     (m_kind == CollectiveKind::AllReduce ? 2 : (gpus - 1) / gpus);
    if (m_algorithm == NcclAlgorithm::NvlsTree) {
      pathGbs = std::min(
          {pathGbs, m_comm.nicGbs * (m_servers > 2 ? 1 : 2), m_limits.nvlsTree.at(m_column)});
    } else if (m_servers > 1) {
      pathGbs = std::min(pathGbs, m_comm.nicGbs);
    }
    return heads * pathGbs;
  }

  double Figure(NcclAlgorithm algorithm, ByProtocol TunerLatencies::*figure) const {
    return (kTunerLatencies.at(static_cast<std::size_t>(algorithm)).*figure)
        .at(static_cast<std::size_t>(m_protocol));
  }

  double LatencyUs() const {
    const double base = Figure(m_algorithm, &TunerLatencies::base);
    const double near = Figure(m_algorithm, &TunerLatencies::nvlinkHop);
    const double far = Figure(m_ranks > m_servers ? m_algorithm : NcclAlgorithm::Tree,
                              &TunerLatencies::networkHop);
    const std::uint32_t neighbours = m_comm.layout.Size() / m_comm.layout.Servers() - 1;
    const auto depth = static_cast<double>(std::bit_width(m_comm.layout.Servers()) - 1);
    switch (m_algorithm) {
      case NcclAlgorithm::Ring:
        return base + RingHopsUs(near, far);
      case NcclAlgorithm::Tree:
        return base + 2 * (neighbours * near + depth * far);
      case NcclAlgorithm::CollNetDirect:
        return 2 * (std::min(neighbours, 1U) * near + neighbours * 0.4) + far;
      case NcclAlgorithm::CollNetChain:
        return 2 * neighbours * near + far;
      case NcclAlgorithm::Nvls:
        return near + (m_servers > 1 ? far : 0);
      case NcclAlgorithm::NvlsTree:
        return near + 2 * depth * far;
      case NcclAlgorithm::Pat:
        break;
    }
    return base + depth * far / 3.5 + 2.8 * m_ranks;
  }

  double RingHopsUs(double near, double far) const {
    if (m_kind == CollectiveKind::Broadcast || m_kind == CollectiveKind::Reduce) {
      if (m_servers <= 1) return near;
      // It counts one hop where all channels take the same way.
      return (m_ranks > m_servers ? m_steps : 1) *
             Figure(NcclAlgorithm::Ring, &TunerLatencies::networkHop);
    }
    if (m_servers > 1) {
      near = std::max(near, m_limits.leastHopUs * (m_protocol == Protocol::Simple ? 3 : 1));
    }
    const double farSteps = (m_servers - 1) * (m_kind == CollectiveKind::AllReduce ? 2 : 1);
    return (m_steps - farSteps) * near + farSteps * far;
  }

  const NcclCommunicator& m_comm;
  CollectiveKind m_kind;
  NcclAlgorithm m_algorithm;
  Protocol m_protocol;
  const TunerLimits& m_limits;
  std::size_t m_column;
  double m_ranks;
  double m_servers;
  double m_steps;
};

bool CanRunOnCollNet(const NcclCommunicator& comm, CollectiveKind kind, NcclAlgorithm algorithm) {
  constexpr std::size_t kMostGpusWithoutNvls = 8;
  const GroupLayout& layout = comm.layout;
  std::size_t mostGpus = 0;
  for (std::uint32_t server = 0; server < layout.Servers(); ++server) {
    mostGpus = std::max(mostGpus, layout.MembersOn(server).size());
  }
  // All-gather and reduce-scatter need every GPU to be a head.
  const bool takesShares = algorithm != NcclAlgorithm::CollNetChain && mostGpus == comm.heads;
  if (kind != CollectiveKind::AllReduce && !(HasShares(kind) && takesShares)) return false;
  if (algorithm == NcclAlgorithm::Nvls) return comm.nvlsChannels > 0;
  return mostGpus <= kMostGpusWithoutNvls &&
         (algorithm == NcclAlgorithm::CollNetChain || layout.NvSwitches() > 0);
}

/// Whether the hardware and the NCCL_*_ENABLE keys let `choice` run one of kTunedCollectives.
bool CanRun(const NcclCommunicator& comm, CollectiveKind kind, NcclChoice choice) {
  using enum NcclAlgorithm;
  const GroupLayout& layout = comm.layout;
  const bool isAllReduce = kind == CollectiveKind::AllReduce;
  if (choice.algorithm == Ring) return true;
  if (choice.algorithm == Tree) return isAllReduce;
  if (choice.protocol != Protocol::Simple) return false;
  if (choice.algorithm == Pat) {
    return HasShares(kind) && comm.setup.options.pat && layout.Size() == layout.Servers();
  }
  const bool hasNvls = comm.nvlsChannels > 0;
  if (choice.algorithm == Nvls && !comm.SpansServers()) {
    return hasNvls && (isAllReduce || (HasShares(kind) && comm.heads == layout.Size()));
  }
  if (choice.algorithm == NvlsTree) return isAllReduce && hasNvls && comm.SpansServers();
  return comm.collNetChannels > 0 && CanRunOnCollNet(comm, kind, choice.algorithm);
}

}  // namespace

std::optional<NcclChoice> Tune(const NcclCommunicator& comm, CollectiveKind kind,
                               std::uint64_t bytes, const Permissions& algorithms,
                               const Permissions& protocols) {
  if (comm.layout.Size() == 1) return NcclChoice();
  std::optional<NcclChoice> best;
  double bestUs = 0;
  for (std::size_t i = 0; i < kNcclAlgorithms * kProtocols; ++i) {
    const NcclChoice choice{static_cast<NcclAlgorithm>(i / kProtocols),
                            static_cast<Protocol>(i % kProtocols)};
    if (!algorithms.Allows(kind, choice.algorithm) || !protocols.Allows(kind, choice.protocol) ||
        !CanRun(comm, kind, choice)) {
      continue;
    }
    const double timeUs = Estimate(comm, kind, choice).TimeUs(bytes);
    if (best && timeUs >= bestUs) continue;
    best = choice;
    bestUs = timeUs;
  }
  return best;
}

}  // namespace railyard
