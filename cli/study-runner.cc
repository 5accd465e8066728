#include "cli/study-runner.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "cli/case-folder.h"
#include "cli/shell/command.h"
#include "cli/shell/interrupt.h"
#include "cli/subcommand-process.h"
#include "common/text-reader.h"
#include "common/words.h"
#include "formats/results/folder-index.h"
#include "tools/study/study-manifest.h"

namespace railyard {
namespace {

/// A study shares its folder with no other kind of result, as a report could not tell them apart.
void MakeStudyFolder(const std::filesystem::path& folder) {
  std::error_code error;
  // In this order, as another runner may be making it.
  if (std::filesystem::exists(folder / kStudyCasesFolder, error) &&
      !std::filesystem::exists(folder / kStudyStateFolder, error)) {
    throw InputError({folder.string()},
                     "this holds cases of something else, expected a new folder or a study's");
  }
  if (std::filesystem::exists(folder / kSummaryName, error)) {
    throw InputError({folder.string()}, "this holds a run, expected a new folder or a study's");
  }
  std::filesystem::create_directories(folder / kStudyStateFolder, error);
  if (error) throw InputError({folder.string()}, "cannot create the folder: " + error.message());
}

/// The message of a command that failed, on one line.
std::string ErrorOfOutput(const std::string& output, int status) {
  constexpr std::string_view kError = "error: ";
  constexpr int kSignalled = 128;
  const std::size_t start = ("\n" + output).find(fmt::format("\n{}", kError));
  if (status > kSignalled || start == std::string::npos) {
    return status > kSignalled ? fmt::format("ended by signal {}", status - kSignalled)
                               : fmt::format("ended with status {}", status);
  }
  std::string error;
  for (const std::string& line : Split(output.substr(start + kError.size()), '\n')) {
    if (!error.empty() && !line.starts_with(' ')) break;
    if (!error.empty()) error += error.ends_with(':') ? " " : "; ";
    error += line.substr(std::min(line.find_first_not_of(' '), line.size()));
  }
  return error;
}

}  // namespace

StudyRunner::StudyRunner(const Study& study, std::vector<CaseRecipe> recipes,
                         std::filesystem::path folder, Console& console, bool quiet)
    : m_study(study),
      m_folder(std::move(folder)),
      m_console(console),
      m_quiet(quiet),
      m_recipes(std::move(recipes)),
      m_outcomes(study.cases.size()) {
  MakeStudyFolder(m_folder);
  // With no outcome in it yet, the manifest is the same for all the runners of one study.
  m_lock.emplace(m_folder, std::hash<std::string>()(Manifest()));
  for (std::size_t i = 0; i < m_outcomes.size(); ++i) {
    if (!Recall(i)) CheckFolderOf(study.cases[i]);
  }
}

std::string StudyRunner::Manifest() const {
  std::vector<std::string> fingerprints;
  fingerprints.reserve(m_recipes.size());
  for (const CaseRecipe& recipe : m_recipes) fingerprints.push_back(recipe.fingerprint);
  return FormatStudyManifest(m_study, m_outcomes, fingerprints);
}

std::size_t StudyRunner::CasesOutOfDate() const {
  return static_cast<std::size_t>(std::ranges::count_if(m_study.cases, [&](const StudyCase& each) {
    const auto earlier = ReadCaseOutcome(CaseStatePath(m_folder, each.name));
    return earlier && earlier->status == 0 &&
           earlier->fingerprint != m_recipes[each.point].fingerprint;
  }));
}

void StudyRunner::RunFreeCases(std::uint32_t jobs) {
  std::atomic<std::size_t> next = 0;
  Activity running("running the cases");
  const auto toRun = static_cast<std::size_t>(
      std::ranges::count_if(m_outcomes, [](const auto& outcome) { return !outcome; }));
  std::atomic<std::size_t> seen = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < m_outcomes.size() && !WasInterrupted(); i = next++) {
      if (m_outcomes[i]) continue;
      Settle(i);
      running.SetDone(++seen, toRun);
    }
  };
  std::vector<std::future<void>> workers(std::min<std::size_t>(jobs, m_outcomes.size()));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
}

