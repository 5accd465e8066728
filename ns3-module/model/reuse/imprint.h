#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "footprint.h"

namespace ns3::fabric {

/// What a port that is at rest remembers of earlier traffic, and what it has counted.
struct PortImprint {
  std::uint64_t sentBytes = 0;
  std::uint64_t maxQueueBytes = 0;
  Picoseconds pausedTime = 0;
  std::uint32_t trimmedRunBytes = 0;
  std::uint8_t lastClass = 0;
  bool forwardedLast = false;
};

/// The same for all that some traffic uses.
struct Imprint {
  /// In the order of the footprint.
  std::vector<PortImprint> ports;
  /// By lane: the queue pairs that its two nodes have had, or whose turn it is on its connection.
  /// Empty if no lane keeps either.
  std::vector<std::uint32_t> lanes;
};

void TakeImprint(Network& net, const Traffic& traffic, std::span<const PortId> ports,
                 Imprint& imprint);
void RestoreImprint(Network& net, const Traffic& traffic, std::span<const PortId> ports,
                    const Imprint& imprint);
/// Leaves things as traffic would that began at `before`, and in a sandbox went on to `after`.
void ApplyImprint(Network& net, const Traffic& traffic, std::span<const PortId> ports,
                  const Imprint& before, const Imprint& after);
/// Adds to `key` the part of an imprint that bears on what happens next.
void AppendState(std::string& key, const Traffic& traffic, const Imprint& imprint);

/// Whether nothing waits at a port, is on its way there, or is still to be paid for.
bool IsAtRest(const Network& net, const Port& port);
/// From when a port that has no event pending is at rest.
Picoseconds RestsFrom(const Network& net, const Port& port);
/// Whether the connections of the lanes are at rest, and have no congestion state.
bool HasFreshConnections(const Network& net, const Traffic& traffic, std::span<const PortId> ports);

}  // namespace ns3::fabric
