#include "cli/workload-flag.h"

namespace railyard {

void DeclareWorkloadFlag(CommandLine& line) {
  line.AddRepeatable({{"-w", "--workload"}, "FILE", "a SimAI workload file, such as AICB writes"});
}

std::filesystem::path ReadFirstWorkloadFlag(const CommandLine& line) {
  if (!line.Has("-w")) line.Fail("no workload is given, expected -w FILE");
  return line.Values("-w").front().Peek();
}

std::filesystem::path ReadWorkloadFlag(const CommandLine& line) {
  line.ExpectOneValue("-w");
  return ReadFirstWorkloadFlag(line);
}

}  // namespace railyard
