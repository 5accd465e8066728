#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "astra/backends/ns3/fast-forward/leap.h"
#include "astra/backends/ns3/fast-forward/long-flows.h"
#include "astra/backends/ns3/fast-forward/strobe.h"
#include "ns3-module/api/fast-forward.h"

namespace railyard::fast_forward {

/// Skips the steady states of a network.
///
/// It watches on two scales: the bytes of flows while none starts or ends, and the chunks of
/// collectives while none of those does. Windows grow until two in a row agree. Then all traffic is
/// frozen, for as long as that agreement warrants or until something disturbs it, and is moved on
/// by what it would have done. A crowd in which neither scale has a quiet moment is left to a
/// Strobe.
class Skipper {
 public:
  Skipper(ns3::fabric::Network& net, TransferSlots& slots, ChunkPort& port);

  /// A rank enters a collective that has real packets. `rhythm` must outlive it.
  void OnEntered(std::uint64_t collective, const Rhythm& rhythm);
  /// Gives false if the chunk is skipped, and must not be sent.
  bool OnPosted(const Transfer& transfer, Picoseconds delay);
  /// `transfer` is null for a flow that stands for no chunk, or that failed.
  void OnEnded(const Transfer* transfer);
  /// A flow that is not of a collective starts or ends.
  void OnOtherFlow(bool starts);
  /// Ends any skip now, since the links are about to change or the run is over.
  void Interrupt();
  void OnTimer(std::uint64_t tag);

  std::uint64_t HopsSkipped() const { return m_hopsSkipped; }

 private:
  enum Scale : std::uint8_t { Bytes, Chunks };

  struct Reading {
    Picoseconds time = 0;
    FlowReadings flows;
    Progresses collectives;
    ns3::fabric::Tally tally;
    /// For the timer of a congestion control.
    Picoseconds longestWait = 0;
  };
  struct Watch {
    /// The last two or fewer, with no disturbance since.
    std::deque<Reading> readings;
    Picoseconds interval = 0;
    Picoseconds dueAt = ns3::kFabricNever;
    std::uint64_t hops = 0;
    /// Since the last disturbance.
    std::uint32_t skips = 0;
    bool isDisturbed = true;
  };
  struct Skip {
    Scale scale = Bytes;
    Picoseconds until = 0;
    /// Its paces have not settled, but their sum has.
    bool wanders = false;
    /// It is a gap of the strobe, with this lead.
    Picoseconds lead = 0;
    /// Congestion controls stand still if they have met a mark since then, or all of them do.
    Picoseconds holdsMarkedSince = 0;
    bool holdsAll = false;
    FlowReadings flows;
    /// Those of the flows, then those of the teams.
    std::vector<Pace> paces;
    std::vector<TeamId> teams;
    ns3::fabric::Tally growth;
  };

  void Disturb(Scale scale);
  void CountFlow(bool starts);
  void StartWatching();
  void SetTimer(Picoseconds time, std::uint64_t tag);
  void Arm(Scale scale);
  void Look(Scale scale);
  /// Plans a skip if it is the third in a row, and they warrant one.
  void TakeReading(Scale scale, std::uint64_t hopsSinceLast);
  std::optional<Skip> Plan(Scale scale, const Reading& now) const;
  void ArmStrobe(Picoseconds delay, bool isMeasuring);
  void OnStrobeTimer();
  void BeginSkip();
  void Thaw();
  void LeapCollectives(const Skip& skip, Picoseconds time);

  ns3::fabric::Network& m_net;
  TransferSlots& m_slots;
  ChunkPort& m_port;
  Picoseconds m_shortestWindow;
  std::array<Watch, 2> m_watches;
  Strobe m_strobe;
  Picoseconds m_strobeDueAt = ns3::kFabricNever;
  bool m_strobeIsMeasuring = false;
  Progresses m_collectives;
  std::uint64_t m_flows = 0;
  std::optional<Skip> m_skip;
  std::optional<ns3::fabric::Freeze> m_freeze;
  Leap* m_leap = nullptr;
  std::uint64_t m_hopsSkipped = 0;
};

}  // namespace railyard::fast_forward
