#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "formats/results/output-claim.h"
#include "tools/study/case.h"

namespace railyard {

/// The folder in which a case of a study or an experiment runs. Whatever else a user keeps in it is
/// left alone.
class CaseFolder {
 public:
  /// Claims the log, the case's inputs, and the results of an earlier run here.
  CaseFolder(std::filesystem::path path, const Case& each, const Log& log);

  const std::filesystem::path& Path() const { return m_path; }

  /// Deletes what railyard wrote here, so that no earlier result passes for a later one, and writes
  /// `files`.
  void Prepare(const NamedTexts& files) const;
  /// Enters the log and the inputs in the index, once the case's commands have ended.
  void Index() const;

 private:
  std::filesystem::path m_path;
  /// Of the log and the inputs.
  std::vector<std::string> m_names;
  std::map<std::string, OutputClaim> m_claims;
};

}  // namespace railyard
