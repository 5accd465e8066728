#include "tools/study/case-runner.h"

#include <algorithm>
#include <chrono>
#include <sched.h>
#include <thread>
#include <utility>

#include <fmt/core.h>

namespace railyard {
namespace {

constexpr std::chrono::milliseconds kPollInterval(5);
constexpr std::uint64_t kPollsPerSecond = std::chrono::seconds(1) / kPollInterval;

std::uint32_t UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0
             ? static_cast<std::uint32_t>(CPU_COUNT(&cores))
             : 1;
}

}  // namespace

CaseRunner::CaseRunner(const std::vector<Case>& cases, std::filesystem::path casesFolder,
                       std::filesystem::path stateFolder, OnFailure onFailure,
                       RunnerOptions options, Log& log)
    : m_cases(cases),
      m_casesFolder(std::move(casesFolder)),
      m_stateFolder(std::move(stateFolder)),
      m_onFailure(onFailure),
      m_options(std::move(options)),
      m_log(log),
      m_outcomes(cases.size()) {
  if (m_options.jobs == 0) m_options.jobs = UsableCores();
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (Recall(i) || !std::filesystem::exists(FolderOf(i))) continue;
    const auto earlier = ReadCaseOutcome(OutcomePathOf(i));
    if (earlier && earlier->IsDone() && earlier->fingerprint != cases[i].fingerprint) {
      ++m_casesOutOfDate;
    }
    // Not while another runner has the case, and its files come and go.
    if (const CaseClaim claim(OutcomePathOf(i)); claim.IsHeld()) {
      const CaseFolder checked(FolderOf(i), cases[i], log);
    }
  }
}

void CaseRunner::Run(const std::stop_token& stop) {
  m_stop = stop;
  m_casesAtStart = m_casesSettled;
  Activity activity("running the cases");
  RunFreeCases(activity);
  if (!m_options.awaitsOthers) return;
  while (m_casesSettled < m_cases.size() && !IsGivenUp(m_cases.size())) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    RunFreeCases(activity);
  }
  // A stop comes before some cases are looked at, which other runners may have settled.
  for (std::size_t i = 0; i < m_cases.size(); ++i) {
    if (!m_outcomes[i]) Recall(i);
  }
}

std::filesystem::path CaseRunner::FolderOf(std::size_t index) const {
  return m_casesFolder / m_cases[index].name;
}

std::filesystem::path CaseRunner::OutcomePathOf(std::size_t index) const {
  return CaseOutcomePath(m_stateFolder, m_cases[index].name);
}

bool CaseRunner::Holds(const CaseOutcome& outcome, std::size_t index) const {
  if (outcome.fingerprint.empty() || outcome.fingerprint != m_cases[index].fingerprint)
    return false;
  if (outcome.IsDone()) return std::filesystem::exists(FolderOf(index) / kSummaryName);
  return outcome.isFinal && m_onFailure == OnFailure::GoOn &&
         std::filesystem::exists(FolderOf(index));
}

bool CaseRunner::Recall(std::size_t index) {
  const auto earlier = ReadCaseOutcome(OutcomePathOf(index));
  if (earlier && Holds(*earlier, index)) Settle(index, *earlier);
  return m_outcomes[index].has_value();
}

void CaseRunner::Settle(std::size_t index, const CaseOutcome& outcome) {
  m_outcomes[index] = outcome;
  ++m_casesSettled;
  if (!m_options.awaitsOthers || !outcome.IsDone()) return;
  for (const std::string& warning : outcome.warnings) m_log.Warn(warning);
}

bool CaseRunner::IsGivenUp(std::size_t index) const {
  return m_stop.stop_requested() || (m_firstFailure && m_firstFailure->index < index);
}

void CaseRunner::RunFreeCases(Activity& activity) {
  std::list<Running> running;
  std::size_t next = 0;
  for (std::uint64_t polls = 1;; ++polls) {
    for (; running.size() < m_options.jobs && next < m_cases.size() && !IsGivenUp(next); ++next) {
      if (!m_outcomes[next]) Start(next, running);
    }
    if (running.empty()) return;
    const std::size_t ended = running.remove_if([this](const Running& each) {
      if (each.run->Advance(IsGivenUp(each.index))) return false;
      End(each);
      return true;
    });
    activity.SetDone(m_casesSettled - m_casesAtStart, m_cases.size() - m_casesAtStart);
    if (polls % (kPollsPerSecond / 2) == 0) PassOnEstimate(running);
    if (ended == 0) std::this_thread::sleep_for(kPollInterval);
  }
}

void CaseRunner::Start(std::size_t index, std::list<Running>& running) {
  std::filesystem::path path = OutcomePathOf(index);
  auto claim = std::make_unique<CaseClaim>(path);
  if (!claim->IsHeld() || Recall(index)) return;
  claim->Record("");
  auto run = std::make_unique<CaseRun>(m_cases[index], FolderOf(index),
                                       path.replace_extension("messages"), m_log);
  running.push_back({index, std::move(claim), std::move(run)});
}

void CaseRunner::End(const Running& ended) {
  const CaseOutcome& outcome = ended.run->Outcome();
  // Ctrl-C reaches a case at once, and a host such as Python may take a moment to pass it on.
  if (outcome.status == ExitStatus::Interrupted) {
    for (std::uint64_t polls = 0; polls < kPollsPerSecond && !IsGivenUp(ended.index); ++polls) {
      std::this_thread::sleep_for(kPollInterval);
    }
  }
  if (!outcome.IsDone() && IsGivenUp(ended.index)) return;
  ended.claim->Record(FormatCaseOutcome(outcome));
  Settle(ended.index, outcome);
  ++m_casesRunHere;
  if (!outcome.IsDone() && m_onFailure == OnFailure::Stop) {
    m_firstFailure = {ended.index, ended.run->CommandsStarted(), outcome.status};
  }
  if (!m_options.onCaseEnded) return;
  m_options.onCaseEnded(
      {ended.index, m_cases[ended.index].name, outcome.IsDone(), ended.run->Elapsed()});
}

/// A case that is long makes its study or experiment long.
void CaseRunner::PassOnEstimate(const std::list<Running>& running) {
  for (const Running& each : running) {
    if (!m_options.onLongCase) return;
    if (const auto time = each.run->Estimate()) {
      std::exchange(m_options.onLongCase,
                    nullptr)(fmt::format("the case in {} alone will take about {}",
                                         FolderOf(each.index).string(), FormatEstimate(*time)));
    }
  }
}

}  // namespace railyard
