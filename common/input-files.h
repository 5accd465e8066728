#pragma once

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <set>
#include <system_error>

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

  /// Whether `file` is one of them, by any name.
  static bool Holds(const std::filesystem::path& file) {
    std::error_code absent;
    const std::filesystem::path path = std::filesystem::canonical(file, absent);
    if (absent) return false;
    const std::scoped_lock lock(mutex);
    if (std::filesystem::hard_link_count(path, absent) == 1) return paths.contains(path);
    return std::ranges::any_of(paths, [&](const std::filesystem::path& input) {
      return std::filesystem::equivalent(input, path, absent);
    });
  }

 private:
  // Inline, so that the programs and the ns-3 module, which each have a copy of common, share them.
  static inline std::mutex mutex;
  static inline std::set<std::filesystem::path> paths;
};

}  // namespace railyard
