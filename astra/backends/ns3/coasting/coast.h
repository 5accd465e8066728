#pragma once

#include <cstdint>

#include "astra/backends/ns3/coasting/repertoires.h"

namespace railyard::coasting {

/// An episode, from its first entry to its last exit. From its last entry on it runs through its
/// solo, as fast as its links let it.
struct Coast : Sharer {
  /// How far it is into its solo, as of the time that it was last metered.
  double Work() const { return static_cast<double>(meteredUntil - start) - lostTime; }
  double WorkUntilExit() const { return static_cast<double>(solo->exits[exits].time) - Work(); }

  reuse::InstanceState instance;
  const Repertoire* repertoire = nullptr;
  /// Null until it is under way.
  const Solo* solo = nullptr;
  Picoseconds start = 0;
  /// Those of the solo that have come.
  std::size_t exits = 0;
  /// That for which its gain was found.
  int severity = 0;
  Picoseconds timerAt = ns3::kFabricNever;
};

}  // namespace railyard::coasting
