#pragma once

#include <filesystem>
#include <string>

namespace railyard {

/// The right to run one case, among all the threads, processes and machines that share its
/// folder. It is a lock on the file that holds the case's outcome, so it ends with its holder,
/// however that ends.
class CaseClaim {
 public:
  /// Does not wait. Throws std::system_error if the file system has no locks.
  explicit CaseClaim(std::filesystem::path path);
  CaseClaim(const CaseClaim&) = delete;
  CaseClaim& operator=(const CaseClaim&) = delete;
  ~CaseClaim();

  /// False if another has it.
  bool IsHeld() const { return m_isHeld; }
  /// Replaces what the file holds.
  void Record(const std::string& contents) const;

 private:
  std::filesystem::path m_path;
  int m_descriptor;
  bool m_isHeld = false;
};

}  // namespace railyard
