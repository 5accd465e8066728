#include "cli/commands/simulation-command.h"

namespace railyard {

Command BenchCommand() {
  return {"bench", "-n TOPOLOGY [FLAG...]",
          "Times collectives or pairs of ranks over a range of sizes, as PARAM does.",
          [](CommandLine& line) { DeclareSimulationCommand("bench", line); },
          [](const CommandLine& line) { return SimulationCommand("bench", line).Run(); }};
}

}  // namespace railyard
