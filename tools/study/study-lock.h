#pragma once

#include <cstdint>
#include <filesystem>

namespace railyard {

/// Keeps a study's folder to one study at a time, which any number of runners may share. Two
/// studies would replace one another's cases, and each would tabulate the other's.
class StudyLock {
 public:
  /// Throws InputError if a runner with another `identity` holds the folder.
  StudyLock(const std::filesystem::path& folder, std::uint64_t identity);
  StudyLock(const StudyLock&) = delete;
  StudyLock& operator=(const StudyLock&) = delete;
  ~StudyLock();

 private:
  int m_descriptor;
};

}  // namespace railyard
