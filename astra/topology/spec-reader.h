#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "astra/topology/fabric-spec.h"
#include "common/yaml/yaml-value.h"

namespace railyard {

std::vector<std::string> FabricSpecKeys();

/// Checks each value, but not yet whether they fit together.
FabricSpec ReadFabricSpec(const YamlValue& file);

/// "2", "1.5" or "3:1".
double ReadOversubscription(Fields value);
/// The type is one word of a topology file's header. A number there would read as HPCC's header.
std::string ReadGpuType(Fields value);
/// Unlike a topology file's, a delay other than 0 must have its unit.
Picoseconds ReadLinkDelay(Fields value);

}  // namespace railyard