void StudyRunner::AwaitAllCases(std::uint32_t jobs) {
  const auto isSettled = [](const auto& outcome) { return outcome.has_value(); };
  while (!WasInterrupted() && !std::all_of(m_outcomes.begin(), m_outcomes.end(), isSettled)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    RunFreeCases(jobs);
  }
  // An interrupt comes before some cases are looked at, which earlier runners may have settled.
  for (std::size_t i = 0; i < m_outcomes.size(); ++i) {
    if (!m_outcomes[i]) Recall(i);
  }
}

bool StudyRunner::Recall(std::size_t index) {
  const StudyCase& each = m_study.cases[index];
  const auto earlier = ReadCaseOutcome(CaseStatePath(m_folder, each.name));
  if (earlier && Stands(*earlier, each)) m_outcomes[index] = earlier;
  return m_outcomes[index].has_value();
}

/// Not while another runner has the case, and its files come and go.
void StudyRunner::CheckFolderOf(const StudyCase& each) const {
  if (!std::filesystem::exists(FolderOf(each))) return;
  const CaseClaim claim(CaseStatePath(m_folder, each.name));
  if (!claim.IsHeld()) return;
  const CaseFolder folder(FolderOf(each), m_recipes[each.point].inputNames, m_console.GetLog());
}

void StudyRunner::Settle(std::size_t index) {
  const StudyCase& each = m_study.cases[index];
  const CaseClaim claim(CaseStatePath(m_folder, each.name));
  if (!claim.IsHeld() || Recall(index) || WasInterrupted()) return;
  claim.Forget();
  const auto began = std::chrono::steady_clock::now();
  const CaseOutcome outcome = Run(each);
  if (outcome.status != 0 && WasInterrupted()) return;
  claim.Record(outcome);
  m_outcomes[index] = outcome;
  ++m_casesRunHere;
  if (m_quiet) return;
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  const std::lock_guard lock(m_consoleMutex);
  Console::Print(fmt::format("[{}/{}] {}: {} in {:.1f} s", index + 1, m_outcomes.size(), each.name,
                             outcome.status == 0 ? "done" : "failed", took.count()));
}

CaseOutcome StudyRunner::Run(const StudyCase& each) const {
  CaseRecipe recipe = m_recipes[each.point];
  recipe.commands.back().push_back(fmt::format("--seed={}", each.seed));
  const std::filesystem::path folder = FolderOf(each);
  const CaseFolder files(folder, recipe.inputNames, m_console.GetLog());
  files.Prepare(recipe.files);
  CaseOutcome outcome{recipe.fingerprint};
  for (const std::vector<std::string>& command : recipe.commands) {
    outcome.status = RunSubcommand(command, folder);
    if (outcome.status == 0) continue;
    outcome.error = ErrorOfOutput(ReadTextFile(folder / kSubcommandOutputName), outcome.status);
    break;
  }
  files.Index();
  return outcome;
}

/// Bad input and a run that cannot finish would fail again. Other failures, such as a kill, a
/// full disk or a user's file in the way, get another try.
bool StudyRunner::Stands(const CaseOutcome& outcome, const StudyCase& each) const {
  if (outcome.fingerprint != m_recipes[each.point].fingerprint) return false;
  if (outcome.status == 0) return std::filesystem::exists(FolderOf(each) / kSummaryName);
  return std::filesystem::exists(FolderOf(each)) &&
         !outcome.error.ends_with(OutputClaim::kAdvice) &&
         (outcome.status == static_cast<int>(ExitStatus::BadInput) ||
          outcome.status == static_cast<int>(ExitStatus::Unfinished));
}

std::filesystem::path StudyRunner::FolderOf(const StudyCase& each) const {
  return m_folder / kStudyCasesFolder / each.name;
}

}  // namespace railyard
