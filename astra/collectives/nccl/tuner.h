#pragma once

#include <cstdint>
#include <optional>

#include "astra/collectives/nccl/communicator.h"

namespace railyard {

struct NcclChoice {
  NcclAlgorithm algorithm = NcclAlgorithm::Ring;
  Protocol protocol = Protocol::Simple;
};

/// The choice with the lowest estimate, of those that can run and are allowed. The estimate is
/// NCCL's own, and only ranks choices: no simulated time comes from it.
std::optional<NcclChoice> Tune(const NcclCommunicator& comm, CollectiveKind kind,
                               std::uint64_t bytes, const Permissions& algorithms,
                               const Permissions& protocols);

}  // namespace railyard
