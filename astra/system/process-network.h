#pragma once

#include <string>
#include <vector>

#include "astra/system/network-api.h"

namespace railyard {

/// What chunks hold.
class ChunkData {
 public:
  virtual ~ChunkData() = default;

  /// The chunk's `bytes` bytes. Call it once, from within Send.
  virtual std::string Pack(const Transfer& transfer) = 0;
  /// Call it with the bytes that arrived, just before NetworkListener::OnDelivered.
  virtual void Unpack(const Transfer& transfer, std::string data) = 0;
};

/// What a back end adds to NetworkApi if each rank is a process, and chunks are real bytes.
class ProcessNetwork {
 public:
  virtual ~ProcessNetwork() = default;

  /// Gives the contents of the chunks. Without them any bytes will do.
  virtual void Carry(ChunkData* data) = 0;
  /// Every process calls this. The first gets each one's `own`, and the others nothing.
  virtual std::vector<std::string> Gather(const std::string& own) = 0;
};

/// False for a simulation, in which a chunk is only its size.
inline bool MovesData(const NetworkApi& network) {
  return dynamic_cast<const ProcessNetwork*>(&network) != nullptr;
}

}  // namespace railyard
