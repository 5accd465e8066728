// Times one training iteration, as `railyard run -w WORKLOAD -n FABRIC` does.

#include <iostream>

#include "astra/simulation/simulate.h"

int main(int argc, char** argv) try {
  if (argc != 3) throw railyard::InputError("expected a workload and a fabric");
  const railyard::Scenario scenario{.fabric = argv[2],
                                    .traffic = railyard::TrainingTraffic{.workloads = {argv[1]}}};
  const railyard::Result result = railyard::Simulate(scenario);
  std::cout << result.job.time << " ps\n";
  return result.job.complete ? 0 : 3;
} catch (const railyard::InputError& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
