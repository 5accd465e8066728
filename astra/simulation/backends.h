#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "ns3/fabric-topology.h"

#include "astra/backends/mpi/communicator.h"
#include "astra/records/speed-ups.h"
#include "astra/simulation/scenario.h"
#include "astra/system/backend.h"
#include "common/fields.h"
#include "common/log.h"
#include "common/settings.h"

namespace railyard {

/// What a back end is built from.
struct BackendInputs {
  /// Null if there is none.
  const ns3::FabricTopology* topology = nullptr;
  const Servers& servers;
  /// How many ranks the job has, if it says.
  std::optional<std::uint32_t> jobRanks;
  Settings& settings;
  std::uint64_t seed = 0;
  SpeedUps speedUps;
  Log& log;
  /// For a back end that runs under mpirun.
  Communicator* communicator = nullptr;
};

/// A value of --backend.
struct BackendKind {
  std::string_view name;
  std::string_view description;
  /// It needs a topology, and reports flows, PFC frames and links.
  bool hasPackets = false;
  std::unique_ptr<Backend> (*build)(const BackendInputs& inputs);
  /// Each rank is a process that mpirun has started.
  bool runsUnderMpirun = false;
};

/// Throws InputError unless the next word names a back end.
const BackendKind& ReadBackend(Fields name);
/// For the help.
std::string DescribeBackends();
/// They are declared whichever back end runs, so that a conf's keys are reported as unused.
void DeclareBackendKeys(Settings& settings);

}  // namespace railyard
