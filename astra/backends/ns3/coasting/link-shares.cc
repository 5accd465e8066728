#include "astra/backends/ns3/coasting/link-shares.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace railyard::coasting {
namespace {

/// Replies add about a hundredth to a link that data fill, and are no cause for contention.
constexpr double kMostLoad = 1.02;

/// A change passes one link further in each. By then it has all but died down.
constexpr int kMostRounds = 32;

bool AreAlike(double pace, double other) {
  return std::abs(pace - other) <= 0.002 * pace;
}

double FlowsOf(const Demand& demand) {
  return static_cast<double>(std::max<std::size_t>(demand.lanes.size(), 1));
}

}  // namespace

double Sharer::Speed() const {
  return isExposed && gain ? std::min(1.0, *gain * fairPace) : 1;
}

void Sharer::MeterUntil(Picoseconds now) {
  const auto time = static_cast<double>(now - std::exchange(meteredUntil, now));
  lostTime += time * (1 - Speed());
  if (!isExposed || gain) return;
  unpriced.time += time;
  unpriced.fairWork += time * fairPace;
}

void Sharer::SetGain(double measured) {
  lostTime += std::max(0.0, unpriced.time - measured * unpriced.fairWork);
  unpriced = {};
  gain = measured;
}

LinkShares::LinkShares(std::size_t ports, Witness witness)
    : m_ports(ports), m_witness(std::move(witness)) {}

std::span<Sharer* const> LinkShares::Add(Sharer& sharer, Picoseconds now) {
  sharer.meteredUntil = now;
  return Change(sharer, true, now);
}

std::span<Sharer* const> LinkShares::Remove(Sharer& sharer, Picoseconds now) {
  sharer.MeterUntil(now);
  return Change(sharer, false, now);
}

std::span<Sharer* const> LinkShares::Change(Sharer& sharer, bool joins, Picoseconds now) {
  m_changed.clear();
  for (const Demand& demand : sharer.demands) {
    const std::uint32_t id = sharer.ports[demand.port];
    Port& port = m_ports[id];
    if (port.level != kUnlimited && port.since < now && m_witness)
      m_witness(id, port.seats, port.since);
    port.since = now;
    if (joins) {
      port.seats.push_back({&sharer, &demand});
    } else {
      std::erase_if(port.seats, [&](const Seat& seat) { return seat.sharer == &sharer; });
    }
    Relevel(id);
  }
  for (int round = 0; !m_staleSharers.empty(); ++round) {
    for (Sharer* stale : m_staleSharers) Repace(*stale, now);
    m_staleSharers.clear();
    for (const std::uint32_t id : m_stalePorts) {
      m_ports[id].isStale = false;
      if (round < kMostRounds) Relevel(id);
    }
    m_stalePorts.clear();
  }
  return m_changed;
}

double LinkShares::LevelOf(std::vector<Seat>& seats) {
  double load = 0;
  double flows = 0;
  for (const Seat& seat : seats) {
    load += seat.demand->load;
    flows += FlowsOf(*seat.demand);
  }
  if (load <= kMostLoad) return kUnlimited;
  const auto wishOfAFlow = [](const Seat& seat) {
    const Sharer& sharer = *seat.sharer;
    const bool isHeldHere = seat.demand == sharer.bottleneck;
    return (isHeldHere ? sharer.paceElsewhere : sharer.fairPace) * seat.demand->load /
           FlowsOf(*seat.demand);
  };
  std::ranges::stable_sort(seats, {}, wishOfAFlow);
  // The greediest is offered all that the others leave.
  double left = 1;
  for (const Seat& seat : std::span(seats).first(seats.size() - 1)) {
    if (wishOfAFlow(seat) >= left / flows) break;
    left -= wishOfAFlow(seat) * FlowsOf(*seat.demand);
    flows -= FlowsOf(*seat.demand);
  }
  return left / flows;
}

void LinkShares::Relevel(std::uint32_t id) {
  Port& port = m_ports[id];
  const double before = std::exchange(port.level, LevelOf(port.seats));
  if (before == kUnlimited && port.level == kUnlimited) return;
  for (const Seat& seat : port.seats) {
    if ((port.level != before || !seat.sharer->isExposed) &&
        !std::exchange(seat.sharer->isStale, true))
      m_staleSharers.push_back(seat.sharer);
  }
}

void LinkShares::Repace(Sharer& sharer, Picoseconds now) {
  sharer.isStale = false;
  bool isExposed = false;
  double pace = 1;
  double elsewhere = 1;
  const Demand* bottleneck = nullptr;
  for (const Demand& demand : sharer.demands) {
    const double level = m_ports[sharer.ports[demand.port]].level;
    if (level == kUnlimited) continue;
    isExposed = true;
    const double allowed = level * FlowsOf(demand) / demand.load;
    elsewhere = std::min(elsewhere, std::max(pace, allowed));
    if (allowed < pace) std::tie(pace, bottleneck) = std::pair(allowed, &demand);
  }
  const bool keepsPace = isExposed == sharer.isExposed && AreAlike(pace, sharer.fairPace);
  if (keepsPace && AreAlike(elsewhere, sharer.paceElsewhere) &&
      (bottleneck == sharer.bottleneck || AreAlike(pace, elsewhere)))
    return;
  sharer.bottleneck = bottleneck;
  sharer.paceElsewhere = elsewhere;
  for (const Demand& demand : sharer.demands) {
    const std::uint32_t id = sharer.ports[demand.port];
    if (m_ports[id].level != kUnlimited && !std::exchange(m_ports[id].isStale, true))
      m_stalePorts.push_back(id);
  }
  if (keepsPace) return;
  sharer.MeterUntil(now);
  sharer.isExposed = isExposed;
  sharer.fairPace = pace;
  m_changed.push_back(&sharer);
}

std::vector<Sharer*> LinkShares::RivalsOf(const Sharer& sharer) const {
  std::vector<Sharer*> rivals;
  for (const Demand& demand : sharer.demands) {
    const Port& port = m_ports[sharer.ports[demand.port]];
    if (port.level == kUnlimited) continue;
    for (const Seat& seat : port.seats) {
      if (seat.sharer != &sharer && !seat.demand->lanes.empty()) rivals.push_back(seat.sharer);
    }
  }
  return rivals;
}

}  // namespace railyard::coasting
