#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "astra/backends/ns3/fast-forward/pace.h"
#include "ns3-module/api/fast-forward.h"

namespace railyard::fast_forward {

/// A flow that is to be skipped by the byte.
struct FlowReading {
  ns3::fabric::QueuePair* flow = nullptr;
  Mark sent;
  std::uint64_t bytesInFlight = 0;
};

using FlowReadings = std::vector<FlowReading>;

/// The flows under way, or only those with `tag`. Nothing if one of them cannot be shortened.
std::optional<FlowReadings> ReadFlows(ns3::fabric::Network& net, std::optional<std::uint64_t> tag);

/// Adds a pace for each flow. No flow may have come or gone between the readings. Gives false if
/// one has sent too little to tell.
bool AddPaces(const FlowReadings& first, const FlowReadings& second, const FlowReadings& third,
              std::vector<Pace>& paces);

/// The most by which a flow can be shortened.
double BytesToSkip(const ns3::fabric::SenderState& sender);

/// Shortens each flow by what it sends in `time`, and by all that it can if that would take no more
/// than `lead` longer.
void SkipFlows(ns3::fabric::Network& net, const FlowReadings& flows, std::span<const Pace> paces,
               Picoseconds time, Picoseconds lead);

}  // namespace railyard::fast_forward
