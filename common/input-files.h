#pragma once

#include <filesystem>
#include <mutex>
#include <set>
#include <system_error>

#include "common/error.h"

namespace railyard {

/// The files that this process has read, so that no output takes the place of one.
class InputFiles {
 public:
  static void Note(const std::filesystem::path& path) {
    std::error_code unknown;
    if (!std::filesystem::is_regular_file(path, unknown)) return;
    const std::scoped_lock lock(mutex);
    paths.insert(std::filesystem::canonical(path, unknown));
  }

  /// Throws InputError if `output` is one of them.
  static void Protect(const std::filesystem::path& output) {
    std::error_code absent;
    const std::filesystem::path path = std::filesystem::canonical(output, absent);
    const std::scoped_lock lock(mutex);
    if (absent || !paths.contains(path)) return;
    throw InputError({output.string()}, "this is an input, expected another file for the output");
  }

 private:
  // Inline, so that the programs and the ns-3 module, which each have a copy of common, share them.
  static inline std::mutex mutex;
  static inline std::set<std::filesystem::path> paths;
};

}  // namespace railyard
