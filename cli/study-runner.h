#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <optional>
#include <vector>

#include "cli/shell/console.h"
#include "tools/study/case-claim.h"
#include "tools/study/case-recipe.h"
#include "tools/study/study-lock.h"
#include "tools/study/study.h"

namespace railyard {

/// Runs those cases of a study that have no outcome yet. Any number of runners may share a folder,
/// on any machines: each case goes to the first that claims it.
class StudyRunner {
 public:
  /// Makes the folder, takes over the outcomes that still stand, and refuses if another case would
  /// replace a file of the user's. `recipes` go by point.
  StudyRunner(const Study& study, std::vector<CaseRecipe> recipes, std::filesystem::path folder,
              Console& console, bool quiet);

  /// Runs `jobs` cases at a time, until each is settled or another runner's.
  void RunFreeCases(std::uint32_t jobs);
  /// Waits for the other runners' cases, and takes over any that they leave.
  void AwaitAllCases(std::uint32_t jobs);

  /// By case. Some are missing after an interrupt.
  const std::vector<std::optional<CaseOutcome>>& Outcomes() const { return m_outcomes; }
  /// The text of study.json.
  std::string Manifest() const;
  /// How many cases have results from other inputs, which this study will replace.
  std::size_t CasesOutOfDate() const;
  std::size_t CasesRunHere() const { return m_casesRunHere; }

 private:
  /// False unless the case has a recorded outcome that stands.
  bool Recall(std::size_t index);
  void CheckFolderOf(const StudyCase& each) const;
  void Settle(std::size_t index);
  CaseOutcome Run(const StudyCase& each) const;
  bool Stands(const CaseOutcome& outcome, const StudyCase& each) const;
  std::filesystem::path FolderOf(const StudyCase& each) const;

  const Study& m_study;
  std::filesystem::path m_folder;
  Console& m_console;
  bool m_quiet;
  /// By point.
  std::vector<CaseRecipe> m_recipes;
  std::optional<StudyLock> m_lock;
  std::vector<std::optional<CaseOutcome>> m_outcomes;
  std::atomic<std::size_t> m_casesRunHere = 0;
  std::mutex m_consoleMutex;
};

}  // namespace railyard
