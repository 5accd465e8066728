#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ns3/fabric-records.h"

#include "astra/system/network-api.h"

namespace railyard {

/// The flow that carries a chunk between two nodes.
inline ns3::FabricFlow FlowOf(const Chunk& chunk, std::uint32_t source, std::uint32_t destination,
                              std::uint64_t tag) {
  return {.source = source,
          .destination = destination,
          .bytes = chunk.bytes,
          .tag = tag,
          .connection = chunk.connection,
          .rateLimitBps = chunk.rateLimitBps,
          .flagBytes = chunk.flagBytes};
}

/// The transfers that are under way. A flow's tag is the slot of its transfer.
class TransferSlots {
 public:
  std::uint64_t Open(const Transfer& transfer) {
    if (m_free.empty()) {
      m_slots.emplace_back(transfer);
      return m_slots.size() - 1;
    }
    const std::uint64_t slot = m_free.back();
    m_free.pop_back();
    m_slots[slot] = transfer;
    return slot;
  }

  /// A copy, since whoever gets it may open others, which moves the slots.
  Transfer operator[](std::uint64_t slot) const { return *m_slots[slot]; }

  Transfer Close(std::uint64_t slot) {
    m_free.push_back(slot);
    return *std::exchange(m_slots[slot], std::nullopt);
  }

  std::span<const std::optional<Transfer>> All() const { return m_slots; }

 private:
  std::vector<std::optional<Transfer>> m_slots;
  std::vector<std::uint64_t> m_free;
};

}  // namespace railyard
