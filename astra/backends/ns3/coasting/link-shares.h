#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "common/units.h"

namespace railyard::coasting {

/// What an episode asks of one port, when nothing else is in its way.
struct Demand {
  /// An index of the episode's ports.
  std::uint32_t port = 0;
  /// The lane of each queue pair whose data leave by it. None if only replies do.
  std::vector<std::uint32_t> lanes;
  /// The share of the port's time.
  double load = 0;
};

/// Time spent on ports that are asked for more than they have.
struct Exposure {
  double time = 0;
  /// How long the same progress would have taken alone, had the ports been shared fairly.
  double fairWork = 0;
};

/// An episode that is under way. All its flows slow down together.
struct Sharer {
  double Speed() const;
  /// Accounts for the time since the last call.
  void MeterUntil(Picoseconds now);
  /// Applies a gain to the exposure that had none, and from now on.
  void SetGain(double measured);

  std::span<const std::uint32_t> ports;
  std::span<const Demand> demands;
  bool isExposed = false;
  /// What a fair share leaves of its speed alone.
  double fairPace = 1;
  /// What sets that pace if it is below 1, and the pace that the other ports would allow.
  const Demand* bottleneck = nullptr;
  double paceElsewhere = 1;
  /// The pace that packets achieve, over the fair one. Until it is known, no time counts as lost.
  std::optional<double> gain;
  Exposure unpriced;
  double lostTime = 0;
  Picoseconds meteredUntil = 0;
  /// It is due to look at its ports again.
  bool isStale = false;
};

/// Divides each port that is in too much demand equally among the flows that could use more of it.
/// Ports and sharers answer each other in rounds until that is max-min fair, as in Charny, Clark
/// and Jain, "Congestion control with explicit rate indication" (1995).
class LinkShares {
 public:
  struct Seat {
    Sharer* sharer = nullptr;
    const Demand* demand = nullptr;
  };
  /// Hears that these seats have contended for a port from `since` until now.
  using Witness =
      std::function<void(std::uint32_t port, std::span<const Seat> seats, Picoseconds since)>;

  explicit LinkShares(std::size_t ports, Witness witness = {});

  /// Both give those whose fair pace or exposure has changed, valid until the next call. One may
  /// come twice.
  std::span<Sharer* const> Add(Sharer& sharer, Picoseconds now);
  std::span<Sharer* const> Remove(Sharer& sharer, Picoseconds now);

  /// The others that send data by the ports at which it is exposed. One may come twice.
  std::vector<Sharer*> RivalsOf(const Sharer& sharer) const;

 private:
  static constexpr double kUnlimited = std::numeric_limits<double>::infinity();

  struct Port {
    std::vector<Seat> seats;
    /// The most load that one flow may have.
    double level = kUnlimited;
    Picoseconds since = 0;
    bool isStale = false;
  };

  std::span<Sharer* const> Change(Sharer& sharer, bool joins, Picoseconds now);
  static double LevelOf(std::vector<Seat>& seats);
  void Relevel(std::uint32_t id);
  void Repace(Sharer& sharer, Picoseconds now);

  std::vector<Port> m_ports;
  Witness m_witness;
  // Of one change.
  std::vector<std::uint32_t> m_stalePorts;
  std::vector<Sharer*> m_staleSharers;
  std::vector<Sharer*> m_changed;
};

}  // namespace railyard::coasting
