#include "astra/simulation/settings/plugins.h"

#include <dlfcn.h>
#include <filesystem>
#include <mutex>

#include <fmt/core.h>

#include "common/error.h"
#include "ns3-module/api/conf.h"

namespace railyard {
namespace {

void LoadPlugin(const std::string& path) {
  // dlopen gives a library that it knows by name again, and its schemes do not register twice.
  static std::map<std::filesystem::path, std::filesystem::file_time_type> loaded;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);

  std::error_code error;
  // Given a bare name, dlopen would search the system's folders and not the working one.
  const std::filesystem::path file = std::filesystem::canonical(path, error);
  if (error) throw InputError({path}, fmt::format("cannot open the plugin: {}", error.message()));
  const auto writeTime = std::filesystem::last_write_time(file, error);
  if (const auto earlier = loaded.find(file); earlier != loaded.end()) {
    if (earlier->second == writeTime) return;
    throw InputError({path},
                     "has changed since this process loaded it; only a new process can load it "
                     "again");
  }
  const std::size_t schemesBefore = ns3::fabric::CountSchemes();
  if (dlopen(file.c_str(), RTLD_NOW) == nullptr) {
    throw InputError({path}, fmt::format("cannot be loaded ({}), expected a shared library built "
                                         "against this version's headers",
                                         dlerror()));
  }
  if (ns3::fabric::CountSchemes() == schemesBefore) {
    throw InputError({path},
                     "registers no congestion control or load balancer, expected a TypeId with a "
                     "constructor and a name not yet taken, in NS_OBJECT_ENSURE_REGISTERED");
  }
  loaded.emplace(file, writeTime);
}

}  // namespace

void LoadPlugins(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) LoadPlugin(path);
}

std::map<std::string, Settings> KeysOfSchemes() {
  return ns3::fabric::KeysOfSchemes();
}

}  // namespace railyard
