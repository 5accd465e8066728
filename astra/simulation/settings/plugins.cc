#include "astra/simulation/settings/plugins.h"

#include <dlfcn.h>
#include <filesystem>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "common/error.h"
#include "ns3-module/api/conf.h"

namespace railyard {
namespace {

struct Plugin {
  std::filesystem::file_time_type writeTime;
  std::set<std::string> schemeTypes;
};

using PluginsByFile = std::map<std::filesystem::path, Plugin>;

/// dlopen gives a library that it knows by name again, and its schemes do not register twice.
const Plugin& LoadPlugin(const std::string& path, PluginsByFile& loaded) {
  std::error_code error;
  // Given a bare name, dlopen would search the system's folders and not the working one.
  const std::filesystem::path file = std::filesystem::canonical(path, error);
  if (error) throw InputError({path}, fmt::format("cannot open the plugin: {}", error.message()));
  const auto writeTime = std::filesystem::last_write_time(file, error);
  if (const auto earlier = loaded.find(file); earlier != loaded.end()) {
    if (earlier->second.writeTime == writeTime) return earlier->second;
    throw InputError({path},
                     "has changed since this process loaded it; only a new process can load it "
                     "again");
  }
  const std::set<std::string> earlierTypes = ns3::fabric::SchemeTypes();
  if (dlopen(file.c_str(), RTLD_NOW) == nullptr) {
    throw InputError({path}, fmt::format("cannot be loaded ({}), expected a shared library built "
                                         "against this version's headers",
                                         dlerror()));
  }
  Plugin plugin{writeTime, ns3::fabric::SchemeTypes()};
  for (const std::string& type : earlierTypes) plugin.schemeTypes.erase(type);
  if (plugin.schemeTypes.empty()) {
    throw InputError({path},
                     "registers no congestion control or load balancer, expected a TypeId with a "
                     "constructor and a name not yet taken, in NS_OBJECT_ENSURE_REGISTERED");
  }
  return loaded[file] = std::move(plugin);
}

}  // namespace

void LoadPlugins(const std::vector<std::string>& paths) {
  static PluginsByFile loaded;
  ns3::fabric::WithholdSchemes({});
  std::set<const Plugin*> named;
  for (const std::string& path : paths) named.insert(&LoadPlugin(path, loaded));
  std::set<std::string> unwanted;
  for (const auto& [file, plugin] : loaded) {
    if (!named.contains(&plugin))
      unwanted.insert(plugin.schemeTypes.begin(), plugin.schemeTypes.end());
  }
  ns3::fabric::WithholdSchemes(std::move(unwanted));
}

std::map<std::string, Settings> KeysOfSchemes() {
  return ns3::fabric::KeysOfSchemes();
}

}  // namespace railyard
