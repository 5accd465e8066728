#include "cli/commands/simulation-command.h"

namespace railyard {

Command RunCommand() {
  return {"run", "(-w WORKLOAD... -n TOPOLOGY | SCENARIO.yaml) [FLAG...]",
          "Simulates training jobs on a fabric, or repeats the run of a result folder.",
          [](CommandLine& line) { DeclareSimulationCommand("run", line); },
          [](const CommandLine& line) { return SimulationCommand("run", line).Run(); }};
}

}  // namespace railyard
