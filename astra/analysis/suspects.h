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
struct Victim {
  /// Nodes, ascending.
  std::span<const std::uint32_t> senders;
  std::span<const std::uint32_t> receivers;
  Picoseconds begin = 0;
  Picoseconds end = 0;
};

/// A link that held a victim up, and how.
struct Suspect {
  CauseKind kind = CauseKind::Collision;
  std::uint32_t link = 0;
  /// Null for a slow link at a GPU, where nothing queues.
  const CongestionSpan* span = nullptr;
  /// Under PFC: the link whose queue began the pauses.
  std::optional<std::uint32_t> root;
  /// Whose flows were in the way.
  std::string rival;
};

/// Matches victims with the congestion that their flows were seen in.
class SuspectFinder {
 public:
  /// Both must outlive this.
  SuspectFinder(const RunReport& report, const FabricFacts& fabric);

  /// The one that explains most: a slow link, or else a lossy one, or else the worst queue.
  std::optional<Suspect> Find(const Victim& victim) const;

 private:
  /// A flow in the sample of a span.
  struct Sighting {
    std::uint32_t link = 0;
    const CongestionSpan* span = nullptr;
    const QueuedFlow* flow = nullptr;
  };

  /// Those of the flows to one node, by their beginning.
  struct Sightings {
    std::vector<Sighting> all;
    Picoseconds longest = 0;
  };

  /// A link where a victim was seen, and the span that weighs most there.
  struct Scene {
    std::uint32_t link = 0;
    const CongestionSpan* span = nullptr;
    double weight = 0;
  };

  void IndexSightings();
  std::vector<Sighting> SightingsOf(const Victim& victim) const;
  std::vector<Scene> ScenesOf(const Victim& victim) const;
  std::optional<std::uint32_t> SlowGpuLinkOf(const Victim& victim) const;
  std::optional<std::uint32_t> RootOfPauses(std::uint32_t link, const Victim& victim) const;
  Suspect JudgeQueue(const Scene& scene, const Victim& victim) const;
  std::string RivalIn(const CongestionSpan& span, const Victim& victim) const;
  bool IsOversubscribed(const FabricFacts::Siblings& siblings, const Victim& victim) const;

  const RunReport& m_report;
  const FabricFacts& m_fabric;
  /// By node.
  std::vector<Sightings> m_sightings;
  std::vector<std::vector<std::uint32_t>> m_slowLinksOfGpu;
  std::vector<std::optional<std::size_t>> m_jobOfNode;
};

}  // namespace railyard
