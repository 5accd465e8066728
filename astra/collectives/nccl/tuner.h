#pragma once

#include <cstdint>
#include <optional>

#include "astra/collectives/nccl/communicator.h"

namespace railyard {

struct NcclChoice {
  NcclAlgorithm algorithm = NcclAlgorithm::Ring;
  Protocol protocol = Protocol::Simple;
};

/// Whether the hardware and the NCCL_*_ENABLE keys let `choice` run one of kTunedCollectives.
bool CanRun(const NcclCommunicator& comm, CollectiveKind kind, NcclChoice choice);

/// NCCL's own estimate for a choice that can run. It only ranks choices: no simulated time comes
/// from it.
double TunerEstimateUs(const NcclCommunicator& comm, CollectiveKind kind, std::uint64_t bytes,
                       NcclChoice choice);

/// The choice with the lowest estimate, of those that can run and are allowed.
std::optional<NcclChoice> Tune(const NcclCommunicator& comm, CollectiveKind kind,
                               std::uint64_t bytes, const Permissions& algorithms,
                               const Permissions& protocols);

}  // namespace railyard
