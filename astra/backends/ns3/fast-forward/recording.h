#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "ns3-module/api/fast-forward.h"

namespace railyard::fast_forward {

/// An episode within a busy period: its signature, its group, and how many such came before it
/// there.
using VisitId = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>;

/// A busy period that was simulated: from a first entry into an idle network until every collective
/// that has joined in is over. Times count from its start.
class Recording {
 public:
  struct Moment {
    Picoseconds time = 0;
    VisitId visit;
    std::uint32_t place = 0;
  };

  void AddEntry(const Moment& entry, std::uint32_t ranks);
  void AddExit(const Moment& exit);
  void Finish(ns3::fabric::Tally growth, std::uint64_t payloadBytes);

  /// Both in the order of time.
  const std::vector<Moment>& Entries() const { return m_entries; }
  const std::vector<Moment>& Exits() const { return m_exits; }
  Picoseconds Length() const { return m_exits.back().time; }
  const ns3::fabric::Tally& Growth() const { return m_growth; }
  std::uint64_t PayloadBytes() const { return m_payloadBytes; }

  /// The same for two recordings of the same episodes.
  std::uint64_t Cast() const;
  /// The period's length, and then each collective's time on its slowest group.
  std::vector<double> Durations() const;
  /// How far from its time here an entry of that visit may come and still be the same.
  Picoseconds Leeway(const VisitId& visit) const;
  bool Expects(const Moment& entry) const;

 private:
  struct Visit {
    /// By place.
    std::vector<Picoseconds> entries;
    Picoseconds firstEntry = 0;
    Picoseconds lastEntry = 0;
    Picoseconds lastExit = 0;
  };

  std::map<VisitId, Visit> m_visits;
  std::vector<Moment> m_entries;
  std::vector<Moment> m_exits;
  ns3::fabric::Tally m_growth;
  std::uint64_t m_payloadBytes = 0;
};

/// The recordings of the busy periods that have the same episodes.
class Samples {
 public:
  void Add(Recording recording);
  /// Whether the later ones agree well enough to stand for those to come.
  bool AreSettled() const { return m_areSettled; }
  /// Each of the latest few in turn.
  const Recording& Next() { return m_latest[m_turn++ % m_latest.size()]; }

 private:
  std::vector<Recording> m_latest;
  std::vector<std::vector<double>> m_durations;
  std::size_t m_turn = 0;
  bool m_metChance = false;
  bool m_areSettled = false;
};

}  // namespace railyard::fast_forward
