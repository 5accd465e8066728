#include "ns3/fabric-topology-generator.h"

#include <vector>

#include <fmt/core.h>

#include "ns3/fabric-topology-file.h"

#include "common/error.h"

namespace ns3 {
namespace {

std::uint64_t RailsOf(const FabricClusterSpec& spec) {
  return spec.railOptimised ? spec.gpusPerServer : 1;
}

std::uint64_t TorsOfOneGpu(const FabricClusterSpec& spec) {
  return spec.dualTor ? 2 : 1;
}

std::uint64_t NvSwitchesOf(const FabricClusterSpec& spec) {
  return std::uint64_t{spec.gpus} / spec.gpusPerServer * spec.nvSwitchesPerServer;
}

void CheckClusterShape(const FabricClusterSpec& spec) {
  if (spec.gpus == 0 || spec.gpusPerServer == 0 || spec.nicsPerTor == 0) {
    throw railyard::InputError(
        "the numbers of GPUs, GPUs in a server and NICs on a ToR must be "
        "at least 1");
  }
  if (spec.gpus % spec.gpusPerServer != 0) {
    throw railyard::InputError(fmt::format(
        "{} GPUs do not fill servers of {}, expected a multiple of the GPUs in a server", spec.gpus,
        spec.gpusPerServer));
  }
  if (spec.dualPlane && !(spec.railOptimised && spec.dualTor)) {
    throw railyard::InputError("a dual plane needs a rail-optimised cluster with dual ToRs");
  }
}

void CheckClusterSize(const FabricClusterSpec& spec) {
  // As in SimAI, the two ToRs of a rail count as one.
  const std::uint64_t spinePorts =
      spec.railOptimised ? spec.Tors() / TorsOfOneGpu(spec) : spec.Tors();
  if (spinePorts > spec.torsPerSpine) {
    throw railyard::InputError(
        fmt::format("{} GPUs need {} ToRs on each spine (asw_per_psw), but the limit is {}",
                    spec.gpus, spinePorts, spec.torsPerSpine));
  }
  const std::uint64_t nodes = spec.gpus + NvSwitchesOf(spec) + spec.Tors() + spec.spines;
  if (nodes > kMostFabricNodes) {
    throw railyard::InputError(
        fmt::format("the cluster has {} nodes, expected at most {}", nodes, kMostFabricNodes));
  }
  const std::uint64_t links = spec.gpus * (spec.nvSwitchesPerServer + TorsOfOneGpu(spec)) +
                              spec.Tors() * spec.spines / (spec.dualPlane ? 2 : 1);
  if (links > kMostFabricLinks) {
    throw railyard::InputError(
        fmt::format("the cluster has {} links, expected at most {}", links, kMostFabricLinks));
  }
}

class ClusterBuilder {
 public:
  explicit ClusterBuilder(const FabricClusterSpec& spec)
      : m_spec(spec),
        m_topology{.gpusPerServer = spec.gpusPerServer, .gpuType = spec.gpuType},
        m_gpus(AddNodes(spec.gpus, FabricNodeKind::Host)),
        m_nvSwitches(AddNodes(NvSwitchesOf(spec), FabricNodeKind::NvSwitch)),
        m_tors(AddNodes(spec.Tors(), FabricNodeKind::Switch)),
        m_spines(AddNodes(spec.spines, FabricNodeKind::Switch)) {}

  FabricTopology Build() && {
    for (const std::uint32_t gpu : m_gpus) {
      LinkToNvSwitches(gpu);
      LinkToTors(gpu);
    }
    for (std::size_t tor = 0; tor < m_tors.size(); ++tor) LinkToSpines(tor);
    return std::move(m_topology);
  }

 private:
  std::vector<std::uint32_t> AddNodes(std::uint64_t count, FabricNodeKind kind) {
    std::vector<std::uint32_t> ids(count);
    for (std::uint32_t& id : ids) id = m_topology.AddNode(kind);
    return ids;
  }

