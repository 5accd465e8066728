#pragma once

#include <string>

#include "ns3/fabric-topology-generator.h"

#include "common/flags.h"
#include "common/log.h"

// The flags of `railyard topo` that describe a cluster, as SimAI's generator takes them.

namespace railyard {

/// Declares those that size a tree too.
void DeclareClusterFlags(Flags& flags);
ns3::FabricClusterSpec ReadClusterFlags(const Flags& flags);

/// Of the flags that a template or the radix has set aside. `spec` is one that can be built.
void WarnOfOverruledFlags(const Flags& flags, const ns3::FabricClusterSpec& spec, Log& log);

/// The name that SimAI's generator gives the file.
std::string SimaiFileName(const Flags& flags, const ns3::FabricClusterSpec& spec);

}  // namespace railyard
