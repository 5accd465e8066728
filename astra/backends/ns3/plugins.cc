#include "astra/backends/ns3/plugins.h"

#include <dlfcn.h>
#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "common/error.h"
#include "ns3-module/helper/fabric-conf-internal.h"

namespace railyard {

void LoadPlugins(const std::vector<std::string>& paths) {
  std::set<const void*> loaded;
  for (const std::string& path : paths) {
    std::error_code error;
    // Given a bare name, dlopen would search the system's folders and not the working one.
    const std::filesystem::path file = std::filesystem::canonical(path, error);
    if (error) throw InputError({path}, fmt::format("cannot open the plugin: {}", error.message()));
    const std::size_t schemesBefore = ns3::fabric::CountSchemes();
    const void* library = dlopen(file.c_str(), RTLD_NOW);
    if (library == nullptr) {
      throw InputError({path}, fmt::format("cannot be loaded ({}), expected a shared library built "
                                           "against this version's headers",
                                           dlerror()));
    }
    if (loaded.insert(library).second && ns3::fabric::CountSchemes() == schemesBefore) {
      throw InputError({path},
                       "registers no congestion control or load balancer, expected a TypeId with a "
                       "constructor and a name not yet taken, in NS_OBJECT_ENSURE_REGISTERED");
    }
  }
}

std::map<std::string, Settings> KeysOfSchemes() {
  return ns3::fabric::KeysOfSchemes();
}

}  // namespace railyard