  void Link(std::uint32_t a, std::uint32_t b, std::uint64_t rateBps, std::int64_t delayPs) {
    m_topology.links.push_back({a, b, rateBps, delayPs, m_spec.lossProbability});
  }

  void LinkToNvSwitches(std::uint32_t gpu) {
    const std::size_t first = std::size_t{gpu} / m_spec.gpusPerServer * m_spec.nvSwitchesPerServer;
    for (std::size_t i = 0; i < m_spec.nvSwitchesPerServer; ++i) {
      Link(gpu, m_nvSwitches[first + i], m_spec.nvlinkRateBps, m_spec.nvlinkDelayPs);
      m_topology.links.back().lossProbability = 0;  // NVLink replays a damaged packet itself
    }
  }

  /// The second ToRs of all GPUs follow the first ones, in the same order.
  void LinkToTors(std::uint32_t gpu) {
    const std::uint64_t rails = RailsOf(m_spec);
    const std::uint64_t segment = gpu / (m_spec.nicsPerTor * rails);
    const std::size_t torsInSet = m_tors.size() / TorsOfOneGpu(m_spec);
    for (std::size_t tor = segment * rails + gpu % rails; tor < m_tors.size(); tor += torsInSet) {
      Link(gpu, m_tors[tor], m_spec.nicRateBps, m_spec.ethernetDelayPs);
    }
  }

  void LinkToSpines(std::size_t tor) {
    const bool torInFirstPlane = 2 * tor < m_tors.size();
    for (std::size_t spine = 0; spine < m_spines.size(); ++spine) {
      const bool spineInFirstPlane = 2 * spine < m_spines.size();
      if (m_spec.dualPlane && torInFirstPlane != spineInFirstPlane) continue;
      Link(m_tors[tor], m_spines[spine], m_spec.uplinkRateBps, m_spec.ethernetDelayPs);
    }
  }

  const FabricClusterSpec& m_spec;
  FabricTopology m_topology;
  std::vector<std::uint32_t> m_gpus;
  std::vector<std::uint32_t> m_nvSwitches;
  std::vector<std::uint32_t> m_tors;
  std::vector<std::uint32_t> m_spines;
};

constexpr std::uint64_t kHalfNicRateBps = 200'000'000'000;  // a 400G NIC split over two ToRs

}  // namespace

FabricClusterSpec FabricClusterSpec::SpectrumX() {
  return {.gpus = 4096, .railOptimised = true};
}

FabricClusterSpec FabricClusterSpec::AlibabaHpn(bool withDualPlane) {
  return {.gpus = 15360,
          .railOptimised = true,
          .dualTor = true,
          .dualPlane = withDualPlane,
          .nicsPerTor = 128,
          .spines = 120,
          .torsPerSpine = withDualPlane ? 120U : 240U,
          .nicRateBps = kHalfNicRateBps};
}

FabricClusterSpec FabricClusterSpec::DcnPlus(bool withDualTor) {
  FabricClusterSpec spec{.gpus = 512, .dualTor = withDualTor, .spines = 8, .torsPerSpine = 8};
  if (withDualTor) {
    spec.nicsPerTor = 128;
    spec.nicRateBps = kHalfNicRateBps;
  }
  return spec;
}

std::uint64_t FabricClusterSpec::Segments() const {
  const std::uint64_t gpusInSegment = nicsPerTor * RailsOf(*this);
  return (gpus + gpusInSegment - 1) / gpusInSegment;
}

std::uint64_t FabricClusterSpec::Tors() const {
  return Segments() * RailsOf(*this) * TorsOfOneGpu(*this);
}

FabricTopology GenerateFabricTopology(const FabricClusterSpec& spec) {
  CheckClusterShape(spec);
  CheckClusterSize(spec);
  return ClusterBuilder(spec).Build();
}

}  // namespace ns3
