#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "astra/analysis/fabric-facts.h"
#include "astra/records/run-report.h"

namespace railyard {

/// Something that may have been held up: a collective on the critical path, or a flow.
struct DelayedTraffic {
  /// Nodes, ascending.
  std::span<const std::uint32_t> senders;
  std::span<const std::uint32_t> receivers;
  Picoseconds begin = 0;
  Picoseconds end = 0;
};

/// A link that held traffic up, and how.
struct Bottleneck {
  CauseKind kind = CauseKind::Collision;
  std::uint32_t link = 0;
  /// Null for a slow link at a GPU, where nothing queues.
  const CongestionSpan* span = nullptr;
  /// Under PFC: the link whose queue began the pauses.
  std::optional<std::uint32_t> root;
  /// Whose flows were in the way.
  std::string otherTraffic;
};

/// Matches delayed traffic with the congestion that its flows were seen in.
class BottleneckFinder {
 public:
  /// Both must outlive this.
  BottleneckFinder(const RunReport& report, const FabricFacts& fabric);

  /// The one that explains most: a slow link, or else a lossy one, or else the worst queue.
  std::optional<Bottleneck> Find(const DelayedTraffic& traffic) const;

 private:
  /// A flow in the sample of a span.
  struct SampledFlow {
    std::uint32_t link = 0;
    const CongestionSpan* span = nullptr;
    const QueuedFlow* flow = nullptr;
  };

  /// Those of the flows to one node, by their beginning.
  struct FlowsToNode {
    std::vector<SampledFlow> all;
    Picoseconds longest = 0;
  };

  /// A link where the traffic was seen, and the span that weighs most there.
  struct CongestedLink {
    std::uint32_t link = 0;
    const CongestionSpan* span = nullptr;
    double weight = 0;
  };

  void IndexSampledFlows();
  std::vector<SampledFlow> SampledFlowsOf(const DelayedTraffic& traffic) const;
  std::vector<CongestedLink> CongestedLinksOf(const DelayedTraffic& traffic) const;
  std::optional<std::uint32_t> SlowGpuLinkOf(const DelayedTraffic& traffic) const;
  std::optional<std::uint32_t> RootOfPauses(std::uint32_t link,
                                            const DelayedTraffic& traffic) const;
  Bottleneck ClassifyQueue(const CongestedLink& congested, const DelayedTraffic& traffic) const;
  std::string OtherTrafficIn(const CongestionSpan& span, const DelayedTraffic& traffic) const;
  bool IsOversubscribed(const FabricFacts::Siblings& siblings, const DelayedTraffic& traffic) const;

  const RunReport& m_report;
  const FabricFacts& m_fabric;
  /// By node.
  std::vector<FlowsToNode> m_flowsToNode;
  std::vector<std::vector<std::uint32_t>> m_slowLinksOfGpu;
  std::vector<std::optional<std::size_t>> m_jobOfNode;
};

}  // namespace railyard
