#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace railyard {

/// How a case ended.
struct CaseOutcome {
  /// Of the inputs with which it ran.
  std::string fingerprint;
  /// The exit status of its last command.
  int status = 0;
  std::string error;
};

/// The file that holds a case's outcome.
std::filesystem::path CaseStatePath(const std::filesystem::path& studyFolder,
                                    const std::string& name);
/// Nothing unless an outcome was recorded whole. It needs no claim.
std::optional<CaseOutcome> ReadCaseOutcome(const std::filesystem::path& path);

/// The right to run one case, among all the threads, processes and machines that share a study's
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
  void Forget() const;
  void Record(const CaseOutcome& outcome) const;

 private:
  void Replace(const std::string& contents) const;

  std::filesystem::path m_path;
  int m_descriptor;
  bool m_isHeld = false;
};

}  // namespace railyard
