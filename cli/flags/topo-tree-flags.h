#pragma once

#include "ns3/fabric-topology-generator.h"

#include "astra/topology/fabric-spec.h"
#include "cli/shell/command-line.h"

namespace railyard {

// The flags of `railyard topo` that size a fat tree from its switches, which SimAI's generator
// cannot.

void DeclareTreeFlags(CommandLine& line);
bool HasTreeFlags(const CommandLine& line);
/// `cluster` holds what SimAI's flags say.
FabricSpec ReadTreeFlags(const CommandLine& line, const ns3::FabricClusterSpec& cluster);

}  // namespace railyard
