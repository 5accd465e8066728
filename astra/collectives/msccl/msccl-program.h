#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "astra/collectives/chunk.h"
#include "astra/collectives/nccl/communicator.h"
#include "common/collective-kind.h"
#include "common/error.h"

namespace railyard {

enum class MscclBuffer : std::uint8_t { Input, Output, Scratch };

/// A place in one of a GPU's buffers, counted in MSCCL's chunks, which are a plan's blocks.
struct MscclPlace {
  MscclBuffer buffer = MscclBuffer::Input;
  std::uint32_t offset = 0;

  bool operator<(const MscclPlace& other) const {
    return std::tie(buffer, offset) < std::tie(other.buffer, other.offset);
  }
};

/// A step adds up what it receives, reads and finds at its destination, and stores or sends the
/// sum.
struct MscclAction {
  bool receives = false;
  bool readsSource = false;
  bool readsDestination = false;
  bool stores = false;
  bool sends = false;
};

struct MscclStep {
  struct Dependency {
    /// An index into MscclProgram::threadBlocks.
    std::uint32_t threadBlock = 0;
    std::uint32_t step = 0;
  };

  MscclAction action;
  MscclPlace source;
  MscclPlace destination;
  std::uint32_t count = 0;
  std::optional<Dependency> dependency;
  /// Whether it tells other thread blocks that it is done.
  bool signals = false;
  std::size_t line = 0;
  // What a send carries, which VerifyMsccl finds out.
  std::uint32_t firstBlock = 0;
  ChunkAction effect = ChunkAction::Copy;
};

/// Steps that run one after another, with at most one connection out and one in.
struct MscclThreadBlock {
  std::uint32_t gpu = 0;
  std::uint32_t id = 0;
  std::uint32_t channel = 0;
  std::vector<MscclStep> steps;
  std::size_t line = 0;
  // Indices into MscclProgram::threadBlocks: the other ends of the connections that its steps use,
  // and those that have a step that depends on one of its own.
  std::uint32_t receiver = 0;
  std::uint32_t sender = 0;
  std::vector<std::uint32_t> dependents;
};

/// A collective algorithm as an MSCCL XML file gives it.
struct MscclProgram {
  /// The sending GPU, the receiving GPU and the channel.
  using Connection = std::array<std::uint32_t, 3>;

  Location where;
  std::string name;
  CollectiveKind kind = CollectiveKind::AllReduce;
  Protocol protocol = Protocol::Simple;
  std::uint32_t gpus = 0;
  /// The chunks that the whole buffer is cut into.
  std::uint32_t chunks = 0;
  /// Of a broadcast or a reduce, which VerifyMsccl finds out.
  std::uint32_t root = 0;
  bool inPlace = false;
  bool outOfPlace = false;
  std::uint64_t leastBytes = 0;
  /// The largest size that it serves.
  std::optional<std::uint64_t> mostBytes;
  /// In order of GPU and id.
  std::vector<MscclThreadBlock> threadBlocks;
  /// Each GPU's first thread block, and then their number.
  std::vector<std::uint32_t> firstOfGpu;
  std::map<Connection, std::uint32_t> senderOn;

  /// How many can wait in a connection's buffer. Under Simple each takes half of it.
  std::uint32_t SendsInBuffer() const { return protocol == Protocol::Simple ? 2 : kSlots; }
  std::uint32_t InputChunks() const {
    return kind == CollectiveKind::AllGather ? chunks / gpus : chunks;
  }
  std::uint32_t OutputChunks() const {
    return kind == CollectiveKind::ReduceScatter ? chunks / gpus : chunks;
  }
  [[noreturn]] void Fail(std::size_t line, std::string_view message) const {
    throw InputError({where.source, line}, message);
  }
};

}  // namespace railyard
