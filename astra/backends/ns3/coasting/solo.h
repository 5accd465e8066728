#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "astra/backends/ns3/coasting/stage.h"
#include "astra/backends/ns3/reuse/instance-state.h"

namespace railyard::coasting {

/// How an episode goes when it has the fabric to itself.
struct Solo {
  struct Exit {
    /// From the last entry.
    Picoseconds time = 0;
    std::uint32_t place = 0;
  };

  Picoseconds Duration() const { return exits.back().time; }

  ns3::fabric::Effects effects;
  /// From the first entry.
  Picoseconds lastEntry = 0;
  /// In the order of time.
  std::vector<Exit> exits;
  std::uint64_t hopsSimulated = 0;
  /// Only its start was simulated.
  bool isExtended = false;
};

/// The outcome must be reusable.
Solo SoloOf(reuse::Outcome outcome);

/// For an episode that cannot be rehearsed, with all its ranks entering at once. The start of a
/// long one is extended to all of it. Nothing if it does not get through.
std::optional<Solo> SampleSolo(const Stage& stage, const reuse::InstanceState& instance);

/// The same for a short one, from its ranks' own entries to its end.
std::optional<Solo> RunSolo(const Stage& stage, const reuse::InstanceState& instance);

}  // namespace railyard::coasting
