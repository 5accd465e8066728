#include "cli/case-folder.h"

#include <utility>

#include "astra/results/summary-json.h"
#include "cli/result-folder.h"
#include "cli/subcommand-process.h"
#include "common/file-mark.h"

namespace railyard {

CaseFolder::CaseFolder(std::filesystem::path path, const std::vector<std::string>& names,
                       bool hasRun)
    : m_path(std::move(path)) {
  const std::filesystem::path summary = m_path / ResultFolder::kSummaryName;
  const std::vector<std::string> results = ReadSummaryFileNames(summary);
  // A case's inputs and log may hold anything, so where there are no marks only their place tells.
  const bool areKnown =
      (hasRun || !results.empty() || std::filesystem::exists(summary.string() + ".partial")) &&
      MarkOf(summary) == FileMark::None && MarkOf(m_path / kSubcommandOutputName) == FileMark::None;
  const auto claim = [&](const std::string& name, bool isKnown) {
    m_claims.try_emplace(name, m_path / name, isKnown);
  };
  claim(kSubcommandOutputName, areKnown);
  for (const std::string& name : names) claim(name, areKnown);
  claim(ResultFolder::kSummaryName, false);
  for (const std::string& name : results) {
    if (name.find('/') == std::string::npos) claim(name, false);
  }
}

void CaseFolder::Clear() const {
  m_claims.at(ResultFolder::kSummaryName).Clear();
  for (const auto& [name, claim] : m_claims) claim.Clear();
}

void CaseFolder::Write(const std::map<std::string, std::string>& files) const {
  std::filesystem::create_directories(m_path);
  for (const auto& [name, contents] : files) m_claims.at(name).Write(contents);
}

}  // namespace railyard
