#pragma once

#include <array>
#include <climits>
#include <dlfcn.h>
#include <filesystem>
#include <stdexcept>

namespace railyard {

/// The folder that holds railyard's bin/, lib/ and share/. A build tree is laid out as an
/// installation is, and either may be moved. It goes by the ns-3 module's library, since the
/// program may be anyone's.
inline std::filesystem::path InstallationPrefix() {
  void* module = dlopen("libns3-gpu-fabric.so", RTLD_LAZY | RTLD_NOLOAD);
  std::array<char, PATH_MAX> folder{};
  if (module == nullptr || dlinfo(module, RTLD_DI_ORIGIN, folder.data()) != 0) {
    throw std::runtime_error("cannot tell where railyard is installed");
  }
  dlclose(module);
  return std::filesystem::canonical(folder.data()).parent_path();
}

}  // namespace railyard
