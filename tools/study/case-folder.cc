#include "tools/study/case-folder.h"

#include <utility>

#include "formats/results/folder-index.h"
#include "formats/results/summary-json.h"

namespace railyard {

CaseFolder::CaseFolder(std::filesystem::path path, const Case& each, const Log& log)
    : m_path(std::move(path)) {
  for (const auto& [name, contents] : each.files) m_names.push_back(name);
  for (const auto& [name, generate] : each.generatedFiles) m_names.push_back(name);
  // A log with no list is that of a case that never came to index its files, as when it is killed.
  const bool isCutShort = std::filesystem::exists(m_path / kSubcommandOutputName) &&
                          !std::filesystem::exists(m_path / kFileListName);
  m_names.emplace_back(kSubcommandOutputName);
  for (const std::string& name : m_names) {
    m_claims.try_emplace(name, m_path / name, log,
                         isCutShort ? IfUnindexed::Replace : IfUnindexed::SetAside);
  }
  m_claims.try_emplace(kSummaryName, m_path / kSummaryName, log);
  for (const std::string& name : ReadSummaryFileNames(m_path / kSummaryName)) {
    if (name.find('/') == std::string::npos) m_claims.try_emplace(name, m_path / name, log);
  }
}

void CaseFolder::Prepare(const NamedTexts& files) const {
  std::filesystem::create_directories(m_path);
  for (const auto& [name, claim] : m_claims) {
    if (name != kSummaryName) claim.Clear();
  }
  for (const auto& entry : std::filesystem::directory_iterator(m_path)) {
    if (OutputClaim::MayDelete(entry)) std::filesystem::remove(entry);
  }
  m_claims.at(kSummaryName).Clear();
  std::filesystem::remove(m_path / kFileListName);
  for (const auto& [name, contents] : files) {
    OutputFile file(m_path / name);
    file.Write(contents);
    file.Commit();
  }
}

void CaseFolder::Index() const {
  for (const std::string& name : m_names) AddToIndex(m_path / name, m_path / name);
}

}  // namespace railyard
