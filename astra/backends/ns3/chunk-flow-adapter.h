#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "astra/backends/ns3/fast-forward/skipper.h"
#include "astra/backends/ns3/transfer-slots.h"

namespace railyard {

/// Stands between plans and a network: it gives each chunk a flow, and tells the plans how the
/// flows fare. With fast-forward, some chunks get none.
class ChunkFlowAdapter : public fast_forward::ChunkPort {
 public:
  void FastForward(ns3::fabric::Network& net) { m_skipper.emplace(net, m_slots, *this); }
  /// Null without fast-forward.
  fast_forward::Skipper* GetSkipper() { return m_skipper ? &*m_skipper : nullptr; }
  const TransferSlots& Slots() const { return m_slots; }

  void Send(const Transfer& transfer, Picoseconds delay) final {
    if (m_skipper && !m_skipper->OnPosted(transfer, delay)) return;
    Post(transfer, m_slots.Open(transfer), delay);
  }

 protected:
  virtual void Post(const Transfer& transfer, std::uint64_t tag, Picoseconds delay) = 0;

  // The plans get copies, since they may send, which moves the slots.

  void ReportSent(std::uint64_t tag) {
    TransferSlots::Slot& slot = m_slots.At(tag);
    if (!std::exchange(slot.isSent, true) && !slot.isOrphan) TellSent(Transfer(slot.transfer));
  }

  void ReportCompleted(std::uint64_t tag) {
    const TransferSlots::Slot slot = m_slots.At(tag);
    m_slots.Close(tag);
    if (m_skipper) m_skipper->OnEnded(slot.isOrphan ? nullptr : &slot.transfer);
    if (!slot.isOrphan) TellDelivered(slot.transfer);
  }

 private:
  TransferSlots m_slots;
  std::optional<fast_forward::Skipper> m_skipper;
};

}  // namespace railyard
