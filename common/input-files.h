#pragma once

#include <algorithm>
#include <filesystem>
#include <list>
#include <mutex>
#include <set>
#include <system_error>

namespace railyard {

/// The files that are read while it exists, so that a run can name its inputs and no output takes
/// the place of one.
class InputFiles {
 public:
  InputFiles() {
    const std::scoped_lock lock(mutex);
    live.push_back(this);
  }
  InputFiles(const InputFiles&) = delete;
  InputFiles& operator=(const InputFiles&) = delete;
  ~InputFiles() {
    const std::scoped_lock lock(mutex);
    live.remove(this);
  }

  /// With every link followed.
  std::set<std::filesystem::path> Paths() const {
    const std::scoped_lock lock(mutex);
    return m_paths;
  }

  /// Every reader calls it.
  static void Note(const std::filesystem::path& path) {
    std::error_code unknown;
    if (!std::filesystem::is_regular_file(path, unknown)) return;
    const std::scoped_lock lock(mutex);
    for (InputFiles* files : live) files->m_paths.insert(std::filesystem::canonical(path, unknown));
  }

  /// Whether any that exists has `file`, by any name.
  static bool Holds(const std::filesystem::path& file) {
    std::error_code absent;
    const std::filesystem::path path = std::filesystem::canonical(file, absent);
    if (absent) return false;
    const bool hasOneName = std::filesystem::hard_link_count(path, absent) == 1;
    const auto isIt = [&](const auto& input) { return equivalent(input, path, absent); };
    const std::scoped_lock lock(mutex);
    return std::ranges::any_of(live, [&](const InputFiles* files) {
      return hasOneName ? files->m_paths.contains(path) : std::ranges::any_of(files->m_paths, isIt);
    });
  }

 private:
  // Inline, so that the programs and the ns-3 module, which each have a copy of common, share them.
  static inline std::mutex mutex;
  static inline std::list<InputFiles*> live;

  std::set<std::filesystem::path> m_paths;
};

}  // namespace railyard
