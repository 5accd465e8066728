#include "astra/backends/mpi/communicator.h"

#include <dlfcn.h>
#include <filesystem>

#include <fmt/core.h>

#include "common/error.h"
#include "common/installation.h"

namespace railyard {

std::shared_ptr<Communicator> JoinMpi() {
  static std::weak_ptr<Communicator> joined;
  if (!joined.expired()) return joined.lock();
  const std::filesystem::path path = InstallationPrefix() / "lib/librailyard-mpi.so";
  // MPI's own components look for its symbols among the global ones.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry = library != nullptr ? dlsym(library, "RailyardJoinMpi") : nullptr;
  if (entry == nullptr) {
    throw InputError({"--backend"},
                     fmt::format("mpi is not available ({}); expected a build made with MPI "
                                 "installed, such as Debian's libopenmpi-dev and openmpi-bin",
                                 dlerror()));
  }
  std::shared_ptr<Communicator> world(reinterpret_cast<decltype(&RailyardJoinMpi)>(entry)());
  joined = world;
  return world;
}

}  // namespace railyard
