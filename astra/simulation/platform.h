#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "astra/backends/ns3/ns3-network.h"
#include "astra/records/probe.h"
#include "astra/simulation/backends.h"
#include "astra/simulation/reachability.h"
#include "astra/simulation/scenario.h"
#include "astra/system/graph-job.h"
#include "common/settings.h"

namespace railyard {

/// The scenario's own, or else the one that it or its conf names. Null if there is none, which only
/// a back end without packets allows.
std::shared_ptr<const ns3::FabricTopology> LoadTopology(const Scenario& scenario,
                                                        Settings& settings, Log& log);

/// What any traffic runs on: a scenario's settings, topology and back end.
class Platform {
 public:
  /// Resolves the scenario, and reads the settings and the topology.
  Platform(const Scenario& scenario, Log& log);

  /// With only the speed-ups that this run can use.
  const Scenario& GetScenario() const { return m_scenario; }
  Settings& GetSettings() { return m_settings; }
  Log& GetLog() { return m_log; }
  const BackendKind& Kind() const { return m_kind; }
  const std::shared_ptr<const ns3::FabricTopology>& Topology() const { return m_topology; }
  /// To refuse a job whose GPUs cannot reach each other.
  const Reachability& Paths() const { return m_paths; }
  bool IsMonitored() const { return m_isMonitored; }
  bool IsFirstProcess() const { return !m_world || m_world->Rank() == 0; }

  /// Sizes a network that has no topology. Call it before Network.
  void ExpectRanks(std::uint32_t ranks) { m_jobRanks = ranks; }
  /// The first call builds it.
  Backend& Network();
  /// Has the next call of Network build a fresh one.
  void DiscardNetwork();

  /// Plans a graph's collectives, and throws InputError if it cannot run here. `graph` must outlive
  /// the result.
  GraphJob PlanJob(const TaskGraph& graph, bool timesEveryRank = false, bool checksResults = false);

  // These throw InputError under a back end without packets.
  Ns3Network& PacketNetwork();
  Probe& GetProbe();
  std::vector<FlowHost> FlowHosts();

 private:
  /// Refuses a second platform in the process.
  struct Exclusion {
    Exclusion();
    Exclusion(const Exclusion&) = delete;
    Exclusion& operator=(const Exclusion&) = delete;
    ~Exclusion();
  };

  Exclusion m_exclusion;
  Scenario m_scenario;
  Log& m_log;
  const BackendKind& m_kind;
  /// Null unless the back end runs under mpirun.
  std::shared_ptr<Communicator> m_world;
  Settings m_settings;
  std::shared_ptr<const ns3::FabricTopology> m_topology;
  Reachability m_paths;
  bool m_isMonitored;
  std::optional<std::uint32_t> m_jobRanks;
  std::unique_ptr<Backend> m_network;
  std::unique_ptr<Probe> m_probe;
};

}  // namespace railyard
