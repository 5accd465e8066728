#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "astra/system/cost-model.h"
#include "astra/workload/flows/flow-stream.h"
#include "cli/shell/command-line.h"

namespace railyard {

/// --cdf, --incast, --permutation and the flags that go with them.
void DeclareGeneratorFlags(CommandLine& line);
/// The name of the first generator that is asked for; empty if none is.
std::string GeneratorName(const CommandLine& line);

struct Traffic {
  FlowStream flows;
  /// What they do until the stop time. What arrives at random counts at its mean.
  Work work;
  /// How many of them are then waiting for a receiver that cannot keep up.
  double backlog = 0;
};

/// The flows of a file together with those of the generators, which start when the file's do.
Traffic ReadTraffic(const CommandLine& line, std::vector<Flow> flowsOfFile,
                    const std::vector<FlowHost>& hosts, std::uint64_t seed, Picoseconds stopTime);
/// Throws InputError if the flows would not fit in memory. Only simulated flows wait.
void RequireRoomFor(const Traffic& traffic, bool isSimulated);

/// When the first of `flows` starts; 0 if there is none.
Picoseconds FirstStartOf(const std::vector<Flow>& flows);

}  // namespace railyard
