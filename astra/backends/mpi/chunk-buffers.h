#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "astra/system/process-network.h"

namespace railyard {

/// The memory that chunks leave from and arrive in.
class ChunkBuffers {
 public:
  /// With `data`, chunks have its contents. Without, they are all cut from one buffer, and memory
  /// is reused so that a measurement does not time the allocator.
  void Carry(ChunkData* data) { m_data = data; }

  /// At least the chunk's bytes, to be held until they have been sent.
  std::shared_ptr<const std::string> Outgoing(const Transfer& transfer);
  /// Room for at least the chunk's bytes.
  std::string Incoming(const Transfer& transfer);
  /// Does the receiver's work on a chunk that has arrived, and takes back its room.
  void Absorb(const Transfer& transfer, std::string arrived);

 private:
  const std::shared_ptr<const std::string>& OwnData(std::size_t leastBytes);

  ChunkData* m_data = nullptr;
  std::shared_ptr<const std::string> m_own;
  std::vector<std::string> m_spare;
};

}  // namespace railyard
