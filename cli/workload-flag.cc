#include "cli/workload-flag.h"

#include "astra/workload/simai-workload.h"
#include "common/text-reader.h"

namespace railyard {

void DeclareWorkloadFlag(CommandLine& line) {
  line.Add({{"-w", "--workload"}, "FILE", "a SimAI workload file, such as AICB writes"});
}

std::filesystem::path ReadFirstWorkloadFlag(const CommandLine& line) {
  if (!line.Has("-w")) line.Fail("no workload is given, expected -w FILE");
  return line.Values("-w").front().Peek();
}

std::filesystem::path ReadWorkloadFlag(const CommandLine& line) {
  if (line.Values("-w").size() > 1) line.Fail("-w is given more than once, expected one workload");
  return ReadFirstWorkloadFlag(line);
}

TrainingJob LoadTrainingJob(const std::filesystem::path& workload, Simulation& simulation) {
  TextReader reader(workload);
  const SimaiWorkload rows = ReadSimaiWorkload(reader, simulation.GetLog());
  if (rows.allGpus) simulation.ExpectRanks(*rows.allGpus);
  return {rows, simulation.Network().GetCluster(), simulation.GetSettings(), simulation.GetLog()};
}

}  // namespace railyard
