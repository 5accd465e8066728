#pragma once

#include <cstdint>
#include <vector>

#include "astra/backends/ns3/ordered-log.h"
#include "astra/backends/ns3/reuse/instance-state.h"

namespace railyard::reuse {

/// The claims of the episodes that have no real packets, and what replaying them has added to the
/// fabric's counters. Until an episode is closed, all of that can be taken back.
class ReplayJournal {
 public:
  ReplayJournal(ns3::fabric::Network& live, const Resources& resources);

  /// Claims the routes of an episode, unless another still needs one of its links when its first
  /// chunk could start.
  bool Claim(InstanceState& instance, std::shared_ptr<const ResolvedRoutes> resolved);
  /// Applies an outcome, unless a switch would pass its thresholds with it and the episodes there.
  bool Apply(InstanceState& instance, std::shared_ptr<const Outcome> outcome);
  /// Takes back the claim and any outcome. Episodes applied later on its links must go first.
  void Retract(InstanceState& instance);
  /// Ends the claim of a replayed episode, and logs its flows.
  void Close(InstanceState& instance, OrderedLog<FlowRecord>& log);

  bool IsClaimed(Resource resource) const { return !m_claims.On(resource).empty(); }
  /// Every claim includes the last resource, which is the whole fabric.
  bool HasClaims() const { return IsClaimed(static_cast<Resource>(m_resources.Count() - 1)); }
  void AddClaimants(Resource resource, std::vector<InstanceState*>& claimants) const;
  /// An episode that may have sent by now through one of this one's switches, and has no outcome.
  InstanceState* FindUnknownNeighbour(const InstanceState& instance) const;

  const ns3::FabricCounters& Replayed() const { return m_replayed; }

 private:
  /// What the episodes at a switch may hold in its buffer, together and the largest alone.
  struct Load {
    std::int64_t totalBytes = 0;
    std::int64_t mostBytes = 0;
    /// The episodes that are not in those figures, since they have no outcome yet.
    std::uint32_t unknown = 0;
  };

  void Release(InstanceState& instance);

  ns3::fabric::Network& m_live;
  const Resources& m_resources;
  Claims<InstanceState> m_claims;
  /// By node.
  std::vector<Load> m_loads;
  ns3::FabricCounters m_replayed;
  std::uint64_t m_applied = 0;
};

}  // namespace railyard::reuse
