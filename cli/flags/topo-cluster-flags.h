#pragma once

#include <string>

#include "ns3/fabric-topology-generator.h"

#include "cli/shell/command-line.h"
#include "common/log.h"

// The flags of `railyard topo` that describe a cluster, as SimAI's generator takes them.

namespace railyard {

/// Declares those that size a tree too.
void DeclareClusterFlags(CommandLine& line);
ns3::FabricClusterSpec ReadClusterFlags(const CommandLine& line);

/// Of the flags that a template or the radix has set aside. `spec` is one that can be built.
void WarnOfOverruledFlags(const CommandLine& line, const ns3::FabricClusterSpec& spec, Log& log);

/// The name that SimAI's generator gives the file.
std::string SimaiFileName(const CommandLine& line, const ns3::FabricClusterSpec& spec);

}  // namespace railyard
