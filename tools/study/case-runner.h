#pragma once

#include <filesystem>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <stop_token>
#include <string_view>
#include <vector>

#include "tools/study/case-claim.h"
#include "tools/study/case-run.h"

namespace railyard {

struct CaseEnd {
  std::size_t index = 0;
  std::string_view name;
  bool isDone = false;
  Activity::Seconds took{0};
};

/// The runner starts no thread, so these and the log are called on the caller's.
struct RunnerOptions {
  /// Cases at a time; 0 for the usable cores.
  std::uint32_t jobs = 0;
  /// Waits for the cases that other runners have, takes over any that they leave, and gives the
  /// warnings of all. One of the runners that share a folder must.
  bool awaitsOthers = true;
  /// For each case that ran here.
  std::function<void(const CaseEnd&)> onCaseEnded;
  /// Gets a sentence about the first case that will take long.
  std::function<void(const std::string&)> onLongCase;
};

enum class OnFailure : std::uint8_t {
  GoOn,
  /// Gives up the later cases, so that the failure that counts does not depend on timing. It is
  /// tried again the next time.
  Stop,
};

/// Runs those cases that have no outcome yet, a process for each. Any number of runners may share
/// the folders, on any machines: each case goes to the first that claims it.
class CaseRunner {
 public:
  /// Takes over the outcomes in `stateFolder` that still hold, and refuses if another case would
  /// replace a file of the user's in `casesFolder`.
  CaseRunner(const std::vector<Case>& cases, std::filesystem::path casesFolder,
             std::filesystem::path stateFolder, OnFailure onFailure, RunnerOptions options,
             Log& log);

  void Run(const std::stop_token& stop);

  /// By case. Some are missing after a stop.
  const std::vector<std::optional<CaseOutcome>>& Outcomes() const { return m_outcomes; }
  std::size_t CasesRunHere() const { return m_casesRunHere; }
  /// How many cases have results from other inputs, which will be replaced.
  std::size_t CasesOutOfDate() const { return m_casesOutOfDate; }
  std::filesystem::path FolderOf(std::size_t index) const;

  struct Failure {
    std::size_t index = 0;
    std::size_t commandsStarted = 0;
    ExitStatus status = ExitStatus::Failed;
  };
  /// Under OnFailure::Stop.
  const std::optional<Failure>& FirstFailure() const { return m_firstFailure; }

 private:
  struct Running {
    std::size_t index = 0;
    std::unique_ptr<CaseClaim> claim;
    std::unique_ptr<CaseRun> run;
  };

  std::filesystem::path OutcomePathOf(std::size_t index) const;
  bool Holds(const CaseOutcome& outcome, std::size_t index) const;
  /// Takes over the case's recorded outcome, if that holds.
  bool Recall(std::size_t index);
  void Settle(std::size_t index, const CaseOutcome& outcome);
  bool IsGivenUp(std::size_t index) const;
  /// Until each case is settled, given up or another runner's.
  void RunFreeCases(Activity& activity);
  void Start(std::size_t index, std::list<Running>& running);
  void End(const Running& ended);
  void PassOnEstimate(const std::list<Running>& running);

  const std::vector<Case>& m_cases;
  std::filesystem::path m_casesFolder;
  std::filesystem::path m_stateFolder;
  OnFailure m_onFailure;
  RunnerOptions m_options;
  Log& m_log;
  std::stop_token m_stop;
  std::vector<std::optional<CaseOutcome>> m_outcomes;
  std::optional<Failure> m_firstFailure;
  std::size_t m_casesSettled = 0;
  std::size_t m_casesAtStart = 0;
  std::size_t m_casesRunHere = 0;
  std::size_t m_casesOutOfDate = 0;
};

}  // namespace railyard
