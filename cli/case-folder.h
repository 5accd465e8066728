#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "cli/output-claim.h"

namespace railyard {

/// The folder in which a case of a study or an experiment runs. Whatever else a user keeps in it is
/// left alone.
class CaseFolder {
 public:
  /// Claims the log, the files of these `names`, and the results of an earlier run here. With
  /// `hasRun`, the caller knows that there was such a run.
  CaseFolder(std::filesystem::path path, const std::vector<std::string>& names, bool hasRun);

  /// Deletes all that is claimed, so that no earlier result passes for a later one.
  void Clear() const;
  /// Makes the folder, and writes files whose names were claimed.
  void Write(const std::map<std::string, std::string>& files) const;

 private:
  std::filesystem::path m_path;
  std::map<std::string, OutputClaim> m_claims;
};

}  // namespace railyard
