#pragma once

#include <cstdint>
#include <vector>

#include "astra/backends/ns3/fast-forward/chunk-streams.h"
#include "astra/backends/ns3/transfer-slots.h"

namespace railyard::fast_forward {

/// The two ends of the chunks: the plans that make them, and the network that carries them.
class ChunkPort {
 public:
  virtual ~ChunkPort() = default;

  virtual void TellSent(const Transfer& transfer) = 0;
  virtual void TellDelivered(const Transfer& transfer) = 0;
  virtual void Send(const Transfer& transfer, Picoseconds delay) = 0;
};

/// Takes a collective through whole rounds in no time and with no network.
///
/// When every lane of a team has delivered its share of some rounds, a plan is where it was, but
/// for the chunks' numbers. The flows in flight then stand for the chunks that have taken their
/// places, so queues and congestion controls carry on undisturbed.
class Leap {
 public:
  /// `inFlight` are the collective's slots, oldest first.
  Leap(Progress& progress, TransferSlots& slots, const std::vector<std::uint64_t>& inFlight);

  void Add(std::uint32_t team, std::uint64_t rounds);
  void Run(ChunkPort& port);
  /// While it runs, what the plan posts comes here.
  void OnPosted(const Transfer& transfer, Picoseconds delay);
  /// Gives the flows their new chunks, sends any that are left over, and gives the payload that
  /// needs no flow.
  std::int64_t Land(ChunkPort& port);

 private:
  struct Pending {
    Transfer transfer;
    Picoseconds delay = 0;
    bool isSent = false;
  };
  struct Lane {
    /// A list that is nearly always short, and taken from the front.
    std::vector<Pending> chunks;
    std::vector<std::uint64_t> slots;
    std::uint64_t quota = 0;
  };

  bool Advance(std::uint32_t index, ChunkPort& port);

  Progress& m_progress;
  TransferSlots& m_slots;
  std::vector<Lane> m_lanes;
  std::int64_t m_skippedBytes = 0;
};

}  // namespace railyard::fast_forward
