#pragma once

#include <map>
#include <set>
#include <string>

#include "ns3/fabric-helper.h"

#include "common/log.h"
#include "common/settings.h"

namespace ns3::fabric {

/// Sets ns-3's time resolution, for the rest of the process.
void CountPicoseconds();

/// Declares the keys of the fabric and of every registered congestion control.
void DeclareConfKeys(railyard::Settings& settings);
/// Reads the keys that have an effect, and only those, into `helper`.
void ApplyConf(railyard::Settings& settings, FabricHelper& helper, railyard::Log& log);
/// The keys of each congestion control and load balancer, by the line that chooses it, such as
/// "CC_MODE hpcc". Schemes may share a key.
std::map<std::string, railyard::Settings> KeysOfSchemes();
/// The TypeId names of the schemes that CC_MODE and LOAD_BALANCER take.
std::set<std::string> SchemeTypes();
/// Until the next call, confs know nothing of these schemes. ns-3 cannot forget a TypeId.
void WithholdSchemes(std::set<std::string> types);

/// As conf keys name it: ns3::FabricFoo is "foo".
std::string NameOfScheme(const TypeId& scheme);
/// The name of the scheme that CC_MODE chooses, which may give its number.
std::string NameOfCongestionControl(railyard::Settings& settings, railyard::Log& log);

}  // namespace ns3::fabric
