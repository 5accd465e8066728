#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "astra/workload/flow-stream.h"
#include "cli/command-line.h"

namespace railyard {

/// --cdf, --incast, --permutation and the flags that go with them.
void DeclareGeneratorFlags(CommandLine& line);
/// The name of the first generator that is asked for; empty if none is.
std::string GeneratorName(const CommandLine& line);

struct Traffic {
  FlowStream flows;
  /// Their payload, for a progress bar. What arrives at random counts at its mean.
  double expectedBytes = 0;
};

/// The flows of a file together with those of the generators, which start when the file's do.
Traffic ReadTraffic(const CommandLine& line, std::vector<Flow> flowsOfFile,
                    const std::vector<FlowHost>& hosts, std::uint64_t seed);

/// When the first of `flows` starts; 0 if there is none.
Picoseconds FirstStartOf(const std::vector<Flow>& flows);

}  // namespace railyard
