#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/settings.h"

namespace railyard {

/// Loads shared libraries that register congestion controls or load balancers. Until the next call,
/// settings know the schemes of these plugins and of no others. One that an earlier call has loaded
/// is accepted, unless its file has changed. Call it before the conf keys are declared, since a
/// plugin brings its own.
void LoadPlugins(const std::vector<std::string>& paths);

/// The keys of each congestion control and load balancer, built in or loaded, by the line that
/// chooses it, such as "CC_MODE hpcc".
std::map<std::string, Settings> KeysOfSchemes();

}  // namespace railyard
