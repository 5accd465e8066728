#pragma once

#include <filesystem>

namespace railyard {

/// The folder that holds this program's bin/, and lib/ and share/ beside it. A build tree is laid
/// out as an installation is, and either may be moved.
inline std::filesystem::path InstallationPrefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

}  // namespace railyard
