// Times one training iteration with railyard's libraries, as `railyard run --model simai` does.
//   time-iteration WORKLOAD TOPOLOGY

#include <iostream>

#include "ns3/fabric-topology.h"

#include "astra/backends/ns3/ns3-network.h"
#include "astra/simulation/settings/job-settings.h"
#include "astra/simulation/settings/ns3-settings.h"
#include "astra/system/training-job.h"
#include "astra/topology/topology-input.h"
#include "common/text-reader.h"

using namespace railyard;

int main(int argc, char** argv) try {
  if (argc != 3) throw InputError("expected a workload and a topology");
  Log log([](std::string_view line) { std::cerr << line << '\n'; });

  Settings settings;
  DeclareTrainingKeys(settings);
  DeclareNs3Keys(settings);
  settings.Set(kModelKey, kSimaiModel, Settings::Origin::Preset);

  TextReader workload(argv[1]);
  const ns3::FabricTopology topology = ReadTopologyOrSpec(argv[2], log);
  Ns3Network network(topology, ReadNs3Options(settings, topology, 1, {}, log), log);
  const TrainingPlan plan{.jobs = {{.workload = ReadSimaiWorkload(workload, log)}}};
  const Cluster& cluster = network.GetCluster();
  TrainingJob job(plan, cluster, ReadTrainingOptions(settings, cluster, plan, log), log);
  const JobRecord record = job.Run(network);
  std::cout << record.time << " ps\n";
  return record.complete ? 0 : 3;
} catch (const InputError& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
